//! Goes through lists and maps, for loops and comprehensions.

use super::bindings::Bindings;
use super::condition::truth;
use super::derive::map_of;
use super::error::{Evaluated, failure, invalid};
use super::jinja::data;
use super::locals::Locals;
use super::materialise::materialise;
use super::term::{Clause, Comprehension, Term};
use crate::diag::Span;
use crate::value::{self, Lazy, Omit, Secret, Unknown, Value};

type Evaluate = fn(&Term, &dyn Bindings) -> Evaluated;

pub(super) fn comprehension(
    whole: &Comprehension,
    term: &Term,
    names: &dyn Bindings,
    evaluate: Evaluate,
) -> Evaluated {
    let mut collector = Collector {
        whole,
        evaluate,
        locals: Locals::inside(names, term),
        keys: vec![],
        items: Items::default(),
        is_secret: false,
    };
    if collector.collect(&whole.clauses)?.is_none() {
        return Ok(Unknown.into());
    }
    let Collector { keys, items, is_secret, .. } = collector;
    let value = if whole.key.is_some() {
        map_of(keys.into_iter().zip(items.all).collect())?
    } else {
        items.all.into()
    };
    Ok(if is_secret { Secret::wrap(value) } else { value })
}

/// A list that is refused as soon as it is too large.
#[derive(Default)]
pub struct Items {
    pub all: Vec<Value>,
    size: data::Size,
}

impl Items {
    pub fn push(&mut self, item: Value) -> Evaluated<()> {
        self.size.add(&item).map_err(failure)?;
        self.all.push(item);
        Ok(())
    }
}

struct Collector<'a> {
    whole: &'a Comprehension,
    evaluate: Evaluate,
    locals: Locals<'a>,
    keys: Vec<Value>,
    items: Items,
    /// A secret decided which items there are.
    is_secret: bool,
}

impl Collector<'_> {
    /// `None` if a dry run cannot tell which items there are.
    fn collect(&mut self, clauses: &[Clause]) -> Evaluated<Option<()>> {
        let [clause, inner @ ..] = clauses else { return self.add().map(Some) };
        let value = (self.evaluate)(clause.term(), &self.locals)?;
        self.is_secret |= Secret::of(&value).is_some();
        match clause {
            _ if Unknown::is(&value) => return Ok(None),
            Clause::If(condition) if truth(&value, &condition.span)? == Some(true) => {
                return self.collect(inner);
            }
            Clause::If(_) => {}
            Clause::For(slots, source) => {
                for pass in passes(&value, slots.len(), &source.span)? {
                    self.locals.begin_pass(slots.iter().copied().zip(pass), &source.span)?;
                    if self.collect(inner)?.is_none() {
                        return Ok(None);
                    }
                }
            }
        }
        Ok(Some(()))
    }

    fn add(&mut self) -> Evaluated<()> {
        let key = self.whole.key.as_ref().map(|key| (self.evaluate)(key, &self.locals)).transpose()?;
        let item = (self.evaluate)(&self.whole.item, &self.locals)?;
        if !Omit::is(&item) {
            self.items.push(item)?;
            if let Some(key) = key {
                self.items.size.add(&key).map_err(failure)?;
                self.keys.push(key);
            }
        }
        Ok(())
    }
}

/// The values of the loop's names, for each pass.
pub fn passes(source: &Value, names: usize, span: &Span) -> Evaluated<Vec<Vec<Value>>> {
    if let Some(secret) = Secret::of(source) {
        let passes = passes(secret.reveal(), names, span)?;
        return Ok(passes.into_iter().map(|pass| pass.into_iter().map(Secret::wrap).collect()).collect());
    }
    if let Some(lazy) = Lazy::of(source) {
        let entry = |key: String| {
            Ok(vec![
                key.as_str().into(),
                if names > 1 { lazy.0.get(&key)?.unwrap_or_default() } else { Value::UNDEFINED },
            ])
        };
        return lazy.0.exact_keys()?.into_iter().map(entry).collect();
    }
    if let Some(entries) = value::entries(source) {
        return Ok(entries.into_iter().map(|(key, item)| vec![key, item]).collect());
    }
    let items = value::items(source);
    let items = items.ok_or_else(|| {
        invalid(format!("`for` needs a list or a map, not {}", value::describe(source)), span)
    })?;
    let unpack = |item: Value| match value::items(Secret::opened(&materialise(&item)?)) {
        _ if Unknown::is(&item) => Ok(vec![item; names]),
        Some(pair) if pair.len() == names && Secret::of(&item).is_some() => {
            Ok(pair.into_iter().map(Secret::wrap).collect())
        }
        Some(pair) if pair.len() == names => Ok(pair),
        _ => Err(invalid(
            format!("with two names, `for` needs a map or pairs, but an item is {}", value::describe(&item)),
            span,
        )),
    };
    items.into_iter().map(|item| if names == 1 { Ok(vec![item]) } else { unpack(item) }).collect()
}

/// What a loop's body sees as `loop`.
pub fn loop_counter(index: usize, length: usize) -> Value {
    let counts = [
        ("index", index + 1),
        ("index0", index),
        ("revindex", length - index),
        ("revindex0", length - index - 1),
        ("length", length),
    ];
    let ends = [("first", Value::from(index == 0)), ("last", Value::from(index + 1 == length))];
    Value::from_pairs(counts.map(|(name, count)| (name, Value::from(count))).into_iter().chain(ends))
}
