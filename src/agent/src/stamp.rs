//! Tells that a file is still what it was, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

/// The coarsest clock of a file system. Two writes within one tick leave the same times.
const TICK: Duration = Duration::from_secs(2);

/// Differs once a file was written or replaced, even by a tool that restores the modification time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    /// `None` while the file is so fresh that another write might not show.
    pub fn of(file: &Metadata) -> Option<Self> {
        let changed =
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(file.ctime().try_into().ok()?))?;
        (changed.elapsed().ok()? > TICK).then(|| Self::at_any_age(file))
    }

    pub fn at_any_age(file: &Metadata) -> Self {
        Self { inode: file.ino(), size: file.size(), changed: (file.ctime(), file.ctime_nsec()) }
    }
}
