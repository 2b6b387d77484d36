use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::paths;
use crate::host::{Context, OrFail, Result};

/// Any program can lock a directory, so the wait has an end.
const TIMEOUT: Duration = Duration::from_mins(5);

/// Makes changes to one path run one at a time, across lanes and agents.
///
/// It locks the path's directory, because replacing a file would leave a lock on the file behind.
/// `flock` needs a directory that this user can read, on a file system that has locks. So every agent
/// also binds an abstract socket named after the directory, which needs neither.
/// Never hold two: they could be the same directory.
#[derive(Default)]
pub struct Lock {
    _name: Option<UnixDatagram>,
    _directory: Option<File>,
    covers: Option<PathBuf>,
}

impl Lock {
    /// A dry run needs no lock, nor does a path whose directory is missing.
    pub fn on(context: &Context, path: &Path) -> Result<Self> {
        let parent = paths::parent(path);
        let found = if context.dry { None } else { paths::inspect(parent, true)? };
        let Some(found) = found.filter(std::fs::Metadata::is_dir) else { return Ok(Self::default()) };
        let (started, mut pause) = (Instant::now(), Duration::from_millis(1));
        // A blocking lock could be neither killed nor timed out.
        loop {
            if let Some(lock) = Self::try_on(parent, &found).or_cannot("lock", parent)? {
                return Ok(lock);
            }
            let waited = context.sleep(pause).and_then(|()| {
                if started.elapsed() < TIMEOUT { Ok(()) } else { Err("gave up after 5 minutes".into()) }
            });
            waited
                .map_err(|why| format!("{why} while another process held a lock on {}", parent.display()))?;
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    /// Becomes the lock on this path, unless it is that already.
    pub fn move_to(&mut self, context: &Context, path: &Path) -> Result<()> {
        if self.covers.as_deref() != Some(paths::parent(path)) {
            *self = Self::default();
            *self = Self::on(context, path)?;
        }
        Ok(())
    }

    /// `None` while another process holds either part. It fails if neither part can be had.
    fn try_on(directory: &Path, found: &std::fs::Metadata) -> io::Result<Option<Self>> {
        let locked = File::open(directory)
            .map_err(TryLockError::Error)
            .and_then(|file| file.try_lock().map(|()| file));
        match (bind_name(found), locked) {
            (_, Err(TryLockError::WouldBlock)) => Ok(None),
            (Err(error), _) if error.kind() == ErrorKind::AddrInUse => Ok(None),
            (Err(_), Err(TryLockError::Error(error))) => Err(error),
            (name, locked) => {
                Ok(Some(Self { _name: name.ok(), _directory: locked.ok(), covers: Some(directory.into()) }))
            }
        }
    }
}

#[cfg(target_os = "linux")]
fn bind_name(directory: &std::fs::Metadata) -> io::Result<UnixDatagram> {
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::net::SocketAddr;

    let name = format!("rollplay/lock/{}/{}", directory.dev(), directory.ino());
    UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(name)?)
}

#[cfg(not(target_os = "linux"))]
fn bind_name(_: &std::fs::Metadata) -> io::Result<UnixDatagram> {
    Err(ErrorKind::Unsupported.into())
}
