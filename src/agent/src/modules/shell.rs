use std::path::PathBuf;

use super::command::program_module;
use crate::schema::{Script, Text};

program_module! {
    /// Runs a script in a shell. The script never appears in the host's process list.
    name: "shell",
    params: {
        /// The script.
        cmd: Script,
        /// The shell, or any program that takes the path of a script as its argument.
        executable: PathBuf = "/bin/sh",
    }
}

#[cfg(feature = "host")]
mod run {
    use std::fs::{self, File};
    use std::io::{self, Write};
    use std::path::PathBuf;

    use tempfile::NamedTempFile;

    use super::{Args, Ran};
    use crate::host::{Context, Done, OrFail, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Ran>> {
            let mut stored = None;
            self.execute(context, || {
                let script = stored.insert(Stored::new(&self.cmd).or_fail("cannot store the script")?);
                Ok(context.process(&self.executable).arg(script.path()))
            })
        }
    }

    /// A script that only this user can read, and that is gone when this is dropped.
    enum Stored {
        /// Needs no writable disk, and leaves no secret on one.
        InMemory {
            _file: File,
            path: PathBuf,
        },
        OnDisk(NamedTempFile),
    }

    impl Stored {
        fn new(script: &str) -> io::Result<Self> {
            Self::in_memory(script).or_else(|_| {
                let mut file = NamedTempFile::with_prefix("rollplay-script.")?;
                file.write_all(script.as_bytes())?;
                Ok(Self::OnDisk(file))
            })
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
            let path = fs::canonicalize("/proc/self/fd")?.join(file.as_raw_fd().to_string());
            // Some sandboxes have a /proc whose entries cannot be opened again.
            File::open(&path)?;
            Ok(Self::InMemory { _file: file, path })
        }

        #[cfg(not(target_os = "linux"))]
        fn in_memory(_: &str) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        fn path(&self) -> PathBuf {
            match self {
                Self::InMemory { path, .. } => path.clone(),
                Self::OnDisk(file) => file.path().to_owned(),
            }
        }
    }
}
