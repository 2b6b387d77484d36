//! Waits while another program is using the package manager.

use std::fs::File;
use std::time::{Duration, Instant};

use rustix::process::{FlockType, fcntl_getlk};

use super::Manager;
use crate::host::{Context, Failure, Result};
use crate::schema::Seconds;

/// apt's words, which the agent also uses.
pub const HELD: &str = "Could not get lock";

/// What apt, dpkg, dnf 4, dnf 5, yum and rpm say when another program holds one of their locks.
const BUSY: [&str; 6] = [
    HELD,
    "locked by another process",
    "already locked by",
    "Failed to obtain rpm transaction lock",
    "holding the yum lock",
    "can't create transaction lock",
];

/// Fails, as a busy manager would, if one of the files is locked.
pub fn check_free(paths: [&str; 2]) -> Result<()> {
    for path in paths {
        let holder =
            File::open(path).ok().and_then(|file| fcntl_getlk(file, &FlockType::WriteLock.into()).ok()?);
        if let Some(holder) = holder {
            let by = holder.pid.map(|pid| format!(", which process {pid} holds")).unwrap_or_default();
            return Err(format!("{HELD} {path}{by}").into());
        }
    }
    Ok(())
}

/// Whether the failure only says that another program holds the manager's lock.
pub fn is_busy(failure: &Failure) -> bool {
    BUSY.iter().any(|words| failure.message.contains(words))
}

/// Makes the whole attempt again while the manager is busy, since the lock's holder may change the answer.
pub fn retry_while_locked<T>(
    context: &Context,
    timeout: Duration,
    mut attempt: impl FnMut() -> Result<T>,
) -> Result<T> {
    const PAUSE: Duration = Duration::from_millis(500);
    let started = Instant::now();
    loop {
        let failure = match attempt() {
            Err(failure) if is_busy(&failure) => failure,
            outcome => return outcome,
        };
        let Some(left) = timeout.checked_sub(started.elapsed()) else {
            let advice = "wait for its holder to finish, or raise `lock_timeout`";
            return Err(
                format!("the package lock is still held after {timeout:?}; {advice}\n{failure}").into()
            );
        };
        context.sleep(left.min(PAUSE))?;
    }
}

/// Fetches the indexes, in up to `tries` tries with pauses that double up to `longest_pause`.
pub fn refresh(
    context: &Context,
    manager: &dyn Manager,
    timeout: Duration,
    (tries, longest_pause): (u32, Seconds),
) -> Result<()> {
    let once = || retry_while_locked(context, timeout, || manager.refresh());
    for failures in 0..tries.saturating_sub(1) {
        if once().is_ok() {
            return Ok(());
        }
        context.sleep(Duration::from_secs(2_u64.saturating_pow(failures)).min(longest_pause.0))?;
    }
    once()
}
