//! Judges an attempt by `changed_when`, `failed_when` and `until`.

use super::{Attempt, Context, SlotValue, Walker};
use crate::diag::Diagnostic;
use crate::expr::{MISSING, Term};
use crate::graph::Node;
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::step::Completion;
use crate::value::{UNMOCKED, Unknown};

impl Walker {
    pub(super) async fn judge(
        &mut self,
        node: &'static Node,
        attempt: &mut Attempt,
        completion: &Completion,
        tries: usize,
        cx: &Context,
    ) -> Flow<()> {
        let modifiers = &node.modifiers;
        let overrulable = attempt
            .failure
            .as_ref()
            .is_none_or(|failure| matches!(failure.cause, Cause::Step | Cause::Play(_)));
        attempt.restate();
        if node.modifiers.register().is_some() {
            attempt.add_ansible_fields(modifiers.retry.as_ref().map(|_| tries));
        }
        if !overrulable || attempt.judged || Unknown::is(&attempt.value) {
            return Ok(());
        }
        if let Some(refusal) = cx.unread_verdicts(node).iter().find_map(|verdict| attempt.refusal(*verdict)) {
            attempt.failure = Some(completion.failure(Cause::Step, refusal).into());
        }
        let unmet = |what: String, term: &Term| {
            completion.failure(Cause::Step, Diagnostic::error("step-failed", what).at(&term.span))
        };
        if let Some(changed) = self.verdict(modifiers.changed_when.as_ref(), node, attempt, cx).await? {
            attempt.changed = changed;
            attempt.restate();
        }
        let fails = self.verdict(modifiers.failed_when.as_ref(), node, attempt, cx).await?;
        if let Some(fails) = fails.filter(|_| node.modifiers.register().is_some()) {
            attempt.add_field("failed_when_result", fails.into());
        }
        match (fails, &modifiers.failed_when) {
            (Some(true), Some(term)) if attempt.failure.is_none() => {
                attempt.failure = Some(unmet(format!("`{}` is true", term.span.text()), term).into());
            }
            (Some(false), _) => {
                attempt.failure.take().iter().for_each(|failure| self.run.uncount_failure(failure));
            }
            _ => {}
        }
        attempt.restate();
        let until = modifiers
            .retry
            .as_ref()
            .and_then(|retry| retry.until.as_ref())
            .filter(|_| attempt.failure.is_none());
        let is_met = match self.verdict(until, node, attempt, cx).await {
            // In a test, a wait that no mock decides ends as soon as its host answers.
            Err(Halt::Failed(failure)) if failure.error.code == UNMOCKED => None,
            verdict => verdict?,
        };
        if let (Some(false), Some(term)) = (is_met, until) {
            let after = if tries > 1 { format!(" after {tries} attempts") } else { String::new() };
            let reason = format!("`{}` is still false", term.span.text());
            attempt.failure = Some(unmet(format!("{reason}{after}"), term).into());
            attempt.unmet = Some(unmet(reason, term).error.message.clone());
            attempt.restate();
        }
        // What is waited for may well follow from a change, on any host, that a dry run left out.
        let may_await_prediction = modifiers.retry.is_some() && self.run.predicted_changes.borrow().any();
        if attempt.failure.is_some() && (attempt.doubtful || cx.doubtful || may_await_prediction) {
            *attempt = Attempt {
                message: attempt.failure.take().map(|failure| failure.error.message.clone()),
                ..Attempt::unknown()
            };
        }
        Ok(())
    }

    /// `None` if there is no such condition, or if it cannot be told.
    async fn verdict(
        &mut self,
        condition: Option<&'static Term>,
        node: &Node,
        attempt: &Attempt,
        cx: &Context,
    ) -> Flow<Option<bool>> {
        let Some(condition) = condition else { return Ok(None) };
        cx.frame.bind(node.modifiers.result, SlotValue::ready(&attempt.value));
        self.register_attempt(node, attempt, cx);
        match self.condition(condition, cx).await {
            // A step that failed early lacks most of its result, and its own failure says more than that.
            Err(Halt::Failed(failure))
                if failure.error.code == MISSING && (attempt.failure.is_some() || attempt.doubtful) =>
            {
                Ok(None)
            }
            verdict => verdict,
        }
    }
}
