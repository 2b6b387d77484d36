//! One file for each step, which says whether it began and how it ended. docs/resume.md has the format.
//!
//! No file: it has not begun. A link: it never will. A locked file: it is running. A file without a
//! reply: it was cut short. Beginning and withdrawing write no data, so they work on a full disk.

mod folder;
mod seal;

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt, symlink};
use std::path::Path;
use std::time::Duration;

pub(super) use self::folder::discard;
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
    /// `None` where nothing can be written, which must not stop the step that mends the disk.
    file: Option<File>,
    pub is_repeat: bool,
}

impl Blank<'_> {
    pub fn fill(self, reply: &Reply) {
        let late = || begin(&folder::path_of(self.receipt)?).ok();
        if let (Some(file), Some(sealed)) = (self.file.or_else(late), seal::seal(reply, self.receipt)) {
            // What is cut short does not decrypt, and counts as no reply.
            if !self.is_repeat || file.set_len(0).is_ok() {
                let _ = file.write_all_at(&sealed, 0);
            }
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
    let path = folder::path_of(receipt);
    let Some(path) = path.filter(|path| folder::remembers(receipt) || exists(path)) else {
        return Ok(if receipt.age_ms.is_some() { again(None) } else { fresh(None) });
    };
    Ok(match begin(&path) {
        Ok(file) => {
            // Were this lost in a power cut, the command would run a second time.
            if !receipt.repeatable {
                let _ = file.sync_all();
            }
            fresh(Some(file))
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
pub(super) fn inquire(receipt: &Receipt) -> Outcome {
    let path = folder::path_of(receipt);
    let Some(path) = path.filter(|path| folder::remembers(receipt) || exists(path)) else {
        return Outcome::Unknown;
    };
    let sleep = |pause| {
        std::thread::sleep(pause);
        Ok(())
    };
    drop(folder::lock(&path));
    match symlink("withdrawn", &path) {
        Ok(()) => Outcome::NotRun,
        Err(_) => await_end(&path, receipt, sleep).map_or(Outcome::Unknown, |(outcome, _)| outcome),
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Makes the file, locked. The folder's lock keeps others from seeing it before that.
fn begin(path: &Path) -> Result<File, ErrorKind> {
    let _turn = folder::lock(path);
    let file = File::options().write(true).create_new(true).mode(0o600).open(path);
    let file = file.map_err(|error| error.kind())?;
    let _ = file.lock();
    Ok(file)
}

fn await_end(
    path: &Path,
    receipt: &Receipt,
    sleep: impl Fn(Duration) -> Result<()>,
) -> Result<(Outcome, Option<File>)> {
    if fs::read_link(path).is_ok() {
        return Ok((Outcome::NotRun, None));
    }
    drop(folder::lock(path));
    let Ok(mut file) = File::options().read(true).write(true).open(path) else {
        return Ok((Outcome::Unknown, None));
    };
    while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
        sleep(POLL)?;
    }
    let mut sealed = Vec::new();
    let reply = file.read_to_end(&mut sealed).ok().and_then(|_| seal::open(&mut sealed, receipt));
    Ok((reply.map_or(Outcome::Unknown, Outcome::Finished), Some(file)))
}
