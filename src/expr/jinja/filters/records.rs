//! Lists of maps, as in the collection community.general.

use indexmap::IndexMap;

use super::order::sorted_by_key;
use super::regex::occurs;
use super::{Rows, map};
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("json_query(expr)", super::query::json_query, "What a JMESPath query finds."),
    ("groupby_as_dict(attribute)", |args| map::rekeyed(args, "attribute", false), "A map of the items, by what each holds under `attribute`."),
    ("lists_mergeby(*lists, recursive=false, list_merge='replace')", lists_mergeby, "Merges the maps of several lists, as `combine` does, where they agree on the key that is the last argument."),
    ("keep_keys(target, matching_parameter='equal')", |args| sift_keys(args, true), "Each map with only the keys that are `equal` to one of `target`, or match it by `starts_with`, `ends_with` or `regex`."),
    ("remove_keys(target, matching_parameter='equal')", |args| sift_keys(args, false), "Each map without those keys."),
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

fn sift_keys(args: &Args, keeps: bool) -> Outcome {
    type Matches = fn(&str, &str) -> Outcome<bool>;
    let ways: [(&str, Matches); 4] = [
        ("equal", |key, target| Ok(key == target)),
        ("starts_with", |key, target| Ok(key.starts_with(target))),
        ("ends_with", |key, target| Ok(key.ends_with(target))),
        ("regex", |key, target| occurs(&format!("^(?:{target})"), key)),
    ];
    let (matches, targets) =
        (args.choice("matching_parameter", &ways)?, data::one_or_many(&args.value("target")));
    let sift = |item: &Value| {
        let mut kept = Vec::new();
        for (key, value) in data::map(item)? {
            let verdicts = targets.iter().map(|target| matches(&data::text(&key)?, &data::text(target)?));
            if verdicts.collect::<Outcome<Vec<_>>>()?.contains(&true) == keeps {
                kept.push((key, value));
            }
        }
        Ok(Value::from_pairs(kept))
    };
    data::list(&args.subject)?.iter().map(sift).collect()
}
