//! Completes a request's arguments from the module's schema.

use serde_json::Value;

use super::{Context, Result, accounts};
use crate::protocol::Fields;
use crate::schema::{Field, Type};

/// Fills in defaults, and expands `~` in paths.
pub(super) fn complete(context: &Context, fields: &[Field], args: &mut Fields) -> Result<()> {
    for field in fields {
        if let Some(text) = field.default
            && args.get(field.name).is_none_or(Value::is_null)
        {
            let value = parse_default(text).ok_or_else(|| format!("`{}` has a bad default", field.name))?;
            args.insert(field.name.to_owned(), value);
        }
        if let Some(value) = args.get_mut(field.name) {
            complete_value(context, field.kind, value)?;
        }
    }
    Ok(())
}

fn complete_value(context: &Context, kind: Type, value: &mut Value) -> Result<()> {
    match (kind, value) {
        (Type::Path, Value::String(path)) => expand_home(context, path),
        (Type::List(kind), Value::Array(items)) => {
            items.iter_mut().try_for_each(|item| complete_value(context, *kind, item))
        }
        (Type::Record(fields), Value::Object(record)) => complete(context, fields, record),
        _ => Ok(()),
    }
}

pub fn expand_home(context: &Context, path: &mut String) -> Result<()> {
    let Some(rest) = path.strip_prefix('~') else { return Ok(()) };
    let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    match accounts::home(context, Some(user).filter(|user| !user.is_empty())) {
        Some(home) if rest.is_empty() => *path = home,
        Some(home) => *path = format!("{}{rest}", home.trim_end_matches('/')),
        // As in a shell, `~name` is an ordinary name when there is no such user.
        None if !user.is_empty() => {}
        None => return Err(format!("cannot expand {path}: the user has no home directory").into()),
    }
    Ok(())
}

/// A default is JSON, or a duration.
fn parse_default(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().or_else(|| {
        [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)].into_iter().find_map(|(unit, seconds)| {
            Some((text.strip_suffix(unit)?.parse::<f64>().ok()? * seconds).into())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_is_a_value_of_its_type() {
        for field in crate::modules::SCHEMAS.iter().flat_map(|module| module.params) {
            let Some(text) = field.default else { continue };
            let fits = match (field.kind, parse_default(text).unwrap()) {
                (Type::Choice(words), Value::String(word)) => words.contains(&word.as_str()),
                (Type::Bool, value) => value.is_boolean(),
                (Type::Int | Type::Float | Type::Duration, value) => value.is_number(),
                (Type::List(_) | Type::CommandLine, value) => value.is_array(),
                (Type::Map(_) | Type::Record(_), value) => value.is_object(),
                (kind, value) => matches!(kind, Type::Any) || value.is_string(),
            };
            assert!(fits, "{} = {text}", field.name);
        }
    }
}
