use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, Mode, OFlags};
use rustix::io::Errno;

use super::paths;
use crate::host::{Context, Result};

/// Any program can lock a directory, so the wait has an end.
const PATIENCE: Duration = Duration::from_mins(5);

/// Makes changes to one path run one at a time, across lanes and agents.
///
/// It locks the path's directory, because replacing a file would leave a lock on the file behind.
/// Never hold two: they could be the same directory.
pub struct Lock {
    _directory: Option<OwnedFd>,
}

impl Lock {
    /// Goes on without a lock in a dry run, and where the directory is missing, unreadable or cannot be locked.
    pub fn on(context: &Context, path: &Path) -> Result<Self> {
        let parent = paths::parent(path);
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let directory = (!context.dry).then(|| rustix::fs::open(parent, flags, Mode::empty()).ok()).flatten();
        let (started, mut pause) = (Instant::now(), Duration::from_millis(1));
        // A blocking lock could be neither killed nor timed out.
        while let Some(directory) = &directory
            && rustix::fs::flock(directory, FlockOperation::NonBlockingLockExclusive)
                == Err(Errno::WOULDBLOCK)
        {
            let waited = context.sleep(pause).and_then(|()| {
                if started.elapsed() < PATIENCE { Ok(()) } else { Err("gave up after 5 minutes".into()) }
            });
            waited
                .map_err(|why| format!("{why} while another process held a lock on {}", parent.display()))?;
            pause = (pause * 2).min(Duration::from_millis(20));
        }
        Ok(Self { _directory: directory })
    }
}
