//! From a template's text to minijinja's syntax tree.

use std::ops::Range;
use std::sync::Arc;

use minijinja::machinery::{self, Token, ast};
use minijinja::syntax::SyntaxConfig;

use super::error::{CODE, message};
use crate::diag::{Diagnostic, Privacy, Source, Span};
use crate::expr::jinja::spacing::Spacing;

/// Operators in one tag, or `elif`s in one template. Each deepens the tree, which is walked by recursion.
const MAX_CHAIN: usize = 1000;
/// Enough for the deepest template that the limits allow, unoptimised. Untouched pages cost nothing.
const STACK_BYTES: usize = 32 << 20;

/// Turns the tree's offsets into spans. A [`Source`] drops byte order marks and CRs; a template keeps them.
pub struct Text {
    source: Arc<Source>,
    /// Where the body starts, after any `#jinja2:` line.
    pub start: usize,
    /// With what that line changes.
    pub spacing: Spacing,
    /// The offsets of the bytes that the source lacks.
    dropped: Vec<usize>,
}

impl Text {
    pub fn span(&self, range: Range<usize>) -> Span {
        let moved = |offset: usize| {
            self.start + offset - self.dropped.partition_point(|byte| *byte < self.start + offset)
        };
        self.source.span(moved(range.start)..moved(range.end))
    }
}

pub fn range(span: machinery::Span) -> Range<usize> {
    span.start_offset as usize..span.end_offset as usize
}

pub fn parse<'a>(
    name: &str,
    written: &'a str,
    privacy: Privacy,
    spacing: &Spacing,
) -> Result<(Text, ast::Stmt<'a>), Diagnostic> {
    let header = &written[..if written.starts_with("#jinja2:") { first_line_length(written) } else { 0 }];
    let mark = written.len() - written.strip_prefix('\u{feff}').unwrap_or(written).len();
    let dropped = (0..mark).chain(written.match_indices("\r\n").map(|(offset, _)| offset)).collect();
    let source = Source::with_privacy(name, written, privacy);
    let invalid = |message: String, span: Span| Diagnostic::error(CODE, message).at(&span);
    let (syntax, spacing) = (spacing.clone().with_header(header))
        .and_then(|spacing| Ok((spacing.syntax()?, spacing)))
        .map_err(|why| invalid(why, source.span(0..header.trim_end().len())))?;
    let text = Text { source, start: header.len(), spacing, dropped };
    let body = with_bracketed_tuples(with_plain_spaces(&written[header.len()..], &syntax), &syntax);
    if let Some(place) = overlong_chain(body, syntax.clone()) {
        let why =
            format!("this is past the limit of {MAX_CHAIN} operators in a tag, or `elif`s in a template");
        return Err(invalid(why, text.span(place)));
    }
    match machinery::parse(body, "", syntax) {
        Ok(tree) => Ok((text, tree)),
        Err(error) => Err(invalid(
            format!("bad template syntax: {}", message(&error)),
            text.span(error.range().unwrap_or(0..0)),
        )),
    }
}

/// With its end, which may be LF, CRLF or CR.
fn first_line_length(text: &str) -> usize {
    text.find(['\n', '\r']).map_or(text.len(), |end| end + 1 + usize::from(text[end..].starts_with("\r\n")))
}

/// In a tag, Jinja takes any of Unicode's spaces, such as a no-break space, and minijinja only ASCII's.
/// Each becomes as many plain ones as it has bytes, so that no offset moves.
fn with_plain_spaces<'a>(body: &'a str, syntax: &SyntaxConfig) -> &'a str {
    let is_odd = |letter: char| letter.is_whitespace() && !letter.is_ascii();
    if !body.contains(is_odd) {
        return body;
    }
    let widths = body.chars().map(|letter| match letter {
        _ if is_odd(letter) => " ".repeat(letter.len_utf8()),
        _ => letter.into(),
    });
    let (blanked, mut plain) = (widths.collect::<String>(), body.to_owned());
    let mut last_in_tag = None;
    for (token, span) in machinery::tokenize(&blanked, false, syntax.clone()).map_while(Result::ok) {
        let gap = last_in_tag.map(|end| end..range(span).start);
        if let Some(gap) = gap.filter(|gap| body.get(gap.clone()).is_some()) {
            plain.replace_range(gap.clone(), &blanked[gap]);
        }
        let ends_tag = matches!(token, Token::VariableEnd | Token::BlockEnd | Token::TemplateData(_));
        last_in_tag = (!ends_tag).then(|| range(span).end);
    }
    // The tree borrows it. Such text is rare, and every template is kept until the run ends anyway.
    if plain == body { body } else { plain.leak() }
}

