//! Converts an argument to its parameter's type as Ansible does, where rollplay alone would refuse it.

use minijinja::value::ValueKind;

use super::Type;
use crate::value::{self, Omit, Value};

const TRUE: [&str; 7] = ["yes", "true", "on", "y", "t", "1", "1.0"];
const FALSE: [&str; 7] = ["no", "false", "off", "n", "f", "0", "0.0"];

/// The value has been opened. One that cannot be converted is left for `to_wire` to explain.
pub fn coerce(kind: Type, value: &Value) -> Result<Value, String> {
    if value.is_none() || Omit::is(value) {
        return Ok(value.clone());
    }
    let converted = match (kind, value.as_str()) {
        (Type::Bool, _) => flag(&value.to_string()).map(Value::from),
        (Type::Int | Type::Duration, _) => number(&value.to_string()),
        (Type::Mode, Some("")) => Some(().into()),
        (Type::Mode, None) => value.as_i64().map(|bits| format!("{bits:04o}").into()),
        // YAML has made a boolean of one of the words.
        (Type::Choice(words), None) if value.kind() == ValueKind::Bool => {
            words.iter().find(|word| flag(word) == Some(value.is_true())).map(|word| Value::from(*word))
        }
        (Type::String | Type::Path | Type::Secret | Type::Regex | Type::Script | Type::Choice(_), None) => {
            Some(value.to_string().into())
        }
        (Type::CommandLine, _) if !value::is_list(value) => Some(words(&value.to_string())?.into()),
        (Type::List(item), text) => {
            let separated = |text: &str| {
                text.split(',').map(str::trim).filter(|part| !part.is_empty()).map(Value::from).collect()
            };
            let items =
                text.map(separated).or_else(|| value::items(value)).unwrap_or_else(|| vec![value.clone()]);
            Some(items.iter().map(|each| coerce(*item, each)).collect::<Result<_, _>>()?)
        }
        (Type::Map(_), Some(text)) => serde_json::from_str(text).ok().as_ref().map(value::from_json),
        (Type::Map(item), None) => value::entries(value).map(|all| entries(all, |_| *item)).transpose()?,
        (Type::Record(fields), None) => {
            let kind_of = |key: &Value| {
                fields
                    .iter()
                    .find(|field| key.as_str() == Some(field.name))
                    .map_or(Type::Any, |field| field.kind)
            };
            value::entries(value).map(|all| entries(all, kind_of)).transpose()?
        }
        _ => None,
    };
    Ok(converted.unwrap_or_else(|| value.clone()))
}

fn entries(all: Vec<(Value, Value)>, kind_of: impl Fn(&Value) -> Type) -> Result<Value, String> {
    let entry = |(key, item): (Value, Value)| coerce(kind_of(&key), &item).map(|item| (key, item));
    all.into_iter().map(entry).collect::<Result<Vec<_>, _>>().map(Value::from_pairs)
}

fn flag(text: &str) -> Option<bool> {
    let word = text.trim().to_lowercase();
    [(TRUE, true), (FALSE, false)]
        .into_iter()
        .find_map(|(words, flag)| words.contains(&&*word).then_some(flag))
}

fn number(text: &str) -> Option<Value> {
    let text = text.trim();
    let whole = text.strip_suffix(".0").unwrap_or(text).parse::<i64>().map(Value::from);
    whole.or_else(|_| text.parse::<f64>().map(Value::from)).ok()
}

/// Splits as Python's `shlex` does. The crate follows a shell, which also knows comments and `\$`.
fn words(line: &str) -> Result<Vec<Value>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None, ' ' | '\t' | '\r' | '\n') => words.extend(word.take()),
            (None, '\'' | '"') => (quote, _) = (Some(letter), word.get_or_insert_default()),
            (Some(open), _) if open == letter => quote = None,
            (None | Some('"'), '\\') => match (quote, letters.next()) {
                (None, Some('\n')) => words.extend(word.take()),
                (Some(_), Some(next)) if !matches!(next, '"' | '\\') => {
                    word.get_or_insert_default().extend(['\\', next]);
                }
                (_, next) => word.get_or_insert_default().extend(next),
            },
            _ => word.get_or_insert_default().push(letter),
        }
    }
    match quote {
        Some(open) => Err(format!("the command has a {open} that is never closed")),
        None => Ok(words.into_iter().chain(word).map(Value::from).collect()),
    }
}
