//! From a template's text to minijinja's syntax tree.

use std::ops::Range;
use std::sync::Arc;

use minijinja::machinery::{self, Token, ast};
use minijinja::syntax::SyntaxConfig;

use super::{CODE, message};
use crate::diag::{Diagnostic, Privacy, Source, Span};

/// Operators in one tag, or `elif`s in one template. Each deepens the tree, which is walked by recursion.
const MAX_CHAIN: usize = 1000;

/// How a `template` step wants its file's white space. A `#jinja2:` line overrides it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Spacing {
    pub keeps_tag_ends: bool,
    pub strips_tag_starts: bool,
    pub newline: Option<&'static str>,
}

/// Turns the tree's offsets into spans. A [`Source`] drops byte order marks and CRs; a template keeps them.
pub struct Text {
    source: Arc<Source>,
    /// Where the body starts, after any `#jinja2:` line.
    pub start: usize,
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
    spacing: Spacing,
) -> Result<(Text, ast::Stmt<'a>), Diagnostic> {
    let header = &written[..if written.starts_with("#jinja2:") { first_line_length(written) } else { 0 }];
    let mark = written.len() - written.strip_prefix('\u{feff}').unwrap_or(written).len();
    let dropped = (0..mark).chain(written.match_indices("\r\n").map(|(offset, _)| offset)).collect();
    let text = Text { source: Source::with_privacy(name, written, privacy), start: header.len(), dropped };
    let invalid = |message: String, span: Span| Diagnostic::error(CODE, message).at(&span);
    let syntax =
        syntax(header, spacing).map_err(|why| invalid(why, text.source.span(0..header.trim_end().len())))?;
    let body = &written[header.len()..];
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

/// Ansible's settings, changed by a line such as `#jinja2: lstrip_blocks: True, variable_start_string: '[%'`.
fn syntax(header: &str, spacing: Spacing) -> Result<SyntaxConfig, String> {
    let mut builder = SyntaxConfig::builder();
    builder
        .trim_blocks(!spacing.keeps_tag_ends)
        .lstrip_blocks(spacing.strips_tag_starts)
        .keep_trailing_newline(true);
    let mut delimiters = ["{%", "%}", "{{", "}}", "{#", "#}"].map(String::from);
    for setting in
        header.trim_start_matches("#jinja2:").split(',').filter(|setting| !setting.trim().is_empty())
    {
        let (name, value) = setting.split_once(':').unwrap_or((setting, ""));
        let (name, value) = (name.trim(), value.trim().trim_matches(['"', '\'']));
        let flag = || value.to_lowercase().parse().map_err(|_| format!("`{name}` is True or False"));
        let sides =
            ["block_start", "block_end", "variable_start", "variable_end", "comment_start", "comment_end"];
        match (name, sides.iter().position(|side| name.strip_suffix("_string") == Some(side))) {
            ("trim_blocks", _) => _ = builder.trim_blocks(flag()?),
            ("lstrip_blocks", _) => _ = builder.lstrip_blocks(flag()?),
            ("keep_trailing_newline", _) => _ = builder.keep_trailing_newline(flag()?),
            (_, Some(_)) if value.is_empty() => return Err(format!("`{name}` cannot be empty")),
            (_, Some(side)) => delimiters[side] = value.into(),
            (_, None) => {
                return Err(format!(
                    "`{name}` is not a setting; use trim_blocks, lstrip_blocks or a delimiter such as variable_start_string"
                ));
            }
        }
    }
    let [block, block_end, variable, variable_end, comment, comment_end] = delimiters;
    builder.block_delimiters(block, block_end).variable_delimiters(variable, variable_end);
    builder.comment_delimiters(comment, comment_end).build().map_err(|error| message(&error))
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
