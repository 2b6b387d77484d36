//! One task: `once`, then its loop, then its conditions, and what becomes of its result or failure.

use std::sync::Arc;

use super::result;
use crate::diag::Diagnostic;
use crate::graph::{Node, NodeKind};
use crate::run::event::Status;
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::walk::{Context, SlotValue, Walker, masked};
use crate::schema::{self, Transfer};
use crate::syntax::Keyword;
use crate::value::{StepResult, Unknown, Value};

impl Walker {
    pub(super) async fn task(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        let is_leaf = matches!(node.kind, NodeKind::Step(_) | NodeKind::Set(..));
        let cx = &match &node.kind {
            NodeKind::Step(step) if step.module.transfer == Transfer::Render => searching("templates", cx),
            NodeKind::Step(step) if step.module.name == "include_vars" => searching("vars", cx),
            _ => cx.clone(),
        };
        let is_once = !cx.in_once && self.switch(Keyword::RunOnce, Keyword::Once, cx).await? == Some(true);
        let is_fatal = is_leaf && self.is_on(Keyword::AnyErrorsFatal, cx).await?;
        // Otherwise the failure of a step that was sent ahead would count as this one's.
        let keeps_outcome = is_fatal || node.assigns();
        if keeps_outcome {
            self.settle().await?;
        }
        let participant = self.participant.clone();
        let mut flow = match &participant {
            Some(participant) if is_once => Box::pin(self.once(node, participant, cx)).await,
            _ => match self.sync_lockstep(node, cx).await {
                Ok(()) => Box::pin(self.repeated(node, cx)).await,
                Err(halt) => return Err(halt),
            },
        };
        if keeps_outcome {
            flow = self.conclude(flow).await;
            self.store(node, &flow, is_once, cx).await?;
        }
        if let (Some(participant), Err(Halt::Failed(_)), true) = (&participant, &flow, is_leaf) {
            participant.note_failure(is_fatal, cx.handled);
        }
        flow
    }

    /// Gives the task's result to its own host, and from inside a `once` to the hosts that are not there.
    async fn store(
        &mut self,
        node: &'static Node,
        flow: &Flow<SlotValue>,
        is_shared: bool,
        cx: &Context,
    ) -> Flow<()> {
        let Some(value) = result::of(flow) else { return Ok(()) };
        let is_delegated =
            self.is_on(Keyword::DelegateFacts, cx).await? && cx.innermost(Keyword::On).is_some();
        for host in self.receivers(cx) {
            if (is_shared || cx.in_once) && !is_delegated {
                self.store_facts(node, &host, &value);
            }
            self.register(node, &host, &value, cx);
        }
        Ok(())
    }

    pub fn receivers(&self, cx: &Context) -> Vec<Arc<str>> {
        let batch = self.participant.as_ref().filter(|_| cx.in_once).map(|participant| participant.batch());
        batch.unwrap_or_else(|| vec![Arc::clone(self.host())])
    }

    /// Whether the conditions that it inherits and its own all hold. `None` if a dry run cannot tell.
    pub(super) async fn is_wanted(&mut self, cx: &Context) -> Flow<Option<bool>> {
        for condition in cx.inherited().filter_map(|modifiers| modifiers.when.as_ref()) {
            match self.condition(condition, cx).await? {
                Some(true) => {}
                other => return Ok(other),
            }
        }
        Ok(Some(true))
    }

    /// The task, or one pass of its loop.
    pub(super) async fn pass(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        let is_leaf = matches!(node.kind, NodeKind::Step(_) | NodeKind::Set(..));
        // One that cannot be worked out matters only if the task runs.
        let ignores_errors = is_leaf
            && self
                .switch(Keyword::IgnoreWhen, Keyword::IgnoreErrors, cx)
                .await
                .is_ok_and(|flag| flag == Some(true));
        let ignores_loss = is_leaf && self.is_on(Keyword::IgnoreUnreachable, cx).await?;
        if !(ignores_errors || ignores_loss) {
            return self.conditionally(node, cx).await;
        }
        self.settle().await?;
        let cx = &cx.changing_ansible(|ansible| ansible.ignores_errors = ignores_errors);
        let flow = self.conditionally(node, cx).await;
        match self.conclude(flow).await {
            Err(Halt::Failed(mut failure)) if failure.cause == Cause::Unreachable && ignores_loss => {
                failure.result.failed = false;
                failure.result.fields.insert("unreachable".into(), true.into());
                Ok(SlotValue::ready(failure.result))
            }
            Err(Halt::Failed(failure))
                if failure.cause == Cause::Evaluation
                    && ignores_errors
                    && !self.run.journal.is_resuming() =>
            {
                self.run.warn(self.host(), format!("ignored: {}", failure.error.message));
                Ok(SlotValue::ready(failure.result))
            }
            flow => flow,
        }
    }

