//! Python's methods of strings, maps and lists. Those that change their receiver are in `mutable`.

use std::sync::LazyLock;

use minijinja::formatting::FormatStyle;
use minijinja::value::{Kwargs, ValueKind};

use super::args::Args;
use super::data::{self, Outcome};
use super::filters::{Rows, Run, layout, map, text};
use super::interval::Interval;
use super::mutable;
use super::table::{Signature, Table};
use super::timestamp::{self, Timestamp};
use crate::value::{Value, describe, equal};

#[rustfmt::skip]
const STRING: Rows = &[
    ("split(sep=none, maxsplit=-1) -> list of string", |args| text::split(args, false), "The parts between separators; without `sep`, the words."),
    ("rsplit(sep=none, maxsplit=-1) -> list of string", |args| text::split(args, true), "As `split`, counting from the end."),
    ("splitlines(keepends=false) -> list of string", splitlines, "The lines."),
    ("partition(sep) -> list of string", |args| partition(args, false), "What precedes the first `sep`, `sep`, and what follows."),
    ("rpartition(sep) -> list of string", |args| partition(args, true), "As `partition`, at the last `sep`."),
    ("join(items) -> string", |args| text::join(&data::iterate(&args.value("items"))?, &args.string()?), "The items, with this string between them."),
    ("strip(chars=none) -> string", |args| text::strip(args, true, true), "Without white space, or any of `chars`, at either end."),
    ("lstrip(chars=none) -> string", |args| text::strip(args, true, false), "As `strip`, at the start."),
    ("rstrip(chars=none) -> string", |args| text::strip(args, false, true), "As `strip`, at the end."),
    ("removeprefix(affix) -> string", |args| remove(args, |text, affix| text.strip_prefix(affix)), "Without `affix` at the start."),
    ("removesuffix(affix) -> string", |args| remove(args, |text, affix| text.strip_suffix(affix)), "Without `affix` at the end."),
    ("startswith(affix, start=0, end=none) -> bool", |args| has_affix(args, |text, affix| text.starts_with(affix)), "Whether it starts with `affix`, or with one of a list."),
    ("endswith(affix, start=0, end=none) -> bool", |args| has_affix(args, |text, affix| text.ends_with(affix)), "Whether it ends with `affix`, or with one of a list."),
    ("find(sub, start=0, end=none) -> int", |args| Ok(find(args, false)?.map_or((-1).into(), Value::from)), "Where `sub` first is, or -1."),
    ("rfind(sub, start=0, end=none) -> int", |args| Ok(find(args, true)?.map_or((-1).into(), Value::from)), "Where `sub` last is, or -1."),
    ("index(sub, start=0, end=none) -> int", |args| found(find(args, false)?, &args.value("sub")), "Where `sub` first is; an error if nowhere."),
    ("rindex(sub, start=0, end=none) -> int", |args| found(find(args, true)?, &args.value("sub")), "Where `sub` last is; an error if nowhere."),
    ("count(sub, start=0, end=none) -> int", |args| Ok(window(args)?.unwrap_or_default().1.matches(&args.text("sub")?).count().into()), "How often `sub` occurs."),
    ("replace(old, new, count=-1) -> string", text::replace, "With every `old`, or the first `count`, replaced."),
    ("format(*values, **named) -> string", |args| text::format(args, FormatStyle::StrFormat), "Fills in `{}`, `{0}`, `{name:>8}` and the like."),
    ("format_map(mapping) -> string", format_map, "As `format`, with the names of a map."),
    ("encode|decode(encoding='utf-8') -> string", recode, "The same text, as there are no byte strings."),
    ("expandtabs(tabsize=8) -> string", expandtabs, "With spaces up to the next stop in place of each tab."),
    ("swapcase -> string", swapcase, "With each letter in the other case."),
    ("lower|casefold -> string", text::lower, "In lower case."),
    ("upper -> string", text::upper, "In upper case."),
    ("capitalize -> string", text::capitalize, "The first character in upper case, and the rest in lower."),
    ("title -> string", |args| text::title(args, |c| !c.is_alphabetic()), "Each run of letters capitalized."),
    ("ljust(width, fillchar=' ') -> string", |args| layout::pad(args, |_, _| 0), "Padded on the right."),
    ("rjust(width, fillchar=' ') -> string", |args| layout::pad(args, |room, _| room), "Padded on the left."),
    ("center(width, fillchar=' ') -> string", layout::center, "Padded on both sides."),
    ("zfill(width) -> string", zfill, "Padded with zeros, after any sign."),
    ("isdigit|isnumeric|isdecimal -> bool", |args| consists_of(args, char::is_numeric), "Whether it is all digits, and not empty."),
    ("isalpha -> bool", |args| consists_of(args, char::is_alphabetic), "Whether it is all letters, and not empty."),
    ("isalnum -> bool", |args| consists_of(args, char::is_alphanumeric), "Whether it is all letters and digits, and not empty."),
    ("isspace -> bool", |args| consists_of(args, char::is_whitespace), "Whether it is all white space, and not empty."),
    ("isascii -> bool", |args| Ok(args.string()?.is_ascii().into()), "Whether it is all ASCII."),
    ("isidentifier -> bool", |args| Ok(is_identifier(&args.string()?).into()), "Whether it could name a variable."),
    ("istitle -> bool", istitle, "Whether it has letters, and `title` would not change it."),
    ("islower -> bool", |args| Ok(is_lower(args)?.into()), "Whether it has letters, all in lower case."),
    ("isupper -> bool", |args| Ok(is_upper(args)?.into()), "Whether it has letters, all in upper case."),
];

