//! Lets one step use two cores.

use std::thread;

use super::{OrFail, Result};

/// Runs `aside` on a thread of its own while `here` runs, and waits for both.
pub fn both<A: Send, B>(
    aside: impl FnOnce() -> Result<A> + Send,
    here: impl FnOnce() -> Result<B>,
) -> Result<(A, B)> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, aside).or_fail("cannot start a thread")?;
        let second = here();
        Ok((thread.join().map_err(|_| "a thread of the agent stopped unexpectedly")??, second?))
    })
}