    async fn conditionally(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        match self.is_wanted(cx).await? {
            Some(true) => {}
            Some(false) => return Ok(self.skip(node, cx)),
            None => return Ok(self.report_skipped(node, cx, Status::Unknown)),
        }
        self.participant.iter().for_each(|participant| participant.tasks_run.update(|count| count + 1));
        let step = match &node.kind {
            NodeKind::Step(step) => Some(step),
            NodeKind::Set(..) => None,
            NodeKind::Call(_) if !node.modifiers.has(Keyword::Dynamic) => None,
            _ => {
                let is_dynamic = node.modifiers.has(Keyword::Dynamic);
                let inner = cx.changing_ansible(|ansible| _ = ansible.modifiers.pop_if(|_| is_dynamic));
                return Box::pin(self.launched(node, &inner)).await;
            }
        };
        let is_delegated = node.assigns() && self.is_on(Keyword::DelegateFacts, cx).await?;
        // A task without `use ansible` takes its settings from its call.
        let is_remote = matches!(node.kind, NodeKind::Call(_))
            || step.is_some_and(|step| {
                !schema::runs_on_controller(step.module) || step.module.name.ends_with("_connection")
            });
        let mut inner = Some(cx.clone());
        if is_remote || is_delegated {
            inner = self.with_target(cx).await?;
        }
        if let Some(targeted) = inner.as_ref().filter(|_| is_remote) {
            inner = self.with_host_settings(targeted).await?;
        }
        let Some(inner) = inner else { return Ok(self.report_skipped(node, cx, Status::Unknown)) };
        let slot_value = match &node.kind {
            NodeKind::Set(name, term) => {
                let value = masked(node, self.value(term, cx).await?);
                let fields = [("ansible_facts".into(), Value::from_pairs([(name.as_str(), value)]))]
                    .into_iter()
                    .collect();
                SlotValue::ready(StepResult { fields, ..StepResult::default() })
            }
            _ if node.modifiers.has(Keyword::Async) => {
                let job = Box::pin(self.notifying(node, &inner)).await?.get().unwrap_or_default();
                let fields = [("ansible_job_id", job), ("started", true.into()), ("finished", false.into())];
                SlotValue::ready(result::with_fields(
                    &StepResult { changed: true, ..StepResult::default() }.into(),
                    fields,
                ))
            }
            _ => Box::pin(self.notifying(node, &inner)).await?,
        };
        if let Some(value) = slot_value.get().filter(|_| node.assigns()) {
            let host = inner.target.as_ref().filter(|_| is_delegated).unwrap_or(self.host());
            self.store_facts(node, host, &value);
        }
        Ok(slot_value)
    }

    /// What is no step is not shown.
    pub(super) fn skip(&mut self, node: &'static Node, cx: &Context) -> SlotValue {
        match node.kind {
            NodeKind::Set(..) | NodeKind::Flush => SlotValue::ready(StepResult::skipped()),
            _ => self.report_skipped(node, cx, Status::Skipped),
        }
    }

    async fn notifying(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        let (handlers, unanswered) = self.notified(cx).await?;
        let cx = &Context { changes: cx.changes.inner(handlers), ..cx.clone() };
        let limit = cx.inherited().rev().find_map(|modifiers| modifiers.throttle.as_ref());
        let slot_value = match self.participant.clone().zip(limit) {
            Some((participant, limit)) => Box::pin(self.throttled(node, limit, &participant, cx)).await?,
            None => self.launched(node, cx).await?,
        };
        let Some(topic) = unanswered else { return Ok(slot_value) };
        self.settle().await?;
        if !cx.changes.any() || slot_value.get().is_some_and(|value| Unknown::is(&value)) {
            return Ok(slot_value);
        }
        let error =
            Diagnostic::error("unknown-handler", format!("no handler of the play answers to \"{topic}\""));
        self.fail(Cause::Evaluation, error, &node.span, cx).await
    }
}

fn searching(kind: &'static str, cx: &Context) -> Context {
    cx.changing_variables(|scope| scope.file_kind = Some(kind))
}
