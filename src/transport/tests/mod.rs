//! Tests of the transport that need neither root nor sshd. The lab covers real SSH and sudo.

mod attach;
mod attempts;
mod bootstrap;
mod link;
mod ssh;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rollplay_agent::protocol::{Outcome, Reply};
use tempfile::TempDir;

use super::{Progress, ProgressReceiver};

fn locally<T>(test: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    tokio::task::LocalSet::new().block_on(&runtime, test)
}

fn chmod(path: &Path, mode: u32) {
    std::fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o7777
}

fn private_directory() -> TempDir {
    let directory = TempDir::new().unwrap();
    chmod(directory.path(), 0o700);
    directory
}

fn names_in(directory: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(directory).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The ticket's one and only message.
async fn only(mut updates: ProgressReceiver) -> Progress {
    let progress = updates.recv().await.unwrap();
    assert!(updates.recv().await.is_none());
    progress
}

async fn reply(updates: ProgressReceiver) -> Reply {
    match only(updates).await {
        Progress::Done(Outcome::Finished(reply)) => reply,
        other => panic!("not a reply: {other:?}"),
    }
}

async fn loss(updates: ProgressReceiver) -> String {
    match only(updates).await {
        Progress::Lost(reason) => reason.to_string(),
        other => panic!("not lost: {other:?}"),
    }
}
