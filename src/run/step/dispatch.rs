//! Sends a module call to its agent: ahead of earlier answers where it can, and otherwise in turn.

use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join;
use rollplay_agent::protocol::Request;
use tokio::time::{Instant, timeout};

use super::Completion;
use super::agent_lane::AgentLane;
use super::in_flight::{InFlight, Resending};
use super::prepared::Prepared;
use super::source::Source;
use crate::expr::Ref;
use crate::graph::{Node, Step};
use crate::journal::{Answer, Kind, StepEntry};
use crate::run::event::Status;
use crate::run::halt::{Cause, Flow};
use crate::run::resume::{Intent, Role};
use crate::run::shared::millis;
use crate::run::walk::{Attempt, Context, SlotValue, Walker};
use crate::schema::{self, Effect, Transfer};
use crate::syntax::Keyword;
use crate::transport::Work;

/// Past this, the connection is made while the files are hashed. A missing file shows sooner, and needs none.
const SLOW_TO_HASH: Duration = Duration::from_millis(20);

impl Walker {
    pub(super) async fn host_module(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        cx: &Context,
    ) -> Flow<SlotValue> {
        // What its arguments look up is done again with the step.
        let cx = &Context { scope: cx.scope.inner(), ..cx.clone() };
        let destination = self.destination(cx);
        let ahead = self.can_send_ahead(node, step, cx) && !self.awaits_probe(&destination);
        // A step on the controller's own machine may be writing the file that this one uploads.
        let reads_local_files = step.module.transfer != Transfer::None
            && self.pipeline.agent_lane().is_some_and(|agent_lane| agent_lane.is_local);
        if !ahead
            || reads_local_files
            || self.pipeline.agent_lane().is_some_and(|agent_lane| agent_lane.destination != destination)
        {
            self.settle().await?;
        }
        let call = match self.prepare(node, step, destination, cx).await {
            Ok(Some(call)) => call,
            Ok(None) => return Ok(self.report_skipped(node, cx, Status::Unknown)),
            Err(halt) => return self.unprepared(node, halt, cx).await,
        };
        let mut completion = self.completion(node, cx).await?;
        completion.scope = Rc::clone(&cx.scope);
        if ahead {
            return self.send_ahead(&call, completion, cx).await;
        }
        self.check_interrupt(cx).await?;
        let started = self.begin(&completion, node, cx);
        let attempt = async |walker: &mut Self, cx: &Context| match step.module.name {
            "reboot" => Box::pin(walker.reboot(&call, &completion, cx)).await,
            _ => walker.send_and_wait(&call, &completion, cx).await,
        };
        let attempt = self.attempts(node, &completion, cx, attempt).await;
        completion.close_or_abandon(&self.run, attempt, started)
    }

    /// Only if the agent can tell by itself whether the host's next step may run.
    pub(super) fn can_send_ahead(&self, node: &Node, step: &Step, cx: &Context) -> bool {
        let modifiers = &node.modifiers;
        let result = modifiers.result.map(Ref::Slot);
        let judges_result = modifiers
            .changed_when
            .as_ref()
            .is_some_and(|term| result.is_some_and(|slot| term.reads().contains(&slot)));
        let judged = judges_result
            || modifiers.register().is_some()
            || modifiers.failed_when.is_some()
            || !cx.unread_verdicts(node).is_empty()
            || modifiers.retry.is_some()
            || modifiers.timeout.is_some()
            || modifiers.has(Keyword::Require);
        !(judged
            || cx.deadline.is_some()
            || cx.requirement.is_some() && !cx.in_requirement
            || self.run.journal.is_validating() && matches!(step.module.effect, Effect::Holds)
            || self.run.options.dry
            || step.module.name == "reboot"
            || schema::adds_a_fact(step.module) && self.packed(step).is_none_or(|it| it.may_set_facts)
            || step.module.transfer == Transfer::Download)
    }

    /// The verdict of a `changed_when` that does not read the result.
    pub(super) async fn changed_in_advance(
        &mut self,
        node: &'static Node,
        cx: &Context,
    ) -> Flow<Option<bool>> {
        match &node.modifiers.changed_when {
            Some(condition) => self.condition(condition, cx).await,
            None => Ok(None),
        }
    }

