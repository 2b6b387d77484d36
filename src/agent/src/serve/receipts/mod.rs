//! One name for each step, which says whether it began and how it ended. docs/resume.md has the format.
//!
//! No name: it has not begun. A symbolic link: it never will. A file with its reply: it has ended. A file without:
//! it is running if that is locked, and else was cut short. Beginning and withdrawing write no data, so they work
//! on a full disk.

mod directory;
mod encryption;
mod shared_file;

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

pub(super) use self::directory::{discard, remembers};
use self::shared_file::SharedFile;
use crate::host::Result;
use crate::protocol::{Outcome, Receipt, Reply};

const POLL: Duration = Duration::from_millis(20);

pub(super) enum Claim<'a> {
    /// Another agent has dealt with the request.
    Settled(Outcome),
    Granted(Blank<'a>),
}

/// The receipt of a step that is about to run. Other agents wait until it is dropped.
pub(super) struct Blank<'a> {
    receipt: &'a Receipt,
    /// `None` where nothing can be written, which must not stop the step that fixes the disk.
    file: Option<SharedFile>,
    pub is_repeat: bool,
}

impl Blank<'_> {
    pub fn fill(self, reply: &Reply) {
        let late = || SharedFile::begin(&directory::path_of(self.receipt)?).ok();
        if let (Some(file), Some(encrypted)) =
            (self.file.or_else(late), encryption::encrypt(reply, self.receipt))
        {
            file.end(&encrypted);
        }
    }
}

pub(super) fn claim(receipt: &Receipt, sleep: impl Fn(Duration) -> Result<()>) -> Result<Claim<'_>> {
    let again = |file| {
        if receipt.repeatable {
            Claim::Granted(Blank { receipt, file, is_repeat: true })
        } else {
            Claim::Settled(Outcome::Unknown)
        }
    };
    let fresh = |file| Claim::Granted(Blank { receipt, file, is_repeat: false });
    let path = directory::path_of(receipt);
    let Some(path) = path.filter(|path| directory::remembers(receipt) || exists(path)) else {
        return Ok(if receipt.age_ms.is_some() { again(None) } else { fresh(None) });
    };
    Ok(match SharedFile::begin(&path) {
        Ok(shared) => {
            // Were this lost in a power cut, the command would run a second time.
            if !receipt.repeatable {
                let _ = shared.file.sync_all();
            }
            fresh(Some(shared))
        }
        Err(ErrorKind::AlreadyExists) => match await_end(&path, receipt, sleep)? {
            (Outcome::Unknown, file) => again(file),
            (outcome, _) => Claim::Settled(outcome),
        },
        Err(_) if receipt.age_ms.is_some() => again(None),
        Err(_) => fresh(None),
    })
}

/// What became of a request. If it has not begun, it now never will.
pub(super) fn query(receipt: &Receipt) -> Outcome {
    let path = directory::path_of(receipt);
    let Some(path) = path.filter(|path| directory::remembers(receipt) || exists(path)) else {
        return Outcome::Unknown;
    };
    let sleep = |pause| {
        std::thread::sleep(pause);
        Ok(())
    };
    drop(directory::lock(&path));
    match symlink("withdrawn", &path) {
        Ok(()) => Outcome::NotRun,
        Err(_) => await_end(&path, receipt, sleep).map_or(Outcome::Unknown, |(outcome, _)| outcome),
    }
}

pub(super) fn exists_for(receipt: &Receipt) -> bool {
    directory::path_of(receipt).is_some_and(|path| exists(&path))
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn await_end(
    path: &Path,
    receipt: &Receipt,
    sleep: impl Fn(Duration) -> Result<()>,
) -> Result<(Outcome, Option<SharedFile>)> {
    if fs::read_link(path).is_ok() {
        return Ok((Outcome::NotRun, None));
    }
    drop(directory::lock(path));
    let Ok(mut file) = File::options().read(true).append(true).open(path) else {
        return Ok((Outcome::Unknown, None));
    };
    let mut content = Vec::new();
    loop {
        // Its reply is there before the lock goes, and later steps may hold that.
        let has_ended = !matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
        let _ = file.read_to_end(&mut content);
        match encryption::open(&content, receipt) {
            Some(reply) => return Ok((Outcome::Finished(reply), None)),
            None if has_ended => return Ok((Outcome::Unknown, Some(SharedFile::taken_over(file, path)))),
            None => sleep(POLL)?,
        }
    }
}
