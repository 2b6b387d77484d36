//! Where receipts are kept: beside the agent, in the directory that only its user can enter.

use std::fs::{self, DirBuilder, DirEntry, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use crate::protocol::{RECEIPT_LIFE, Receipt};

static ROOT: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let root = std::env::current_exe().ok()?.parent()?.join("receipts");
    for run in entries(&root).filter(|run| age(run).is_some_and(|age| age > RECEIPT_LIFE)) {
        let _ = fs::remove_dir_all(run.path());
    }
    Some(root)
});

fn entries(directory: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}

fn age(entry: &DirEntry) -> Option<Duration> {
    entry.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn of_run(run: &str) -> Option<PathBuf> {
    ROOT.as_ref().filter(|_| is_name(run)).map(|root| root.join(run))
}

pub fn path_of(receipt: &Receipt) -> Option<PathBuf> {
    of_run(&receipt.run).filter(|_| is_name(&receipt.name)).map(|directory| directory.join(&receipt.name))
}

/// Whether a missing receipt means that its step never began. It does not if the agent's directory was
/// made anew since the step was sent, as under /tmp after a reboot, or if the receipt may have been pruned.
/// Nor if the host has booted since: only the start of a step that must not be repeated is synced to disk.
pub fn remembers(receipt: &Receipt) -> bool {
    let Some(sent) = receipt.age_ms.map(Duration::from_millis) else { return true };
    let home = ROOT.as_deref().and_then(Path::parent);
    let uptime = Duration::from_secs(rustix::system::sysinfo().uptime.try_into().unwrap_or(0));
    outlasts(receipt, sent, uptime)
        && home.into_iter().flat_map(entries).any(|entry| age(&entry) >= Some(sent))
}

fn outlasts(receipt: &Receipt, sent: Duration, uptime: Duration) -> bool {
    sent < RECEIPT_LIFE && (sent <= uptime || !receipt.repeatable)
}

/// Held for a moment, on the directory of this receipt, which it makes if need be.
pub fn lock(receipt: &Path) -> Option<File> {
    let path = receipt.parent()?;
    let make = |_| DirBuilder::new().recursive(true).mode(0o700).create(path).and_then(|()| File::open(path));
    File::open(path).or_else(make).ok().filter(|directory| directory.lock().is_ok())
}

pub fn discard(run: &str) {
    if let Some(directory) = of_run(run) {
        let _ = fs::remove_dir_all(directory);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_boot_may_have_taken_a_modules_receipt_but_not_a_commands() {
        let [module, command] = [true, false].map(|repeatable| Receipt { repeatable, ..Receipt::default() });
        let (minute, hour) = (Duration::from_mins(1), Duration::from_hours(1));
        assert!(outlasts(&module, minute, hour));
        assert!(!outlasts(&module, hour, minute));
        assert!(outlasts(&command, hour, minute));
    }
}
