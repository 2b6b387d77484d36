//! Writes text as a string literal.

use std::fmt::Write;

use super::Piece;
use super::print::Dialect;

/// A playbook's string, in the quotes that need the fewest escapes.
pub fn playbook(pieces: &[Piece], dialect: Dialect) -> String {
    let texts =
        || pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
    let plain = match pieces {
        [] => Some(""),
        [Piece::Text(text)] => Some(text.as_str()),
        _ => None,
    };
    if let Some(text) =
        plain.filter(|text| !text.contains(|letter: char| letter == '\'' || letter.is_control()))
        && (dialect == Dialect::Interpolated || text.contains(['\\', '"']) || text.contains("{{"))
    {
        return format!("'{text}'");
    }
    let outline: String =
        pieces.iter().map(|piece| if let Piece::Text(text) = piece { text } else { "x" }).collect();
    let is_long = dialect == Dialect::Playbook && outline.trim().contains('\n');
    let has_quotes = dialect == Dialect::Playbook && texts().any(|text| text.matches('"').count() > 4);
    let is_triple = is_long || has_quotes && !outline.contains('\n');
    let mut body = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(text) => escape(text, is_triple, &mut body),
            Piece::Value(value) => {
                if body.ends_with('{') {
                    body.pop();
                    // The escape of `{{` must not lose its second half.
                    if body.ends_with("\\{") { body.push('{') } else { body.push_str("\\x7b") }
                }
                _ = write!(body, "{{{{ {} }}}}", value.written(Dialect::Interpolated));
            }
        }
    }
    match (is_long, is_triple) {
        (true, _) => format!("\"\"\"\n{}\"\"\"", keep_margin(body)),
        (_, true) => format!("\"\"\"{body}\"\"\""),
        _ => format!("\"{body}\""),
    }
}

fn escape(text: &str, is_triple: bool, out: &mut String) {
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let next = letters.peek().copied();
        match letter {
            '\\' if next.is_none_or(|next| {
                next.is_control() && !(is_triple && next == '\n') || "\\\"nrtxu{ ".contains(next)
            }) =>
            {
                out.push_str("\\\\");
            }
            '"' if !is_triple || next.is_none_or(|next| next == '"') => out.push_str("\\\""),
            '{' if next == Some('{') => {
                letters.next();
                out.push_str("\\{{");
            }
            '\n' if is_triple => out.push('\n'),
            _ => push_visibly(letter, out),
        }
    }
}

fn push_visibly(letter: char, out: &mut String) {
    match letter {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        _ if letter.is_control() => _ = write!(out, "\\x{:02x}", u32::from(letter)),
        _ => out.push(letter),
    }
}

/// A long string loses the indentation that its lines share, and the blanks before its closing quotes.
fn keep_margin(mut body: String) -> String {
    if body.rsplit('\n').next().is_some_and(|last| !last.is_empty() && last.bytes().all(|byte| byte == b' '))
    {
        body.pop();
        body.push_str("\\x20");
    }
    let is_indented = body.lines().all(|line| line.is_empty() || line.starts_with(' '));
    if is_indented { body.replacen(' ', "\\x20", 1) } else { body }
}
