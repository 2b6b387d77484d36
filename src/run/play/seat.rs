use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::meeting::Meeting;
use super::rollout::Rollout;
use super::{Position, Throttle};
use crate::run::walk::Context;

/// One host's place in a play, which its `async` steps share.
pub struct Seat {
    pub(super) rollout: Rc<Rollout>,
    pub(super) meeting: Rc<Meeting>,
    /// The host's place in its batch.
    pub(super) rank: usize,
    /// The last meeting point that it reached. `None` once it has left.
    position: RefCell<Option<Position>>,
    /// The handlers that are due, by their place in the play, each with the throttle that it was notified in.
    pub(super) notified: RefCell<BTreeMap<usize, Option<Rc<Throttle>>>>,
    /// The context of the play's own statements, in which handlers run.
    pub(super) home: OnceCell<Context>,
}

impl Seat {
    pub(super) fn new(rollout: &Rc<Rollout>, meeting: &Rc<Meeting>, rank: usize) -> Rc<Self> {
        meeting.shift(None, Some(&Position::new()));
        let position = RefCell::new(Some(Position::new()));
        Rc::new(Self {
            rollout: Rc::clone(rollout),
            meeting: Rc::clone(meeting),
            rank,
            position,
            notified: RefCell::default(),
            home: OnceCell::new(),
        })
    }

    pub(super) fn settle_in(&self, home: &Context) {
        let _ = self.home.set(home.clone());
    }

    pub(super) fn arrive(&self, position: &Position) {
        let before = self.position.replace(Some(position.clone()));
        self.meeting.shift(before.as_ref(), Some(position));
    }

    pub(super) fn leave(&self) {
        self.meeting.shift(self.position.take().as_ref(), None);
        // Its failure may be the one that exceeds the budget.
        self.rollout.run.bell.notify_waiters();
    }

    pub fn notify(&self, names: &[&str], throttle: Option<&Rc<Throttle>>) {
        let handlers = self.rollout.play.handlers.iter().enumerate();
        for (index, _) in handlers.filter(|(_, handler)| names.contains(&handler.name.as_str())) {
            let mut notified = self.notified.borrow_mut();
            let within = notified.entry(index).or_default();
            *within = throttle.cloned().or(within.take());
        }
    }

    pub(super) fn pending_handlers(&self) -> Vec<String> {
        self.notified
            .borrow()
            .keys()
            .map(|index| format!("\"{}\"", self.rollout.play.handlers[*index].name))
            .collect()
    }
}
