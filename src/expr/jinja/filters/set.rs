//! Lists as sets. Results keep the order in which items first appear.

use indexmap::IndexSet;

use super::order::folded;
use super::select::attribute_or_item;
use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};
use crate::value::{Value, Version, equal};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("unique(case_sensitive=false, attribute=none)", unique, "Without repeats."),
    ("union(other)", |args| combine(args, |_, _| true), "The items of either list, once each."),
    ("intersect(other)", |args| combine(args, |here, there| here && there), "The items of both lists, once each."),
    ("difference(other)", |args| combine(args, |_, there| !there), "The items that are not in `other`, once each."),
    ("symmetric_difference(other)", |args| combine(args, |here, there| here != there), "The items of just one list, once each."),
    ("lists_union(*others, flatten=false)", |args| fold(args, |_, _| true), "As `union`, of any number of lists or, with `flatten`, of a list of lists."),
    ("lists_intersect(*others, flatten=false)", |args| fold(args, |here, there| here && there), "The same for `intersect`."),
    ("lists_difference(*others, flatten=false)", |args| fold(args, |_, there| !there), "The same for `difference`."),
    ("lists_symmetric_difference(*others, flatten=false)", |args| fold(args, |here, there| here != there), "The same for `symmetric_difference`."),
];

/// Lists and maps in a set are compared with each other one by one.
const MAX_COMPARED: usize = 10_000;

/// A set by [`equal`], which cannot be hashed where versions take part.
#[derive(Default)]
pub struct Set {
    scalars: IndexSet<Value>,
    objects: Vec<Value>,
}

impl Set {
    pub fn of(items: &[Value]) -> Self {
        let (objects, scalars): (Vec<_>, Vec<_>) =
            items.iter().cloned().partition(|item| item.as_object().is_some());
        Self { scalars: scalars.into_iter().collect(), objects }
    }

    pub fn contains(&self, item: &Value) -> bool {
        let is_same = |member| equal(member, item);
        item.as_object().is_none() && self.scalars.contains(item)
            || self.objects.iter().any(is_same)
            || Version::of(item).is_some() && self.scalars.iter().any(is_same)
    }

    /// False if it was there already.
    fn insert(&mut self, item: &Value) -> bool {
        let is_new = !self.contains(item);
        match item.as_object() {
            Some(_) if is_new => self.objects.push(item.clone()),
            None if is_new => _ = self.scalars.insert(item.clone()),
            _ => {}
        }
        is_new
    }
}

fn unique(args: &Args) -> Outcome {
    let (mut seen, mut kept) = (Set::default(), Vec::new());
    let items = args.items()?;
    let keys = items.iter().map(|item| Ok(folded(args, attribute_or_item(args, item)?)));
    for (item, key) in items.iter().zip(comparable(keys.collect::<Outcome<_>>()?)?) {
        if seen.insert(&key) {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}

/// A list's items or a map's keys. A string's characters are never what was meant.
pub fn members(value: &Value) -> Outcome<Vec<Value>> {
    comparable(if value.as_str().is_some() { data::list(value) } else { data::iterate(value) }?)
}

fn comparable(items: Vec<Value>) -> Outcome<Vec<Value>> {
    if items.iter().filter(|item| item.as_object().is_some()).count() > MAX_COMPARED {
        return Err(format!("there are more lists or maps to compare than the limit of {MAX_COMPARED}"));
    }
    Ok(items)
}

fn combine(args: &Args, keep: fn(bool, bool) -> bool) -> Outcome {
    combined(&args.subject, &args.value("other"), keep)
}

fn fold(args: &Args, keep: fn(bool, bool) -> bool) -> Outcome {
    let mut lists = [std::slice::from_ref(&args.subject), &args.rest].concat();
    if args.flag("flatten") {
        lists = lists.iter().map(data::list).collect::<Outcome<Vec<_>>>()?.concat();
    }
    let Some((first, others)) = lists.split_first() else { return Ok(lists.into()) };
    others.iter().try_fold(first.clone(), |so_far, next| combined(&so_far, next, keep))
}

fn combined(left: &Value, right: &Value, keep: fn(bool, bool) -> bool) -> Outcome {
    let (left, right) = (members(left)?, members(right)?);
    let (here, there, mut seen) = (Set::of(&left), Set::of(&right), Set::default());
    Ok(left
        .iter()
        .chain(&right)
        .filter(|item| keep(here.contains(item), there.contains(item)) && seen.insert(item))
        .collect())
}
