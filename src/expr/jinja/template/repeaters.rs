//! Jinja's `joiner` and `cycler`, which remember how often they were asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use minijinja::value::{Object, ObjectRepr, Rest};
use minijinja::{Error, ErrorKind, State, Value};

use crate::expr::jinja::data;

/// Gives nothing when it is first called, and then the separator.
pub fn joiner(separator: Option<String>) -> Value {
    let (separator, calls) = (separator.unwrap_or_else(|| ", ".into()), AtomicUsize::new(0));
    Value::from_function(move || match calls.fetch_add(1, Ordering::Relaxed) {
        0 => String::new(),
        _ => separator.clone(),
    })
}

pub fn cycler(items: Rest<Value>) -> Result<Value, Error> {
    let invalid = |why| Error::new(ErrorKind::InvalidOperation, why);
    if items.is_empty() {
        return Err(invalid("`cycler` needs at least one item".into()));
    }
    let items =
        items.0.into_iter().map(|item| data::expand(&item)).collect::<Result<_, _>>().map_err(invalid)?;
    Ok(Value::from_object(Cycler { items, turns: AtomicUsize::new(0) }))
}

#[derive(Debug)]
struct Cycler {
    items: Vec<Value>,
    turns: AtomicUsize,
}

impl Cycler {
    fn turn(&self, by: usize) -> Value {
        self.items[self.turns.fetch_add(by, Ordering::Relaxed) % self.items.len()].clone()
    }
}

impl Object for Cycler {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        (key.as_str()? == "current").then(|| self.turn(0))
    }

    fn call_method(self: &Arc<Self>, _: &mut State<'_, '_>, name: &str, _: &[Value]) -> Result<Value, Error> {
        match name {
            "next" => return Ok(self.turn(1)),
            "reset" => self.turns.store(0, Ordering::Relaxed),
            _ => return Err(ErrorKind::UnknownMethod.into()),
        }
        Ok(().into())
    }
}
