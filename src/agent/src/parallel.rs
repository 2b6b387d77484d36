//! Gives a large file's hashes two cores.

use std::io;
use std::thread;

/// From this size on, a second thread pays for its start.
pub const SLOW_TO_HASH_BYTES: u64 = 1 << 20;

/// Runs two passes over `size` bytes: side by side if that is sooner.
pub fn both<A: Send, B>(
    size: u64,
    aside: impl FnOnce() -> A + Send,
    here: impl FnOnce() -> B,
) -> io::Result<(A, B)> {
    if size < SLOW_TO_HASH_BYTES {
        return Ok((aside(), here()));
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, aside)?;
        let second = here();
        Ok((thread.join().map_err(|_| io::Error::other("a thread stopped unexpectedly"))?, second))
    })
}
