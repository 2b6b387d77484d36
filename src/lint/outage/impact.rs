//! What a stretch of a playbook does to quorum services, summed up so that stretches can be joined.

use std::collections::HashSet;
use std::ptr;

use crate::diag::Span;
use crate::graph::NodeId;
use crate::lint::trace::Fact;

/// A step that takes a service down, or a `notify`, whose handler may.
#[derive(Clone, Copy)]
pub struct Stop<'a> {
    pub cause: Cause<'a>,
    pub step: &'a Span,
    /// The step, or the outermost call so far that leads to it.
    pub statement: &'a Span,
    pub concurrency: Concurrency,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause<'a> {
    Service(&'a str),
    /// The handler has yet to run.
    Notified(&'a str),
    Flushed(&'a str),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Concurrency {
    /// One host does it, and not each of the play's.
    pub by_one: bool,
    /// The loop whose passes aim it at one host after another.
    pub turns: Option<NodeId>,
    pub is_async: bool,
    /// A wait for health follows it.
    pub is_awaited: bool,
    /// It is under `throttle 1`, and whether the wait is too.
    pub throttle: Option<bool>,
}

#[derive(Clone, Default)]
pub struct Impact<'a> {
    pub stops: Vec<Stop<'a>>,
    pub waits: bool,
    /// It surely fails, after which no other host starts.
    pub fails: bool,
    /// It has a `flush`, and whether a wait follows that.
    pub flush: Option<bool>,
}

impl<'a> Stop<'a> {
    pub fn new(cause: Cause<'a>, step: &'a Span, is_awaited: bool) -> Self {
        Self {
            cause,
            step,
            statement: step,
            concurrency: Concurrency { is_awaited, ..Concurrency::default() },
        }
    }

    fn followed_by(&mut self, waits: bool, flush: Option<bool>) {
        match (self.cause, flush) {
            (Cause::Notified(handler), Some(waits)) => {
                (self.cause, self.concurrency.is_awaited) = (Cause::Flushed(handler), waits);
            }
            (Cause::Notified(_), None) => {}
            _ => self.concurrency.is_awaited |= waits,
        }
    }
}

impl Impact<'_> {
    /// Puts another stretch before this one.
    pub fn after(&mut self, mut earlier: Self) {
        for stop in &mut earlier.stops {
            stop.followed_by(self.waits || self.fails, self.flush);
        }
        self.stops.append(&mut earlier.stops);
        self.flush = earlier.flush.map(|waits| waits || self.waits).or(self.flush);
        self.waits |= earlier.waits;
        self.fails |= earlier.fails;
    }

    /// Adds a branch. A wait in either counts, since its condition is most often the stop's own.
    pub fn or(&mut self, mut other: Self) {
        self.stops.append(&mut other.stops);
        self.flush = self.flush.max(other.flush);
        self.waits |= other.waits;
        self.fails &= other.fails;
    }

    pub fn throttled(&mut self) {
        for stop in &mut self.stops {
            // A host runs its handlers before it leaves the throttle.
            stop.followed_by(false, Some(false));
            stop.concurrency.throttle = Some(stop.concurrency.is_awaited);
        }
    }

    /// It happens only on this host. Unless a loop picks that, no second member is at stake.
    pub fn only_on(&mut self, host: &Fact, by_one: bool) {
        self.stops.retain_mut(|stop| {
            stop.concurrency.by_one |= by_one;
            stop.concurrency.turns = stop.concurrency.turns.or(host.marks.per_pass);
            stop.concurrency.turns.is_some()
        });
    }

    /// Tasks that each call the next twice would otherwise double the list at each level.
    pub fn drop_repeats(&mut self) {
        let mut seen = HashSet::new();
        self.stops.retain(|stop| seen.insert((ptr::from_ref(stop.step), stop.cause, stop.concurrency)));
    }
}
