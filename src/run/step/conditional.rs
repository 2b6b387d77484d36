//! Sends a step ahead although its `when` reads results that are still pending. The agent skips it if need be.

use std::rc::Rc;

use rollplay_agent::condition::{Condition, StepNumber};

use super::condition::{Residue, may_read_a_result};
use super::{Ending, facts};
use crate::diag::Diagnostic;
use crate::expr::{Slot, Term};
use crate::graph::{Node, NodeKind, Step};
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::walk::{Context, Held, Walker};
use crate::schema::{self, Effect, Transfer};
use crate::syntax::Keyword;
use crate::value::Blocked;

/// A larger source takes longer to hash than the round trip that might show it to be unneeded.
const LARGEST_SOURCE_BYTES: u64 = 1 << 20;

/// The `when` of a step that has been sent.
pub struct Undecided {
    residue: Residue,
    results: Vec<(Slot, Held)>,
}

impl Undecided {
    /// Whether the step runs, once the steps before it have been answered.
    pub fn decide(&self, ending: &Ending) -> Flow<bool> {
        let results = self.results.iter().map(|(slot, held)| (*slot, held.get().unwrap_or_default()));
        self.residue.evaluate(&results.collect::<Vec<_>>()).map_err(|blocked| {
            let error = match blocked {
                Blocked::Error(error) => error,
                _ => Diagnostic::error("evaluation", "this needs a step that has not run"),
            };
            ending.failure(Cause::Evaluation, error).into()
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
        Some(format!("{} {:.12}", step.module.name, self.run.ledger.hash(&written)))
    }

    /// `None` if the walker must wait for the results after all. It has then left no trace.
    pub async fn send_conditional(&mut self, node: &'static Node, cx: &Context) -> Flow<Option<Held>> {
        let Some((step, condition)) =
            candidate(node).filter(|(step, _)| self.may_send_undecided(node, step, cx))
        else {
            return Ok(None);
        };
        self.make_room().await?;
        let mark = self.pipeline.begin_trial();
        let sent = self.try_sending(node, step, condition, cx).await.ok().flatten();
        self.pipeline.end_trial(mark, sent.is_some());
        Ok(sent)
    }

    fn may_send_undecided(&self, node: &Node, step: &Step, cx: &Context) -> bool {
        let modifiers = &node.modifiers;
        // A resume may have the step's answer already, and must know whether it is reached.
        !(self.run.ledger.is_resuming()
            || !self.can_send_ahead(node, step, cx)
            || [Keyword::Once, Keyword::Throttle, Keyword::Async]
                .iter()
                .any(|keyword| modifiers.has(*keyword))
            || modifiers.label.as_ref().is_some_and(Term::is_impure)
            || self.seat.as_ref().is_some_and(|seat| seat.keeps_step())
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
    ) -> Flow<Option<Held>> {
        let Some(line) = self.pipeline.line().cloned() else { return Ok(None) };
        let queued = self.pipeline.len();
        let residue = self.compute(&condition.span, cx, |names| Residue::of(condition, names)).await?;
        let Some((undecided, mut table)) = self.tabulate(residue, cx) else { return Ok(None) };
        let cx = Context { secret: cx.secret || node.modifiers.has(Keyword::Secret), ..cx.clone() };
        let Some(cx) = self.inherit(&node.modifiers, &cx).await? else { return Ok(None) };
        let cx = &Context { scope: cx.scope.inner(), ..cx };
        let destination = self.destination(cx);
        if destination != line.destination || line.is_local && step.module.transfer != Transfer::None {
            return Ok(None);
        }
        let Some(call) = self.prepare(node, step, destination, cx).await? else { return Ok(None) };
        let changed = self.changed_in_advance(node, cx).await?;
        let is_small = |source: std::path::PathBuf| {
            source.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_SOURCE_BYTES)
        };
        // The queue has grown if something drew on the clock or on chance, which a skipped step must not.
        if self.pipeline.len() != queued || !call.cargo.source().is_none_or(is_small) {
            return Ok(None);
        }
        let work = call.cargo.work(&*self.run.effects).await.map_err(|_| Halt::Stopped)?;
        let mut ending = self.ending(node, cx).await?;
        ending.scope = Rc::clone(&cx.scope);
        let intent = self.intent(&call, &ending, true, cx).await?;
        self.heed_interrupt(cx).await?;
        table.step = ending.step.number;
        let mut work = ending.keeping(work, node, changed);
        work.request.condition = Some(table);
        let Ok(flight) = self.launch(&call, &intent, (&line, work), ending.ignores_errors, &ending, cx)
        else {
            return Ok(None);
        };
        let held = Held::promised(&ending.promise);
        self.pipeline.push(line, flight, ending, (changed, Some(undecided)), None);
        Ok(Some(held))
    }

    /// `None` unless every result that it reads is that of a step in the pipeline.
    fn tabulate(&self, residue: Residue, cx: &Context) -> Option<(Undecided, Condition)> {
        let results: Vec<_> =
            residue.slots().map(|slot| Some((slot, cx.frame.held(slot)?))).collect::<Option<_>>()?;
        let steps: Vec<StepNumber> =
            results.iter().map(|(_, held)| self.pipeline.step_of(held)).collect::<Option<_>>()?;
        let table = residue.tabulate(0, &steps).filter(|_| !steps.is_empty())?;
        Some((Undecided { residue, results }, table))
    }
}
