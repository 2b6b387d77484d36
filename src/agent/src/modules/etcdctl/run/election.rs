//! Asks again when a request fails only because the cluster is choosing a leader.

use std::time::{Duration, Instant};

use crate::host::Result;
use crate::modules::etcdctl::Action;

const PAUSE: Duration = Duration::from_millis(100);
/// Time for several elections. A member that is cut off should not hold a save for its whole deadline.
const LONGEST: Duration = Duration::from_secs(15);

/// Starts no attempt in the second half of `timeout`, so that etcd's own reason is usually the one shown.
pub async fn retry_during_election<T, Attempt>(
    action: Action,
    timeout: Duration,
    attempt: impl Fn() -> Attempt,
) -> Result<T>
where
    Attempt: Future<Output = Result<T>>,
{
    let (start, window) = (Instant::now(), LONGEST.min(timeout / 2));
    loop {
        match attempt().await {
            Err(failure) if may_repeat(action, &failure.message) && start.elapsed() < window => {
                tokio::time::sleep(PAUSE).await;
            }
            outcome => return outcome,
        }
    }
}

fn may_repeat(action: Action, message: &str) -> bool {
    let was_refused = ["leader changed", "no leader", "not leader", "raft proposal dropped"]
        .iter()
        .any(|words| message.ends_with(words));
    let only_reads = matches!(
        action,
        Action::Status
            | Action::Members
            | Action::Alarms
            | Action::Get
            | Action::SnapshotSave
            | Action::V2Save
    );
    // A write that timed out may have been made.
    was_refused || (only_reads && message.contains("request timed out"))
}

#[cfg(test)]
mod tests {
    use super::{Action, may_repeat};

    #[test]
    fn a_write_is_repeated_only_if_it_was_surely_not_made() {
        let timed_out = "request timed out, possibly due to previous leader failure";
        for (action, message, expected) in [
            (Action::Status, "leader changed", true),
            (Action::SnapshotSave, timed_out, true),
            (Action::Put, "leader changed", true),
            (Action::Delete, "raft proposal dropped", true),
            (Action::MoveLeader, "the cluster has no leader", true),
            (Action::Delete, timed_out, false),
            (Action::Add, "unhealthy cluster", false),
            (Action::Get, "permission denied", false),
        ] {
            assert_eq!(may_repeat(action, message), expected, "{action}: {message}");
        }
    }
}
