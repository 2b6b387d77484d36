//! A file's next content, with the attributes that it is to have.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io::{self, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::XattrFlags;
use rustix::io::Errno;
use tempfile::Builder;

use super::{Permissions, paths};
use crate::host::{OrFail, Result};
use crate::partial::{PREFIX, PartialFile};

const ACL: &str = "system.posix_acl_access";

/// Private until it is given its permissions, and removed when dropped.
pub struct Staged {
    pub(super) partial: PartialFile,
    /// Its content is on disk, and its [batch](super::Batch) will sync its name.
    pub(super) is_synced: bool,
}

impl Staged {
    /// It has the destination's extension, for validators that go by it.
    pub fn new(directory: &Path, dest: &Path) -> io::Result<Self> {
        let extension = dest.extension().filter(|extension| extension.len() < 32);
        let suffix: OsString =
            extension.map(|text| [OsStr::new("."), text].into_iter().collect()).unwrap_or_default();
        Ok(Self { partial: PartialFile::new(directory, suffix)?, is_synced: false })
    }

    /// Gives the file its permissions, and the extended attributes of the file that it stands in for.
    pub fn apply_attributes(
        &mut self,
        dest: &Path,
        wanted: Permissions,
        original: Option<&Path>,
    ) -> Result<()> {
        let own = Permissions::of(&self.partial.file.metadata().or_cannot("write", dest)?);
        // In this order: a new owner clears capabilities and set-ID bits, and an ACL sets the mode.
        if (own.uid, own.gid) != (wanted.uid, wanted.gid) {
            // The kernel may refuse to link a file that has been given away.
            self.partial.path().or_cannot("write", dest)?;
            std::os::unix::fs::fchown(&self.partial.file, Some(wanted.uid), Some(wanted.gid))
                .or_cannot(&format!("give the owner {}:{} to the new", wanted.uid, wanted.gid), dest)?;
        }
        if let Some(original) = original {
            self.copy_extended_attributes(original)?;
        }
        self.partial
            .file
            .set_permissions(fs::Permissions::from_mode(wanted.mode))
            .or_cannot("set the mode of", dest)
    }

    fn copy_extended_attributes(&self, original: &Path) -> Result<()> {
        // The kernel's limit on the list, and on each value.
        let (mut list, mut value) = (vec![0; 64 << 10], vec![0; 64 << 10]);
        let length = match rustix::fs::listxattr(original, &mut list[..]) {
            Err(Errno::NOTSUP | Errno::NOSYS) => return Ok(()),
            listed => listed.or_cannot("list the extended attributes of", original)?,
        };
        // The directory may have handed down an ACL that the original does not have.
        let _ = rustix::fs::fremovexattr(&self.partial.file, ACL);
        let mut names: Vec<_> = list[..length].split(|&byte| byte == 0).map(OsStr::from_bytes).collect();
        // These two vouch for the old content.
        names.retain(|name| !name.is_empty() && *name != "security.ima" && *name != "security.evm");
        // An ACL may take away the right to set the others.
        names.sort_by_key(|name| *name == ACL);
        for name in names {
            let copied = rustix::fs::getxattr(original, name, &mut value[..]).and_then(|length| {
                rustix::fs::fsetxattr(&self.partial.file, name, &value[..length], XattrFlags::empty())
            });
            // A file system with one label for all its files lists the label, but cannot set it.
            if !matches!(copied, Err(Errno::NOTSUP)) {
                copied.or_cannot(&format!("keep the extended attribute {} of", name.display()), original)?;
            }
        }
        Ok(())
    }

    pub fn commit(&mut self, dest: &Path) -> Result<()> {
        let moved = if self.is_synced {
            self.partial.rename(dest)
        } else {
            // Named first, so that the sync covers its count of links.
            self.partial.path().map(drop).and_then(|()| self.partial.persist(dest))
        };
        match moved {
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
                let advice = "set unsafe_writes=true to write it in place";
                Err(format!("cannot replace {}, which is a mount point; {advice}", dest.display()).into())
            }
            moved => moved.or_cannot("replace", dest),
        }
    }

    pub fn copy_to(&self, sink: &mut impl io::Write) -> io::Result<()> {
        (&self.partial.file).rewind()?;
        io::copy(&mut &self.partial.file, sink).map(drop)
    }

    /// Writes into the existing file, for where it cannot be replaced. A reader may see it half written.
    pub fn overwrite(&self, dest: &Path) -> Result<Metadata> {
        let write = || {
            let mut target = File::options().write(true).open(dest)?;
            let length = self.partial.file.metadata()?.len();
            reserve(&target, length)?;
            self.copy_to(&mut target)?;
            if target.metadata()?.len() > length {
                target.set_len(length)?;
            }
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

/// Finds a full disk before the old content is touched, on the file systems that can tell.
#[cfg(target_os = "linux")]
fn reserve(file: &File, length: u64) -> io::Result<()> {
    match rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, length) {
        Err(full @ (Errno::NOSPC | Errno::DQUOT)) => Err(full.into()),
        _ => Ok(()),
    }
}

#[cfg(not(target_os = "linux"))]
fn reserve(_: &File, _: u64) -> io::Result<()> {
    Ok(())
}
