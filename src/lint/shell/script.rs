//! Splits a shell script into its simple commands.
//!
//! It forgives what it cannot read, since a miss costs only a warning. Quoting, which must be exact, has a
//! scanner of its own.

use std::iter::Peekable;
use std::mem::take;
use std::str::Chars;

use crate::lint::trace::UNKNOWN;

const MAX_DEPTH: usize = 50;

#[derive(Debug, Default)]
pub struct Simple {
    /// Without quotes, keywords, assignments and redirections. A group, such as a loop, has none.
    pub words: Vec<String>,
    pub feeds_pipe: bool,
    /// Its failure is expected: it is in the condition of an `if` or a loop, or before `|| true`.
    pub is_tested: bool,
}

pub fn split(script: &str) -> Vec<Simple> {
    let mut reader =
        Reader { text: script.chars().peekable(), commands: vec![], delimiters: vec![], depth: 0 };
    reader.list(None);
    reader.commands
}

struct Reader<'a> {
    text: Peekable<Chars<'a>>,
    commands: Vec<Simple>,
    /// Of the here-documents that start on the next line.
    delimiters: Vec<String>,
    depth: usize,
}

/// One list of commands: the script, or the inside of a substitution.
#[derive(Default)]
struct List {
    words: Vec<String>,
    word: Option<String>,
    place: Place,
    in_condition: bool,
    open_parentheses: usize,
    /// The commands of the current pipeline, and of the one before a `||`.
    pipeline: Vec<usize>,
    before_or: Vec<usize>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Place {
    #[default]
    Command,
    Redirection,
    Delimiter,
    /// In these two, `|` is no pipe.
    CasePattern,
    DoubleBrackets,
}

impl Reader<'_> {
    fn take(&mut self, wanted: char) -> bool {
        self.text.next_if_eq(&wanted).is_some()
    }

    fn until(&mut self, end: char) -> String {
        self.text.by_ref().take_while(|character| *character != end).collect()
    }

    fn list(&mut self, closer: Option<char>) {
        let mut list = List::default();
        while let Some(character) = self.text.next() {
            if Some(character) == closer && list.open_parentheses == 0 && list.place != Place::CasePattern {
                break;
            }
            match character {
                '#' if list.word.is_none() => while self.text.next_if(|next| *next != '\n').is_some() {},
                '\\' if self.take('\n') => {}
                ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>' => {
                    self.operator(character, &mut list);
                }
                _ => self.word_part(character, list.word.get_or_insert_default()),
            }
        }
        self.end_word(&mut list);
        self.end_command(&mut list, false);
    }

    fn operator(&mut self, mark: char, list: &mut List) {
        if matches!(mark, '<' | '>') {
            list.word.take_if(|descriptor| descriptor.chars().all(|digit| digit.is_ascii_digit()));
        }
        self.end_word(list);
        match (mark, list.place) {
            (')', Place::CasePattern) => list.place = Place::Command,
            (' ' | '\t', _) | (_, Place::CasePattern | Place::DoubleBrackets) => {}
            ('<' | '>', _) if self.take('(') => self.substitution(')'),
            ('<', _) if self.take('<') => {
                list.place = if self.take('<') { Place::Redirection } else { Place::Delimiter };
                self.take('-');
            }
            ('<' | '>', _) => {
                self.text.next_if(|next| matches!(next, '&' | '|'));
                list.place = Place::Redirection;
            }
            ('&', _) if self.take('>') => list.place = Place::Redirection,
            ('|', _) if self.take('|') => {
                self.end_command(list, false);
                list.before_or = take(&mut list.pipeline);
            }
            ('|', _) => {
                self.take('&');
                self.end_command(list, true);
            }
            ('(', _) if self.take('(') => self.skip_arithmetic(),
            _ => {
                self.end_command(list, false);
                list.pipeline.clear();
                match mark {
                    '\n' => self.skip_here_documents(),
                    ';' if self.take(';') => list.place = Place::CasePattern,
                    '(' => list.open_parentheses += 1,
                    ')' => list.open_parentheses = list.open_parentheses.saturating_sub(1),
                    _ => {}
                }
            }
        }
    }

    fn word_part(&mut self, character: char, word: &mut String) {
        match character {
            '\'' => word.push_str(&self.until('\'')),
            '"' => {
                while let Some(inner) = self.text.next().filter(|inner| *inner != '"') {
                    self.expansion(inner, word);
                }
            }
            _ => self.expansion(character, word),
        }
    }

    fn expansion(&mut self, character: char, word: &mut String) {
        match character {
            '\\' => return word.extend(self.text.next()),
            '`' => self.substitution('`'),
            '$' if self.take('(') => {
                if self.take('(') {
                    self.skip_arithmetic();
                } else {
                    self.substitution(')');
                }
            }
            '$' if self.take('{') => _ = self.until('}'),
            '$' => {
                while self
                    .text
                    .next_if(|next| next.is_ascii_alphanumeric() || "_#@*?".contains(*next))
                    .is_some()
                {}
            }
            _ => return word.push(character),
        }
        word.push_str(UNKNOWN);
    }

    fn substitution(&mut self, closer: char) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            self.list(Some(closer));
            self.depth -= 1;
        }
    }

    /// After `((`.
    fn skip_arithmetic(&mut self) {
        let mut open = 2_usize;
        while open > 0
            && let Some(character) = self.text.next()
        {
            open = open + usize::from(character == '(') - usize::from(character == ')');
        }
    }

    fn skip_here_documents(&mut self) {
        for delimiter in take(&mut self.delimiters) {
            while self.text.peek().is_some() && self.until('\n').trim_start_matches('\t') != delimiter {}
        }
    }

    fn end_word(&mut self, list: &mut List) {
        let Some(word) = list.word.take() else { return };
        match (list.place, word.as_str(), list.words.as_slice()) {
            (Place::Delimiter, ..) => {
                self.delimiters.push(word);
                list.place = Place::Command;
            }
            (Place::Redirection, ..) | (Place::CasePattern, "esac", _) | (Place::DoubleBrackets, "]]", _) => {
                list.place = Place::Command;
            }
            (Place::CasePattern | Place::DoubleBrackets, ..)
            | (_, "{" | "}" | "!" | "else" | "fi" | "done" | "esac", []) => {}
            (_, "[[", []) => list.place = Place::DoubleBrackets,
            (_, "in", [case, _]) if case == "case" => (list.words, list.place) = (vec![], Place::CasePattern),
            (_, "if" | "elif" | "while" | "until", []) => list.in_condition = true,
            (_, "then" | "do", []) => list.in_condition = false,
            (_, _, []) if is_assignment(&word) => {}
            _ => list.words.push(word),
        }
    }

    fn end_command(&mut self, list: &mut List, feeds_pipe: bool) {
        let words = take(&mut list.words);
        if words.is_empty() && !feeds_pipe {
            return;
        }
        let ignores_failure = matches!(words.first().map(String::as_str), Some("true" | ":"));
        for earlier in take(&mut list.before_or) {
            self.commands[earlier].is_tested |= ignores_failure;
        }
        list.pipeline.push(self.commands.len());
        self.commands.push(Simple { words, feeds_pipe, is_tested: list.in_condition });
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_'))
}
