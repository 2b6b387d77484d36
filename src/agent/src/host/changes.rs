//! The named values that a step changes, from which come `changed` and the diff.

use std::fmt::{Display, Write};

use serde::Serialize;

use super::Done;
use crate::protocol::Diff;

#[derive(Debug)]
pub struct Changes(Diff);

impl Changes {
    pub fn to(subject: impl Into<String>) -> Self {
        Self(Diff { subject: subject.into(), before: String::new(), after: String::new() })
    }

    /// Records the value if it changes, and says whether it does.
    pub fn note(&mut self, name: &str, before: impl Display, after: impl Display) -> bool {
        let (before, after) = (before.to_string(), after.to_string());
        if before != after {
            let _ = writeln!(self.0.before, "{name}: {before}");
            let _ = writeln!(self.0.after, "{name}: {after}");
        }
        before != after
    }

    pub fn any(&self) -> bool {
        !self.0.after.is_empty()
    }

    pub fn done<T: Serialize>(self, result: T) -> Done<T> {
        let changed = self.any();
        Done::new(changed, result).with_diffs(changed.then_some(self.0))
    }
}