    async fn send_ahead(&mut self, call: &Prepared, completion: Completion, cx: &Context) -> Flow<SlotValue> {
        let changed = self.changed_in_advance(call.node, cx).await?;
        let mut intent = self.intent(call, &completion, true, cx).await?;
        if let Source::Known(attempt) = self.source_of_call(call, &mut intent, &completion, cx).await? {
            let started = self.begin(&completion, call.node, cx);
            return completion.close(
                &self.run,
                Attempt { changed: changed.unwrap_or(attempt.changed), ..attempt },
                started,
            );
        }
        // Without a line, it is made as that is opened.
        let work = if self.pipeline.agent_lane().is_some() {
            Some(call.payload.work(&*self.run.effects).await)
        } else {
            None
        };
        self.make_room().await?;
        self.check_interrupt(cx).await?;
        let (agent_lane, work, started) = match (self.pipeline.agent_lane().cloned(), work) {
            (Some(agent_lane), Some(Ok(work))) => (agent_lane, work, None),
            (_, work) => {
                self.settle().await?;
                let started = self.begin(&completion, call.node, cx);
                match self.prepare_send(call, work, &completion, cx).await {
                    Ok(Ok((agent_lane, work))) => (agent_lane, work, Some(started)),
                    Ok(Err(attempt)) => {
                        return completion.close(
                            &self.run,
                            self.unsent(&intent, attempt, &completion),
                            started,
                        );
                    }
                    Err(halt) => return completion.close_or_abandon(&self.run, Err(halt), started),
                }
            }
        };
        let work = completion.keeping(work, call.node, changed);
        match self.launch(call, &intent, (&agent_lane, work), completion.ignores_errors, &completion, cx) {
            Ok(in_flight) => {
                let slot_value = SlotValue::promised(&completion.promise);
                self.pipeline.push(agent_lane, in_flight, completion, (changed, None), started);
                Ok(slot_value)
            }
            Err(attempt) => {
                self.settle().await?;
                let started = started.unwrap_or_else(|| self.begin(&completion, call.node, cx));
                completion.close(&self.run, *attempt, started)
            }
        }
    }

    pub(super) async fn send_and_wait(
        &mut self,
        call: &Prepared,
        completion: &Completion,
        cx: &Context,
    ) -> Flow<Attempt> {
        let mut intent = self.intent(call, completion, false, cx).await?;
        if let Source::Known(attempt) = self.source_of_call(call, &mut intent, completion, cx).await? {
            return Ok(attempt);
        }
        let mut may_have_changed = false;
        let attempt = loop {
            if let Some(unmet) = Box::pin(self.renew_requirements(cx)).await? {
                break self.unsent(&intent, unmet, completion);
            }
            let (agent_lane, work) = match self.prepare_send(call, None, completion, cx).await? {
                Ok(ready) => ready,
                Err(attempt) => break self.unsent(&intent, attempt, completion),
            };
            let mut in_flight = match self.launch(call, &intent, (&agent_lane, work), true, completion, cx) {
                Ok(in_flight) => in_flight,
                Err(attempt) => break *attempt,
            };
            let attempt = in_flight.await_reply(&self.run, &agent_lane, completion).await?;
            if in_flight.resending != Resending::Due {
                break Attempt { changed: attempt.changed || may_have_changed, ..attempt };
            }
            // The next try may find nothing left to change, or never come.
            if attempt.changed && intent.entry.change {
                may_have_changed = true;
                completion.notify();
            }
        };
        Ok(self.track_live_attempt(call, &intent, attempt))
    }

    /// Notes a failure from before the request, which a replay may need to come to the same `rescue`.
    fn unsent(&self, intent: &Intent, attempt: Attempt, completion: &Completion) -> Attempt {
        let (journal, failure) = (&self.run.journal, attempt.failure.as_ref());
        // An entry whose outcome is open must not be replaced.
        if let Some(failure) =
            failure.filter(|it| it.cause == Cause::Step && journal.peek(&intent.key).is_none())
        {
            let entry = StepEntry { change: false, local: false, receipt: None, ..intent.entry.clone() };
            let serial = journal.enter(intent.key.clone(), Kind::Step(entry), &completion.scope);
            let failure = Some(failure.error.message.clone());
            journal.answer(serial, Answer { failure, judged: attempt.judged, ..Answer::default() });
        }
        attempt
    }

