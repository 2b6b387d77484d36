//! What kind of name belongs at a place, judged by the text before it. That text need not parse.

use super::document::Document;
use crate::diag::Span;
use crate::syntax::{Keyword, Open, STATEMENT_WORDS, Scanner, blank_errors, first_word, is_word, last_word};

const OPERATOR_WORDS: [&str; 5] = ["and", "or", "not", "in", "by"];

pub struct Cursor<'a> {
    pub document: &'a Document,
    /// The word or string that is there, which a completion replaces. It may be empty.
    pub word: Span,
    pub place: Place<'a>,
    /// Where its statement starts, and what is open between there and the word.
    pub statement: usize,
    pub open: Vec<Open>,
}

#[derive(PartialEq, Eq)]
pub enum Place<'a> {
    Nowhere,
    /// Also after `let name =`.
    Step {
        starts_line: bool,
    },
    Modifier,
    /// The name that a statement declares.
    NewName,
    Type,
    Value,
    Filter,
    Test,
    /// After the dot at this offset.
    Member(usize),
    /// Where an argument starts.
    Argument {
        callee: &'a str,
    },
    /// An argument's value; the first argument's if there is no `parameter`.
    Given {
        callee: &'a str,
        parameter: Option<&'a str>,
        quoted: bool,
    },
    Library,
    Handler,
    /// In a comment's `allow( )`.
    Rule,
}

impl<'a> Cursor<'a> {
    pub fn new(document: &'a Document, offset: usize) -> Self {
        let (source, text) = (&document.source, document.source.text.as_str());
        let boundaries = blank_errors(source).boundaries;
        let statement = boundaries.into_iter().rfind(|start| *start <= offset).unwrap_or(0);
        let mut scanner = Scanner::new(&text[..offset], statement);
        let mut code = String::new();
        while scanner.at < offset {
            let at = scanner.at;
            scanner.step();
            let passed = &text[at..scanner.at];
            if scanner.innermost().is_some_and(Open::is_comment) {
                code.push_str(&" ".repeat(passed.len()));
            } else {
                code.push_str(passed);
            }
        }
        let around = |belongs: fn(char) -> bool| {
            let end = text.len() - text[offset..].trim_start_matches(belongs).len();
            source.span(text[..offset].trim_end_matches(belongs).len().max(statement)..end)
        };
        let before = Before { text: &text[statement..], code: &code, start: statement, open: &scanner.open };
        let (word, place) = match scanner.innermost() {
            Some(comment) if comment.is_comment() => {
                let allows = text[comment.at..offset]
                    .split_once("allow(")
                    .is_some_and(|(_, rules)| !rules.contains(')'));
                (around(|c| is_word(c) || c == '-'), if allows { Place::Rule } else { Place::Nowhere })
            }
            Some(string) if string.is_string() => {
                let end = around(|c| is_word(c) || "-./".contains(c)).end;
                let closed = text[offset..].lines().next().and_then(|line| line.find(string.closer));
                let word =
                    source.span(string.at + string.mark.len()..closed.map_or(end, |length| offset + length));
                (word, before.in_string(string))
            }
            _ => {
                let word = around(is_word);
                let place = before.in_code(word.start);
                (word, place)
            }
        };
        Self { document, word, place, statement, open: scanner.open }
    }

    /// What follows the word on its line.
    pub fn after(&self) -> &str {
        self.document.source.text[self.word.end..].lines().next().unwrap_or_default()
    }
}

/// The statement up to the cursor.
struct Before<'a, 'b> {
    text: &'a str,
    /// The same with its comments blanked.
    code: &'b str,
    start: usize,
    open: &'b [Open],
}

impl<'a> Before<'a, '_> {
    /// The code before an offset, less the blanks and comments at its end.
    fn up_to(&self, offset: usize) -> &'a str {
        &self.text[..self.code[..offset - self.start].trim_end().len()]
    }

    fn in_string(&self, string: Open) -> Place<'a> {
        let ahead = self.up_to(string.at);
        let outer = self.open.iter().rev().nth(1);
        let list_owner = outer.filter(|open| open.mark == "[").map_or(ahead, |list| self.up_to(list.at));
        match outer.and_then(|open| self.callee(*open)) {
            _ if ahead == "use" => Place::Library,
            _ if last_word(list_owner) == "notify" || ahead == "handler" => Place::Handler,
            Some(callee) if ahead.ends_with('(') => Place::Given { callee, parameter: None, quoted: true },
            Some(callee) if ahead.ends_with('=') => {
                Place::Given { callee, parameter: named(ahead), quoted: true }
            }
            _ => Place::Nowhere,
        }
    }

    fn in_code(&self, word: usize) -> Place<'a> {
        let ahead = self.up_to(word);
        let (first, last) = (first_word(ahead), last_word(ahead));
        let outside = self.open.is_empty();
        let declares = first == "input" && outside
            || matches!(first, "task" | "flow" | "module") && self.open.len() == 1;
        let starts_line = ahead.is_empty() || self.code[ahead.len()..word - self.start].contains('\n');
        let awaits_value = OPERATOR_WORDS.contains(&last)
            || STATEMENT_WORDS.contains(&last)
            || Keyword::all().any(|keyword| keyword.word() == last && keyword.takes_value());
        match (ahead.chars().next_back(), self.open.last().and_then(|open| self.callee(*open))) {
            _ if outside && starts_line => Place::Step { starts_line },
            (Some('.'), _) => Place::Member(self.start + ahead.len() - 1),
            (Some('|'), _) => Place::Filter,
            _ if awaits_test(ahead) => Place::Test,
            (Some('{' | ','), _) if self.open.last().is_some_and(|open| open.mark == "{") => Place::Nowhere,
            (Some(':'), _) if declares => Place::Type,
            (Some('(' | ','), _) if declares || outside => Place::NewName,
            _ if matches!(ahead, "let" | "set" | "input" | "task" | "flow" | "module") || last == "for" => {
                Place::NewName
            }
            (Some('='), _) if outside && first == "let" && ahead.matches('=').count() == 1 => {
                Place::Step { starts_line }
            }
            (Some('(' | ','), Some(callee)) => Place::Argument { callee },
            (Some('='), Some(callee)) if named(ahead).is_some() => {
                Place::Given { callee, parameter: named(ahead), quoted: false }
            }
            (Some(end), _) if is_word(end) && !awaits_value || ")]}\"'".contains(end) => {
                if outside {
                    Place::Modifier
                } else {
                    Place::Nowhere
                }
            }
            _ => Place::Value,
        }
    }

    /// The name, such as `etcd.roll`, whose arguments the bracket opens. A filter or a test is none.
    fn callee(&self, bracket: Open) -> Option<&'a str> {
        let ahead = self.up_to(bracket.at);
        let rest = ahead.trim_end_matches(|c| is_word(c) || c == '.');
        let applied = rest.trim_end().ends_with('|') || awaits_test(rest.trim_end());
        (bracket.mark == "(" && !applied).then(|| &ahead[rest.len()..])
    }
}

fn awaits_test(ahead: &str) -> bool {
    last_word(ahead.strip_suffix("not").map_or(ahead, str::trim_end)) == "is"
}

/// The parameter of a text that ends with `name=`.
fn named(ahead: &str) -> Option<&str> {
    Some(last_word(ahead.strip_suffix('=')?.trim_end())).filter(|name| !name.is_empty())
}
