//! Values as text for the operator. Only the secret parts are masked.

use super::bindings::Bindings;
use super::error::Evaluated;
use super::evaluate::evaluate;
use super::materialise::materialise;
use super::term::{Conversion, Term, TermKind};
use crate::value::{self, Value};

/// An interpolated string is shown piece by piece, so that one secret does not hide the words around it.
pub fn shown(term: &Term, names: &dyn Bindings) -> Evaluated<String> {
    match &term.kind {
        TermKind::Literal(written) if let Some(text) = written.as_str() => Ok(value::mask_written(text)),
        TermKind::Text(pieces) => {
            let piece = |piece: &Term| match piece.as_literal() {
                Some(written) => Ok(written.to_string()),
                None => Ok(value::mask(&materialise(&evaluate(piece, names)?)?.to_string())),
            };
            Ok(value::mask_written(&pieces.iter().map(piece).collect::<Evaluated<String>>()?))
        }
        TermKind::Convert(Conversion::Label, label) if let Ok(text) = shown(label, names) => Ok(text),
        _ => display(&evaluate(term, names)?, true),
    }
}

/// A list or map is JSON: on one line if it is short, or if it may not `spread`.
pub fn display(value: &Value, spread: bool) -> Evaluated<String> {
    const LONGEST_LINE: usize = 80;
    let json = value::masked_json(&materialise(value)?, value::mask);
    Ok(match json {
        serde_json::Value::String(text) => text,
        json if spread && json.to_string().len() > LONGEST_LINE => format!("{json:#}"),
        json => json.to_string(),
    })
}
