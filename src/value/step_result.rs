use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object};

/// The fields that even a skipped result has.
pub const FLAGS: [&str; 3] = ["changed", "skipped", "failed"];

/// What a step gives: a flat map that always has `changed`, `skipped` and `failed`.
#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct StepResult {
    pub changed: bool,
    pub skipped: bool,
    pub failed: bool,
    pub fields: IndexMap<String, Value>,
    /// It comes from a journal, which kept none of its secret fields.
    pub withheld: bool,
}

impl StepResult {
    pub fn skipped() -> Self {
        Self { skipped: true, ..Self::default() }
    }

    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    #[must_use]
    pub fn map_fields(&self, convert: impl Fn(&Value) -> Value) -> Self {
        let fields = self.fields.iter().map(|(name, value)| (name.clone(), convert(value))).collect();
        Self { fields, ..*self }
    }
}

impl Object for StepResult {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match key.as_str()? {
            "changed" => Some(self.changed.into()),
            "skipped" => Some(self.skipped.into()),
            "failed" => Some(self.failed.into()),
            name => {
                self.truncation(key).into_iter().for_each(super::observe::block_if_observed);
                self.fields.get(name).cloned()
            }
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(
            FLAGS.into_iter().chain(self.fields.keys().map(String::as_str)).map(Value::from).collect(),
        )
    }
}

impl From<StepResult> for Value {
    fn from(result: StepResult) -> Self {
        Self::from_object(result)
    }
}
