//! A check that answers no fails its step, unless the playbook reads the answer.

use super::{Attempt, Context};
use crate::diag::{Diagnostic, code};
use crate::graph::{Node, NodeKind};
use crate::schema::Verdict;
use crate::value::{Secret, StepResult};

impl Context {
    pub fn unread_verdicts(&self, node: &Node) -> &'static [Verdict] {
        match &node.kind {
            NodeKind::Step(step) if !node.value_is_read(self.value_is_read) => step.module.verdicts,
            _ => &[],
        }
    }
}

impl Attempt {
    /// Why the step fails, if it has succeeded so far and its answer is no.
    pub(super) fn refusal(&self, Verdict { passed, reason }: Verdict) -> Option<Diagnostic> {
        let fields = &StepResult::of(&self.value).filter(|_| self.failure.is_none())?.fields;
        if bool::try_from(Secret::opened(fields.get(passed)?).clone()).ok()? {
            return None;
        }
        let reason = fields.get(reason).map(|reason| format!(": {reason}")).unwrap_or_default();
        let help = format!("to go on in spite of that, keep the result with `let` and test its `{passed}`");
        Some(Diagnostic::error(code::STEP_FAILED, format!("`{passed}` is false{reason}")).help(help))
    }
}
