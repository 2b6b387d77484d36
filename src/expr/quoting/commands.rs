//! Groups the scanner's words into a script's simple commands, for the linter and the simulator.

use std::iter::Peekable;
use std::mem::take;
use std::vec;

use super::script::{Lexeme, Scanner};

const MAX_DEPTH: usize = 50;

#[derive(Debug, Default)]
pub struct Simple {
    /// Without quotes, keywords, assignments and redirections. A group, such as a loop, has none.
    pub words: Vec<String>,
    pub feeds_pipe: bool,
    /// Its failure is expected: it is in the condition of an `if` or a loop, or before `|| true`.
    pub is_tested: bool,
}

/// Those up to where the scanner gives up. `placeholder` stands for each expansion, which otherwise stays as written.
pub fn simple_commands(script: &str, placeholder: Option<&'static str>) -> Vec<Simple> {
    let lexemes = Scanner::lexemes(script, placeholder).into_iter().peekable();
    let mut reader = Reader { lexemes, commands: vec![], depth: 0 };
    reader.list();
    reader.commands
}

struct Reader {
    lexemes: Peekable<vec::IntoIter<Lexeme>>,
    commands: Vec<Simple>,
    depth: usize,
}

/// One list of commands: the script, or the inside of a substitution.
#[derive(Default)]
struct List {
    words: Vec<String>,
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
    /// In these two, `|` is no pipe.
    CasePattern,
    DoubleBrackets,
}

impl Reader {
    fn take(&mut self, wanted: char) -> bool {
        self.lexemes.next_if_eq(&Lexeme::Mark(wanted)).is_some()
    }

    fn list(&mut self) {
        let mut list = List::default();
        while let Some(lexeme) = self.lexemes.next() {
            let is_redirected = matches!(self.lexemes.peek(), Some(Lexeme::Mark('<' | '>')));
            match lexeme {
                Lexeme::Mark(')')
                    if self.depth > 0 && list.open_parentheses == 0 && list.place != Place::CasePattern =>
                {
                    break;
                }
                Lexeme::Mark(mark) => self.operator(mark, &mut list),
                Lexeme::Substitution => self.substitution(),
                Lexeme::Word(descriptor)
                    if is_redirected && descriptor.chars().all(|digit| digit.is_ascii_digit()) => {}
                Lexeme::Word(word) => list.add(word),
            }
        }
        self.end_command(&mut list, false);
    }

    fn operator(&mut self, mark: char, list: &mut List) {
        match (mark, list.place) {
            (')', Place::CasePattern) => list.place = Place::Command,
            (' ' | '\t', _) | (_, Place::CasePattern | Place::DoubleBrackets) => {}
            ('<' | '>', _) if self.take('(') => self.substitution(),
            ('<' | '>', _) => {
                self.take('|');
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
            _ => {
                self.end_command(list, false);
                list.pipeline.clear();
                match mark {
                    ';' if self.take(';') => list.place = Place::CasePattern,
                    '(' => list.open_parentheses += 1,
                    ')' => list.open_parentheses = list.open_parentheses.saturating_sub(1),
                    _ => {}
                }
            }
        }
    }

    fn substitution(&mut self) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            self.list();
            self.depth -= 1;
        }
    }

    fn end_command(&mut self, list: &mut List, feeds_pipe: bool) {
        let words = take(&mut list.words);
        if words.is_empty() && !feeds_pipe {
            return;
        }
        let forgives = matches!(words.first().map(String::as_str), Some("true" | ":"));
        for earlier in take(&mut list.before_or) {
            self.commands[earlier].is_tested |= forgives;
        }
        list.pipeline.push(self.commands.len());
        self.commands.push(Simple { words, feeds_pipe, is_tested: list.in_condition });
    }
}

impl List {
    fn add(&mut self, word: String) {
        match (self.place, word.as_str(), self.words.as_slice()) {
            (Place::Redirection, ..) | (Place::CasePattern, "esac", _) | (Place::DoubleBrackets, "]]", _) => {
                self.place = Place::Command;
            }
            (Place::CasePattern | Place::DoubleBrackets, ..)
            | (_, "{" | "}" | "!" | "else" | "fi" | "done" | "esac", []) => {}
            (_, "[[", []) => self.place = Place::DoubleBrackets,
            (_, "in", [case, _]) if case == "case" => (self.words, self.place) = (vec![], Place::CasePattern),
            (_, "if" | "elif" | "while" | "until", []) => self.in_condition = true,
            (_, "then" | "do", []) => self.in_condition = false,
            (_, _, []) if is_assignment(&word) => {}
            _ => self.words.push(word),
        }
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_'))
}
