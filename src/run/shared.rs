//! What all of a run's walkers share.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use tokio::sync::{Mutex, Notify, Semaphore};

use super::effects::{Effects, Remembered};
use super::event::{Event, Sink, Status, Tally};
use super::halt::{Cause, Failure};
use super::resume::JournalState;
use super::step::{Gathering, PredictedChanges};
use super::walk::{Context, JobState};
use super::world::World;
use super::{Harness, Interrupt, Options, Question};
use crate::transport::Transport;

pub struct Run {
    pub world: Arc<World>,
    pub options: Options,
    pub transport: Rc<dyn Transport>,
    pub effects: Rc<dyn Effects>,
    /// What constants and variables have looked up and drawn.
    pub remembered: Remembered,
    pub interrupt: Interrupt,
    pub journal: Rc<JournalState>,
    /// Rung whenever something that a walker may be waiting for has changed.
    pub wakeup: Notify,
    pub forks: Option<Arc<Semaphore>>,
    /// Hosts that failed within a play's budget, and are left out from then on.
    pub dropped: RefCell<HashSet<Arc<str>>>,
    pub jobs: RefCell<Vec<Rc<JobState>>>,
    pub predicted_changes: RefCell<PredictedChanges>,
    /// Held while a host's facts are gathered, so that they are gathered once.
    pub gathering: RefCell<HashMap<Arc<str>, Rc<Mutex<Gathering>>>>,
    /// The hosts whose Python is yet to be looked for, each with whether a change must wait for one.
    pub unprobed: RefCell<HashMap<Arc<str>, bool>>,
    /// Held while the operator is asked something.
    terminal: Mutex<()>,
    ask: fn(&Question) -> Result<String, String>,
    sink: Rc<dyn Sink>,
    recap: RefCell<IndexMap<String, Tally>>,
    numbers: Cell<u64>,
}

impl Run {
    pub fn new(world: Arc<World>, options: Options, harness: Harness, journal: Rc<JournalState>) -> Rc<Self> {
        Rc::new(Self {
            world,
            forks: options.forks.map(|forks| Semaphore::new(forks.clamp(1, Semaphore::MAX_PERMITS)).into()),
            unprobed: options.bridge.python_hosts.clone().into(),
            options,
            transport: harness.transport,
            effects: harness.effects,
            remembered: Remembered::default(),
            interrupt: harness.interrupt,
            journal,
            wakeup: Notify::new(),
            dropped: RefCell::default(),
            jobs: RefCell::default(),
            predicted_changes: RefCell::default(),
            gathering: RefCell::default(),
            terminal: Mutex::default(),
            ask: harness.ask,
            sink: harness.sink,
            recap: RefCell::default(),
            numbers: Cell::new(0),
        })
    }

    pub fn emit(&self, event: Event) {
        if self.journal.is_validating() && !matches!(event, Event::Interrupted { .. }) {
            return;
        }
        if let Event::StepFinished { step, status, .. } = &event
            && (step.module.is_some()
                || matches!(status, Status::Skipped | Status::Unknown | Status::Ignored))
        {
            self.tally(&step.host, |tally| match status {
                Status::Ok => tally.ok += 1,
                Status::Changed => tally.changed += 1,
                Status::Skipped => tally.skipped += 1,
                Status::Unknown => tally.unknown += 1,
                Status::Ignored => tally.ignored += 1,
                Status::Replayed => tally.replayed += 1,
                // Counted only if no `rescue` takes it.
                Status::Failed | Status::Unreachable => {}
            });
        }
        self.sink.emit(event);
    }

    /// Whether `rollplay stop` keeps a new turn from starting here.
    pub fn is_stopping(&self, cx: &Context) -> bool {
        self.interrupt.is_stopping() && !cx.in_recovery && !self.journal.is_validating()
    }

    pub fn shows_results(&self) -> bool {
        self.sink.shows_results()
    }

    /// Is heard in a validation pass too. `host` may be empty.
    pub fn warn(&self, host: &str, message: String) {
        self.sink.emit(Event::Warning { host: (!host.is_empty()).then(|| host.into()), message });
    }

    pub fn tally(&self, host: &str, update: impl FnOnce(&mut Tally)) {
        update(self.recap.borrow_mut().entry(host.to_owned()).or_default());
    }

    /// Reports a failure that nothing rescued. A play's own failure only sums up its hosts'.
    pub fn count(&self, host: &Arc<str>, failure: &Failure) {
        self.note_mistake(failure);
        match failure.cause {
            Cause::Play(_) => return,
            Cause::Unreachable => self.tally(host, |tally| tally.unreachable += 1),
            Cause::Step | Cause::Evaluation => self.tally(host, |tally| tally.failed += 1),
        }
        let mut error = failure.error.clone();
        error.message = crate::value::mask_all(&error.message);
        self.emit(Event::Failure { host: host.to_string(), error });
    }

    pub fn note_mistake(&self, failure: &Failure) {
        if let Some(simulation) = self.effects.simulation()
            && failure.cause == Cause::Evaluation
            && !self.journal.is_validating()
        {
            simulation.note_mistake(&failure.host, &failure.error);
        }
    }

    /// Takes back what was counted for a play whose failure was then rescued, retried or ignored.
    pub fn uncount_failure(&self, failure: &Failure) {
        let Cause::Play(hosts) = &failure.cause else { return };
        for (host, unreachable) in hosts {
            self.tally(host, |tally| {
                let counted = if *unreachable { &mut tally.unreachable } else { &mut tally.failed };
                *counted = counted.saturating_sub(1);
                tally.rescued += 1;
            });
        }
    }

    pub fn take_recap(&self) -> IndexMap<String, Tally> {
        self.recap.take()
    }

    pub async fn ask(&self, question: Question) -> Result<String, String> {
        if let Some(simulation) = self.effects.simulation() {
            return simulation.answer(&question);
        }
        let (_guard, ask) = (self.terminal.lock().await, self.ask);
        tokio::task::spawn_blocking(move || ask(&question)).await.map_err(|error| error.to_string())?
    }

    /// For steps and lanes.
    pub fn next_number(&self) -> u64 {
        self.numbers.set(self.numbers.get() + 1);
        self.numbers.get()
    }

    pub fn count_from(&self, number: u64) {
        self.numbers.set(number);
    }

    /// Tells of each signal, and returns at the second.
    pub async fn follow_interrupts(&self) {
        self.interrupt.request().await;
        self.emit(Event::Interrupted { forced: false });
        self.wakeup.notify_waiters();
        self.interrupt.force().await;
        self.emit(Event::Interrupted { forced: true });
    }
}

pub fn millis(duration: std::time::Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
