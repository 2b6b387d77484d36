//! The steps that a walker has sent ahead, and whatever must happen in turn among them.
//!
//! They all travel in one lane, so after a failure the agent runs none of the rest.

use std::collections::VecDeque;

use tokio::time::Instant;

use super::Ending;
use super::flight::Flight;
use super::line::Line;
use crate::run::event::Event;
use crate::run::halt::{Flow, Halt};
use crate::run::shared::Run;
use crate::run::walk::{Attempt, Held, Promise, Walker};
use crate::value::Value;

/// Enough to hide any round trip, and a bound on memory in a long loop.
const MOST_AHEAD: usize = 512;

#[derive(Default)]
pub struct Pipeline {
    /// There is one exactly while something is queued.
    line: Option<Line>,
    /// The first entry is always a step.
    queue: VecDeque<Entry>,
    steps: usize,
}

enum Entry {
    Step(Box<Sent>),
    Then(Promise, Box<dyn FnOnce() -> Value>),
    /// Takes back something that the walker did early, should a step before it fail.
    Undo(Box<dyn FnOnce()>),
}

struct Sent {
    flight: Flight,
    ending: Ending,
    /// From a `changed_when` that does not look at the result.
    changed: Option<bool>,
    /// `None` until the steps before it are done.
    started: Option<Instant>,
}

impl Pipeline {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub(super) fn line(&self) -> Option<&Line> {
        self.line.as_ref()
    }

    pub(super) fn push(
        &mut self,
        line: Line,
        flight: Flight,
        ending: Ending,
        changed: Option<bool>,
        started: Option<Instant>,
    ) {
        self.line = Some(line);
        self.steps += 1;
        self.queue.push_back(Entry::Step(Sent { flight, ending, changed, started }.into()));
    }

    /// Computes a value once every step so far has succeeded, without waiting for that.
    pub fn then(&mut self, doubtful: bool, compute: impl FnOnce() -> Value + 'static) -> Held {
        if self.is_empty() {
            return Held::ready(compute()).doubted(doubtful);
        }
        let promise = Promise::default();
        let held = Held::promised(&promise);
        self.queue.push_back(Entry::Then(promise, Box::new(compute)));
        held.doubted(doubtful)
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
        self.line.take_if(|_| self.queue.is_empty());
    }

    /// Unless the link was `lost`, the agent has refused all that is left.
    fn abandon(&mut self, run: &Run, lost: bool) {
        (self.line, self.steps) = (None, 0);
        for entry in self.queue.drain(..) {
            match entry {
                Entry::Step(mut sent) => {
                    let _ = sent.ending.promise.set(Value::UNDEFINED);
                    if !lost {
                        sent.flight.withdraw(run);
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

    pub async fn settle_until(&mut self, held: &Held) -> Flow<()> {
        self.settle_while(|_| held.get().is_none()).await
    }

    pub(super) async fn make_room(&mut self) -> Flow<()> {
        self.settle_while(|pipeline| pipeline.steps >= MOST_AHEAD).await
    }

    async fn settle_while(&mut self, unfinished: impl Fn(&Pipeline) -> bool) -> Flow<()> {
        while let Some(line) = self.pipeline.line.clone().filter(|_| unfinished(&self.pipeline)) {
            self.pipeline.steps = self.pipeline.steps.saturating_sub(1);
            if let Some(Entry::Step(sent)) = self.pipeline.queue.pop_front()
                && let Err(halt) = Box::pin(self.receive(*sent, &line)).await
            {
                // The agent has stopped the lane already, unless the failure was found on this side.
                line.link.halt(line.lane);
                self.pipeline.abandon(&self.run, matches!(&halt, Halt::Failed(failure) if failure.is_loss()));
                return Err(halt);
            }
            self.pipeline.catch_up();
        }
        Ok(())
    }

    async fn receive(&self, Sent { mut flight, ending, changed, started }: Sent, line: &Line) -> Flow<()> {
        let announce = || self.run.emit(Event::StepStarted { step: ending.step.clone() });
        // After an interrupt it most likely never starts, and then nothing is said of it.
        let in_doubt = started.is_none() && self.run.interrupt.requested() && !flight.cleanup;
        if started.is_none() && !in_doubt {
            announce();
        }
        let started = started.unwrap_or_else(Instant::now);
        let attempt = flight.land(&self.run, line, &ending).await;
        match (&attempt, in_doubt) {
            (Err(_), true) => {
                let _ = ending.promise.set(Value::UNDEFINED);
                return Err(Halt::Interrupted);
            }
            (Ok(_), true) => announce(),
            _ => {}
        }
        let attempt =
            attempt.map(|attempt| Attempt { changed: changed.unwrap_or(attempt.changed), ..attempt });
        ending.close_or_abandon(&self.run, attempt, started).map(drop)
    }
}
