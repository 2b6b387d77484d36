//! All that an expression takes from outside itself: lookups, the clock and randomness.
//!
//! Filters run inside minijinja, which passes nothing along to them. So a run puts its [`Outside`] on the
//! thread for the length of an evaluation. Where there is none, as in `check`, the system answers.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

use sha2::{Digest, Sha256};

use super::query::{Found, Query};
use crate::value::Blocked;

/// The time and the seed of one evaluation.
#[derive(Debug, Clone, Copy)]
pub struct Draw {
    pub microseconds: i64,
    pub seed: u64,
}

impl Draw {
    pub fn fresh() -> Self {
        Self { microseconds: jiff::Timestamp::now().as_microsecond(), seed: RandomState::new().hash_one(()) }
    }
}

/// A value that is worked out wherever it is first needed. What it takes from outside is its own.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Constant(usize),
    Variable { host: &'a str, name: &'a str },
}

pub trait Outside {
    /// Also gives how often the draw has been used before. `clock` is whether this use is for its time.
    fn draw(&self, clock: bool) -> (Draw, u64);

    /// [`Blocked::Pending`] if the lookup has yet to run. The run then evaluates again once it has.
    fn find(&self, query: Query) -> Result<Found, Blocked>;

    fn enter(&self, owner: Owner);

    fn leave(&self);
}

thread_local! {
    static CURRENT: RefCell<Option<Rc<dyn Outside>>> = const { RefCell::new(None) };
}

pub fn with<T>(outside: Rc<dyn Outside>, compute: impl FnOnce() -> T) -> T {
    let outer = CURRENT.replace(Some(outside));
    let output = compute();
    CURRENT.set(outer);
    output
}

fn current() -> Option<Rc<dyn Outside>> {
    CURRENT.with_borrow(Clone::clone)
}

pub fn owned_by<T>(owner: Owner, compute: impl FnOnce() -> T) -> T {
    let outside = current().inspect(|outside| outside.enter(owner));
    let output = compute();
    outside.inspect(|outside| outside.leave());
    output
}

pub(super) fn find(query: Query) -> Result<Found, Blocked> {
    match current() {
        Some(outside) => outside.find(query),
        None => Ok(query.perform()),
    }
}

fn draw(clock: bool) -> (Draw, u64) {
    current().map_or_else(|| (Draw::fresh(), 0), |outside| outside.draw(clock))
}

pub(super) fn now() -> jiff::Timestamp {
    jiff::Timestamp::from_microsecond(draw(true).0.microseconds).unwrap_or_default()
}

/// Gives numbers below a bound. A journal keeps the seed, so these must not change between releases.
pub(super) fn random_numbers() -> impl FnMut(u64) -> u64 {
    let ((Draw { seed, .. }, uses), mut count) = (draw(false), 0);
    move |bound| {
        let digest = Sha256::digest(format!("{count}:{seed}-{uses}"));
        count += 1;
        digest[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte)) % bound.max(1)
    }
}
