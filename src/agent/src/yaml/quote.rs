//! A string on one line, in quotes only if it needs them.

use std::fmt::Write;

pub fn quote(text: &str, in_brackets: bool) -> String {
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
    if is_syntax || reads_as_other_type(text) {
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
