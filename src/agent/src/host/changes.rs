//! The named values and the files that a step changes, from which come `changed` and the diff.

use std::fmt::{Display, Write};
use std::path::Path;

use super::files::{Written, paths, state_diff};
use super::{Context, Done, OrFail, Result, ToWire};
use crate::protocol::Diff;

#[derive(Debug)]
pub struct Changes {
    values: Diff,
    files: Vec<Diff>,
    touched_files: bool,
}

impl Changes {
    pub fn to(subject: impl Into<String>) -> Self {
        let values = Diff { subject: subject.into(), before: String::new(), after: String::new() };
        Self { values, files: Vec::new(), touched_files: false }
    }

    /// Records the value if it changes, and says whether it does.
    pub fn note(&mut self, name: &str, before: impl Display, after: impl Display) -> bool {
        self.note_text(name, &before.to_string(), &after.to_string())
    }

    fn note_text(&mut self, name: &str, before: &str, after: &str) -> bool {
        if before != after {
            let _ = writeln!(self.values.before, "{name}: {before}");
            let _ = writeln!(self.values.after, "{name}: {after}");
        }
        before != after
    }

    /// Records what was done to a file, and says whether it changed.
    pub fn wrote(&mut self, written: Written) -> bool {
        self.files.extend(written.diffs);
        self.touched_files |= written.changed;
        written.changed
    }

    /// Removes the file, if it exists, and says whether it did.
    pub fn remove(&mut self, context: &Context, path: &Path) -> Result<bool> {
        if paths::inspect(path, false)?.is_none() {
            return Ok(false);
        }
        if !context.dry {
            std::fs::remove_file(path).or_cannot("remove", path)?;
        }
        self.files.push(state_diff(path, "file", "absent"));
        self.touched_files = true;
        Ok(true)
    }

    pub fn any(&self) -> bool {
        self.touched_files || !self.values.after.is_empty()
    }

    pub fn done<T: ToWire>(self, result: T) -> Done<T> {
        let (changed, has_values) = (self.any(), !self.values.after.is_empty());
        Done::new(changed, result).with_diffs(self.files).with_diffs(has_values.then_some(self.values))
    }

    /// Runs a module's work. A failure says whether something had been changed before it.
    pub fn track<T: ToWire>(
        mut self,
        context: &Context,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Done<T>> {
        match work(&mut self) {
            Ok(result) => Ok(self.done(result)),
            Err(failure) => Err(failure.changed(self.any() && !context.dry)),
        }
    }
}
