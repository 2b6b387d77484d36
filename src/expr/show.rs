//! Values as text for the operator. Only the secret parts are masked.

use super::Conversion;
use super::jinja::data::{MAX_DEPTH, too_deep};
use super::{Bindings, Evaluated, Term, TermKind, evaluate};
use crate::diag::Diagnostic;
use crate::value::{self, Lazy, Value};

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

/// The value with every lazy map in it worked out. Secrets stay wrapped.
pub fn materialise(value: &Value) -> Evaluated {
    materialise_within(value, MAX_DEPTH)
}

/// A lazy map can hold itself, as after `set all = host.vars`.
fn materialise_within(value: &Value, levels: usize) -> Evaluated {
    let levels = levels
        .checked_sub(Lazy::of(value).is_some().into())
        .ok_or_else(|| Diagnostic::error("evaluation", too_deep()))?;
    let entries = match Lazy::of(value) {
        Some(_) => value::read_entries(value)?,
        None => match (value::entries(value), value::items(value)) {
            (Some(entries), _) => entries,
            (_, Some(items)) => return items.iter().map(|item| materialise_within(item, levels)).collect(),
            _ => return Ok(value.clone()),
        },
    };
    let entries = entries.into_iter().map(|(key, item)| Ok((key, materialise_within(&item, levels)?)));
    Ok(Value::from_pairs(entries.collect::<Evaluated<Vec<_>>>()?))
}
