//! Sends a step ahead although its `when` reads results that are still pending. The agent skips it if need be.

use std::rc::Rc;

use rollplay_agent::condition::{Condition, StepNumber};

use super::condition::{ResidualCondition, may_read_a_result};
use super::{Completion, facts};
use crate::diag::Diagnostic;
use crate::expr::{Slot, Term};
use crate::graph::{Node, NodeKind, Step};
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::walk::{Context, SlotValue, Walker};
use crate::schema::{self, Effect, Transfer};
use crate::syntax::Keyword;
use crate::value::Blocked;

/// A larger source takes longer to hash than the round trip that might show it to be unneeded.
const LARGEST_SOURCE_BYTES: u64 = 1 << 20;

/// The `when` of a step that has been sent.
pub struct Undecided {
    residual: ResidualCondition,
    results: Vec<(Slot, SlotValue)>,
}

impl Undecided {
    /// Whether the step runs, once the steps before it have been answered.
    pub fn decide(&self, completion: &Completion) -> Flow<bool> {
        let results =
            self.results.iter().map(|(slot, slot_value)| (*slot, slot_value.get().unwrap_or_default()));
        self.residual.evaluate(&results.collect::<Vec<_>>()).map_err(|blocked| {
            let error = match blocked {
                Blocked::Error(error) => error,
                _ => Diagnostic::error("evaluation", "this needs a step that has not run"),
            };
            completion.failure(Cause::Evaluation, error).into()
        })
    }
}

/// A step for a host, with a `when` that might be sent along with it.
fn candidate(node: &Node) -> Option<(&Step, &Term)> {
    let (NodeKind::Step(step), Some(condition)) = (&node.kind, &node.modifiers.when) else { return None };
    let is_plain = step.spread.is_none() && !schema::runs_on_controller(step.module);
    (is_plain && may_read_a_result(condition)).then_some((step, condition))
}

impl Walker {
    /// The name of such a step in its identity. It takes that name even if it is skipped, and so the identities
    /// of later steps do not depend on whether it was sent. A read's arguments are then known only as written.
    pub(super) fn conditional_name(&self, node: &Node) -> Option<String> {
        let (step, _) = candidate(node)?;
        if !step.only_reads() && !node.modifiers.has(Keyword::Readonly) {
            return Some(step.module.name.into());
        }
        let written: Vec<_> = step.arguments.iter().map(|argument| argument.span.text()).collect();
        Some(format!("{} {:.12}", step.module.name, self.run.journal.hash(&written)))
    }

    /// `None` if the walker must wait for the results after all. It has then left no trace.
    pub async fn send_conditional(&mut self, node: &'static Node, cx: &Context) -> Flow<Option<SlotValue>> {
        let Some((step, condition)) =
            candidate(node).filter(|(step, _)| self.may_send_undecided(node, step, cx))
        else {
            return Ok(None);
        };
        self.make_room().await?;
        let mark = self.pipeline.begin_speculation();
        let sent = self.try_sending(node, step, condition, cx).await.ok().flatten();
        self.pipeline.end_speculation(mark, sent.is_some());
        Ok(sent)
    }

    fn may_send_undecided(&self, node: &Node, step: &Step, cx: &Context) -> bool {
        let modifiers = &node.modifiers;
        // A resume may have the step's answer already, and must know whether it is reached.
        !(self.run.journal.is_resuming()
            || !self.can_send_ahead(node, step, cx)
            || [Keyword::Once, Keyword::Throttle, Keyword::Async]
                .iter()
                .any(|keyword| modifiers.has(*keyword))
            || modifiers.label.as_ref().is_some_and(Term::is_impure)
            || self.participant.as_ref().is_some_and(|participant| participant.is_lockstep())
            || cx.requirement.is_some()
            || matches!(step.module.effect, Effect::Holds)
            || facts::outdates_facts(step.module))
    }

    /// In a trial, whatever would wait or fail is an error, and has no effect.
    async fn try_sending(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        condition: &'static Term,
        cx: &Context,
    ) -> Flow<Option<SlotValue>> {
        let Some(agent_lane) = self.pipeline.agent_lane().cloned() else { return Ok(None) };
        let queued = self.pipeline.len();
        let residual =
            self.compute(&condition.span, cx, |names| ResidualCondition::of(condition, names)).await?;
        let Some((undecided, mut table)) = self.tabulate(residual, cx) else { return Ok(None) };
        let cx = Context { secret: cx.secret || node.modifiers.has(Keyword::Secret), ..cx.clone() };
        let Some(cx) = self.inherit(&node.modifiers, &cx).await? else { return Ok(None) };
        let cx = &Context { scope: cx.scope.inner(), ..cx };
        let destination = self.destination(cx);
        if destination != agent_lane.destination
            || agent_lane.is_local && step.module.transfer != Transfer::None
        {
            return Ok(None);
        }
        let Some(call) = self.prepare(node, step, destination, cx).await? else { return Ok(None) };
        let changed = self.changed_in_advance(node, cx).await?;
        let is_small = |source: std::path::PathBuf| {
            source.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_SOURCE_BYTES)
        };
        // The queue has grown if something drew on the clock or on chance, which a skipped step must not.
        if self.pipeline.len() != queued || !call.payload.source().is_none_or(is_small) {
            return Ok(None);
        }
        let work = call.payload.work(&*self.run.effects).await.map_err(|_| Halt::Stopped)?;
        let mut completion = self.completion(node, cx).await?;
        completion.scope = Rc::clone(&cx.scope);
        let intent = self.intent(&call, &completion, true, cx).await?;
        self.check_interrupt(cx).await?;
        table.step = completion.step.number;
        let mut work = completion.keeping(work, node, changed);
        work.request.condition = Some(table);
        let Ok(in_flight) =
            self.launch(&call, &intent, (&agent_lane, work), completion.ignores_errors, &completion, cx)
        else {
            return Ok(None);
        };
        let slot_value = SlotValue::promised(&completion.promise);
        self.pipeline.push(agent_lane, in_flight, completion, (changed, Some(undecided)), None);
        Ok(Some(slot_value))
    }

    /// `None` unless every result that it reads is that of a step in the pipeline.
    fn tabulate(&self, residual: ResidualCondition, cx: &Context) -> Option<(Undecided, Condition)> {
        let results: Vec<_> =
            residual.slots().map(|slot| Some((slot, cx.frame.slot_value(slot)?))).collect::<Option<_>>()?;
        let steps: Vec<StepNumber> =
            results.iter().map(|(_, slot_value)| self.pipeline.step_of(slot_value)).collect::<Option<_>>()?;
        let table = residual.tabulate(0, &steps).filter(|_| !steps.is_empty())?;
        Some((Undecided { residual, results }, table))
    }
}
