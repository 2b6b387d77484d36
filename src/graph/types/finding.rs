//! A mistake, and whether it is sure enough to stop a run.

use std::collections::HashSet;

use super::Place;
use super::checker::{Checker, Mode};
use crate::diag::{Diagnostic, Span};

/// How sure it is that a place is reached, once its routine is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    #[default]
    Sure,
    /// In a loop that may have no pass, or where a failure is rescued.
    Likely,
    /// Under a condition that only the run can decide.
    Maybe,
    Never,
}

#[derive(Clone)]
pub(super) struct Finding {
    pub error: Diagnostic,
    pub reach: Reach,
    /// No condition can have been written to keep the run away from it.
    pub is_unguarded: bool,
    /// It is a letter or two from something that would do.
    pub is_typo: bool,
    /// The key or name that is missing.
    pub missing: Option<String>,
}

/// What shows, anywhere in the program, that a missing key is meant to be optional.
#[derive(Default)]
pub(super) struct OptionalKeys {
    /// Keys that a guard asks for where they surely are not.
    pub absent: HashSet<String>,
    /// Reads that some caller's value satisfies.
    pub satisfied: HashSet<Place>,
}

impl Finding {
    pub fn new(error: Diagnostic) -> Self {
        Self { error, reach: Reach::Sure, is_unguarded: true, is_typo: false, missing: None }
    }

    pub fn place(&self) -> Option<Place> {
        self.error.span.as_ref().map(Place::of)
    }

    pub fn applies(&self, optional_keys: &OptionalKeys) -> bool {
        let is_optional = self.missing.as_ref().is_some_and(|key| optional_keys.absent.contains(key))
            || self.place().is_some_and(|place| optional_keys.satisfied.contains(&place));
        self.reach == Reach::Sure || (self.is_unguarded || self.is_typo) && !is_optional
    }
}

impl Checker<'_> {
    pub fn find(&mut self, finding: Finding) {
        let reach = self.reach().max(finding.reach);
        if reach != Reach::Never {
            self.frame.summary.findings.push(Finding { reach, ..finding });
        }
    }

    pub fn report(&mut self, code: &'static str, message: impl Into<String>, span: &Span) {
        self.find(Finding::new(Diagnostic::error(code, message).at(span)));
    }

    /// For what is wrong as it is written, even if it is never reached.
    pub fn report_always(&mut self, error: Diagnostic) {
        if self.frame.mode != Mode::Called {
            self.errors.push(error);
        }
    }
}
