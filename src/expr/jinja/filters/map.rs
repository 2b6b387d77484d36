use indexmap::IndexMap;
use minijinja::value::ValueKind;

use super::set::Set;
use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};
use crate::value::{self, Value};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("combine(*others, recursive=false, list_merge='replace')", combine, "Merges maps; later ones win. `list_merge` is `replace`, `keep`, `append`, `prepend`, `append_rp` or `prepend_rp`."),
    ("dict2items(key_name='key', value_name='value')", dict2items, "A list with a small map for each entry."),
    ("items2dict(key_name='key', value_name='value')", items2dict, "The reverse of `dict2items`."),
    ("dict", |args| pairs(&args.subject).map(Value::from_pairs), "A map made of a list of pairs."),
    ("dict_kv(key)", |args| Ok(Value::from_pairs([(args.value("key"), args.subject.clone())])), "A map with the value under `key`."),
    ("counter", counter, "A map from each item of a list to how often it occurs."),
    ("items", items, "A list of key and value pairs."),
    ("rekey_on_member(key, duplicates='error')", rekey_on_member, "A map of the items, by what each holds under `key`. `duplicates` may be `overwrite`."),
];

/// A map's entries, or a list of pairs.
pub fn pairs(value: &Value) -> Outcome<Vec<(Value, Value)>> {
    let pair = |item: &Value| {
        let pair = value::items(item).and_then(|pair| <[Value; 2]>::try_from(pair).ok());
        pair.map(Into::into).ok_or_else(|| data::expected("a pair of key and value", item))
    };
    value::items(value).map_or_else(|| data::map(value), |items| items.iter().map(pair).collect())
}

pub fn items_or_values(value: &Value) -> Outcome<Vec<Value>> {
    value::entries(value)
        .map_or_else(|| data::list(value), |entries| Ok(entries.into_iter().map(|(_, item)| item).collect()))
}

type ListMerge = fn(Vec<Value>, Vec<Value>) -> Vec<Value>;

/// What `dict(…)` is given: maps, lists of pairs and named arguments.
pub fn entries_given(args: &Args) -> Outcome<Vec<(Value, Value)>> {
    let given = args.rest.iter().map(pairs).collect::<Outcome<Vec<_>>>()?;
    let named = args.options.iter().map(|(name, value)| (name.into(), value.clone()));
    Ok(given.into_iter().flatten().chain(named).collect())
}

fn counter(args: &Args) -> Outcome {
    let mut counts: IndexMap<Value, usize> = IndexMap::new();
    args.items()?.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    Ok(Value::from_pairs(counts))
}

fn combine(args: &Args) -> Outcome {
    let maps = std::iter::once(&args.subject).chain(&args.rest).flat_map(data::one_or_many);
    merged(args, maps.filter(|map| !map.is_none()).collect())
}

/// As `recursive` and `list_merge` say.
pub fn merged(args: &Args, maps: Vec<Value>) -> Outcome {
    fn without(mut old: Vec<Value>, new: &[Value]) -> Vec<Value> {
        let new = Set::of(new);
        old.retain(|item| !new.contains(item));
        old
    }
    let ways: [(&str, ListMerge); 6] = [
        ("replace", |_, new| new),
        ("keep", |old, _| old),
        ("append", |old, new| [old, new].concat()),
        ("prepend", |old, new| [new, old].concat()),
        ("append_rp", |old, new| [without(old, &new), new].concat()),
        ("prepend_rp", |old, new| [new.clone(), without(old, &new)].concat()),
    ];
    let lists = args.choice("list_merge", &ways)?;
    let depth = if args.flag("recursive") { data::MAX_DEPTH } else { 0 };
    merge(maps, depth, lists)
}

fn merge(maps: Vec<Value>, depth: usize, lists: ListMerge) -> Outcome {
    let mut merged: IndexMap<Value, Value> = IndexMap::new();
    for map in maps {
        for (key, new) in data::map(&map)? {
            let old = merged.get(&key).cloned().unwrap_or_default();
            let item = match value::items(&old).zip(value::items(&new)) {
                Some((old, new)) => lists(old, new).into(),
                None if depth > 0 && old.kind() == ValueKind::Map && new.kind() == ValueKind::Map => {
                    merge(vec![old, new], depth - 1, lists)?
                }
                None => new,
            };
            merged.insert(key, item);
        }
    }
    Ok(Value::from_pairs(merged))
}

fn dict2items(args: &Args) -> Outcome {
    let item =
        |(key, value)| Value::from_pairs([(args.value("key_name"), key), (args.value("value_name"), value)]);
    Ok(data::map(&args.subject)?.into_iter().map(item).collect())
}

fn items2dict(args: &Args) -> Outcome {
    let entry = |item| {
        Ok((data::item(&item, &args.value("key_name"))?, data::item(&item, &args.value("value_name"))?))
    };
    data::list(&args.subject)?.into_iter().map(entry).collect::<Outcome<Vec<_>>>().map(Value::from_pairs)
}

pub fn items(args: &Args) -> Outcome {
    Ok(data::map(&args.subject)?.into_iter().map(|(key, value)| Value::from_iter([key, value])).collect())
}

fn rekey_on_member(args: &Args) -> Outcome {
    rekeyed(args, "key", args.choice("duplicates", &[("error", false), ("overwrite", true)])?)
}

/// `by` is the argument that names the key.
pub fn rekeyed(args: &Args, by: &str, overwrite: bool) -> Outcome {
    let mut rekeyed = IndexMap::new();
    for item in items_or_values(&args.subject)? {
        let key = data::item(&item, &args.value(by))?;
        if rekeyed.insert(key.clone(), item).is_some() && !overwrite {
            return Err(format!("two items have the key `{key}`"));
        }
    }
    Ok(Value::from_pairs(rekeyed))
}
