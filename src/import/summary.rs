//! What was converted and what was not.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use crate::diag::{Diagnostic, Span};
use crate::graph::Place;

/// A task counts once, however often it is included, and as marked if it is marked anywhere.
#[derive(Default)]
pub struct Summary {
    tasks: HashMap<Place, bool>,
    differences: HashSet<(Place, String)>,
    /// For each mark, `file:line: reason`.
    pub marks: IndexSet<String>,
    /// What has no counterpart because the playbook never reaches it, in the same form.
    pub left_out: IndexSet<String>,
}

impl Summary {
    pub fn tasks(&self) -> usize {
        self.tasks.len()
    }

    pub fn converted(&self) -> usize {
        self.tasks.values().filter(|is_converted| **is_converted).count()
    }

    pub fn differences(&self) -> usize {
        self.differences.len()
    }

    pub(super) fn count(&mut self, task: &Span, is_converted: bool) {
        *self.tasks.entry(Place::of(task)).or_insert(true) &= is_converted;
    }

    pub(super) fn has_counted(&self, task: &Span) -> bool {
        self.tasks.contains_key(&Place::of(task))
    }

    pub(super) fn differs(&mut self, span: &Span, how: &str) {
        self.differences.insert((Place::of(span), how.to_owned()));
    }

    /// Gives the line that it will show.
    pub(super) fn mark(&mut self, span: &Span, error: &Diagnostic) -> String {
        let elsewhere = error.span.as_ref().filter(|cause| cause.source.name != span.source.name);
        let cause = elsewhere.map(|cause| format!(" (in {})", line_of(cause))).unwrap_or_default();
        let line = format!("{}: {}{cause}", line_of(span), error.message.replace('\n', " "));
        self.marks.insert(line.clone());
        line
    }

    pub(super) fn leave_out(&mut self, span: &Span, why: &str) {
        self.left_out.insert(format!("{}: {why}", line_of(span)));
    }
}

fn line_of(span: &Span) -> String {
    format!("{}:{}", span.source.name, span.line())
}
