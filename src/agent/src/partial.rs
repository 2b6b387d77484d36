//! A file that is filled beside its destination, and then takes its place in one step.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD};
use tempfile::{Builder, TempPath};

/// Hidden, so that a program which reads a whole directory of settings passes it over.
pub const PREFIX: &str = ".rollplay-";

/// Readable by its owner alone, and removed when dropped.
pub struct PartialFile {
    pub file: File,
    /// Where the system allows it, the file has no name while it is filled, so not even a crash leaves it.
    name: Option<TempPath>,
    directory: PathBuf,
    suffix: OsString,
}

impl PartialFile {
    /// `suffix` ends its temporary name.
    pub fn new(directory: &Path, suffix: impl AsRef<OsStr>) -> io::Result<Self> {
        let suffix = suffix.as_ref().to_owned();
        let (file, name) = if let Some(file) = nameless(directory) {
            (file, None)
        } else {
            // Through `make_in`, so that an error does not speak of a name that the user never saw.
            let mut options = File::options();
            options.read(true).write(true).create_new(true).mode(0o600);
            let (file, name) = names(&suffix).make_in(directory, |path| options.open(path))?.into_parts();
            (file, Some(name))
        };
        Ok(Self { file, name, directory: directory.to_owned(), suffix })
    }

    /// The file's temporary path, which is absolute.
    pub fn path(&mut self) -> io::Result<&Path> {
        let name = self.take_name()?;
        Ok(self.name.insert(name))
    }

    fn take_name(&mut self) -> io::Result<TempPath> {
        if let Some(name) = self.name.take() {
            return Ok(name);
        }
        Ok(names(&self.suffix).make_in(&self.directory, |path| self.link(path))?.into_temp_path())
    }

    fn link(&self, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, in_proc(&self.file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// Moves the file over whatever is at `dest`. The caller syncs before and after.
    pub fn rename(&mut self, dest: &Path) -> io::Result<()> {
        if self.name.is_none() && self.link(dest).is_ok() {
            return Ok(());
        }
        Ok(self.take_name()?.persist(dest)?)
    }

    /// Syncs the file, and moves it over whatever is at `dest`.
    pub fn persist(&mut self, dest: &Path) -> io::Result<()> {
        self.file.sync_all()?;
        self.rename(dest)?;
        // The change is made, and some file systems cannot sync a directory.
        let _ = File::open(&self.directory).and_then(|directory| directory.sync_all());
        Ok(())
    }
}

/// The directory that holds the path.
pub fn parent(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        parent => parent.unwrap_or(path),
    }
}

fn names(suffix: &OsStr) -> Builder<'static, '_> {
    let mut builder = Builder::new();
    builder.prefix(PREFIX).suffix(suffix);
    builder
}

#[cfg(target_os = "linux")]
fn nameless(directory: &Path) -> Option<File> {
    use std::sync::OnceLock;

    use rustix::fs::{Mode, OFlags};

    static HAS_PROC: OnceLock<bool> = OnceLock::new();
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(directory, flags, Mode::RUSR | Mode::WUSR).ok()?);
    HAS_PROC.get_or_init(|| in_proc(&file).exists()).then_some(file)
}

#[cfg(not(target_os = "linux"))]
fn nameless(_: &Path) -> Option<File> {
    None
}

fn in_proc(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
