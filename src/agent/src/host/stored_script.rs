use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use tempfile::NamedTempFile;

use super::{OrFail, Result};

/// A script that only this user can read, and that is gone when this is dropped.
pub enum StoredScript {
    /// Needs no writable disk, and leaves no secret on one.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux can make one"))]
    InMemory {
        _file: File,
        path: PathBuf,
    },
    OnDisk(NamedTempFile),
}

impl StoredScript {
    pub fn new(script: &str) -> Result<Self> {
        Self::in_memory(script)
            .or_else(|_| {
                let mut file = NamedTempFile::with_prefix("rollplay-script.")?;
                file.write_all(script.as_bytes())?;
                io::Result::Ok(Self::OnDisk(file))
            })
            .or_fail("cannot store the script")
    }

    /// The shell opens the agent's descriptor through /proc, so it has none to inherit.
    #[cfg(target_os = "linux")]
    fn in_memory(script: &str) -> io::Result<Self> {
        use std::os::fd::AsRawFd;

        use rustix::fs::{MemfdFlags, memfd_create};
        use rustix::process::{DumpableBehavior, dumpable_behavior};

        if dumpable_behavior()? != DumpableBehavior::Dumpable {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut file = File::from(memfd_create("script", MemfdFlags::CLOEXEC)?);
        file.write_all(script.as_bytes())?;
        let path = std::fs::canonicalize("/proc/self/fd")?.join(file.as_raw_fd().to_string());
        // Some sandboxes have a /proc whose entries cannot be opened again.
        File::open(&path)?;
        Ok(Self::InMemory { _file: file, path })
    }

    #[cfg(not(target_os = "linux"))]
    fn in_memory(_: &str) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn path(&self) -> PathBuf {
        match self {
            Self::InMemory { path, .. } => path.clone(),
            Self::OnDisk(file) => file.path().to_owned(),
        }
    }
}
