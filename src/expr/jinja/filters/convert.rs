use minijinja::value::ValueKind;

use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome, expected};
use crate::value::{Duration, Value, Version, describe};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("default|d(default_value='', boolean=false)", |args| Ok(default(args)), "`default_value` if the value is undefined or, with `boolean`, false or empty."),
    ("mandatory(msg=none)", mandatory, "The value, which must be defined."),
    ("ternary(true_val, false_val, none_val=none)", |args| Ok(ternary(args)), "One of the arguments, by the value's truth."),
    ("bool -> bool", |args| Ok(spells_true(&args.subject).into()), "True for `yes`, `on`, `true` and 1, in any case; otherwise false."),
    ("int(default=0, base=10)", int, "An integer, rounded toward zero, or `default` if the value is not a number."),
    ("float(default=0.0)", float, "A float, or `default` if the value is not a number."),
    ("string -> string", |args| Ok(args.string()?.into()), "The value as text."),
    ("list", |args| Ok(args.items()?.into()), "A list's items, a map's keys or a string's characters."),
    ("version -> version", |args| Ok(version(&args.subject)?.into()), "A version, which orders by its numbers."),
    ("duration -> duration", |args| Ok(duration(&args.subject)?.into()), "A duration, from text such as `1h30m` or from seconds."),
    ("type_debug -> string", |args| Ok(type_name(&args.subject).into()), "The type's name, as Python spells it."),
    ("raw", |args| Ok(args.subject.clone()), "The value, which a command line then takes without quoting."),
];

fn default(args: &Args) -> Value {
    let absent = args.subject.is_undefined() || args.flag("boolean") && !args.subject.is_true();
    if absent { args.value("default_value") } else { args.subject.clone() }
}

fn mandatory(args: &Args) -> Outcome {
    if args.subject.is_undefined() {
        return Err(args.optional_text("msg")?.unwrap_or_else(|| "the value is undefined".into()));
    }
    Ok(args.subject.clone())
}

fn ternary(args: &Args) -> Value {
    match args.optional("none_val") {
        Some(value) if args.subject.is_none() => value.clone(),
        _ => args.value(if args.subject.is_true() { "true_val" } else { "false_val" }),
    }
}

pub fn spells_true(value: &Value) -> bool {
    match value.as_str() {
        Some(text) => ["yes", "on", "true", "1"].iter().any(|word| text.eq_ignore_ascii_case(word)),
        None => *value == Value::from(1),
    }
}

fn int(args: &Args) -> Outcome {
    if args.subject.is_integer() {
        return Ok(args.subject.clone());
    }
    let base = args.integer("base")?;
    let whole = args.subject.as_str().and_then(|text| parse_integer(text, base));
    let number = whole.or(as_float(&args.subject)?.and_then(data::truncated));
    Ok(number.map_or_else(|| args.value("default"), narrowest))
}

pub fn narrowest(integer: i128) -> Value {
    i64::try_from(integer).map_or_else(|_| integer.into(), Value::from)
}

/// Base 0 takes the base from the prefix.
fn parse_integer(text: &str, base: i64) -> Option<i128> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(prefix, implied)| {
        Some((digits.strip_prefix(prefix)?, implied)).filter(|_| base == implied || base == 0)
    });
    let (digits, base) = prefixed.unwrap_or((digits, if base == 0 { 10 } else { base }));
    let base = u32::try_from(base).ok().filter(|base| (2..=36).contains(base))?;
    i128::from_str_radix(&format!("{sign}{digits}"), base).ok()
}

fn float(args: &Args) -> Outcome {
    Ok(as_float(&args.subject)?.map_or_else(|| args.value("default"), Value::from))
}

fn as_float(value: &Value) -> Outcome<Option<f64>> {
    // A quiet zero for either of these would be a nasty surprise.
    if Duration::of(value).is_some() {
        return Err("a duration is not a number; use its `.seconds` or `.milliseconds`".into());
    }
    if Version::of(value).is_some() {
        return Err("a version is not a number; compare it as it is, or use its `.major` or `.minor`".into());
    }
    Ok(if value.kind() == ValueKind::Bool { Some(value.is_true().into()) } else { data::numeric(value).ok() })
}

pub fn version(value: &Value) -> Outcome<Version> {
    if value.is_number() && !value.is_integer() {
        return Err(format!("{value} is a float; quote it, because 3.10 and 3.1 are one number"));
    }
    if value.as_str().is_none() && !value.is_integer() && Version::of(value).is_none() {
        return Err(expected("a version", value));
    }
    value.to_string().parse()
}

pub fn duration(value: &Value) -> Outcome<Duration> {
    match Duration::of(value) {
        Some(duration) => Ok(duration),
        None if value.as_str().is_some() || value.is_number() => value.to_string().parse(),
        None => Err(expected("a duration", value)),
    }
}

fn type_name(value: &Value) -> &'static str {
    match value.kind() {
        ValueKind::None => "NoneType",
        ValueKind::Bool => "bool",
        ValueKind::Number if value.is_integer() => "int",
        ValueKind::String => "str",
        ValueKind::Map => "dict",
        _ => describe(value).trim_start_matches("a ").trim_start_matches("an "),
    }
}
