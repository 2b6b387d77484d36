use super::{Builder, Pair, Parsed, Rule, error, tokens};
use crate::syntax::{Expr, ExprKind, Piece};

impl Builder<'_> {
    pub(super) fn string(&self, pair: &Pair) -> Parsed<Expr> {
        let quoted = self.first(pair)?;
        let margin = margin(&quoted);
        let mut pieces = Vec::new();
        for part in tokens(&quoted) {
            let text = match part.as_rule() {
                Rule::interpolation => {
                    pieces.push(Piece::Value(self.expr(&self.part(&part, Rule::expr)?)?));
                    continue;
                }
                Rule::escape => unescape(part.as_str())
                    .ok_or_else(|| error("this escape is not a character", &self.span(&part)))?,
                Rule::long_text => dedent(&part, &quoted, margin),
                Rule::short_text | Rule::raw_text => part.as_str().to_owned(),
                _ => continue,
            };
            match pieces.last_mut() {
                Some(Piece::Text(before)) => before.push_str(&text),
                _ if text.is_empty() => {}
                _ => pieces.push(Piece::Text(text)),
            }
        }
        Ok(Expr { kind: ExprKind::String(pieces), span: self.span(pair) })
    }
}

fn unescape(escape: &str) -> Option<String> {
    Some(match escape.strip_prefix('\\')? {
        "n" => "\n".into(),
        "r" => "\r".into(),
        "t" => "\t".into(),
        code if code.starts_with(['x', 'u']) => {
            char::from_u32(u32::from_str_radix(&code[1..], 16).ok()?)?.into()
        }
        itself => itself.into(),
    })
}

pub fn leading_blanks(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

pub fn ends_string(text: &Pair, string: &Pair) -> bool {
    text.as_span().end() + 3 == string.as_span().end()
}

/// The least indentation of a long string's lines that hold something.
pub fn margin(string: &Pair) -> usize {
    let mut least = usize::MAX;
    for text in tokens(string).filter(|part| part.as_rule() == Rule::long_text) {
        let mut lines = text.as_str().split('\n').skip(1).peekable();
        while let Some(line) = lines.next() {
            let leads_to_value = lines.peek().is_none() && !ends_string(&text, string);
            if leads_to_value || leading_blanks(line) < line.len() {
                least = least.min(leading_blanks(line));
            }
        }
    }
    least
}

/// Drops the margin, the rest of the opening line if it is blank, and the closing line's indentation.
fn dedent(text: &Pair, string: &Pair, margin: usize) -> String {
    let mut lines: Vec<&str> = text.as_str().split('\n').collect();
    for line in lines.iter_mut().skip(1) {
        *line = &line[leading_blanks(line).min(margin)..];
    }
    if let [first, .., last] = lines.as_mut_slice() {
        if ends_string(text, string) && last.trim().is_empty() {
            *last = "";
        }
        if text.as_span().start() == string.as_span().start() + 3 && first.trim().is_empty() {
            lines.remove(0);
        }
    }
    lines.join("\n")
}