    /// Makes the work unless it is `made`, and opens a line for it. Or gives the attempt that failed for lack of either.
    async fn prepare_send(
        &mut self,
        call: &Prepared,
        made: Option<Result<Work, String>>,
        completion: &Completion,
        cx: &Context,
    ) -> Flow<Result<(AgentLane, Work), Attempt>> {
        let effects = Rc::clone(&self.run.effects);
        let mut making =
            pin!(async { if let Some(work) = made { work } else { call.payload.work(&*effects).await } });
        let (work, opened) = if let Ok(work) = timeout(SLOW_TO_HASH, &mut making).await {
            (work, None)
        } else {
            let (work, opened) =
                join(making, Box::pin(self.open_lane(&call.destination, &call.node.span, cx))).await;
            self.check_interrupt(cx).await?;
            (work, Some(opened?))
        };
        let work = match work {
            Ok(work) => work,
            Err(why) => {
                return Ok(Err(Attempt {
                    doubtful: self.run.predicted_changes.borrow().any(),
                    ..completion.step_failed(why)
                }));
            }
        };
        let opened = match opened {
            Some(opened) => opened,
            None => self.open_lane(&call.destination, &call.node.span, cx).await?,
        };
        if let Ok(agent_lane) = &opened
            && let Some(why) = Box::pin(self.missing_python(call, agent_lane, cx)).await?
        {
            return Ok(Err(completion.step_failed(why)));
        }
        Ok(match opened {
            Ok(agent_lane) => match cx.deadline.filter(|deadline| deadline.passed()) {
                Some(deadline) => Err(completion.step_failed(deadline.error_message())),
                None => Ok((agent_lane, work)),
            },
            Err((cause, error)) => Err(Attempt::failed(completion.failure(cause, error))),
        })
    }

    pub(super) fn launch(
        &self,
        call: &Prepared,
        intent: &Intent,
        (agent_lane, mut work): (&AgentLane, Work),
        tolerate_failure: bool,
        completion: &Completion,
        cx: &Context,
    ) -> Result<InFlight, Box<Attempt>> {
        let (options, secret) = (&self.run.options, call.arguments.secret);
        let (entry, receipt) = (self.run.journal)
            .intend(intent, self.content_hash(call, &work), self.participant.as_deref(), &completion.scope)
            .map_err(|error| Attempt::failed(completion.failure(Cause::Evaluation, error)))?;
        let shape = call.shape(options.dry || intent.role == Role::Lock && self.run.journal.is_dry_resume());
        let (module, args) = call.addressed();
        work.request = Request {
            lane: agent_lane.lane,
            module,
            args,
            env: cx.env.iter().map(|(name, value)| (name.clone(), value.clone())).collect(),
            dry: shape.predicted,
            readonly: call.node.modifiers.has(Keyword::Readonly),
            diff: cx.ansible.as_ref().and_then(|ansible| ansible.diff).unwrap_or(options.diff) && !secret,
            stream: options.verbosity > 0 && !secret,
            tolerate_failure,
            timeout_ms: cx
                .deadline
                .map(|deadline| millis(deadline.at.saturating_duration_since(Instant::now())) + 1),
            receipt,
            holder: (intent.role == Role::Lock).then(|| self.run.journal.holder(&intent.key)),
            ..work.request
        };
        work.only_now = cx.requirement.is_some() && !cx.in_requirement;
        work.origin = self.run.effects.simulation().map(|_| self.origin(call, completion, cx).into());
        let repeatable = work.request.receipt.as_ref().is_some_and(|receipt| receipt.repeatable);
        Ok(InFlight {
            resending: if work.only_now { Resending::Walker { repeatable } } else { Resending::Transport },
            updates: agent_lane.link.send(work),
            shape,
            deadline: cx.deadline,
            cleanup: cx.cleanup,
            entry: Some(entry),
            requirement: cx.requirement.clone(),
            runs: true,
        })
    }
}
