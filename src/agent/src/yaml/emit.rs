//! Writes a value on one line, for the modules that edit a file in place.
//!
//! libyaml, which `to_yaml` uses, writes only whole documents, and cannot be told that a value stands in brackets.

use std::fmt::Write;

use serde_json::Value;

/// The entries of a map, or the items of a list, which have no names.
pub fn members(value: &Value) -> Vec<(Option<&str>, &Value)> {
    match value {
        Value::Object(map) => map.iter().map(|(name, member)| (Some(name.as_str()), member)).collect(),
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        _ => Vec::new(),
    }
}

pub fn inline(value: &Value, in_brackets: bool) -> String {
    let inside = || {
        let lead =
            |name: Option<&str>| name.map(|name| format!("{}: ", string(name, true))).unwrap_or_default();
        members(value)
            .into_iter()
            .map(|(name, member)| lead(name) + &inline(member, true))
            .collect::<Vec<_>>()
            .join(", ")
    };
    match value {
        Value::Object(_) => format!("{{{}}}", inside()),
        Value::Array(_) => format!("[{}]", inside()),
        Value::String(text) => string(text, in_brackets),
        // YAML 1.1 wants a point, and a sign on the exponent.
        Value::Number(number) => match number.to_string().split_once('e') {
            Some((digits, exponent)) => {
                let point = if digits.contains('.') { "" } else { ".0" };
                let sign = if exponent.starts_with(['-', '+']) { "" } else { "+" };
                format!("{digits}{point}e{sign}{exponent}")
            }
            None => number.to_string(),
        },
        _ => value.to_string(),
    }
}

/// In quotes only if it needs them.
pub fn string(text: &str, in_brackets: bool) -> String {
    let is_special = |c: char| {
        c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if text.contains(is_special) {
        return serde_json::Value::from(text).to_string().chars().fold(String::new(), |mut quoted, c| {
            _ = if is_special(c) { write!(quoted, "\\u{:04X}", u32::from(c)) } else { write!(quoted, "{c}") };
            quoted
        });
    }
    let padded = format!("{text} ");
    let is_syntax = text.trim() != text
        || text.starts_with(|c| "#,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."].iter().any(|start| padded.starts_with(start))
        || padded.contains(": ")
        || text.contains(" #")
        || in_brackets && text.contains(|c| ",[]{}:?".contains(c));
    // Kubernetes and etcd take these for booleans.
    if is_syntax || reads_as_other_type(text) || matches!(text, "y" | "Y" | "n" | "N") {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        text.into()
    }
}

/// To a reader of YAML 1.1 or of 1.2.
pub fn reads_as_other_type(text: &str) -> bool {
    const WORDS: [&str; 13] =
        ["", "~", "=", "<<", "null", "true", "false", "yes", "no", "on", "off", ".inf", ".nan"];
    let lower = text.to_lowercase();
    let unsigned = lower.strip_prefix(['-', '+']).unwrap_or(&lower).replace('_', "");
    let is_decimal =
        unsigned.contains(|c: char| c.is_ascii_digit()) && unsigned.replace(':', "").parse::<f64>().is_ok();
    let is_prefixed = ["0x", "0o", "0b"]
        .iter()
        .filter_map(|prefix| unsigned.strip_prefix(prefix))
        .any(|digits| digits.chars().all(|c| c.is_ascii_hexdigit()));
    let shape: String = text.chars().take(11).map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    let is_date = matches!(shape.as_str(), "0000-00-00" | "0000-00-00 " | "0000-00-00T" | "0000-00-00t");
    WORDS.contains(&lower.as_str()) || unsigned == ".inf" || is_decimal || is_prefixed || is_date
}
