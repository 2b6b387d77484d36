//! The steps that a walker has sent ahead, and whatever must happen in turn among them.
//!
//! They all travel in one lane, so after a failure the agent runs none of the rest.

use std::collections::VecDeque;

use rollplay_agent::condition::StepNumber;
use tokio::time::Instant;

use super::Completion;
use super::agent_lane::AgentLane;
use super::conditional::Undecided;
use super::in_flight::InFlight;
use crate::run::event::Event;
use crate::run::halt::{Flow, Halt};
use crate::run::shared::Run;
use crate::run::walk::{Attempt, Promise, SlotValue, Walker};
use crate::value::{StepResult, Value};

/// Enough to hide any round trip, and a bound on memory in a long loop.
const MOST_AHEAD: usize = 512;

#[derive(Default)]
pub struct Pipeline {
    /// `Some` only while something is queued.
    agent_lane: Option<AgentLane>,
    /// The first entry is always a step.
    queue: VecDeque<Entry>,
    steps: usize,
    /// A step is being prepared that may not be reached, so nothing must wait or take effect for it.
    is_speculating: bool,
}

enum Entry {
    Step(Box<Sent>),
    Then(Promise, Box<dyn FnOnce() -> Value>),
    /// Takes back something that the walker did early, should a step before it fail.
    Undo(Box<dyn FnOnce()>),
}

struct Sent {
    in_flight: InFlight,
    completion: Completion,
    /// From a `changed_when` that does not look at the result.
    changed: Option<bool>,
    undecided: Option<Undecided>,
    /// `None` until the steps before it are done.
    started: Option<Instant>,
}

impl Pipeline {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Whether [`Walker::settle`] has nothing to do.
    pub fn is_settled(&self) -> bool {
        self.is_empty() && !self.is_speculating
    }

    pub(super) fn agent_lane(&self) -> Option<&AgentLane> {
        self.agent_lane.as_ref()
    }

    pub(super) fn push(
        &mut self,
        agent_lane: AgentLane,
        in_flight: InFlight,
        completion: Completion,
        (changed, undecided): (Option<bool>, Option<Undecided>),
        started: Option<Instant>,
    ) {
        self.agent_lane = Some(agent_lane);
        self.steps += 1;
        self.queue.push_back(Entry::Step(Sent { in_flight, completion, changed, undecided, started }.into()));
    }

    pub(super) fn len(&self) -> usize {
        self.queue.len()
    }

    /// The step whose result this is to be.
    pub(super) fn step_of(&self, slot_value: &SlotValue) -> Option<StepNumber> {
        self.queue.iter().rev().find_map(|entry| match entry {
            Entry::Step(sent) if slot_value.is(&sent.completion.promise) => Some(sent.completion.step.number),
            _ => None,
        })
    }

    /// Gives the queue's length, for [`Self::end_speculation`].
    pub(super) fn begin_speculation(&mut self) -> usize {
        self.is_speculating = true;
        self.len()
    }

    pub(super) fn end_speculation(&mut self, mark: usize, is_sent: bool) {
        self.is_speculating = false;
        if !is_sent {
            for entry in self.queue.drain(mark..) {
                if let Entry::Undo(undo) = entry {
                    undo();
                }
            }
        }
    }

    /// Computes a value once every step so far has succeeded, without waiting for that.
    pub fn then(&mut self, doubtful: bool, compute: impl FnOnce() -> Value + 'static) -> SlotValue {
        if self.is_empty() {
            return SlotValue::ready(compute()).doubted(doubtful);
        }
        let promise = Promise::default();
        let slot_value = SlotValue::promised(&promise);
        self.queue.push_back(Entry::Then(promise, Box::new(compute)));
        slot_value.doubted(doubtful)
    }

    pub fn undo_on_failure(&mut self, undo: impl FnOnce() + 'static) {
        if !self.is_empty() {
            self.queue.push_back(Entry::Undo(Box::new(undo)));
        }
    }

