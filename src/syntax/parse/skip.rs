//! Guesses where a statement that does not parse ends, from its brackets and its indentation.

use std::sync::Arc;

use super::statement::indentation;
use crate::diag::{Source, Span};
use crate::syntax::scanner::next_code;
use crate::syntax::{Keyword, Open, Scanner, first_word, is_word, last_word};

const BLOCK_WORDS: [&str; 13] =
    ["if", "else", "for", "do", "rescue", "always", "play", "task", "flow", "fn", "handler", "test", "mock"];

pub(super) struct Skipped {
    pub span: Span,
    /// It ends with the `{` of a block, whose statements are still worth reading.
    pub opens_block: bool,
    /// It may have lost or swallowed a block's brace.
    pub unbalances_braces: bool,
}

/// The parser started at `start`, and got as far as `reached`.
pub(super) fn skip(source: &Arc<Source>, start: usize, reached: usize) -> Skipped {
    let text = source.text.as_str();
    let mut skipper = Skipper {
        source,
        scanner: Scanner::new(text, start),
        start,
        code_end: start,
        reached,
        indent: indentation(&source.span(start..start)),
        heads_block: heads_block(&text[start..]),
        follows_brace: text[..start].trim_end_matches([' ', '\t']).ends_with('{'),
    };
    let (end, opens_block) = skipper.find_end();
    let span = source.span(start..end);
    let lacks_brace =
        skipper.heads_block && !span.text().lines().next().is_some_and(|line| line.contains('{'));
    let inside = &text[start..skipper.code_end - usize::from(opens_block)];
    let unbalances_braces = lacks_brace || opens_block && skipper.follows_brace || !is_balanced(inside);
    Skipped { span, opens_block, unbalances_braces }
}

/// Whether there are quotes at `at` that look more like a long string's start than its end.
pub(super) fn opens_long_string(text: &str, at: usize) -> bool {
    text[at..].starts_with("\"\"\"\n") && text[..at].trim_end_matches(' ').ends_with(['(', '='])
}

fn is_balanced(code: &str) -> bool {
    let count = |mark| code.matches(mark).count();
    let brackets = [('(', ')'), ('[', ']'), ('{', '}')];
    count('"') % 2 == 0 && brackets.into_iter().all(|(open, close)| count(open) == count(close))
}

fn heads_block(statement: &str) -> bool {
    let line = statement.lines().next().unwrap_or_default();
    let value =
        if first_word(line) == "let" { line.split_once('=').map_or("", |(_, value)| value) } else { line };
    BLOCK_WORDS.contains(&first_word(value.trim_start()))
}

struct Skipper<'a> {
    source: &'a Arc<Source>,
    scanner: Scanner<'a>,
    start: usize,
    /// Of what has been passed, less comments and blanks.
    code_end: usize,
    reached: usize,
    indent: usize,
    heads_block: bool,
    /// It shares the line of its block's `{`, so that block may end on this line too.
    follows_brace: bool,
}

impl Skipper<'_> {
    fn find_end(&mut self) -> (usize, bool) {
        let text = self.source.text.as_str();
        while let Some(next) = text[self.scanner.at..].chars().next() {
            let at = self.scanner.at;
            if self.scanner.at_unopened_brace() && self.follows_brace && at > self.start {
                return (at, false);
            }
            if self.reopens_long_string() {
                self.scanner.at += 3;
                continue;
            }
            self.scanner.step();
            if next == '\n' && self.scanner.in_code() {
                let following = next_code(text, at);
                let opens_block = self.opens_block();
                if opens_block || !self.goes_on_at(following) {
                    return (at, opens_block);
                }
                self.scanner.at = following;
            } else if !next.is_whitespace() && !self.scanner.innermost().is_some_and(Open::is_comment) {
                self.code_end = self.scanner.at;
            }
        }
        (text.len(), false)
    }

    /// After a long string that was left open, the next one's opening quotes must not be taken for its end.
    fn reopens_long_string(&self) -> bool {
        let in_long_string = self.scanner.innermost().is_some_and(|open| open.mark.len() == 3);
        in_long_string && opens_long_string(&self.source.text, self.scanner.at)
    }

    fn code(&self) -> &str {
        &self.source.text[self.start..self.code_end]
    }

    /// In doubt it says no: a block taken for a map only hides mistakes, while the reverse invents them.
    fn opens_block(&self) -> bool {
        let Some(head) = self.code().strip_suffix('{').map(str::trim_end) else { return false };
        let brace_is_code = self.scanner.innermost().is_some_and(|open| open.at + 1 == self.code_end);
        let is_level = indentation(&self.source.span(self.code_end..self.code_end)) == self.indent;
        if !brace_is_code
            || !is_level
            || Keyword::is_modifier(last_word(head))
            || head.ends_with(['(', '[', ',', ':'])
        {
            return false;
        }
        let after_value = head.ends_with(|last| is_word(last) || ")]\"'".contains(last));
        let takes_value = matches!(
            first_word(head),
            "yield" | "let" | "set" | "input" | "type" | "inventory" | "invariant"
        );
        self.heads_block || self.scanner.open.len() == 1 && after_value && !takes_value
    }

    fn goes_on_at(&self, next: usize) -> bool {
        let rest = &self.source.text[next..];
        let indent = indentation(&self.source.span(next..next));
        let level = indent == self.indent;
        match rest.chars().next() {
            None => false,
            Some(')' | ']') => true,
            Some(_) if indent > self.indent => true,
            // After indented lines it is the statement's own, even if its `{` is lost.
            Some('}') => {
                level
                    && (self.scanner.closed_by(rest).is_some()
                        || self.code().contains('\n') && !self.follows_brace)
            }
            Some('{') if self.heads_block => level,
            Some(_) => {
                let unfinished = next < self.reached || self.code().ends_with([',', '(', '[']);
                level && unfinished && !self.scanner.open.is_empty()
            }
        }
    }
}
