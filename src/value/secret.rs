use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use minijinja::Value;
use minijinja::value::{Object, ObjectRepr};

use super::{Omit, Unknown};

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

    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    pub fn reveal(&self) -> &Value {
        &self.0
    }
}

fn remember(value: &Value) {
    if let Some(secret) = Secret::of(value) {
        remember(secret.reveal());
    } else if let Some(items) = super::items(value) {
        items.iter().for_each(remember);
    } else if let Some(entries) = super::entries(value) {
        entries.iter().for_each(|(_, value)| remember(value));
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
