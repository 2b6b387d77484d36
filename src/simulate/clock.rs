//! Time, randomness and lookups in a simulation.

use std::cell::Cell;
use std::rc::Rc;

use tokio::time::Instant;

use super::setup::Setup;
use crate::diag::Diagnostic;
use crate::expr::jinja::{Found, Query};
use crate::expr::outside::{Draw, Outside, Owner};
use crate::value::Blocked;

/// The simulated clock and randomness. It also serves a mock, which may read the controller's files and run nothing.
pub struct Clock {
    start: i64,
    began: Cell<Option<Instant>>,
    seed: Cell<u64>,
}

impl Clock {
    pub fn new(setup: &Setup) -> Rc<Self> {
        let seed = setup.seed.wrapping_add(u64::from(setup.runs) << 32);
        Rc::new(Self { start: setup.start_time(), began: Cell::default(), seed: seed.into() })
    }

    /// The paused clock can be read only inside its runtime.
    pub fn start(&self) {
        self.began.set(self.began.get().or_else(|| Some(Instant::now())));
    }

    /// Differs after each use.
    pub fn uses(&self) -> u64 {
        self.seed.get()
    }

    pub fn now(&self) -> Draw {
        let elapsed = self.began.get().map_or(0, |began| began.elapsed().as_micros());
        self.seed.update(|seed| seed.wrapping_add(1));
        Draw {
            microseconds: self.start.saturating_add(elapsed.try_into().unwrap_or(0)),
            seed: self.seed.get(),
        }
    }
}

impl Outside for Clock {
    fn draw(&self, _: bool) -> (Draw, u64) {
        (self.now(), 0)
    }

    fn find(&self, query: Query) -> Result<Found, Blocked> {
        Ok(unmocked_lookup(&query))
    }

    fn enter(&self, _: Owner) {}

    fn leave(&self) {}
}

pub fn unmocked_lookup(query: &Query) -> Found {
    let values = match query.name {
        "pipe" | "lines" | "url" => {
            let (name, code) = (query.name, crate::value::UNMOCKED);
            let error = Diagnostic::error(
                code,
                format!("the lookup `{name}` cannot run in a test, and no mock answers it"),
            );
            Err(error.help(format!("add to the test: mock {name} {{ yield \"…\" }}")))
        }
        // The real one writes a file.
        "password" => Ok(vec!["simulated-password".into()]),
        _ => return query.perform(),
    };
    Found { values, decrypted: false }
}
