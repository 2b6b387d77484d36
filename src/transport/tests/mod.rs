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

use super::{Progress, Ticket};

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

fn private_folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    chmod(folder.path(), 0o700);
    folder
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The ticket's one and only message.
async fn only(mut ticket: Ticket) -> Progress {
    let progress = ticket.recv().await.unwrap();
    assert!(ticket.recv().await.is_none());
    progress
}

async fn reply(ticket: Ticket) -> Reply {
    match only(ticket).await {
        Progress::Done(Outcome::Finished(reply)) => reply,
        other => panic!("not a reply: {other:?}"),
    }
}

async fn loss(ticket: Ticket) -> String {
    match only(ticket).await {
        Progress::Lost(reason) => reason.to_string(),
        other => panic!("not lost: {other:?}"),
    }
}
