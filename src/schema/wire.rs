//! Checks an argument against its parameter's type, and converts it to the form that the agent reads.

use minijinja::value::ValueKind;
use serde_json::Value as Json;

use super::{Field, Type};
use crate::diag::did_you_mean;
use crate::value::{self, Declared, Duration, Value, Version, describe};

/// The value has been opened. `check` calls this for literals, and the scheduler for everything.
pub fn to_wire(kind: Type, value: &Value) -> Result<Json, String> {
    match kind {
        Type::Any => Ok(value::to_json(value)),
        Type::Bool => Declared::Bool.fit(value).map(|flag| value::to_json(&flag)),
        // A port or an id often comes from a command's output.
        Type::Int => Declared::Int.accept(value, None).map(|number| value::to_json(&number)),
        Type::Float => Declared::Float.accept(value, None).map(|number| value::to_json(&number)),
        Type::Duration => Ok(Declared::Duration
            .fit(value)
            .map(|length| Duration::of(&length).map(Duration::seconds))?
            .into()),
        Type::String | Type::Secret | Type::Script => text(value).map(Json::from),
        Type::Text if value::is_list(value) || value.kind() == ValueKind::Map => {
            Ok(value::to_json(value).to_string().into())
        }
        Type::Text => Ok(value.to_string().into()),
        Type::Path => match text(value)? {
            path if path.is_empty() => Err("the path is empty".into()),
            path => Ok(path.into()),
        },
        Type::Mode => mode(value).map(Json::from),
        Type::Regex => {
            text(value).and_then(|pattern| rollplay_agent::regex::compile(&pattern).map(|_| pattern.into()))
        }
        Type::CommandLine => match value::items(value) {
            Some(words) if words.is_empty() => Err("the command is empty".into()),
            Some(words) => words.iter().map(word).collect(),
            None if value.as_str().is_some() => {
                Err("a command line that was computed elsewhere needs `| raw`, or give a list of words"
                    .into())
            }
            None => Err(format!("expected a command, found {}", describe(value))),
        },
        Type::Choice(choices) => choice(choices, text(value)?).map(Json::from),
        Type::List(item) => value::items(value)
            .unwrap_or_else(|| vec![value.clone()])
            .iter()
            .map(|each| to_wire(*item, each))
            .collect(),
        Type::Map(item) => {
            pairs(value)?.iter().map(|(key, each)| Ok((key.clone(), to_wire(*item, each)?))).collect()
        }
        Type::Record(fields) => record(fields, value),
    }
}

fn text(value: &Value) -> Result<String, String> {
    let prints_exactly = value.as_str().is_some() || value.is_integer() || Version::of(value).is_some();
    match value.kind() {
        _ if prints_exactly || Duration::of(value).is_some() => Ok(value.to_string()),
        ValueKind::Number | ValueKind::Bool => {
            Err(format!("expected a string, found {}; put it in quotes", describe(value)))
        }
        _ => Err(format!("expected a string, found {}", describe(value))),
    }
}

fn word(value: &Value) -> Result<Json, String> {
    if matches!(value.kind(), ValueKind::Number | ValueKind::Bool) {
        Ok(value.to_string().into())
    } else {
        text(value).map(Json::from)
    }
}

fn mode(value: &Value) -> Result<String, String> {
    let Some(mode) = value.as_str() else {
        return Err(format!("a mode is a string such as \"0644\" or \"u=rw,go=r\", not {}", describe(value)));
    };
    let digits = mode.strip_prefix("0o").unwrap_or(mode);
    let octal = digits.bytes().all(|byte| byte.is_ascii_digit())
        && u32::from_str_radix(digits, 8).is_ok_and(|bits| bits <= 0o7777);
    let symbolic = mode.split(',').all(|clause| {
        let change = clause.trim_start_matches(['u', 'g', 'o', 'a']);
        change.starts_with(['+', '-', '=']) && change.chars().all(|letter| "+-=rwxXstugo".contains(letter))
    });
    if octal || symbolic || mode == "preserve" {
        return Ok(mode.to_owned());
    }
    Err(format!("`{mode}` is not a mode such as \"0644\" or \"u=rw,go=r\""))
}

fn choice(choices: &[&str], given: String) -> Result<String, String> {
    if choices.contains(&given.as_str()) {
        return Ok(given);
    }
    let suggestion =
        did_you_mean(&given, choices).map(|question| format!("; {question}")).unwrap_or_default();
    Err(format!("`{given}` is not one of {}{suggestion}", choices.join(", ")))
}

fn pairs(value: &Value) -> Result<Vec<(String, Value)>, String> {
    let entries =
        value::entries(value).ok_or_else(|| format!("expected a map, found {}", describe(value)))?;
    Ok(entries.into_iter().map(|(key, item)| (key.to_string(), item)).collect())
}

fn record(fields: &[Field], value: &Value) -> Result<Json, String> {
    let mut wire = serde_json::Map::new();
    for (key, item) in pairs(value)? {
        let Some(field) =
            fields.iter().find(|field| field.name == key || field.aliases.contains(&key.as_str()))
        else {
            return choice(&fields.iter().map(|field| field.name).collect::<Vec<_>>(), key).map(Json::from);
        };
        wire.insert(field.name.into(), to_wire(field.kind, &item).map_err(|why| format!("`{key}`: {why}"))?);
    }
    match fields.iter().find(|field| field.required && !wire.contains_key(field.name)) {
        Some(field) => Err(format!("the key `{}` is missing", field.name)),
        None => Ok(wire.into()),
    }
}
