//! What a walk through a record or a result has found. They are large, and are passed on many times.

use std::sync::OnceLock;

use super::observe::Marks;
use super::record::Record;
use super::{StepResult, Value};

#[derive(Debug, Default)]
pub struct Memo {
    pub(super) marks: OnceLock<Marks>,
    pub extent: OnceLock<Extent>,
}

#[derive(Debug, Clone, Copy)]
pub struct Extent {
    pub bytes: usize,
    /// How many levels there are below the value itself.
    pub height: usize,
}

impl Memo {
    pub fn of(value: &Value) -> Option<&Self> {
        let record = value.downcast_object_ref::<Record>().map(|record| &record.memo);
        record.or_else(|| Some(&StepResult::of(value)?.memo))
    }
}

/// A result is cloned to be changed, so its clone starts empty.
impl Clone for Memo {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[cfg(test)]
mod tests {
    use crate::value::{Secret, StepResult, Value, observe, open};

    #[test]
    fn a_secret_is_found_each_time_and_in_a_changed_copy() {
        let is_secret = |value: &Value| observe(|| open(value)).1.secret;
        let plain = Value::from(StepResult::default());
        assert!(!is_secret(&plain));
        let mut changed = StepResult::of(&plain).unwrap().clone();
        changed.fields.insert("key".into(), Secret::wrap("hidden".into()));
        let changed = Value::from(changed);
        assert!(is_secret(&changed) && is_secret(&changed) && !is_secret(&plain));
    }
}