/// Jinja takes `for x in a, b`, and minijinja only `(a, b)`. The brackets replace spaces, so that no offset moves.
fn with_bracketed_tuples<'a>(body: &'a str, syntax: &SyntaxConfig) -> &'a str {
    let mut bracketed = None::<String>;
    let (mut is_loop, mut opening, mut has_comma, mut depth, mut last_end) = (false, None, false, 0, 0);
    for (token, span) in machinery::tokenize(body, false, syntax.clone()).map_while(Result::ok) {
        match token {
            Token::BlockStart | Token::VariableStart => {
                (is_loop, opening, has_comma, depth) = (false, None, false, 0);
            }
            Token::Ident("for") => is_loop = true,
            Token::Ident("in") if std::mem::take(&mut is_loop) => opening = Some(range(span).end),
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => depth -= 1,
            Token::Comma if depth == 0 && opening.is_some() => has_comma = true,
            Token::BlockEnd | Token::Ident("if" | "recursive") if depth == 0 => {
                let is_space = |offset: usize| body.as_bytes().get(offset) == Some(&b' ');
                if let Some(start) =
                    opening.take().filter(|start| has_comma && is_space(*start) && is_space(last_end))
                {
                    let text = bracketed.get_or_insert_with(|| body.to_owned());
                    text.replace_range(start..=start, "(");
                    text.replace_range(last_end..=last_end, ")");
                }
            }
            _ => {}
        }
        last_end = range(span).end;
    }
    bracketed.map_or(body, |text| text.leak())
}

fn overlong_chain(body: &str, syntax: SyntaxConfig) -> Option<Range<usize>> {
    let (mut operators, mut branches) = (0, 0);
    for (token, span) in machinery::tokenize(body, false, syntax).map_while(Result::ok) {
        match token {
            Token::VariableStart | Token::BlockStart => operators = 0,
            Token::Ident("elif") => branches += 1,
            _ if is_flat(&token) => {}
            _ => operators += 1,
        }
        if operators.max(branches) > MAX_CHAIN {
            return Some(range(span));
        }
    }
    None
}

/// Whether any number of these leave the tree no deeper than the parser's own limit.
fn is_flat(token: &Token) -> bool {
    use Token::{BlockEnd, BraceClose, BraceOpen, BracketClose, Colon, Comma, ParenClose, VariableEnd};
    match token {
        Token::Ident(word) => !["not", "and", "or", "if", "is"].contains(word),
        Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Float(_) => true,
        _ => matches!(
            token,
            Comma | Colon | BraceOpen | BraceClose | BracketClose | ParenClose | VariableEnd | BlockEnd
        ),
    }
}

/// The whole of an expression's text. The tree's own spans start at the last operator, or before the first.
pub fn extent(expression: &ast::Expr) -> Range<usize> {
    range(leftmost(expression).span()).start..range(expression.span()).end
}

/// The operand that the expression starts with.
fn leftmost<'t, 'a>(mut first: &'t ast::Expr<'a>) -> &'t ast::Expr<'a> {
    loop {
        first = match first {
            ast::Expr::Slice(slice) => &slice.expr,
            ast::Expr::BinOp(operation) => &operation.left,
            ast::Expr::Compare(chain) => &chain.expr,
            ast::Expr::IfExpr(choice) => &choice.true_expr,
            ast::Expr::Filter(filter) if let Some(subject) = &filter.expr => subject,
            ast::Expr::Test(test) => &test.expr,
            ast::Expr::GetAttr(read) => &read.expr,
            ast::Expr::GetItem(read) => &read.expr,
            ast::Expr::Call(call) => &call.expr,
            _ => return first,
        };
    }
}

pub fn with_stack<T>(compute: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, compute)
}