    fn catch_up(&mut self) {
        while let Some(entry) = self.queue.pop_front_if(|entry| !matches!(entry, Entry::Step(_))) {
            if let Entry::Then(promise, compute) = entry {
                let _ = promise.set(compute());
            }
        }
        self.agent_lane.take_if(|_| self.queue.is_empty());
    }

    /// Unless the link was `lost`, the agent has refused all that is left.
    fn abandon(&mut self, run: &Run, lost: bool) {
        (self.agent_lane, self.steps) = (None, 0);
        for entry in self.queue.drain(..) {
            match entry {
                Entry::Step(mut sent) => {
                    let _ = sent.completion.promise.set(Value::UNDEFINED);
                    if !lost {
                        sent.in_flight.withdraw(run);
                    }
                }
                Entry::Then(promise, _) => _ = promise.set(Value::UNDEFINED),
                Entry::Undo(undo) => undo(),
            }
        }
    }
}

impl Walker {
    /// A fence: waits for every step that was sent ahead.
    pub async fn settle(&mut self) -> Flow<()> {
        self.settle_while(|_| true).await
    }

    pub async fn settle_until(&mut self, slot_value: &SlotValue) -> Flow<()> {
        self.settle_while(|_| slot_value.get().is_none()).await
    }

    pub(super) async fn make_room(&mut self) -> Flow<()> {
        self.settle_while(|pipeline| pipeline.steps >= MOST_AHEAD).await
    }

    async fn settle_while(&mut self, unfinished: impl Fn(&Pipeline) -> bool) -> Flow<()> {
        if self.pipeline.is_speculating {
            return Err(Halt::Stopped);
        }
        while let Some(agent_lane) = self.pipeline.agent_lane.clone().filter(|_| unfinished(&self.pipeline)) {
            self.pipeline.steps = self.pipeline.steps.saturating_sub(1);
            if let Some(Entry::Step(sent)) = self.pipeline.queue.pop_front()
                && let Err(halt) = Box::pin(self.receive(*sent, &agent_lane)).await
            {
                // The agent has stopped the lane already, unless the failure was found on this side.
                agent_lane.link.halt(agent_lane.lane);
                self.pipeline.abandon(&self.run, matches!(&halt, Halt::Failed(failure) if failure.is_loss()));
                return Err(halt);
            }
            self.pipeline.catch_up();
        }
        Ok(())
    }

    async fn receive(&self, sent: Sent, agent_lane: &AgentLane) -> Flow<()> {
        let Sent { mut in_flight, completion, changed, undecided, started } = sent;
        let give_up = |halt| {
            let _ = completion.promise.set(Value::UNDEFINED);
            Err(halt)
        };
        match undecided.map(|undecided| undecided.decide(&completion)).transpose() {
            Ok(runs) => in_flight.runs = runs.unwrap_or(true),
            // The table has no such case, so the agent is waiting and has not begun.
            Err(halt) => {
                in_flight.withdraw(&self.run);
                return give_up(halt);
            }
        }
        let announce = || self.run.emit(Event::StepStarted { step: completion.step.clone() });
        // After an interrupt it most likely never starts, and then nothing is said of it.
        let in_doubt =
            !in_flight.runs || started.is_none() && self.run.interrupt.requested() && !in_flight.cleanup;
        if started.is_none() && !in_doubt {
            announce();
        }
        let started = started.unwrap_or_else(Instant::now);
        let attempt = match in_flight.await_reply(&self.run, agent_lane, &completion).await {
            Ok(attempt) if StepResult::of(&attempt.value).is_some_and(|result| result.skipped) => Ok(attempt),
            Ok(attempt) => {
                in_doubt.then(announce);
                Ok(Attempt { changed: changed.unwrap_or(attempt.changed), ..attempt })
            }
            Err(_) if in_doubt => return give_up(Halt::Interrupted),
            Err(halt) => Err(halt),
        };
        completion.close_or_abandon(&self.run, attempt, started).map(drop)
    }
}
