use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use minijinja::Value;
use minijinja::value::{DynObject, Object, ObjectRepr};

use super::{Lazy, Omit, Unknown};

/// Masking anything shorter would shred the output, and give the secret away by its gaps.
const SHORTEST_MASKED: usize = 4;

/// Longest first, so that a secret which contains another is masked whole.
static KNOWN_TEXTS: RwLock<BTreeSet<(Reverse<usize>, String)>> = RwLock::new(BTreeSet::new());

/// Wraps a value so that it prints as a mask. Only [`super::open`] and [`Secret::reveal`] look inside.
pub struct Secret(Value);

impl Secret {
    pub const MASK: &str = "********";

    pub fn wrap(value: Value) -> Value {
        if value.is_undefined() || Omit::is(&value) || Unknown::is(&value) || Self::of(&value).is_some() {
            return value;
        }
        Value::from_object(Self(value))
    }

    /// Wraps a secret from outside, and remembers its text, so that [`mask`] finds it when a host echoes it.
    pub fn admit(value: Value) -> Value {
        remember(&value);
        Self::wrap(value)
    }

    /// Remembers the one-line secrets inside a value that is about to leave for a host.
    ///
    /// A longer one is mostly a file's ordinary lines, which must not be masked everywhere else.
    pub fn admit_those_in(value: &Value) {
        match Self::of(value).map(Self::reveal) {
            Some(plain) if plain.as_str().is_some_and(|text| text.trim().contains('\n')) => {}
            Some(plain) => remember(plain),
            None => parts(value).iter().for_each(Self::admit_those_in),
        }
    }

    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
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
        let mut known = KNOWN_TEXTS.write().unwrap_or_else(PoisonError::into_inner);
        // By line, because output and diffs are shown a line at a time.
        for line in value.to_string().lines().map(str::trim).filter(|line| line.len() >= SHORTEST_MASKED) {
            known.insert((Reverse(line.len()), line.to_owned()));
        }
    }
}

/// Hides every admitted secret in text that is about to be shown.
pub fn mask(text: &str) -> String {
    let known = KNOWN_TEXTS.read().unwrap_or_else(PoisonError::into_inner);
    known.iter().fold(text.to_owned(), |text, (_, secret)| {
        if text.contains(secret) { text.replace(secret, Secret::MASK) } else { text }
    })
}

/// The value as JSON that is fit to be shown.
pub fn masked_json(value: &Value) -> serde_json::Value {
    fn masked(json: serde_json::Value) -> serde_json::Value {
        match json {
            serde_json::Value::String(text) => mask(&text).into(),
            serde_json::Value::Array(items) => items.into_iter().map(masked).collect(),
            serde_json::Value::Object(map) => {
                map.into_iter().map(|(key, item)| (mask(&key), masked(item))).collect()
            }
            other => other,
        }
    }
    masked(super::to_json(value))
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
