use super::error::Evaluated;
use super::jinja::data::{MAX_DEPTH, too_deep};
use crate::diag::Diagnostic;
use crate::value::{self, Lazy, Value};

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
