//! Maps whose entries are worked out when they are read, such as `host.vars` and `inventory`.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, Object};

use super::observe;
use crate::diag::Diagnostic;

/// Why a value cannot be had. For all but the last, the scheduler supplies the need and evaluates again.
#[derive(Debug, Clone)]
pub enum Blocked {
    /// The facts of this host have not been gathered.
    Facts(Arc<str>),
    /// Its slow facts have not.
    SlowFacts(Arc<str>),
    /// A step that was sent ahead has not finished.
    Pending,
    Error(Diagnostic),
}

impl From<Diagnostic> for Blocked {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

pub trait LazyMap: Send + Sync {
    fn keys(&self) -> Vec<String>;

    /// The keys, for a reader that needs just those that have a value.
    fn exact_keys(&self) -> Result<Vec<String>, Blocked> {
        Ok(self.keys())
    }

    fn get(&self, key: &str) -> Result<Option<Value>, Blocked>;

    /// The keys that a host pattern selects. Only `inventory` has any.
    fn select(&self, _pattern: &str) -> Result<Vec<Arc<str>>, Diagnostic> {
        Ok(vec![])
    }
}

/// Shows a [`LazyMap`] to minijinja, whose reads cannot fail: what they meet goes to [`observe::observe`].
#[derive(Clone)]
pub struct Lazy(pub Arc<dyn LazyMap>);

impl Lazy {
    pub fn value(map: impl LazyMap + 'static) -> Value {
        Value::from_object(Self(Arc::new(map)))
    }

    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }
}

impl fmt::Debug for Lazy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

impl Object for Lazy {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match self.0.get(key.as_str()?) {
            Ok(value) => value.as_ref().map(observe::open_if_observed),
            Err(blocked) => {
                observe::block(blocked);
                None
            }
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let keys = self.0.exact_keys().unwrap_or_else(|blocked| {
            if observe::is_observing() {
                observe::block(blocked);
            }
            self.0.keys()
        });
        Enumerator::Values(keys.into_iter().map(Value::from).collect())
    }
}
