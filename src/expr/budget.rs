//! Bounds the work of a `fn` or a comprehension.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::error::{Evaluated, invalid};
use crate::diag::Span;

const MOST_PASSES: usize = 5_000_000;
/// One pass may search a long list, so counting passes is not enough.
const LONGEST_EVALUATION: Duration = Duration::from_secs(30);

/// Shared by the outermost call or comprehension and all inside it.
pub struct Budget {
    passes: Cell<usize>,
    /// `None` if it may wait for a lookup.
    started: Option<Instant>,
}

impl Budget {
    pub fn new(is_timed: bool) -> Self {
        Self { passes: Cell::new(0), started: is_timed.then(Instant::now) }
    }

    pub fn count_pass(&self, span: &Span) -> Evaluated<()> {
        let Budget { passes, started } = self;
        passes.set(passes.get() + 1);
        if passes.get() > MOST_PASSES {
            return Err(invalid(
                format!("the expression ran past the limit of {MOST_PASSES} passes and calls"),
                span,
            ));
        }
        if started.is_some_and(|started| started.elapsed() > LONGEST_EVALUATION) {
            let seconds = LONGEST_EVALUATION.as_secs();
            return Err(invalid(format!("the expression ran past the limit of {seconds} seconds"), span));
        }
        Ok(())
    }
}
