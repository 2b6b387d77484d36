//! Stages many files and syncs their file system once, where each file alone would take two syncs.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustix::process::{Resource, getrlimit};

use super::staged::Staged;
use super::{Attributes, Content, Incoming, Lock, Writer, Written};
use crate::host::{Context, OrFail, Result};

/// A file system's sync also waits for what other programs wrote, so a few files are synced one by one.
const FEWEST_FILES: usize = 16;
/// Bounds the room that old and new content take side by side.
const MOST_BYTES: u64 = 64 << 20;

/// A staged file has no name, so that a crash leaves nothing. It stays open, and all lanes share one limit.
static OPEN_FILES: AtomicU64 = AtomicU64::new(0);

pub struct Replacement<'a> {
    pub dest: PathBuf,
    pub content: Content<'a>,
    pub attributes: Attributes,
}

/// Each is replaced whole and durably, in order. `note` gets its index.
pub fn replace_all(
    context: &Context,
    writer: &mut Writer,
    files: &[Replacement],
    note: &mut dyn FnMut(usize, Written) -> Result<()>,
) -> Result<()> {
    if context.dry {
        return files.iter().enumerate().try_for_each(|(index, file)| {
            writer.attributes.clone_from(&file.attributes);
            note(index, writer.install(context, &file.dest, &file.content)?)
        });
    }
    let mut batch = Batch::for_files(files.len());
    let mut write = || {
        let mut incoming = Incoming::of(context, files.iter().map(|file| &file.content))?;
        let mut staged_files = files.iter().enumerate();
        for (index, file) in files.iter().enumerate() {
            context.check()?;
            batch.stage(context, writer, &file.dest, &file.content, &mut incoming)?;
            if batch.is_full() || index + 1 == files.len() {
                let mut lock = Lock::default();
                for (staged, (index, file)) in batch.take()?.into_iter().zip(&mut staged_files) {
                    lock.move_to(context, &file.dest)?;
                    writer.attributes.clone_from(&file.attributes);
                    note(index, writer.install_staged(context, &file.dest, &file.content, Some(staged))?)?;
                }
                batch.release();
            }
        }
        Ok(())
    };
    let written = write();
    // What was replaced before a failure must last too.
    let synced = batch.sync();
    written.and(synced)
}

struct Batch {
    staged: Vec<Staged>,
    counted: u64,
    bytes: u64,
    most_open_files: u64,
    /// By device, a file on it, or `None` if it cannot be synced as a whole. `None` for a few files.
    file_systems: Option<HashMap<u64, Option<File>>>,
}

impl Batch {
    fn for_files(count: usize) -> Self {
        let most_open_files = getrlimit(Resource::Nofile).current.map_or(u64::MAX, |limit| limit / 4 * 3);
        let file_systems = (count >= FEWEST_FILES && reports_errors()).then(HashMap::new);
        Self { staged: Vec::new(), counted: 0, bytes: 0, most_open_files, file_systems }
    }

    fn stage(
        &mut self,
        context: &Context,
        writer: &Writer,
        dest: &Path,
        content: &Content,
        incoming: &mut Incoming,
    ) -> Result<()> {
        let mut staged = writer.stage(dest)?;
        let file = &mut staged.partial.file;
        if let Some(file_systems) = &mut self.file_systems {
            staged.is_synced = match file_systems.entry(file.metadata().or_cannot("write", dest)?.dev()) {
                Entry::Occupied(known) => known.get().is_some(),
                Entry::Vacant(new) => new.insert(file.try_clone().ok().filter(syncs_as_a_whole)).is_some(),
            };
        }
        content.write_from(context, incoming, file, dest)?;
        self.staged.push(staged);
        OPEN_FILES.fetch_add(1, Relaxed);
        self.counted += 1;
        self.bytes += content.size;
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.bytes >= MOST_BYTES || OPEN_FILES.load(Relaxed) >= self.most_open_files
    }

    /// Syncs what is staged, and hands it over in order.
    fn take(&mut self) -> Result<Vec<Staged>> {
        self.sync()?;
        self.bytes = 0;
        Ok(std::mem::take(&mut self.staged))
    }

    /// Call it once the files that were taken are closed.
    fn release(&mut self) {
        OPEN_FILES.fetch_sub(std::mem::take(&mut self.counted), Relaxed);
    }

    /// At the end, this makes the files' names and attributes last.
    fn sync(&self) -> Result<()> {
        let mut files = self.file_systems.iter().flat_map(HashMap::values).flatten();
        files.try_for_each(sync_file_system).or_fail("cannot sync the new files")
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.release();
    }
}

/// Before Linux 5.8, `syncfs` succeeds even if a write has failed.
fn reports_errors() -> bool {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let numbers = release.split('.').map_while(|number| number.parse::<u32>().ok());
    numbers.take(2).ge([5, 8])
}

/// FUSE and some network file systems do nothing on `syncfs`.
#[cfg(target_os = "linux")]
fn syncs_as_a_whole(file: &File) -> bool {
    // ext2 to ext4, XFS, Btrfs, F2FS, tmpfs and overlayfs.
    const KINDS: [u32; 6] = [0xEF53, 0x5846_5342, 0x9123_683E, 0xF2F5_2010, 0x0102_1994, 0x794C_7630];
    let kind = rustix::fs::fstatfs(file).map(|found| i128::from(found.f_type) & i128::from(u32::MAX));
    kind.is_ok_and(|kind| KINDS.map(i128::from).contains(&kind))
}

#[cfg(target_os = "linux")]
fn sync_file_system(file: &File) -> std::io::Result<()> {
    Ok(rustix::fs::syncfs(file)?)
}

#[cfg(not(target_os = "linux"))]
fn syncs_as_a_whole(_: &File) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
fn sync_file_system(_: &File) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
