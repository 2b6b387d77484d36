//! A file that is filled beside its destination, and then takes its place in one step.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io::{self, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, XattrFlags};
use rustix::io::Errno;
use tempfile::{Builder, TempPath};

use super::{Permissions, paths};
use crate::host::{OrFail, Result};

/// Hidden, so that a program which reads a whole directory of settings passes it over.
const PREFIX: &str = ".rollplay-";
const ACL: &str = "system.posix_acl_access";

/// Private until it is given its permissions, and removed when dropped.
pub(super) struct Staged {
    pub file: File,
    /// Where the system allows it, the file has no name while it is filled, so not even a crash leaves it.
    name: Option<TempPath>,
    directory: PathBuf,
    /// The destination's, for validators that go by it.
    extension: OsString,
}

impl Staged {
    pub fn new(directory: &Path, dest: &Path) -> io::Result<Self> {
        let extension = dest.extension().filter(|extension| extension.len() < 32);
        let extension =
            extension.map(|text| [OsStr::new("."), text].into_iter().collect()).unwrap_or_default();
        let (file, name) = if let Some(file) = nameless(directory) {
            (file, None)
        } else {
            // Through `make_in`, so that an error does not speak of a name that the user never saw.
            let mut options = File::options();
            options.read(true).write(true).create_new(true).mode(0o600);
            let named = Builder::new()
                .prefix(PREFIX)
                .suffix(&extension)
                .make_in(directory, |path| options.open(path));
            let (file, name) = named?.into_parts();
            (file, Some(name))
        };
        Ok(Self { file, name, directory: directory.to_owned(), extension })
    }

    /// The file's temporary path, which is absolute.
    pub fn path(&mut self) -> io::Result<&Path> {
        let name = self.take_name()?;
        Ok(self.name.insert(name))
    }

    fn take_name(&mut self) -> io::Result<TempPath> {
        self.name.take().map_or_else(
            || {
                let link = |path: &Path| {
                    Ok(rustix::fs::linkat(CWD, in_proc(&self.file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
                };
                Ok(Builder::new()
                    .prefix(PREFIX)
                    .suffix(&self.extension)
                    .make_in(&self.directory, link)?
                    .into_temp_path())
            },
            Ok,
        )
    }

    /// Gives the file its permissions, and the extended attributes of the file that it stands in for.
    pub fn dress(&mut self, dest: &Path, wanted: Permissions, original: Option<&Path>) -> Result<()> {
        // The kernel may refuse to link a file that has been given away.
        self.path().or_cannot("write", dest)?;
        let own = Permissions::of(&self.file.metadata().or_cannot("write", dest)?);
        // In this order: a new owner clears capabilities and set-ID bits, and an ACL sets the mode.
        if (own.uid, own.gid) != (wanted.uid, wanted.gid) {
            std::os::unix::fs::fchown(&self.file, Some(wanted.uid), Some(wanted.gid))
                .or_cannot(&format!("give the owner {}:{} to the new", wanted.uid, wanted.gid), dest)?;
        }
        if let Some(original) = original {
            self.copy_extended_attributes(original)?;
        }
        self.file.set_permissions(fs::Permissions::from_mode(wanted.mode)).or_cannot("set the mode of", dest)
    }

    fn copy_extended_attributes(&self, original: &Path) -> Result<()> {
        // The kernel's limit on the list, and on each value.
        let (mut list, mut value) = (vec![0; 64 << 10], vec![0; 64 << 10]);
        let length = match rustix::fs::listxattr(original, &mut list[..]) {
            Err(Errno::NOTSUP | Errno::NOSYS) => return Ok(()),
            listed => listed.or_cannot("list the extended attributes of", original)?,
        };
        // The directory may have handed down an ACL that the original does not have.
        let _ = rustix::fs::fremovexattr(&self.file, ACL);
        let mut names: Vec<_> = list[..length].split(|&byte| byte == 0).map(OsStr::from_bytes).collect();
        // These two vouch for the old content.
        names.retain(|name| !name.is_empty() && *name != "security.ima" && *name != "security.evm");
        // An ACL may take away the right to set the others.
        names.sort_by_key(|name| *name == ACL);
        for name in names {
            let copied = rustix::fs::getxattr(original, name, &mut value[..]).and_then(|length| {
                rustix::fs::fsetxattr(&self.file, name, &value[..length], XattrFlags::empty())
            });
            // A file system with one label for all its files lists the label, but cannot set it.
            if !matches!(copied, Err(Errno::NOTSUP)) {
                copied.or_cannot(&format!("keep the extended attribute {} of", name.display()), original)?;
            }
        }
        Ok(())
    }

    pub fn commit(&mut self, dest: &Path) -> Result<()> {
        self.file.sync_all().or_cannot("write", dest)?;
        let name = self.take_name().or_cannot("write", dest)?;
        match name.persist(dest).map_err(|refusal| refusal.error) {
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
                let advice = "set unsafe_writes=true to write it in place";
                return Err(
                    format!("cannot replace {}, which is a mount point; {advice}", dest.display()).into()
                );
            }
            moved => moved.or_cannot("replace", dest)?,
        }
        // The change is made, and some file systems cannot sync a directory.
        let _ = File::open(&self.directory).and_then(|directory| directory.sync_all());
        Ok(())
    }

    pub fn copy_to(&self, sink: &mut impl io::Write) -> io::Result<()> {
        (&self.file).rewind()?;
        io::copy(&mut &self.file, sink).map(drop)
    }

    /// Writes into the existing file, for where it cannot be replaced. A reader may see it half written.
    pub fn overwrite(&self, dest: &Path) -> Result<Metadata> {
        let write = || {
            let mut target = File::options().write(true).truncate(true).open(dest)?;
            self.copy_to(&mut target)?;
            target.sync_all().or_else(|error| {
                if error.kind() == io::ErrorKind::InvalidInput { Ok(()) } else { Err(error) }
            })?;
            target.metadata()
        };
        write().or_cannot("overwrite", dest)
    }
}

/// Makes a link under a temporary name, and moves it over whatever is at `dest`.
pub fn link_into_place(dest: &Path, link: impl FnMut(&Path) -> io::Result<()>) -> Result<()> {
    let made = Builder::new().prefix(PREFIX).make_in(paths::parent(dest), link);
    made.and_then(|link| Ok(link.into_temp_path().persist(dest)?)).or_cannot("create the link", dest)
}

#[cfg(target_os = "linux")]
fn nameless(directory: &Path) -> Option<File> {
    use rustix::fs::{Mode, OFlags};

    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(directory, flags, Mode::RUSR | Mode::WUSR).ok()?);
    in_proc(&file).exists().then_some(file)
}

#[cfg(not(target_os = "linux"))]
fn nameless(_: &Path) -> Option<File> {
    None
}

fn in_proc(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
