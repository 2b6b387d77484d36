//! Lists and maps that a template may change, with `append`, `update` and the like.
//!
//! They are copies that last for one rendering, so no change reaches the caller or another host.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object, ObjectRepr};

use super::args::Args;
use super::data::{self, Outcome};
use super::filters::{Rows, map};
use super::{apply_filter, call_method};
use crate::value::Value;

#[rustfmt::skip]
pub const LIST: Rows = &[
    ("append(item)", |args| splice(args, i64::MAX, &[args.value("item")]), "Adds an item at the end."),
    ("extend(items)", |args| splice(args, i64::MAX, &data::iterate(&args.value("items"))?), "Adds each item at the end."),
    ("insert(index, item)", |args| splice(args, args.integer("index")?, &[args.value("item")]), "Adds an item before `index`."),
    ("pop(index=-1)", |args| take(args, args.integer("index")?), "Removes an item, and gives it."),
    ("remove(item)", remove, "Removes the first that equals `item`."),
    ("sort(reverse=false)", |args| reorder(args, "sort", &[args.value("reverse"), true.into()]), "Puts it in order."),
    ("reverse", |args| reorder(args, "reverse", &[]), "Turns it round."),
    ("clear", clear::<List>, "Empties it."),
];

#[rustfmt::skip]
pub const MAP: Rows = &[
    ("update(*maps, **entries)", |args| put(args, map::entries_given(args)?), "Adds or replaces entries."),
    ("__setitem__(key, value)", |args| put(args, vec![(args.value("key"), args.value("value"))]), "Adds or replaces one entry."),
    ("setdefault(key, default=none)", setdefault, "Adds the entry unless the key is there, and gives what the key holds."),
    ("pop(key, default=none)", pop, "Removes an entry, and gives its value or `default`."),
    ("popitem", popitem, "Removes the last entry, and gives it as a pair."),
    ("clear", clear::<Map>, "Empties it."),
];

type List = Vec<Value>;
type Map = IndexMap<Value, Value>;

#[derive(Debug)]
struct Mutable<T> {
    content: Mutex<T>,
    /// The deepest that it lies in others. Printing and dropping recurse, so that is bounded.
    depth: AtomicUsize,
}

impl<T> Mutable<T> {
    fn new(content: T, depth: usize) -> Self {
        Self { content: Mutex::new(content), depth: depth.into() }
    }

    fn content(&self) -> MutexGuard<'_, T> {
        self.content.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a value fit to be put in it.
    fn admit(&self, value: &Value) -> Outcome {
        to_mutable_at(
            &data::bounded(value.clone())?,
            self.depth.load(Ordering::Relaxed) + 1,
            Some(&self.depth),
        )
    }
}

pub fn is_changing_method(name: &str) -> bool {
    LIST.iter().chain(MAP).any(|(signature, ..)| signature.split('(').next() == Some(name))
}

pub fn is_changeable(value: &Value) -> bool {
    depth_of(value).is_some()
}

/// The value with each plain list and map in it made changeable. One that is so already stays the same one.
pub fn to_mutable(value: &Value) -> Outcome {
    to_mutable_at(value, 0, None)
}

fn depth_of(value: &Value) -> Option<&AtomicUsize> {
    let of_list = value.downcast_object_ref::<Mutable<List>>().map(|list| &list.depth);
    of_list.or_else(|| value.downcast_object_ref::<Mutable<Map>>().map(|map| &map.depth))
}

