use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object};

use super::{Memo, RecordType, observe};
use crate::diag::Diagnostic;

/// The fields that even a skipped result has.
pub const FLAGS: [&str; 3] = ["changed", "skipped", "failed"];

pub type ResultFields = IndexMap<String, Value, foldhash::fast::RandomState>;

/// What a step gives: a flat map that always has `changed`, `skipped` and `failed`.
#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct StepResult {
    pub changed: bool,
    pub skipped: bool,
    pub failed: bool,
    pub fields: ResultFields,
    /// Its fields are not known, because a resume took its step as done.
    pub withheld: bool,
    /// As in Ansible, it has either `skipped` or `failed`, but not both.
    pub is_sparse: bool,
    /// In a test: the number under which the fields that no mock gave are registered.
    pub unmocked: Option<usize>,
    /// The record type that it has been converted to.
    pub fits: Option<Arc<RecordType>>,
    pub memo: Memo,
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
        Self { fields, fits: None, memo: Memo::default(), ..*self }
    }

    /// The error for a read of this field, if it must not be read. No `default` stands in for it.
    pub fn unreadable(&self, field: &Value) -> Option<Diagnostic> {
        self.truncation(field).or_else(|| self.unmocked_read(field.as_str()?))
    }

    /// No `default` may stand in for a value that the step did have.
    pub fn not_kept(what: &str) -> Diagnostic {
        Diagnostic::error("withheld", format!("{what} is from an earlier attempt, and was not kept"))
            .help("a step that was taken as done has no result; start a fresh run")
    }

    fn lacks(&self, flag: &str) -> bool {
        self.is_sparse && flag == if self.skipped { "failed" } else { "skipped" }
    }

    /// Fails the filter or template that looks for the fields of a result which lacks them.
    fn miss_fields(&self) -> Option<Value> {
        if self.withheld && observe::is_observing() {
            observe::block(Self::not_kept("a result that this reads").into());
        }
        None
    }
}

impl Object for StepResult {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match key.as_str()? {
            flag if self.lacks(flag) => self.fields.get(flag).cloned(),
            "changed" => Some(self.changed.into()),
            "skipped" => Some(self.skipped.into()),
            "failed" => Some(self.failed.into()),
            name => {
                self.unreadable(key).into_iter().for_each(super::observe::block_if_observed);
                self.fields.get(name).cloned().or_else(|| self.miss_fields())
            }
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.miss_fields();
        Enumerator::Values(
            FLAGS
                .into_iter()
                .filter(|flag| !self.lacks(flag))
                .chain(self.fields.keys().map(String::as_str))
                .map(Value::from)
                .collect(),
        )
    }
}

impl From<StepResult> for Value {
    fn from(result: StepResult) -> Self {
        Self::from_object(result)
    }
}
