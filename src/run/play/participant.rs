use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::batch_sync::BatchSync;
use super::rollout::{Pacing, Rollout};
use super::{Position, Throttle};
use crate::graph::Handler;
use crate::journal::{Notice, Serial};
use crate::run::resume::Past;
use crate::run::walk::Context;
use crate::transport::Limit;

/// One host's place in a play, which its `async` steps share.
pub struct Participant {
    pub(super) host: Arc<str>,
    pub(super) rollout: Rc<Rollout>,
    pub(super) batch_sync: Rc<BatchSync>,
    /// The host's place in its batch.
    pub(super) rank: usize,
    pub past: Past,
    /// The journal's entry for its start.
    pub started: Cell<Serial>,
    /// The last sync point that it reached. `None` once it has left.
    position: RefCell<Option<Position>>,
    /// The handlers that are due, by their place in the play, each with the throttle that it was notified in.
    pub(super) notified: RefCell<BTreeMap<usize, Option<Rc<Throttle>>>>,
    /// The handlers that have run and failed, by their place in the play.
    pub(super) failed: RefCell<Vec<usize>>,
    /// How many chances to run handlers it has passed.
    pub(super) flushes: Cell<u32>,
    /// The context of the play's own statements, in which handlers run.
    pub(super) play_context: OnceCell<Context>,
    /// Under `use ansible`: each role that has run, with what tells that use of it from others.
    pub finished_roles: RefCell<HashSet<(PathBuf, String)>>,
    pub tasks_run: Cell<u64>,
    /// Its latest failure was under `any_errors_fatal`.
    pub(super) failed_fatally: Cell<bool>,
}

/// Counts a host as waiting for others, while it lives.
pub struct Waiting(Rc<BatchSync>);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.waiting.update(|waiting| waiting - 1);
    }
}

impl Participant {
    pub(super) fn new(
        host: &Arc<str>,
        past: Past,
        rollout: &Rc<Rollout>,
        batch_sync: &Rc<BatchSync>,
        rank: usize,
    ) -> Rc<Self> {
        batch_sync.shift(None, Some(&Position::new()));
        let position = RefCell::new(Some(Position::new()));
        Rc::new(Self {
            host: Arc::clone(host),
            rollout: Rc::clone(rollout),
            batch_sync: Rc::clone(batch_sync),
            rank,
            past,
            started: Cell::new(0),
            position,
            notified: RefCell::default(),
            failed: RefCell::default(),
            flushes: Cell::new(0),
            play_context: OnceCell::new(),
            finished_roles: RefCell::default(),
            tasks_run: Cell::new(0),
            failed_fatally: Cell::new(false),
        })
    }

    /// The play's identity.
    pub fn play(&self) -> &str {
        self.rollout.id()
    }

    pub fn is_lockstep(&self) -> bool {
        self.rollout.play.lockstep
    }

    /// By `max_fail` or `rollplay stop`, which do not apply to a host that only retraces an earlier attempt.
    pub(super) fn is_held_back(&self) -> bool {
        let is_cut_short = self.rollout.cut_short.get() && !self.rollout.is_rolling();
        (self.rollout.exceeded() || is_cut_short)
            && self.past.outcome.is_none()
            && !self.rollout.run.journal.is_validating()
    }

    /// How many hosts the play lets be down at once, here.
    pub fn limits(&self, throttle: Option<&Throttle>) -> Vec<Limit> {
        let Rollout { pacing, batch, allowed, .. } = &*self.rollout;
        let Some(Pacing { batches, window, window_keys }) = pacing.get() else { return vec![] };
        let all = || batches.iter().flatten().cloned();
        let limit = |word, width, hosts| Limit { word, width, budget: allowed.get(), hosts };
        let own = window_keys.get(&self.host);
        let serial = batches.get(batch.get()).filter(|_| batches.len() > 1);
        let limits = [
            serial.map(|batch| limit("serial", batch.len(), all().collect())),
            window.map(|width| {
                limit("window", width, all().filter(|host| window_keys.get(host) == own).collect())
            }),
            throttle.map(|it| limit("throttle", it.limit.get(), it.hosts.borrow().iter().cloned().collect())),
        ];
        limits.into_iter().flatten().collect()
    }

    pub fn handlers(&self) -> &'static [Handler] {
        &self.rollout.play.handlers
    }

    pub fn batch(&self) -> Vec<Arc<str>> {
        let batches = self.rollout.pacing.get().map(|pacing| &pacing.batches);
        batches.and_then(|batches| batches.get(self.rollout.batch.get())).cloned().unwrap_or_default()
    }

    pub fn play_context(&self) -> Option<&Context> {
        self.play_context.get()
    }

    /// The other hosts must stop at once, and not only after this one's `always`.
    pub fn note_failure(&self, is_fatal: bool, may_be_rescued: bool) {
        self.failed_fatally.set(is_fatal);
        self.rollout.is_aborted.update(|aborted| aborted || is_fatal && !may_be_rescued);
    }

    pub(super) fn set_play_context(&self, play_context: &Context) {
        let _ = self.play_context.set(play_context.clone());
    }

    pub(super) fn arrive(&self, position: &Position) {
        let before = self.position.replace(Some(position.clone()));
        self.batch_sync.shift(before.as_ref(), Some(position));
    }

    pub(super) fn leave(&self) {
        self.batch_sync.shift(self.position.take().as_ref(), None);
        // Its failure may be the one that exceeds the budget.
        if self.rollout.exceeded() || self.rollout.cut_short.get() {
            self.rollout.run.wakeup.notify_waiters();
        }
    }

    pub fn begin_waiting(&self) -> Waiting {
        self.batch_sync.waiting.update(|waiting| waiting + 1);
        Waiting(Rc::clone(&self.batch_sync))
    }

    pub fn all_wait(&self) -> bool {
        self.batch_sync.all_wait()
    }

    pub fn notify(&self, names: &[&str], throttle: Option<&Rc<Throttle>>) {
        for notice in self.notices(names, throttle.is_some()) {
            self.make_due(&notice.handler, throttle);
            self.rollout.run.journal.notified(notice);
        }
    }

    pub(super) fn make_due(&self, name: &str, throttle: Option<&Rc<Throttle>>) {
        let handlers = self.rollout.play.handlers.iter().enumerate();
        for (index, _) in handlers.filter(|(_, handler)| handler.name == name) {
            let mut notified = self.notified.borrow_mut();
            let within = notified.entry(index).or_default();
            *within = throttle.cloned().or(within.take());
        }
    }

    /// For those of the names that are this play's handlers.
    pub fn notices(&self, names: &[&str], throttled: bool) -> Vec<Notice> {
        let handlers =
            self.rollout.play.handlers.iter().filter(|handler| names.contains(&handler.name.as_str()));
        let notice = |handler: &Handler| Notice {
            host: self.host.to_string(),
            play: self.play().into(),
            label: self.rollout.label.clone(),
            handler: handler.name.clone(),
            flushes: self.flushes.get(),
            throttled,
        };
        handlers.map(notice).collect()
    }

    pub(super) fn pending_handlers(&self) -> Vec<String> {
        self.notified
            .borrow()
            .keys()
            .map(|index| format!("\"{}\"", self.rollout.play.handlers[*index].name))
            .collect()
    }
}
