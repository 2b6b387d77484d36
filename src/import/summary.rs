//! What was converted and what was not.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::diag::{Diagnostic, Span};
use crate::graph::Place;

/// Each line is `file:line: reason`.
#[derive(Default)]
pub struct Summary {
    /// Whether each task was converted. It counts once, however often it is included.
    tasks: HashMap<Place, bool>,
    pub unconverted: IndexSet<String>,
    /// Where the result may do something other than Ansible did.
    pub differences: IndexSet<String>,
    /// The original's own, in tasks that have a condition. Each fails if a host comes to it, as under Ansible.
    pub mistakes: IndexSet<String>,
    /// The modules and plugins for which a run needs Ansible.
    pub needs_ansible: IndexSet<String>,
    /// Files of tasks that the playbook never reaches.
    pub left_out: IndexSet<String>,
}

impl Summary {
    pub fn tasks(&self) -> usize {
        self.tasks.len()
    }

    pub fn converted(&self) -> usize {
        self.tasks.values().filter(|is_converted| **is_converted).count()
    }

    pub(super) fn count(&mut self, task: &Span, is_converted: bool) {
        *self.tasks.entry(Place::of(task)).or_insert(true) &= is_converted;
    }

    pub(super) fn differs(&mut self, span: &Span, how: &str) {
        self.differences.insert(format!("{}: {how}", line_of(span)));
    }

    pub(super) fn mistake(&mut self, span: &Span, error: &Diagnostic) {
        self.mistakes.insert(format!("{}: {}", line_of(span), error.message));
    }

    /// Gives the line that it will show.
    pub(super) fn refuse(&mut self, span: &Span, error: &Diagnostic) -> String {
        let elsewhere = error.span.as_ref().filter(|cause| cause.source.name != span.source.name);
        let cause = elsewhere.map(|cause| format!(" (in {})", line_of(cause))).unwrap_or_default();
        let line = format!("{}: {}{cause}", line_of(span), error.message.replace('\n', " "));
        self.unconverted.insert(line.clone());
        line
    }
}

fn line_of(span: &Span) -> String {
    format!("{}:{}", span.source.name, span.line())
}
