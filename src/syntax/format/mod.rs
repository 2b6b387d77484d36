//! Lays a text out in the one style.
//!
//! It writes the grammar's tokens again in their order, and chooses only what stands between them. The
//! author's comments and line breaks stay; spaces, indentation, blank lines and trailing commas do not.

mod brackets;
mod page;
mod string;

use std::sync::Arc;

use self::page::{Blank, Page};
use super::parse::{Pair, Rule, child, parse_with_pairs, tokens};
use crate::diag::{Diagnostic, Source};

const INDENT: usize = 2;

/// Keeps a byte order mark, and CRLF if the first line ends so. A text with a syntax error is not laid out.
pub fn format_as_saved(name: &str, text: &str) -> Result<String, Vec<Diagnostic>> {
    let formatted = format(&Source::new(name, text))?;
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let crlf = text.split_once('\n').is_some_and(|(first_line, _)| first_line.ends_with('\r'));
    Ok(mark.to_owned() + &if crlf { formatted.replace('\n', "\r\n") } else { formatted })
}

fn format(source: &Arc<Source>) -> Result<String, Vec<Diagnostic>> {
    let (_, file) = parse_with_pairs(source)?;
    let mut formatter = Formatter { page: Page::new(&source.text), depth: 0, spread: false };
    formatter.lines(&file);
    Ok(formatter.page.finish())
}

struct Formatter<'a> {
    page: Page<'a>,
    /// The indentation of the current statement.
    depth: usize,
    /// Whether the current statement spans lines, so that each of its blocks does.
    spread: bool,
}

impl Formatter<'_> {
    fn node(&mut self, pair: &Pair) {
        match pair.as_rule() {
            Rule::definition
            | Rule::test_case
            | Rule::mock
            | Rule::handler
            | Rule::branch
            | Rule::repetition
            | Rule::guard
            | Rule::play => {
                let outer = std::mem::replace(&mut self.spread, pair.as_str().contains('\n'));
                self.sequence(pair);
                self.spread = outer;
            }
            Rule::parameters
            | Rule::options
            | Rule::fields
            | Rule::arguments
            | Rule::list
            | Rule::map
            | Rule::parenthesised
            | Rule::subscript => {
                self.brackets(pair);
            }
            Rule::long_string | Rule::short_string | Rule::raw_string => self.string(pair),
            Rule::attribute => {
                self.page.copy(".");
                self.page.join("");
                self.sequence(pair);
            }
            Rule::filter => {
                self.page.copy("|");
                self.page.join(" ");
                self.sequence(pair);
            }
            Rule::boolean | Rule::none => self.page.replace(pair.as_str(), &pair.as_str().to_lowercase()),
            Rule::annotation => self.page.replace(pair.as_str(), &pair.as_str().replace(' ', "")),
            Rule::not_within | Rule::setting_word | Rule::setting_by => {
                self.page
                    .replace(pair.as_str(), &pair.as_str().split_whitespace().collect::<Vec<_>>().join(" "));
            }
            _ if tokens(pair).next().is_none() => self.page.copy(pair.as_str()),
            _ => self.sequence(pair),
        }
    }

    fn sequence(&mut self, pair: &Pair) {
        let mut previous = None;
        for token in tokens(pair) {
            let rule = token.as_rule();
            if rule == Rule::comma {
                self.page.add(",");
                continue;
            }
            if let Some(previous) = previous.replace(rule) {
                self.between(pair.as_rule(), previous, &token);
            }
            if rule == Rule::block_open {
                return self.block(pair);
            }
            self.node(&token);
        }
    }

    fn between(&mut self, parent: Rule, previous: Rule, next: &Pair) {
        match (parent, previous, next.as_rule()) {
            (Rule::argument, Rule::key, _) => {
                self.page.join("");
                self.page.copy("=");
                self.page.join("");
            }
            // Without the space, `1 .0` would become another number.
            (_, Rule::number, Rule::attribute) if child(next, Rule::position).is_some() => {
                self.page.join(" ");
            }
            (_, Rule::negate | Rule::identity | Rule::spread, _)
            | (_, Rule::name, Rule::parameters | Rule::options)
            | (.., Rule::arguments | Rule::subscript | Rule::attribute | Rule::colon) => {
                self.page.join("");
            }
            _ => self.page.join(" "),
        }
    }

    /// The braces of a block or a play, and what is between them.
    fn block(&mut self, pair: &Pair) {
        self.page.copy("{");
        let is_empty = statements(pair).next().is_none() && !self.page.comment_follows();
        if is_empty {
            self.page.drop_gap(" ");
        } else if self.spread {
            self.depth += INDENT;
            self.lines(pair);
            self.page.indent = self.depth;
            self.depth -= INDENT;
            self.page.close_at(self.depth);
        } else {
            for statement in statements(pair) {
                self.page.join(" ");
                self.node(&statement);
            }
            self.page.join(" ");
        }
        self.page.copy("}");
        self.page.indent = self.depth + INDENT;
    }

    /// Each statement on a line of its own. A definition that spans lines has a blank line on either side.
    fn lines(&mut self, pair: &Pair) {
        let mut previous = None;
        for statement in statements(pair) {
            let declares = [Rule::definition, Rule::record, Rule::test_case]
                .into_iter()
                .find_map(|rule| child(&statement, rule));
            let stands_apart = declares.is_some() && statement.as_str().contains('\n');
            self.page.indent = self.depth;
            self.page.break_line(match previous.replace(stands_apart) {
                None => Blank::NotFirst,
                Some(previous) if previous || stands_apart => Blank::AtLeastOne,
                Some(_) => Blank::Kept,
            });
            self.page.indent = self.depth + INDENT;
            self.node(&statement);
        }
    }
}

fn statements<'p>(pair: &Pair<'p>) -> impl Iterator<Item = Pair<'p>> + use<'p> {
    tokens(pair).filter(|inner| matches!(inner.as_rule(), Rule::statement | Rule::setting))
}
