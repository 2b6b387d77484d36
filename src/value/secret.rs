use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{DynObject, Object, ObjectRepr};

use super::{Lazy, Omit, Unknown, masking};

/// Wraps a value so that it prints as a mask. Only [`super::open`] and its own methods look inside.
pub struct Secret(Value);

impl Secret {
    pub const MASK: &str = "********";

    pub fn wrap(value: Value) -> Value {
        if value.is_undefined() || Omit::is(&value) || Unknown::is(&value) || Self::of(&value).is_some() {
            return value;
        }
        Value::from_object(Self(value))
    }

    /// Wraps a secret from outside, and remembers its text, so that [`super::mask`] finds it when a host echoes it.
    pub fn admit(value: Value) -> Value {
        remember(&value);
        Self::wrap(value)
    }

    /// Remembers the secrets inside a value that is about to leave for a host.
    pub fn admit_those_in(value: &Value) {
        match Self::of(value).map(Self::reveal) {
            Some(plain) if let Some(text) = plain.as_str().filter(|text| text.trim().contains('\n')) => {
                masking::remember_document(text);
            }
            Some(plain) => remember(plain),
            None => parts(value).iter().for_each(Self::admit_those_in),
        }
    }

    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    /// What a secret holds, or else the value itself. Nothing learns of it, and inner secrets stay wrapped.
    pub fn opened(value: &Value) -> &Value {
        Self::of(value).map_or(value, Self::reveal)
    }

    pub fn reveal(&self) -> &Value {
        &self.0
    }
}

/// A list's items or a map's values. A lazy map is left unread.
fn parts(value: &Value) -> Vec<Value> {
    let pairs = value.as_object().filter(|_| Lazy::of(value).is_none()).and_then(DynObject::try_iter_pairs);
    pairs.into_iter().flatten().map(|(_, part)| part).collect()
}

fn remember(value: &Value) {
    if let Some(secret) = Secret::of(value) {
        remember(secret.reveal());
    } else if value.as_object().is_some() {
        parts(value).iter().for_each(remember);
    } else if value.as_str().is_some() || value.is_number() {
        masking::remember_lines(&value.to_string());
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::MASK)
    }
}

impl Object for Secret {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::MASK)
    }
}