fn to_mutable_at(value: &Value, depth: usize, holder: Option<&AtomicUsize>) -> Outcome {
    if depth > data::MAX_DEPTH {
        return Err(data::too_deep());
    }
    let inner = |item: &Value| to_mutable_at(item, depth + 1, holder);
    if let Some(known) = depth_of(value).filter(|_| holder.is_some() || depth > 0) {
        if holder.is_some_and(|holder| std::ptr::eq(holder, known)) {
            return Err("a list or map cannot hold itself".into());
        }
        known.fetch_max(depth, Ordering::Relaxed);
        map::items_or_values(value)?.iter().try_for_each(|item| inner(item).map(drop))?;
    } else if let Some(items) = value.downcast_object_ref::<List>() {
        let items = items.iter().map(inner).collect::<Outcome<List>>()?;
        return Ok(Value::from_object(Mutable::new(items, depth)));
    } else if let Some(entries) = value.downcast_object_ref::<Map>() {
        let entries = entries.iter().map(|(key, item)| Ok((data::settle(key)?, inner(item)?)));
        return Ok(Value::from_object(Mutable::new(entries.collect::<Outcome<Map>>()?, depth)));
    } else if holder.is_some() && value.as_object().is_some() && data::is_iterable(value) {
        // A namespace, say, could come to hold its holder.
        return to_mutable_at(&data::expand(value)?, depth, holder);
    }
    Ok(value.clone())
}

fn receiver<T: 'static>(args: &Args) -> Outcome<&Mutable<T>> {
    args.subject.downcast_object_ref().ok_or_else(|| "this value cannot be changed".into())
}

fn clear<T: Default + 'static>(args: &Args) -> Outcome {
    *receiver::<T>(args)?.content() = T::default();
    Ok(().into())
}

/// A negative index counts from the end.
fn position(index: i64, length: usize) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    if index < 0 { length.checked_sub(distance) } else { Some(distance) }
}

fn splice(args: &Args, index: i64, items: &[Value]) -> Outcome {
    let list = receiver::<List>(args)?;
    let items = items.iter().map(|item| list.admit(item)).collect::<Outcome<List>>()?;
    let mut content = list.content();
    data::check_length(content.len() + items.len())?;
    let at = position(index, content.len()).unwrap_or(0).min(content.len());
    content.splice(at..at, items);
    Ok(().into())
}

fn take(args: &Args, index: i64) -> Outcome {
    let mut content = receiver::<List>(args)?.content();
    let at = position(index, content.len()).filter(|at| *at < content.len());
    Ok(content.remove(at.ok_or_else(|| format!("the list has no item {index}"))?))
}

fn remove(args: &Args) -> Outcome {
    let index = call_method(&args.subject, "index", &[args.value("item")])?;
    take(args, data::integer(&index)?).map(|_| ().into())
}

fn reorder(args: &Args, filter: &str, arguments: &[Value]) -> Outcome {
    let items =
        data::list(&apply_filter(filter, &[std::slice::from_ref(&args.subject), arguments].concat())?)?;
    *receiver::<List>(args)?.content() = items;
    Ok(().into())
}

fn put(args: &Args, entries: Vec<(Value, Value)>) -> Outcome {
    let map = receiver::<Map>(args)?;
    for (key, item) in entries {
        let (key, item) = (data::expand(&key)?, map.admit(&item)?);
        data::check_length(map.content().len() + 1)?;
        map.content().insert(key, item);
    }
    Ok(().into())
}

fn setdefault(args: &Args) -> Outcome {
    let key = args.value("key");
    if data::item(&args.subject, &key).is_err() {
        put(args, vec![(key.clone(), args.value("default"))])?;
    }
    data::item(&args.subject, &key)
}

fn pop(args: &Args) -> Outcome {
    let key = data::expand(&args.value("key"))?;
    let found = data::item(&args.subject, &key).or_else(|why| args.given("default").cloned().ok_or(why))?;
    receiver::<Map>(args)?.content().shift_remove(&key);
    Ok(found)
}

fn popitem(args: &Args) -> Outcome {
    let (key, item) = receiver::<Map>(args)?.content().pop().ok_or("the map is empty")?;
    Ok(vec![key, item].into())
}

impl Object for Mutable<List> {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.content().get(key.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.content().len())
    }
}

impl Object for Mutable<Map> {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        // The key may be this very map, and hashing it would wait for the lock.
        let key = if key.as_object().is_some() { &data::expand(key).ok()? } else { key };
        self.content().get(key).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.content().keys().cloned().collect())
    }
}
