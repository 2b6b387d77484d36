use minijinja::formatting::{self, FormatStyle};

use super::Rows;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::timestamp;
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("lower -> string", lower, "In lower case."),
    ("upper -> string", upper, "In upper case."),
    ("capitalize -> string", capitalize, "The first character in upper case, and the rest in lower."),
    ("title -> string", |args| title(args, |c| c.is_whitespace() || "-({[<".contains(c)), "Each word capitalized."),
    ("trim(chars=none) -> string", |args| strip(args, true, true), "Without white space, or any of `chars`, at either end."),
    ("replace(old, new, count=none) -> string", replace, "With every `old`, or the first `count`, replaced."),
    ("split(sep=none, maxsplit=-1) -> list of string", |args| split(args, false), "The parts between separators; without `sep`, the words."),
    ("format(*values, **named) -> string", |args| format(args, FormatStyle::Printf), "Fills in `%s`, `%03d`, `%(name)s` and the like."),
    ("wordcount -> int", wordcount, "The number of words."),
    ("quote -> string", quote, "Quoted as one word for a POSIX shell."),
    ("pprint -> string", |args| Ok(format!("{:?}", data::expand(&args.subject)?).into()), "As Python would write it, on one line."),
    ("to_datetime(format='%Y-%m-%d %H:%M:%S') -> timestamp", timestamp::to_datetime, "The timestamp that the text spells. One less another has `days`, `seconds` and `total_seconds()`."),
    ("impure strftime(second=none, utc=false) -> string", timestamp::strftime_filter, "Fills in a format such as `%Y-%m-%d`, for now or for a Unix time."),
];

pub fn lower(args: &Args) -> Outcome {
    Ok(args.string()?.to_lowercase().into())
}

pub fn upper(args: &Args) -> Outcome {
    Ok(args.string()?.to_uppercase().into())
}

pub fn capitalize(args: &Args) -> Outcome {
    title(args, |_| false)
}

pub fn title(args: &Args, ends_word: fn(char) -> bool) -> Outcome {
    Ok(args.string()?.split_inclusive(ends_word).map(capitalized).collect::<String>().into())
}

pub fn capitalized(word: &str) -> String {
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));
    first.to_uppercase() + &rest.to_lowercase()
}

pub fn strip(args: &Args, start: bool, end: bool) -> Outcome {
    let (text, chars) = (args.string()?, args.optional_text("chars")?);
    let unwanted = |c: char| chars.as_ref().map_or(c.is_whitespace(), |chars| chars.contains(c));
    let text = if start { text.trim_start_matches(unwanted) } else { &text };
    Ok(if end { text.trim_end_matches(unwanted) } else { text }.into())
}

pub fn replace(args: &Args) -> Outcome {
    let (text, old, new, count) =
        (args.string()?, args.text("old")?, args.text("new")?, args.limit("count")?);
    data::check_size(text.matches(&old).take(count).count(), new.len())?;
    Ok(text.replacen(&old, &new, count).into())
}

pub fn split(args: &Args, from_end: bool) -> Outcome {
    let (text, parts) = (args.string()?, args.limit("maxsplit")?.saturating_add(1));
    // One more than a value may hold is enough to be refused.
    let parts = parts.min(data::MAX_BYTES / data::ITEM_BYTES + 1);
    let mut pieces: Vec<_> = match args.optional_text("sep")?.as_deref() {
        Some("") => return Err("the separator is empty".into()),
        Some(separator) if from_end => text.rsplitn(parts, separator).collect(),
        Some(separator) => text.splitn(parts, separator).collect(),
        None => words(&text, parts, from_end),
    };
    if from_end {
        pieces.reverse();
    }
    Ok(pieces.into_iter().collect())
}

/// The last of `parts` words is all that is left.
fn words(mut text: &str, parts: usize, from_end: bool) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        text = if from_end { text.trim_end() } else { text.trim_start() };
        if text.is_empty() {
            return words;
        }
        let cut = if from_end {
            text.rsplit_once(char::is_whitespace).map(|(rest, word)| (word, rest))
        } else {
            text.split_once(char::is_whitespace)
        };
        let (word, rest) = cut.filter(|_| words.len() + 1 < parts).unwrap_or((text, ""));
        words.push(word);
        text = rest;
    }
}

pub fn format(args: &Args, style: FormatStyle) -> Outcome {
    let text = args.string()?;
    let opener = if style == FormatStyle::Printf { '%' } else { '{' };
    let values = args.forward(&args.rest.iter().map(data::expand).collect::<Outcome<Vec<_>>>()?);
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
    let formatted = formatting::format(style, &text, &values);
    formatted
        .map(Value::from)
        .map_err(|error| error.detail().map_or_else(|| error.to_string(), str::to_owned))
}

fn wordcount(args: &Args) -> Outcome {
    let text = args.string()?;
    Ok(text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).count().into())
}

fn quote(args: &Args) -> Outcome {
    let text = if args.subject.is_none() { String::new() } else { args.string()? };
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c));
    Ok(if is_plain { text } else { format!("'{}'", text.replace('\'', r#"'"'"'"#)) }.into())
}

pub fn join(items: &[Value], separator: &str) -> Outcome {
    data::concatenate(items.iter().map(data::text), separator)
}
