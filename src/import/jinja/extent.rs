//! Where an expression stands in a template.

use std::ops::Range;

use minijinja::machinery::ast::Expr;
use minijinja::machinery::{Span, Token, tokenize};
use minijinja::syntax::SyntaxConfig;

/// All of an expression's text. The tree's spans start at the last operator, or before the first.
pub fn extent(text: &str, tree: &Expr) -> Range<usize> {
    let end = range(tree.span()).end;
    let mut start = start(text, tree);
    for _ in 0..unopened(&text[start..end]) {
        start = text[..start].rfind('(').unwrap_or(start);
    }
    start..end
}

fn start(text: &str, mut tree: &Expr) -> usize {
    loop {
        let own = range(tree.span()).start;
        tree = match tree {
            Expr::UnaryOp(operation) => {
                let inner = start(text, &operation.expr);
                let operator = text[own.min(inner)..inner].trim_end_matches(['(', ' ', '\t', '\n', '\r']);
                return if operator.ends_with("not") || operator == "-" { own } else { inner };
            }
            Expr::Slice(slice) => &slice.expr,
            Expr::BinOp(operation) => &operation.left,
            Expr::Compare(chain) => &chain.expr,
            Expr::IfExpr(choice) => &choice.true_expr,
            Expr::Filter(filter) if let Some(subject) = &filter.expr => subject,
            Expr::Test(test) => &test.expr,
            Expr::GetAttr(read) => &read.expr,
            Expr::GetItem(read) => &read.expr,
            Expr::Call(call) => &call.expr,
            _ => return own,
        };
    }
}

pub fn range(span: Span) -> Range<usize> {
    span.start_offset as usize..span.end_offset as usize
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
