//! How a module ends: [`Done`] or [`Failure`].

use std::fmt::{self, Display};
use std::path::Path;

use serde_json::Value;

use super::ToWire;
use crate::protocol::{Diff, Fields, Reply};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Done<T> {
    pub changed: bool,
    /// `None` when a dry run cannot tell.
    pub result: Option<T>,
    /// Dropped unless the request asked for them.
    pub diffs: Vec<Diff>,
}

impl<T: ToWire> Done<T> {
    pub fn new(changed: bool, result: T) -> Self {
        Self { changed, result: Some(result), diffs: Vec::new() }
    }

    pub fn unchanged(result: T) -> Self {
        Self::new(false, result)
    }

    /// For a dry run that cannot tell the result.
    pub fn unknown(changed: bool) -> Self {
        Self { changed, result: None, diffs: Vec::new() }
    }

    #[must_use]
    pub fn with_diffs(mut self, diffs: impl IntoIterator<Item = Diff>) -> Self {
        self.diffs.extend(diffs);
        self
    }

    pub(super) fn into_reply(self) -> Reply {
        Reply {
            withheld: false,
            changed: self.changed,
            failure: None,
            unknown: self.result.is_none(),
            fields: self.result.as_ref().map(|result| to_fields(result)).unwrap_or_default(),
            diffs: self.diffs,
        }
    }
}

/// Why a module failed, with as much of its result as it had. `"text".into()` makes one.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    changed: bool,
    fields: Box<Fields>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), changed: false, fields: Box::default() }
    }

    /// Keeps these fields of the result: the module's struct, or a `json!` object with some of them.
    #[must_use]
    pub fn with_result(mut self, result: &dyn ToWire) -> Self {
        self.fields.extend(to_fields(result));
        self
    }

    /// The status of the program that could not start, if that is the failure.
    pub(super) fn rc(&self) -> Option<i32> {
        self.fields.get("rc")?.as_i64()?.try_into().ok()
    }

    /// Says whether the host was changed before the failure.
    #[must_use]
    pub fn changed(mut self, changed: bool) -> Self {
        self.changed |= changed;
        self
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

impl From<Failure> for Reply {
    fn from(Failure { message, changed, fields }: Failure) -> Self {
        Self { changed, failure: Some(message), fields: *fields, ..Self::default() }
    }
}

/// Turns any error into a [`Failure`] that says what was being tried.
pub trait OrFail<T>: Sized {
    /// Fails with `{what}: {error}`.
    fn or_fail(self, what: impl Display) -> Result<T>;

    /// Fails with `cannot {verb} {path}: {error}`.
    fn or_cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.or_fail(format_args!("cannot {verb} {}", path.display()))
    }
}

impl<T, E: Display> OrFail<T> for Result<T, E> {
    fn or_fail(self, what: impl Display) -> Result<T> {
        self.map_err(|error| {
            let error = error.to_string();
            let reason = error.split(" (os error ").next().unwrap_or_default();
            Failure::new(format!("{what}: {reason}"))
        })
    }
}

fn to_fields(result: &dyn ToWire) -> Fields {
    if let Value::Object(fields) = result.to_wire() { fields } else { Fields::new() }
}
