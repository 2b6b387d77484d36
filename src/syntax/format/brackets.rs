//! Lists, maps, arguments, parameters, subscripts and parentheses.

use super::page::Blank;
use super::{Formatter, INDENT};
use crate::syntax::parse::{Pair, Rule, child, tokens};

impl Formatter<'_> {
    /// A line break after the opening bracket *spreads* the items: they are indented, and the closing
    /// bracket gets its own line. Otherwise later lines are aligned with the first item.
    pub(super) fn brackets(&mut self, pair: &Pair) {
        let (open, close) = match pair.as_rule() {
            Rule::list | Rule::subscript => ("[", "]"),
            Rule::map | Rule::fields => ("{", "}"),
            _ => ("(", ")"),
        };
        let items: Vec<Pair> = tokens(pair).filter(is_item).collect();
        let is_tuple = pair.as_rule() == Rule::parenthesised && child(pair, Rule::comma).is_some();
        let has_commas = is_tuple || !matches!(pair.as_rule(), Rule::parenthesised | Rule::subscript);
        // A comprehension's clauses are laid out as items are, with no comma between them.
        let comma = if child(pair, Rule::for_clause).is_some() { "" } else { "," };
        let (outer, margin) = (self.page.indent, self.page.line_indent);
        self.page.copy(open);
        let spread = self.page.break_follows() && !items.is_empty();
        let indent =
            if spread || !has_commas || items.is_empty() { margin + INDENT } else { self.page.column };
        for (index, item) in items.iter().enumerate() {
            self.page.indent = indent;
            if index > 0 && has_commas {
                self.page.add(comma);
                self.page.join_keeping(" ", Blank::Kept);
            } else {
                self.page.join_keeping("", Blank::NotFirst);
            }
            self.page.indent = if spread && has_commas { indent + INDENT } else { indent };
            self.node(item);
        }
        let closes_below = spread || self.page.comment_follows();
        if has_commas && closes_below && !items.is_empty() || is_tuple && items.len() == 1 {
            self.page.add(comma);
        }
        self.page.indent = indent;
        if closes_below {
            self.page.close_at(margin);
        } else {
            self.page.drop_gap("");
        }
        self.page.copy(close);
        self.page.indent = outer;
    }
}

fn is_item(token: &Pair) -> bool {
    matches!(
        token.as_rule(),
        Rule::expr
            | Rule::argument
            | Rule::parameter
            | Rule::option
            | Rule::spread
            | Rule::entry
            | Rule::colon
            | Rule::for_clause
            | Rule::if_clause
    )
}
