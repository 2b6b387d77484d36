//! Brings one file to the wanted content and attributes.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::preview::{self, MAX_DIFF_BYTES};
use super::staged::Staged;
use super::{Attributes, Content, Lock, Permissions, Validator, checksum, paths};
use crate::host::{Context, OrFail, Result};
use crate::protocol::Diff;
use crate::sha256::Sha256;

#[derive(Debug)]
pub struct Writer {
    pub attributes: Attributes,
    pub validator: Option<Validator>,
    pub backup: bool,
    /// Write in place where the file cannot be replaced.
    pub unsafe_writes: bool,
}

#[derive(Debug)]
pub struct Written {
    pub changed: bool,
    pub permissions: Permissions,
    pub backup: Option<PathBuf>,
    pub diffs: Vec<Diff>,
}

impl Writer {
    /// Keeps what attributes the file has, and makes no backup.
    pub fn plain() -> Self {
        Self { attributes: Attributes::default(), validator: None, backup: false, unsafe_writes: false }
    }

    /// Reads the content only if it differs. A symbolic link at `dest` is replaced.
    pub fn install(&self, context: &Context, dest: &Path, wanted: &Content) -> Result<Written> {
        let mut staged = None;
        if wanted.is_streamed() && !context.dry {
            if let Some(kept) =
                Lock::on(context, dest).and_then(|_lock| self.keep_if_same(context, dest, wanted))?
            {
                return Ok(kept);
            }
            // Others may use the directory during a long transfer. Afterwards, look again.
            staged = Some(self.stage_content(context, dest, wanted)?);
        }
        let _lock = Lock::on(context, dest)?;
        self.install_staged(context, dest, wanted, staged)
    }

    /// `None` if the content differs. The caller holds the lock.
    pub fn keep_if_same(&self, context: &Context, dest: &Path, wanted: &Content) -> Result<Option<Written>> {
        let same = replaceable(dest)?.filter(|found| holds(context, dest, found, wanted));
        same.map(|found| self.keep(context, dest, &found)).transpose()
    }

    /// The caller holds the lock.
    pub fn install_staged(
        &self,
        context: &Context,
        dest: &Path,
        wanted: &Content,
        mut staged: Option<Staged>,
    ) -> Result<Written> {
        let found = replaceable(dest)?;
        if let Some(found) = found.as_ref().filter(|found| holds(context, dest, found, wanted)) {
            return self.keep(context, dest, found);
        }
        if staged.is_none() && !context.dry {
            staged = Some(self.stage_content(context, dest, wanted)?);
        }
        let shown = context.diff.then(|| show(context, dest, wanted, staged.as_ref())).transpose()?;
        self.replace(context, dest, found.as_ref(), staged, shown)
    }

    /// Sets only the attributes.
    pub fn keep(&self, context: &Context, dest: &Path, found: &Metadata) -> Result<Written> {
        let (before, permissions) = (Permissions::of(found), self.attributes.apply(context, dest, found)?);
        let marked = self.attributes.mark(context, dest, true)?;
        let changed = before != permissions || !marked.is_empty();
        let diffs = before.diff(context, dest, permissions).into_iter().chain(marked).collect();
        Ok(Written { changed, permissions, backup: None, diffs })
    }

