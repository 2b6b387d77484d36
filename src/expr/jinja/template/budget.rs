//! What a rendering may spend besides fuel, together with those that it starts.
//!
//! Fuel counts one step for a filter, however long the list that it searches, and allows a gigabyte of text.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::expr::jinja::data::{self, Outcome};

const LONGEST_RENDERING: Duration = Duration::from_secs(30);

thread_local! {
    static STARTED: Cell<Instant> = Cell::new(Instant::now());
    static PRINTED: Cell<usize> = const { Cell::new(0) };
}

pub fn renew() {
    STARTED.set(Instant::now());
    PRINTED.set(0);
}

pub fn check_time() -> Outcome<()> {
    if STARTED.get().elapsed() > LONGEST_RENDERING {
        return Err(format!("the template ran past the limit of {} seconds", LONGEST_RENDERING.as_secs()));
    }
    Ok(())
}

pub fn print(text: &str) -> Outcome<()> {
    PRINTED.set(PRINTED.get() + text.len());
    data::check_size(1, PRINTED.get())
}

/// For a wait that has a bound of its own.
pub fn off_the_clock<T>(wait: impl FnOnce() -> T) -> T {
    let (started, paused) = (STARTED.get(), Instant::now());
    let output = wait();
    STARTED.set(started + paused.elapsed());
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_runs_out_but_not_during_a_wait() {
        let long_ago = Instant::now().checked_sub(LONGEST_RENDERING * 2).unwrap();
        STARTED.set(long_ago);
        assert!(check_time().unwrap_err().contains("limit of 30 seconds"));
        off_the_clock(|| std::thread::sleep(Duration::from_millis(5)));
        assert!(STARTED.get() >= long_ago + Duration::from_millis(5));
        renew();
        assert_eq!(check_time(), Ok(()));
    }
}