#[rustfmt::skip]
const MAP: Rows = &[
    ("get(key, default=none)", |args| Ok(data::item(&args.subject, &args.value("key")).unwrap_or_else(|_| args.value("default"))), "What it holds under `key`, or `default`."),
    ("keys", |args| Ok(args.items()?.into()), "A list of the keys."),
    ("values", |args| Ok(map::items_or_values(&args.subject)?.into()), "A list of the values."),
    ("items|iteritems", map::items, "A list of key and value pairs."),
    ("copy", |args| Ok(Value::from_pairs(data::map(&args.subject)?)), "Another map with the same entries."),
];

#[rustfmt::skip]
const LIST: Rows = &[
    ("index(item, start=0) -> int", position, "Where `item` first is; an error if nowhere."),
    ("count(item) -> int", |args| Ok(args.items()?.into_iter().filter(is_item(args)).count().into()), "How often `item` occurs."),
    ("copy", |args| Ok(args.items()?.into()), "Another list with the same items."),
];

pub static METHODS: LazyLock<[Table<Run>; 6]> = LazyLock::new(|| {
    [
        Table::new("string method", &[("Strings", STRING)]),
        Table::new("map method", &[("Maps", MAP)]),
        Table::new("list method", &[("Lists", LIST)]),
        Table::new("timestamp method", &[("Timestamps", timestamp::METHODS)]),
        Table::new("changing list method", &[("Changing a list, in a template", mutable::LIST)]),
        Table::new("changing map method", &[("Changing a map, in a template", mutable::MAP)]),
    ]
});

pub fn find_method(receiver: &Value, name: &str) -> Outcome<&'static (Signature, Run)> {
    let [strings, maps, lists, timestamps, changing_lists, changing_maps] = &*METHODS;
    let (plain, changing, instead) = match receiver.kind() {
        ValueKind::String => return strings.find(name),
        ValueKind::Map => (maps, changing_maps, "`| combine`"),
        ValueKind::Seq | ValueKind::Iterable => (lists, changing_lists, "`+` or a filter"),
        _ if receiver.downcast_object_ref::<Timestamp>().is_some() => return timestamps.find(name),
        _ if receiver.downcast_object_ref::<Interval>().is_some() => return timestamps.find(name),
        _ => {
            let kind = describe(receiver);
            return Err(format!(
                "{kind} has no method `{name}`; for a string's methods, use `| string` first"
            ));
        }
    };
    match changing.get(name) {
        Some(method) if mutable::is_changeable(receiver) => Ok(method),
        Some(_) => Err(format!(
            "`{name}` would change {}, but values are immutable, apart from a template's variables; make a new one with {instead}",
            describe(receiver)
        )),
        None => plain.find(name),
    }
}

fn splitlines(args: &Args) -> Outcome {
    let (text, mut lines) = (args.string()?, Vec::new());
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let end = rest.find(['\n', '\r']).unwrap_or(rest.len());
        let next = rest.len().min(end + if rest[end..].starts_with("\r\n") { 2 } else { 1 });
        lines.push(Value::from(&rest[..if args.flag("keepends") { next } else { end }]));
        rest = &rest[next..];
        data::check_size(lines.len(), data::ITEM_BYTES)?;
    }
    Ok(lines.into())
}

fn partition(args: &Args, from_end: bool) -> Outcome {
    let (text, separator) = (args.string()?, args.text("sep")?);
    Ok(Value::from_iter(
        match if from_end { text.rsplit_once(&separator) } else { text.split_once(&separator) } {
            Some((before, after)) => [before, &separator, after],
            None if from_end => ["", "", &text],
            None => [&text, "", ""],
        },
    ))
}