    /// The caller holds the lock. A dry run has nothing `staged`, and `shown` is the new side of a diff.
    pub(super) fn replace(
        &self,
        context: &Context,
        dest: &Path,
        found: Option<&Metadata>,
        staged: Option<Staged>,
        shown: Option<String>,
    ) -> Result<Written> {
        // A link that is replaced hands on what its file had, so a private file stays private.
        let behind_link = found.filter(|found| found.is_symlink()).and_then(|_| dest.metadata().ok());
        let original = behind_link.as_ref().or(found).filter(|found| found.is_file());
        let before = original.map_or_else(|| Permissions::fresh(dest, false), Permissions::of);
        let permissions = self.attributes.plan(before, false);
        let mut written = Written { changed: true, permissions, backup: None, diffs: Vec::new() };

        if let Some(after) = shown {
            let old = original.map(|original| preview::of_file(dest, original.len())).unwrap_or_default();
            written.diffs.push(Diff { subject: dest.display().to_string(), before: old, after });
            written.diffs.extend(original.and_then(|_| before.diff(context, dest, permissions)));
        }
        let Some(mut staged) = staged else { return Ok(written) };

        let may_overwrite = self.unsafe_writes && found.is_some_and(Metadata::is_file);
        let attributes_applied = match staged.apply_attributes(dest, permissions, original.map(|_| dest)) {
            Err(failure) if !may_overwrite => return Err(failure),
            attributes_applied => attributes_applied,
        };
        if let Some(validator) = &self.validator {
            // Linux will not execute a file that is open for writing.
            let path = staged.partial.path().or_cannot("write", dest)?.to_owned();
            staged.partial.file = File::open(&path).unwrap_or(staged.partial.file);
            validator.check(context, &path, dest)?;
        }
        context.check()?;
        if let Some(original) = original.filter(|_| self.backup) {
            written.backup = Some(back_up(dest, original)?);
        }
        if let Err(failure) = attributes_applied.and_then(|()| staged.commit(dest)) {
            if !may_overwrite {
                return Err(failure);
            }
            self.attributes.apply(context, dest, &staged.overwrite(dest)?)?;
        }
        self.attributes.mark(context, dest, false).map_err(|failure| failure.changed(true))?;
        Ok(written)
    }

    /// An empty file that is to become `dest`.
    pub(super) fn stage(&self, dest: &Path) -> Result<Staged> {
        let directory = paths::parent(dest);
        match Staged::new(directory, dest) {
            Err(_) if self.unsafe_writes && dest.is_file() => Staged::new(&std::env::temp_dir(), dest),
            beside => beside,
        }
        .or_cannot("create a file in", directory)
    }

    fn stage_content(&self, context: &Context, dest: &Path, wanted: &Content) -> Result<Staged> {
        let mut staged = self.stage(dest)?;
        wanted.write_to(context, &mut staged.partial.file, dest)?;
        Ok(staged)
    }
}

/// What is at the path, which must be a file or a link.
fn replaceable(dest: &Path) -> Result<Option<Metadata>> {
    match paths::inspect(dest, false)? {
        Some(found) if !found.is_file() && !found.is_symlink() => {
            Err(paths::mismatch(dest, &found, "a regular file"))
        }
        found => Ok(found),
    }
}

/// A file that cannot be read is taken to differ.
fn holds(context: &Context, path: &Path, found: &Metadata, wanted: &Content) -> bool {
    found.is_file()
        && found.len() == wanted.size
        && checksum::of_file::<Sha256>(context, path).is_ok_and(|existing| existing == wanted.sha256)
}

fn show(context: &Context, dest: &Path, wanted: &Content, staged: Option<&Staged>) -> Result<String> {
    if wanted.size > MAX_DIFF_BYTES {
        return Ok(preview::too_large(wanted.size, "new"));
    }
    let mut bytes = Vec::new();
    match staged {
        Some(staged) => staged.copy_to(&mut bytes).or_cannot("read back", dest)?,
        None => wanted.write_to(context, &mut bytes, dest)?,
    }
    Ok(preview::of_bytes(&bytes))
}

/// Copies the file to `NAME.NUMBER.DATE@TIME~`, with its attributes and time.
fn back_up(path: &Path, original: &Metadata) -> Result<PathBuf> {
    let now = jiff::Zoned::now().strftime("%Y-%m-%d@%H:%M:%S");
    let mut names =
        (std::process::id()..).map(|number| path.with_added_extension(format!("{number}.{now}~")));
    let backup = names.find(|name| name.symlink_metadata().is_err()).ok_or("no name is free for a backup")?;
    let copy = || {
        let mut staged = Staged::new(paths::parent(path), path)?;
        io::copy(&mut File::open(path)?, &mut staged.partial.file)?;
        staged.partial.file.set_modified(original.modified()?)?;
        io::Result::Ok(staged)
    };
    let mut staged = copy().or_cannot("back up", path)?;
    staged.apply_attributes(&backup, Permissions::of(original), Some(path))?;
    staged.commit(&backup)?;
    Ok(backup)
}
