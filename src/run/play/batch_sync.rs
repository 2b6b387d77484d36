//! `barrier` and `lockstep`. Both come down to one rule: wait until no live host of the batch is behind.
//!
//! A host that took another branch, or whose `rescue` jumped over a barrier, is then simply ahead,
//! so no arrangement of these can hang.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::graph::Node;
use crate::run::halt::{Flow, Halt};
use crate::run::shared::Run;
use crate::run::walk::{Context, Walker};

/// Node ids and pass numbers, outermost first. They order as the steps do.
pub type Position = Vec<u32>;

pub struct BatchSync {
    run: Rc<Run>,
    /// How many hosts are at each position.
    hosts: RefCell<BTreeMap<Position, usize>>,
    last_passed: RefCell<Position>,
    /// The site of a `once`, and the rank of a host that stands at it.
    contenders: RefCell<BTreeSet<(u64, usize)>>,
    /// How many of the hosts wait for others.
    pub(super) waiting: Cell<usize>,
    /// A second host has joined.
    has_other_hosts: Cell<bool>,
}

/// Counts a host as standing at a `once`, while it lives.
pub(super) struct Contender {
    batch_sync: Rc<BatchSync>,
    place: (u64, usize),
    /// The `once` has been taken, so no other contender waits for this one.
    pub has_lost: bool,
}

impl Contender {
    pub fn is_first(&self) -> bool {
        self.batch_sync.contenders.borrow().range((self.place.0, 0)..self.place).next().is_none()
    }
}

impl Drop for Contender {
    fn drop(&mut self) {
        self.batch_sync.contenders.borrow_mut().remove(&self.place);
        if !self.has_lost {
            self.batch_sync.run.wakeup.notify_waiters();
        }
    }
}

impl BatchSync {
    pub fn new(run: &Rc<Run>) -> Rc<Self> {
        let (hosts, last_passed, contenders, waiting, has_other_hosts) = Default::default();
        Rc::new(Self { run: Rc::clone(run), hosts, last_passed, contenders, waiting, has_other_hosts })
    }

    pub fn shift(&self, from: Option<&Position>, to: Option<&Position>) {
        let mut hosts = self.hosts.borrow_mut();
        self.has_other_hosts.update(|has| has || from.is_none() && !hosts.is_empty());
        if let Some(to) = to {
            *hosts.entry(to.clone()).or_default() += 1;
        }
        if let Some((from, left)) = from.and_then(|from| Some((from, hosts.get_mut(from)?))) {
            *left -= 1;
            if *left == 0 {
                hosts.remove(from);
                // Only then may others have nobody behind them.
                if hosts.first_key_value().is_none_or(|(last, _)| last > from) {
                    self.run.wakeup.notify_waiters();
                }
            }
        }
    }

    pub(super) fn contend(self: &Rc<Self>, site: u64, rank: usize) -> Contender {
        self.contenders.borrow_mut().insert((site, rank));
        Contender { batch_sync: Rc::clone(self), place: (site, rank), has_lost: false }
    }

    pub(super) fn all_wait(&self) -> bool {
        self.waiting.get() >= self.hosts.borrow().values().sum()
    }

    /// Only the first host through publishes: by the time of the second, it may have `set` more.
    fn pass(&self, position: &Position) {
        if self.last_passed.replace(position.clone()) != *position {
            self.run.world.publish();
        }
    }

    fn nobody_behind(&self, position: &Position) -> bool {
        self.hosts.borrow().first_key_value().is_none_or(|(last, _)| last >= position)
    }
}

impl Walker {
    pub async fn barrier(&mut self, node: &'static Node, cx: &Context) -> Flow<()> {
        let Some(participant) = self.participant.clone() else { return Ok(()) };
        self.settle().await?;
        let position = cx.position(node.id);
        participant.arrive(&position);
        self.wait_until("barrier", &node.span, cx, || {
            participant.is_held_back() || participant.batch_sync.nobody_behind(&position)
        })
        .await?;
        if participant.is_held_back() {
            return Err(Halt::Stopped);
        }
        participant.batch_sync.pass(&position);
        Ok(())
    }

    /// Under `lockstep`, waits until no host is at an earlier step, and shows each what the others have `set`.
    pub async fn sync_lockstep(&mut self, node: &'static Node, cx: &Context) -> Flow<()> {
        let Some(participant) =
            self.participant.clone().filter(|participant| participant.rollout.play.lockstep && !cx.awaited)
        else {
            return Ok(());
        };
        let is_ansible = node.modifiers.ansible.is_some();
        // With nobody to wait for, its steps may still be sent ahead.
        if is_ansible && !participant.batch_sync.has_other_hosts.get() {
            self.run.world.publish();
            return Ok(());
        }
        self.settle().await?;
        let position = cx.position(node.id);
        participant.arrive(&position);
        self.wait_until("lockstep", &node.span, cx, || participant.batch_sync.nobody_behind(&position))
            .await?;
        if is_ansible
            && participant.rollout.exceeded()
            && participant.is_held_back()
            && !cx.in_recovery
            && !cx.cleanup
        {
            return Err(Halt::Stopped);
        }
        participant.batch_sync.pass(&position);
        Ok(())
    }
}
