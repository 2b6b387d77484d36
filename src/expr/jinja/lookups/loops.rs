//! The lookups behind Ansible's `with_…` loops. They read nothing but their terms.

use super::settings::Settings;
use crate::expr::jinja::apply_filter;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::{self, Value};

type Items = Outcome<Vec<Value>>;

fn through(filter: &str, arguments: &[Value]) -> Items {
    data::list(&apply_filter(filter, arguments)?)
}

pub fn items(args: &Args) -> Vec<Value> {
    args.rest.iter().flat_map(data::one_or_many).collect()
}

pub fn flattened(args: &Args) -> Items {
    through("flatten", &[args.rest.clone().into()])
}

pub fn indexed_items(args: &Args) -> Vec<Value> {
    items(args).into_iter().enumerate().map(|(index, item)| Value::from_iter([index.into(), item])).collect()
}

pub fn dict(args: &Args) -> Items {
    let lists = args.rest.iter().map(|map| through("dict2items", std::slice::from_ref(map)));
    Ok(lists.collect::<Outcome<Vec<_>>>()?.concat())
}

/// The rows that a filter makes of the terms. An item that is a list is spread over its row.
pub fn rows(args: &Args, filter: &str) -> Items {
    if args.rest.is_empty() {
        return Err("it needs at least one list".into());
    }
    let spread = |row: &Value| data::one_or_many(row).iter().flat_map(data::one_or_many).collect();
    Ok(through(filter, &args.rest)?.iter().map(spread).collect())
}

pub fn random_choice(args: &Args) -> Items {
    let choice = apply_filter("random", &[args.rest.clone().into()])?;
    Ok(Some(choice).filter(|choice| !choice.is_undefined()).into_iter().collect())
}

pub fn subelements(args: &Args) -> Items {
    let flags = args.optional("flags").and_then(|flags| data::item(flags, &"skip_missing".into()).ok());
    let path = args.text("key")?;
    let steps: Vec<_> = path.split('.').collect();
    let mut pairs = Vec::new();
    for item in crate::expr::jinja::filters::map::items_or_values(&args.value("items"))? {
        if data::item(&item, &"skipped".into()).is_ok_and(|skipped| skipped.is_true()) {
            continue;
        }
        let found = [Value::from_iter([item.clone()]), path.as_str().into(), flags.clone().into()];
        for pair in through("subelements", &found)? {
            pairs.push(Value::from_iter([without(&item, &steps), data::item(&pair, &1.into())?]));
        }
    }
    Ok(pairs)
}

fn without(map: &Value, path: &[&str]) -> Value {
    let kept = value::entries(map).unwrap_or_default().into_iter().filter_map(|(key, item)| match path {
        [last] if key.as_str() == Some(last) => None,
        [step, rest @ ..] if key.as_str() == Some(step) => Some((key, without(&item, rest))),
        _ => Some((key, item)),
    });
    Value::from_pairs(kept)
}

pub fn sequence(args: &Args) -> Items {
    let terms = if args.rest.is_empty() { vec![String::new()] } else { super::terms(args)? };
    let lists = terms.iter().map(|term| count(&Settings::read(&spelled_out(term), args)?));
    Ok(lists.collect::<Outcome<Vec<_>>>()?.concat())
}

/// The short form is `[start-]end[/stride][:format]`.
fn spelled_out(term: &str) -> String {
    if !term.starts_with(|first: char| first.is_ascii_digit()) {
        return term.into();
    }
    let (rest, format) = term.split_once(':').unwrap_or((term, "%d"));
    let (rest, stride) = rest.split_once('/').unwrap_or((rest, "1"));
    let (start, end) = rest.split_once('-').unwrap_or(("1", rest));
    format!("start={start} end={end} stride={stride} format='{format}'")
}

fn count(settings: &Settings) -> Items {
    if !settings.subject.is_empty() {
        return Err(format!("`{}` is not a setting such as `end=3`", settings.subject));
    }
    let (start, stride) = (settings.integer("start")?.unwrap_or(1), settings.integer("stride")?.unwrap_or(1));
    let length = match (settings.integer("end")?, settings.integer("count")?) {
        _ if stride == 0 => return Err("`stride` cannot be zero".into()),
        (None, Some(count)) => u64::try_from(count).map_err(|_| "`count` cannot be negative")?,
        (Some(end), None) if end == start || (start < end) == (stride > 0) => {
            (end.abs_diff(start) / stride.unsigned_abs()).saturating_add(1)
        }
        (Some(end), None) => {
            return Err(format!("a `stride` of {stride} leads from {start} away from {end}"));
        }
        _ => return Err("it needs either `end` or `count`".into()),
    };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    data::check_length(length)?;
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(stride)).take(length);
    let format = settings.value("format");
    data::list(&data::gather(numbers.map(|number| apply_filter("format", &[format.clone(), number.into()])))?)
}
