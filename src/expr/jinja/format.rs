//! Python's `%` and `str.format`, with bounds on what they make.

use minijinja::formatting::{self, FormatStyle};

use super::data::{self, Outcome};
use crate::value::Value;

pub fn format(text: &str, values: &[Value], style: FormatStyle) -> Outcome {
    let opener = if style == FormatStyle::Printf { '%' } else { '{' };
    let (mut fields, mut padding) = (0, 0);
    for field in text.split(opener).skip(1) {
        let field = field.split_once(')').filter(|_| field.starts_with('(')).map_or(field, |(_, spec)| spec);
        let spec =
            field.split(|c: char| if opener == '%' { c.is_alphabetic() } else { "}\"".contains(c) }).next();
        for digits in spec.unwrap_or_default().split(|c: char| !c.is_ascii_digit()) {
            if digits.len() > 5 {
                return Err("a width or precision is over the limit of 99999".into());
            }
            padding += digits.parse().unwrap_or(0_usize);
        }
        fields += 1;
    }
    data::check_size(1, padding)?;
    // Every field may name the longest value.
    data::check_size(fields, values.iter().map(|value| value.to_string().len()).max().unwrap_or(0))?;
    let formatted = formatting::format(style, text, values);
    formatted
        .map(Value::from)
        .map_err(|error| error.detail().map_or_else(|| error.to_string(), str::to_owned))
}
