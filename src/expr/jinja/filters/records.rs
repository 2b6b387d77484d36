//! Lists of maps, as in the collections community.general and ansible.utils.

use indexmap::IndexMap;
use minijinja::value::DynObject;

use super::order::sorted_by_key;
use super::regex::occurs;
use super::{Rows, map};
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::methods::is_identifier;
use crate::expr::jinja::perform_test;
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("json_query(expr)", super::query::json_query, "What a JMESPath query finds."),
    ("groupby_as_dict(attribute)", |args| map::rekeyed(args, "attribute", false), "A map of the items, by what each holds under `attribute`."),
    ("lists_mergeby(*lists, recursive=false, list_merge='replace')", lists_mergeby, "Merges the maps of several lists, as `combine` does, where they agree on the key that is the last argument."),
    ("keep_keys(target, matching_parameter='equal')", |args| filter_keys(args, true), "Each map with only the keys that are `equal` to one of `target`, or match it by `starts_with`, `ends_with` or `regex`."),
    ("remove_keys(target, matching_parameter='equal')", |args| filter_keys(args, false), "Each map without those keys."),
    ("replace_keys(target, matching_parameter='equal')", replace_keys, "Each map with its keys renamed by the first of `target` that matches: a list of maps of `before` and `after`."),
    ("index_of(test, value=none, key=none, wantlist=false)", index_of, "The position of the item that passes a test, or whose `key` does. Of several or none, a list."),
    ("to_paths(prepend='')", to_paths, "A flat map from each path, such as `a.b[0]`, to the value there."),
];

fn lists_mergeby(args: &Args) -> Outcome {
    let (key, others) = args.rest.split_last().ok_or("the last argument names the key to merge by")?;
    let mut alike: IndexMap<Value, Vec<Value>> = IndexMap::new();
    for list in std::iter::once(&args.subject).chain(others) {
        for item in data::list(list)?.iter().flat_map(data::one_or_many) {
            data::map(&item)?;
            if let Ok(shared) = data::item(&item, key) {
                alike.entry(shared).or_default().push(item);
            }
        }
    }
    sorted_by_key(alike.into_iter().collect())?.into_iter().map(|(_, maps)| map::merged(args, maps)).collect()
}

/// Takes a key and a target.
type Matches = fn(&str, &str) -> Outcome<bool>;

fn matcher(args: &Args) -> Outcome<Matches> {
    let ways: [(&str, Matches); 4] = [
        ("equal", |key, target| Ok(key == target)),
        ("starts_with", |key, target| Ok(key.starts_with(target))),
        ("ends_with", |key, target| Ok(key.ends_with(target))),
        ("regex", |key, target| occurs(&format!("^(?:{target})"), key)),
    ];
    args.choice("matching_parameter", &ways)
}

fn filter_keys(args: &Args, keeps: bool) -> Outcome {
    let (matches, targets) = (matcher(args)?, data::one_or_many(&args.value("target")));
    let filter_item = |item: &Value| {
        let mut kept = Vec::new();
        for (key, value) in data::map(item)? {
            let verdicts = targets.iter().map(|target| matches(&data::text(&key)?, &data::text(target)?));
            if verdicts.collect::<Outcome<Vec<_>>>()?.contains(&true) == keeps {
                kept.push((key, value));
            }
        }
        Ok(Value::from_pairs(kept))
    };
    data::list(&args.subject)?.iter().map(filter_item).collect()
}

fn replace_keys(args: &Args) -> Outcome {
    let (matches, targets) = (matcher(args)?, data::list(&args.value("target"))?);
    let renamed = |(key, value): (Value, Value)| {
        for target in &targets {
            if matches(&data::text(&key)?, &data::text(&data::item(target, &"before".into())?)?)? {
                return Ok((data::item(target, &"after".into())?, value));
            }
        }
        Ok((key, value))
    };
    let entries = |item: &Value| data::map(item)?.into_iter().map(renamed).collect::<Outcome<Vec<_>>>();
    data::list(&args.subject)?.iter().map(|item| entries(item).map(Value::from_pairs)).collect()
}

fn index_of(args: &Args) -> Outcome {
    let written = args.text("test")?;
    let negated = written.strip_prefix("not ").or(written.strip_prefix('!').filter(|test| *test != "="));
    let mut found = Vec::new();
    for (index, item) in data::list(&args.subject)?.into_iter().enumerate() {
        let Ok(tested) = args.optional("key").map_or(Ok(item.clone()), |key| data::item(&item, key)) else {
            continue;
        };
        let operands: Vec<_> = std::iter::once(tested).chain(args.optional("value").cloned()).collect();
        if perform_test(negated.unwrap_or(&written), &operands)? == negated.is_none() {
            found.push(index);
        }
    }
    Ok(match found[..] {
        [only] if !args.flag("wantlist") => only.into(),
        _ => found.into_iter().collect(),
    })
}

fn to_paths(args: &Args) -> Outcome {
    let (mut pending, mut found) = (vec![(args.text("prepend")?, data::expand(&args.subject)?)], Vec::new());
    let mut bytes = 0;
    while let Some((path, value)) = pending.pop() {
        let pairs = value.as_object().and_then(DynObject::try_iter_pairs);
        let members: Vec<_> = pairs.into_iter().flatten().collect();
        bytes += path.len() * members.len();
        data::check_size(1, bytes)?;
        let step = |key: &Value| match key.as_str() {
            None => format!("{path}[{key}]"),
            Some(name) if !is_identifier(name) => format!("{path}['{name}']"),
            Some(name) if path.is_empty() => name.to_owned(),
            Some(name) => format!("{path}.{name}"),
        };
        pending.extend(members.iter().rev().map(|(key, item)| (step(key), item.clone())));
        found.extend(members.is_empty().then_some((path, value)));
    }
    Ok(Value::from_pairs(found))
}
