//! `JMESPath`. The crate parses it, but its own evaluator would sort every map and make every sum a float.

mod functions;

use std::cmp::Ordering;

use jmespath::ast::{Ast, Comparator};
use minijinja::value::ValueKind;

use self::functions::is_same;
use crate::expr::jinja::args::{Args, Builtins};
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::operators;
use crate::value::{self, Value, compare};

/// Parsing and evaluating recurse, at worst once for each character.
const LONGEST_QUERY: usize = 2000;
const STACK_BYTES: usize = 32 << 20;

pub fn json_query(args: &Args) -> Outcome {
    let query = args.text("expr")?;
    if query.len() > LONGEST_QUERY {
        return Err(format!("the query is longer than the limit of {LONGEST_QUERY} bytes"));
    }
    stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || {
        let tree = jmespath::parse(&with_strings_quoted(&query))
            .map_err(|error| format!("`{query}` is not JMESPath: {}", error.reason))?;
        search(&tree, &args.subject, args.builtins)
    })
}

/// An old form, which playbooks still use, has a string without quotes between its backticks.
fn with_strings_quoted(query: &str) -> String {
    let (mut quoted, mut rest) = (String::new(), query);
    while let Some(start) = rest.find(['`', '\'', '"']) {
        let (head, tail) = rest.split_at(start + 1);
        let mut is_escaped = false;
        let is_closer = |next: char| {
            let closes = !is_escaped && head.ends_with(next);
            is_escaped = !is_escaped && next == '\\';
            closes
        };
        let Some(end) = tail.find(is_closer) else { break };
        let inside = &tail[..end];
        let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&inside.replace("\\`", "`")).is_ok();
        let (padding, inside) =
            if head.ends_with('`') && !is_json { ("\"", inside.trim_start()) } else { ("", inside) };
        quoted.extend([head, padding, inside, padding, &tail[end..=end]]);
        rest = &tail[end + 1..];
    }
    quoted + rest
}

fn search(node: &Ast, subject: &Value, builtins: &Builtins) -> Outcome {
    let search = |node: &Ast, subject: &Value| search(node, subject, builtins);
    let here = |node: &Ast| search(node, subject);
    let null = || Ok(().into());
    match node {
        Ast::Identity { .. } => Ok(subject.clone()),
        Ast::Literal { value, .. } => {
            serde_json::to_value(value).map(|json| value::from_json(&json)).map_err(|error| error.to_string())
        }
        Ast::Field { name, .. } if subject.kind() == ValueKind::Map => Ok(member(subject, &name.into())),
        Ast::Index { idx, .. } if value::is_list(subject) => Ok(member(subject, &(*idx).into())),
        Ast::Slice { start, stop, step, .. } if value::is_list(subject) => {
            operators::slice(&[subject.clone(), (*start).into(), (*stop).into(), (*step).into()])
        }
        Ast::MultiList { elements, .. } if !subject.is_none() => data::gather(elements.iter().map(here)),
        Ast::MultiHash { elements, .. } if !subject.is_none() => {
            let entries = elements.iter().map(|entry| Ok((&entry.key, here(&entry.value)?)));
            data::bounded(Value::from_pairs(entries.collect::<Outcome<Vec<_>>>()?))
        }
        Ast::Condition { predicate, then, .. } if is_true(&here(predicate)?) => here(then),
        Ast::Condition { .. }
        | Ast::Field { .. }
        | Ast::Index { .. }
        | Ast::Slice { .. }
        | Ast::MultiList { .. }
        | Ast::MultiHash { .. } => null(),
        Ast::Subexpr { lhs, rhs, .. } => search(rhs, &here(lhs)?),
        Ast::Projection { lhs, rhs, .. } => value::items(&here(lhs)?).map_or_else(null, |items| {
            let found = items.iter().map(|item| search(rhs, item));
            data::gather(found.filter(|found| !found.as_ref().is_ok_and(Value::is_none)))
        }),
        Ast::Flatten { node, .. } => Ok(value::items(&here(node)?)
            .map(|items| items.iter().flat_map(data::one_or_many).collect::<Value>())
            .into()),
        Ast::ObjectValues { node, .. } => Ok(value::entries(&here(node)?)
            .map(|entries| entries.into_iter().map(|(_, item)| item).collect::<Value>())
            .into()),
        Ast::Not { node, .. } => Ok((!is_true(&here(node)?)).into()),
        Ast::And { lhs, rhs, .. } | Ast::Or { lhs, rhs, .. } => match here(lhs)? {
            left if is_true(&left) == matches!(node, Ast::Or { .. }) => Ok(left),
            _ => here(rhs),
        },
        Ast::Comparison { comparator, lhs, rhs, .. } => Ok(holds(&here(lhs)?, comparator, &here(rhs)?)),
        Ast::Function { name, args, .. } => functions::call(name, args, subject, &search, builtins),
        Ast::Expref { .. } => Err("`&` belongs in the arguments of a function such as `sort_by`".into()),
    }
}

fn member(container: &Value, key: &Value) -> Value {
    container.get_item(key).ok().filter(|found| !found.is_undefined()).into()
}

/// Unlike in Python, zero is true.
fn is_true(value: &Value) -> bool {
    value.is_number() || value.is_true()
}

fn holds(left: &Value, comparator: &Comparator, right: &Value) -> Value {
    let has_order = left.is_number() || left.as_str().is_some();
    let order = compare(left, right).ok().filter(|_| has_order);
    match comparator {
        Comparator::Equal => Some(is_same(left, right)),
        Comparator::NotEqual => Some(!is_same(left, right)),
        Comparator::LessThan => order.map(Ordering::is_lt),
        Comparator::LessThanEqual => order.map(Ordering::is_le),
        Comparator::GreaterThan => order.map(Ordering::is_gt),
        Comparator::GreaterThanEqual => order.map(Ordering::is_ge),
    }
    .into()
}
