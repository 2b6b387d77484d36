//! The value of a scalar.

use rollplay_agent::yaml::{self, boolean, float};

use crate::value::Value;

pub fn resolve(text: &str) -> Value {
    if yaml::is_null(text) {
        return Value::from(());
    }
    (boolean(text).map(Value::from))
        .or_else(|| integer(text))
        .or_else(|| float(text).map(Value::from))
        .unwrap_or_else(|| text.into())
}

/// The value under one of YAML's own tags, such as `!!int`; `None` if the text is not of that type.
pub fn resolve_as(tag: &str, text: &str) -> Option<Value> {
    match tag {
        "str" | "timestamp" => Some(text.into()),
        "null" => Some(Value::from(())),
        "bool" => boolean(&text.to_lowercase()).map(Value::from),
        "int" => integer(text),
        "float" => float(text).or_else(|| text.parse().ok()).map(Value::from),
        _ => None,
    }
}

fn integer(text: &str) -> Option<Value> {
    yaml::integer(text).map(|number| i64::try_from(number).map_or_else(|_| number.into(), Value::from))
}
