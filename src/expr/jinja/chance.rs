//! The clock and chance as expressions see them, which a resumed run can set to what they were.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};

#[derive(Debug, Clone, Copy)]
pub struct Draw {
    pub microseconds: i64,
    pub seed: u64,
}

thread_local! {
    /// Inside [`with`]: the draw if there is one yet, and how often it has been used.
    static CURRENT: Cell<Option<(Option<Draw>, u64)>> = const { Cell::new(None) };
}

/// Also gives the draw, if the computation used it.
pub fn with<T>(given: Option<Draw>, compute: impl FnOnce() -> T) -> (T, Option<Draw>) {
    let outer = CURRENT.replace(Some((given, 0)));
    let output = compute();
    (output, CURRENT.replace(outer).and_then(|(draw, uses)| draw.filter(|_| uses > 0)))
}

fn draw() -> (Draw, u64) {
    let new = || Draw {
        microseconds: jiff::Timestamp::now().as_microsecond(),
        seed: RandomState::new().hash_one(()),
    };
    let Some((draw, uses)) = CURRENT.get() else { return (new(), 0) };
    let draw = draw.unwrap_or_else(new);
    CURRENT.set(Some((Some(draw), uses + 1)));
    (draw, uses)
}

pub(super) fn now() -> jiff::Timestamp {
    jiff::Timestamp::from_microsecond(draw().0.microseconds).unwrap_or_default()
}

/// Another at each call.
pub(super) fn seed() -> String {
    let (draw, uses) = draw();
    format!("{}-{uses}", draw.seed)
}
