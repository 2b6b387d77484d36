use std::cmp::Ordering;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr};

use super::select::{attribute_or_item, item_attribute};
use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};
use crate::value::{Value, compare, equal};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("sort(reverse=false, case_sensitive=false, attribute=none)", sort, "In order, stably. `attribute` may name several, as in `'zone,name'`."),
    ("version_sort(reverse=false)", version_sort, "In the order of the versions that they spell."),
    ("min(case_sensitive=false, attribute=none)", |args| extreme(args, Ordering::Less), "The least item; undefined if there is none."),
    ("max(case_sensitive=false, attribute=none)", |args| extreme(args, Ordering::Greater), "The greatest item; undefined if there is none."),
    ("dictsort(case_sensitive=false, by='key', reverse=false)", dictsort, "A map's pairs, ordered by `key` or by `value`."),
    ("groupby(attribute, default=none, case_sensitive=false)", groupby, "Ordered pairs of a value (`.grouper`) and the items that have it (`.list`)."),
];

/// What an item is compared by.
pub fn folded(args: &Args, key: Value) -> Value {
    key.as_str()
        .filter(|_| !args.flag("case_sensitive"))
        .map(|text| text.to_lowercase().into())
        .unwrap_or(key)
}

pub fn sorted_by_key<T>(pairs: Vec<(Value, T)>) -> Outcome<Vec<(Value, T)>> {
    merge_sort(pairs, Ordering::Less)
}

/// The standard sorts cannot stop at a pair that has no order, and may panic if given one.
fn merge_sort<T>(mut pairs: Vec<(Value, T)>, first: Ordering) -> Outcome<Vec<(Value, T)>> {
    if pairs.len() < 2 {
        return Ok(pairs);
    }
    let mut right = merge_sort(pairs.split_off(pairs.len() / 2), first)?.into_iter().peekable();
    let mut merged = Vec::new();
    for left in merge_sort(pairs, first)? {
        while let Some((key, _)) = right.peek()
            && compare(&left.0, key)? == first.reverse()
        {
            merged.extend(right.next());
        }
        merged.push(left);
    }
    merged.extend(right);
    Ok(merged)
}

fn in_order(args: &Args, keyed: Vec<(Value, Value)>) -> Outcome {
    let first = if args.flag("reverse") { Ordering::Greater } else { Ordering::Less };
    Ok(merge_sort(keyed, first)?.into_iter().map(|(_, item)| item).collect())
}

fn sort(args: &Args) -> Outcome {
    let paths = args.optional_text("attribute")?;
    let key = |item: &Value| match &paths {
        Some(paths) => paths
            .split(',')
            .map(|path| Ok(folded(args, item_attribute(item, &path.trim().into())?)))
            .collect(),
        None => Ok::<_, String>(folded(args, item.clone())),
    };
    in_order(args, args.items()?.into_iter().map(|item| Ok((key(&item)?, item))).collect::<Outcome<_>>()?)
}

fn version_sort(args: &Args) -> Outcome {
    let keyed = args.items()?.into_iter().map(|item| Ok((super::convert::version(&item)?.into(), item)));
    in_order(args, keyed.collect::<Outcome<_>>()?)
}

fn extreme(args: &Args, better: Ordering) -> Outcome {
    let mut best: Option<(Value, Value)> = None;
    for item in args.items()? {
        let key = folded(args, attribute_or_item(args, &item)?);
        if best.as_ref().map_or(Ok(better), |(best, _)| compare(&key, best))? == better {
            best = Some((key, item));
        }
    }
    Ok(best.map(|(_, item)| item).unwrap_or_default())
}

fn dictsort(args: &Args) -> Outcome {
    let side = args.choice("by", &[("key", 0), ("value", 1)])?;
    let pairs = data::map(&args.subject)?.into_iter().map(<[Value; 2]>::from);
    in_order(args, pairs.map(|pair| (folded(args, pair[side].clone()), Value::from_iter(pair))).collect())
}

fn groupby(args: &Args) -> Outcome {
    let mut keyed = Vec::new();
    for item in args.items()? {
        let grouper =
            attribute_or_item(args, &item).or_else(|why| args.given("default").cloned().ok_or(why))?;
        keyed.push((folded(args, grouper.clone()), (grouper, item)));
    }
    let group = |members: &[(Value, (Value, Value))]| {
        let (_, (grouper, _)) = &members[0];
        Value::from_object(Group([grouper.clone(), members.iter().map(|(_, (_, item))| item).collect()]))
    };
    Ok(sorted_by_key(keyed)?.chunk_by(|a, b| equal(&a.0, &b.0)).map(group).collect())
}

/// A pair whose halves also have names.
#[derive(Debug)]
struct Group([Value; 2]);

impl Object for Group {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let named = || ["grouper", "list"].iter().position(|name| key.as_str() == Some(name));
        self.0.get(key.as_usize().or_else(named)?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(2)
    }
}
