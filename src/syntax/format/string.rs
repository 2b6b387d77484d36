//! Strings keep their text. Only the expressions in them and a long string's margin are laid out.

use super::{Formatter, INDENT};
use crate::syntax::parse::string::{ends_string, leading_blanks, margin};
use crate::syntax::parse::{Pair, Rule, tokens};

impl Formatter<'_> {
    pub(super) fn string(&mut self, string: &Pair) {
        let quote = if string.as_rule() == Rule::long_string { 3 } else { 1 };
        let (margin, indent) = (margin(string), " ".repeat(self.page.line_indent + INDENT));
        self.page.copy(&string.as_str()[..quote]);
        for part in tokens(string) {
            match part.as_rule() {
                Rule::interpolation => {
                    self.page.copy("{{");
                    self.page.join(" ");
                    self.sequence(&part);
                }
                Rule::long_text => {
                    let moved = moved(part.as_str(), margin, &indent, ends_string(&part, string));
                    self.page.replace(part.as_str(), &moved);
                }
                _ => self.page.copy(part.as_str()),
            }
        }
    }
}

/// The text with `indent` in place of its margin, which is no part of its value.
fn moved(text: &str, margin: usize, indent: &str, ends_string: bool) -> String {
    let mut lines = text.split('\n').peekable();
    let mut out = lines.next().unwrap_or_default().to_owned();
    while let Some(line) = lines.next() {
        let is_last = lines.peek().is_none();
        let holds_only_quotes = is_last && ends_string && leading_blanks(line) == line.len();
        let kept = if holds_only_quotes { "" } else { &line[leading_blanks(line).min(margin)..] };
        out.extend(["\n", if kept.is_empty() && !is_last { "" } else { indent }, kept]);
    }
    out
}
