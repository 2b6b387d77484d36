//! Where an expression stands in a template.

use std::ops::Range;

use minijinja::machinery::ast::Expr;
use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use crate::expr::jinja::{leftmost, range};

/// All of an expression's text, with the brackets that open it, so that it can be replaced.
pub fn extent(text: &str, tree: &Expr) -> Range<usize> {
    let end = range(tree.span()).end;
    let mut start = start(text, tree);
    for _ in 0..unopened(&text[start..end]) {
        start = text[..start].rfind('(').unwrap_or(start);
    }
    start..end
}

fn start(text: &str, tree: &Expr) -> usize {
    let first = leftmost(tree);
    let own = range(first.span()).start;
    let Expr::UnaryOp(operation) = first else { return own };
    let inner = start(text, &operation.expr);
    let operator = text[own.min(inner)..inner].trim_end_matches(['(', ' ', '\t', '\n', '\r']);
    if operator.ends_with("not") || operator == "-" { own } else { inner }
}

/// How many round brackets the text closes that it did not open.
fn unopened(text: &str) -> usize {
    let tokens = tokenize(text, true, SyntaxConfig::default()).map_while(Result::ok);
    let (_, unopened) = tokens.fold((0, 0), |(open, unopened), (token, _)| match token {
        Token::ParenOpen => (open + 1, unopened),
        Token::ParenClose if open == 0 => (open, unopened + 1),
        Token::ParenClose => (open - 1, unopened),
        _ => (open, unopened),
    });
    unopened
}