fn remove(args: &Args, strip: for<'a> fn(&'a str, &str) -> Option<&'a str>) -> Outcome {
    let text = args.string()?;
    Ok(strip(&text, &args.text("affix")?).unwrap_or(&text).into())
}

fn has_affix(args: &Args, has: fn(&str, &str) -> bool) -> Outcome {
    let Some((_, text)) = window(args)? else { return Ok(false.into()) };
    let affixes =
        data::one_or_many(&args.value("affix")).iter().map(data::text).collect::<Outcome<Vec<_>>>()?;
    Ok(affixes.iter().any(|affix| has(&text, affix)).into())
}

/// The characters from `start` to `end`, and where they start. `None` if that is past their end.
fn window(args: &Args) -> Outcome<Option<(usize, String)>> {
    let text = args.string()?;
    let length = text.chars().count();
    let bound = |name| {
        let index = args.integer(name)?;
        let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
        Ok::<_, String>(if index < 0 { length.saturating_sub(distance) } else { distance })
    };
    let (start, end) = (bound("start")?, args.optional("end").map_or(Ok(length), |_| bound("end"))?);
    Ok((start <= end.min(length)).then(|| (start, text.chars().take(end).skip(start).collect())))
}

/// In characters.
fn find(args: &Args, from_end: bool) -> Outcome<Option<usize>> {
    let sub = args.text("sub")?;
    let Some((start, part)) = window(args)? else { return Ok(None) };
    let offset = if from_end { part.rfind(&sub) } else { part.find(&sub) };
    Ok(offset.map(|offset| start + part[..offset].chars().count()))
}

fn position(args: &Args) -> Outcome {
    let start = args.size("start")?;
    found(args.items()?.iter().skip(start).position(is_item(args)).map(|at| start + at), &args.value("item"))
}

fn swapcase(args: &Args) -> Outcome {
    let swapped = |it: char| {
        if it.is_uppercase() { it.to_lowercase().to_string() } else { it.to_uppercase().to_string() }
    };
    Ok(args.string()?.chars().map(swapped).collect::<String>().into())
}

fn istitle(args: &Args) -> Outcome {
    let has_case = args.string()?.contains(char::is_uppercase);
    Ok((has_case && text::title(args, |c| !c.is_alphabetic())? == args.subject).into())
}

fn expandtabs(args: &Args) -> Outcome {
    let (size, mut column) = (args.size("tabsize")?, 0_usize);
    let expanded = |letter: char| {
        let spaces = column.checked_rem(size).map_or(0, |used| size - used);
        column = match letter {
            '\n' | '\r' => 0,
            '\t' => column + spaces,
            _ => column + 1,
        };
        Ok(if letter == '\t' { " ".repeat(spaces) } else { letter.into() })
    };
    data::concatenate(args.string()?.chars().map(expanded), "")
}

fn format_map(args: &Args) -> Outcome {
    let entries = data::map(&args.value("mapping"))?.into_iter().map(|(key, item)| (key.to_string(), item));
    super::call_method(&args.subject, "format", &[entries.collect::<Kwargs>().into()])
}

/// There are no byte strings, and text is UTF-8 already.
fn recode(args: &Args) -> Outcome {
    let (encoding, text) = (args.text("encoding")?, args.string()?);
    match encoding.to_lowercase().replace(['-', '_'], "").as_str() {
        "utf8" => Ok(text.into()),
        "ascii" | "latin1" if text.is_ascii() => Ok(text.into()),
        _ => Err(format!("the text cannot be held in {encoding}; `b64encode` takes an `encoding`")),
    }
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_numeric())
        && text.chars().all(|it| it.is_alphanumeric() || it == '_')
}

fn found(index: Option<usize>, sought: &Value) -> Outcome {
    index.map(Value::from).ok_or_else(|| format!("`{sought}` was not found"))
}

fn zfill(args: &Args) -> Outcome {
    let text = args.string()?;
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    Ok(format!("{sign}{}{digits}", "0".repeat(args.size("width")?.saturating_sub(text.chars().count())))
        .into())
}

fn consists_of(args: &Args, class: fn(char) -> bool) -> Outcome {
    let text = args.string()?;
    Ok((!text.is_empty() && text.chars().all(class)).into())
}

pub fn is_lower(args: &Args) -> Outcome<bool> {
    args.string().map(|text| text.contains(char::is_lowercase) && !text.contains(char::is_uppercase))
}

pub fn is_upper(args: &Args) -> Outcome<bool> {
    args.string().map(|text| text.contains(char::is_uppercase) && !text.contains(char::is_lowercase))
}

fn is_item(args: &Args) -> impl Fn(&Value) -> bool {
    let sought = args.value("item");
    move |item| equal(item, &sought)
}
