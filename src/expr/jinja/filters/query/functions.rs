//! The functions of `JMESPath`, most of which are a filter or a method by another name.

use jmespath::ast::Ast;
use minijinja::value::{Kwargs, ValueKind};

use crate::expr::jinja::args::Builtins;
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::filters::order::sorted_by_key;
use crate::value::{self, Value, describe, equal};

pub fn call(
    name: &str,
    arguments: &[Ast],
    subject: &Value,
    search: &dyn Fn(&Ast, &Value) -> Outcome,
    builtins: &Builtins,
) -> Outcome {
    match (name, arguments) {
        ("map", [Ast::Expref { ast, .. }, list]) => {
            data::gather(data::list(&search(list, subject)?)?.iter().map(|item| search(ast, item)))
        }
        ("sort_by" | "min_by" | "max_by", [list, Ast::Expref { ast, .. }]) => {
            let items = data::list(&search(list, subject)?)?;
            let keyed = items.into_iter().map(|item| Ok((search(ast, &item)?, item)));
            ordered(name, keyed.collect::<Outcome<_>>()?)
        }
        _ => {
            let values = arguments.iter().map(|argument| search(argument, subject));
            apply(name, &values.collect::<Outcome<Vec<_>>>()?, builtins)
        }
    }
}

fn apply(name: &str, values: &[Value], builtins: &Builtins) -> Outcome {
    let Builtins { apply_filter, call_method, .. } = builtins;
    let is_text = |value: &Value| value.as_str().is_some();
    let is_map = |value: &Value| value.kind() == ValueKind::Map;
    let all =
        |list: &Value, are: fn(&Value) -> bool| value::items(list).is_some_and(|list| list.iter().all(are));
    match (name, values) {
        ("length" | "abs", [_]) => apply_filter(name, values),
        ("reverse", [one]) if !is_map(one) => apply_filter(name, values),
        ("sum", [list]) if all(list, Value::is_number) => apply_filter(name, values),
        ("avg", [list]) if all(list, Value::is_number) => {
            let count = data::number(&data::list(list)?.len().into())?;
            Ok((count > 0.0).then_some(data::number(&apply_filter("sum", values)?)? / count).into())
        }
        ("ceil" | "floor", [number]) => {
            let round = if name == "ceil" { f64::ceil } else { f64::floor };
            apply_filter("int", &[round(data::number(number)?).into()])
        }
        ("keys" | "values", [map]) if is_map(map) => call_method(map, name, &[]),
        ("merge", [_, ..]) if values.iter().all(is_map) => apply_filter("combine", values),
        ("join", [glue, list]) if is_text(glue) && all(list, is_text) => {
            call_method(glue, name, &values[1..])
        }
        ("starts_with" | "ends_with", [text, affix]) if is_text(text) && is_text(affix) => {
            call_method(text, &name.replace('_', ""), &values[1..])
        }
        ("contains", [text, part]) if let Some(text) = text.as_str() => {
            Ok(part.as_str().is_some_and(|part| text.contains(part)).into())
        }
        ("contains", [list, wanted]) => Ok(data::list(list)?.iter().any(|item| is_same(item, wanted)).into()),
        ("sort" | "min" | "max", [list]) => {
            ordered(name, data::list(list)?.into_iter().map(|item| (item.clone(), item)).collect())
        }
        ("not_null", [_, ..]) => Ok(values.iter().find(|value| !value.is_none()).cloned().into()),
        ("to_array", [one]) => Ok(data::one_or_many(one).into()),
        ("to_string", [one]) if is_text(one) => Ok(one.clone()),
        ("to_string", [one]) => {
            let tight = Kwargs::from_iter([("separators", Value::from_iter([",", ":"]))]);
            apply_filter("to_json", &[one.clone(), tight.into()])
        }
        ("to_number", [one]) => Ok(match one.as_str().map(str::parse::<i64>) {
            Some(Ok(whole)) => whole.into(),
            Some(Err(_)) => data::numeric(one).ok().into(),
            None => one.is_number().then(|| one.clone()).into(),
        }),
        ("type", [one]) => Ok(type_name(one).into()),
        _ => {
            let kinds: Vec<_> = values.iter().map(describe).collect();
            Err(format!("JMESPath has no function `{name}` that takes ({})", kinds.join(", ")))
        }
    }
}

/// All of the items or, for `min` and `max`, the first with that key.
fn ordered(name: &str, keyed: Vec<(Value, Value)>) -> Outcome {
    let sorted = sorted_by_key(keyed)?;
    if name.starts_with("sort") {
        return Ok(sorted.into_iter().map(|(_, item)| item).collect());
    }
    let extreme = if name.starts_with("min") { sorted.first() } else { sorted.last() };
    let found = extreme.and_then(|(extreme, _)| sorted.iter().find(|(key, _)| equal(key, extreme)));
    Ok(found.map(|(_, item)| item.clone()).into())
}

fn type_name(value: &Value) -> &'static str {
    match value.kind() {
        ValueKind::None => "null",
        ValueKind::Bool => "boolean",
        ValueKind::Number => "number",
        ValueKind::Seq | ValueKind::Iterable => "array",
        ValueKind::Map => "object",
        _ => "string",
    }
}

pub fn is_same(left: &Value, right: &Value) -> bool {
    left.kind() == right.kind() && equal(left, right)
}
