//! minijinja charges for each item of a list or map that a filter gives, as if the filter had made it. A read is a
//! filter here, and makes nothing. So it gives a long one behind a view, whose size minijinja does not count.

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::{DynObject, Enumerator, Object, ObjectRepr};

use crate::value::Value;

const SHORT: usize = 16;

#[derive(Debug)]
struct View(DynObject);

pub fn uncharged(value: Value) -> Value {
    let is_plain = value.downcast_object_ref::<Vec<Value>>().is_some()
        || value.downcast_object_ref::<IndexMap<Value, Value>>().is_some();
    match value.as_object() {
        Some(object) if is_plain && value.len() > Some(SHORT) => Value::from_object(View(object.clone())),
        _ => value,
    }
}

impl Object for View {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        self.0.repr()
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.0.get_value(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.0.enumerate()
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        self.0.enumerator_len()
    }
}
