//! Brings one file to the wanted content and attributes.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use sha2::Sha256;

use super::preview::{self, MAX_DIFF_BYTES};
use super::staged::Staged;
use super::{Attributes, Content, Lock, Permissions, Validator, checksum, paths};
use crate::host::{Context, OrFail, Result};
use crate::protocol::Diff;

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
        loop {
            let mut lock = Some(Lock::on(context, dest)?);
            let found = paths::inspect(dest, false)?;
            match &found {
                Some(found) if !found.is_file() && !found.is_symlink() => {
                    return Err(paths::mismatch(dest, found, "a regular file"));
                }
                Some(found) if found.is_file() && holds(context, dest, found, wanted) => {
                    return self.keep(context, dest, found);
                }
                // Others may use the directory during a long transfer. Afterwards, look again.
                _ if staged.is_none() && wanted.is_streamed() && !context.dry => lock.take(),
                _ => return self.replace(context, dest, found.as_ref(), wanted, staged),
            };
            staged = Some(self.stage(context, dest, wanted)?);
        }
    }

    /// Sets only the attributes.
    pub fn keep(&self, context: &Context, dest: &Path, found: &Metadata) -> Result<Written> {
        let (before, permissions) = (Permissions::of(found), self.attributes.apply(context, dest, found)?);
        let marked = self.attributes.mark(context, dest, true)?;
        let changed = before != permissions || !marked.is_empty();
        let diffs = before.diff(context, dest, permissions).into_iter().chain(marked).collect();
        Ok(Written { changed, permissions, backup: None, diffs })
    }

    /// The caller holds the lock.
    pub(super) fn replace(
        &self,
        context: &Context,
        dest: &Path,
        found: Option<&Metadata>,
        wanted: &Content,
        staged: Option<Staged>,
    ) -> Result<Written> {
        // A link that is replaced hands on what its file had, so a private file stays private.
        let behind_link = found.filter(|found| found.is_symlink()).and_then(|_| dest.metadata().ok());
        let original = behind_link.as_ref().or(found).filter(|found| found.is_file());
        let before = original.map_or_else(|| Permissions::fresh(dest, false), Permissions::of);
        let permissions = self.attributes.plan(before, false);
        let mut written = Written { changed: true, permissions, backup: None, diffs: Vec::new() };

        let staged = match staged {
            None if context.dry => None,
            None => Some(self.stage(context, dest, wanted)?),
            staged => staged,
        };
        if context.diff {
            written.diffs.push(text_diff(context, dest, original, wanted, staged.as_ref())?);
            written.diffs.extend(original.and_then(|_| before.diff(context, dest, permissions)));
        }
        let Some(mut staged) = staged else { return Ok(written) };

        let may_overwrite = self.unsafe_writes && found.is_some_and(Metadata::is_file);
        let dressed = match staged.dress(dest, permissions, original.map(|_| dest)) {
            Err(failure) if !may_overwrite => return Err(failure),
            dressed => dressed,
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
        if let Err(failure) = dressed.and_then(|()| staged.commit(dest)) {
            if !may_overwrite {
                return Err(failure);
            }
            self.attributes.apply(context, dest, &staged.overwrite(dest)?)?;
        }
        self.attributes.mark(context, dest, false).map_err(|failure| failure.changed(true))?;
        Ok(written)
    }

    fn stage(&self, context: &Context, dest: &Path, wanted: &Content) -> Result<Staged> {
        let directory = paths::parent(dest);
        let mut staged = match Staged::new(directory, dest) {
            Err(_) if self.unsafe_writes && dest.is_file() => Staged::new(&std::env::temp_dir(), dest),
            beside => beside,
        }
        .or_cannot("create a file in", directory)?;
        wanted.write_to(context, &mut staged.partial.file, dest)?;
        Ok(staged)
    }
}

/// A file that cannot be read is taken to differ.
fn holds(context: &Context, path: &Path, found: &Metadata, wanted: &Content) -> bool {
    found.len() == wanted.size
        && checksum::of_file::<Sha256>(context, path).is_ok_and(|held| held == wanted.sha256)
}

fn text_diff(
    context: &Context,
    dest: &Path,
    original: Option<&Metadata>,
    wanted: &Content,
    staged: Option<&Staged>,
) -> Result<Diff> {
    let after = if wanted.size > MAX_DIFF_BYTES {
        preview::too_large(wanted.size, "new")
    } else {
        let mut bytes = Vec::new();
        match staged {
            Some(staged) => staged.copy_to(&mut bytes).or_cannot("read back", dest)?,
            None => wanted.write_to(context, &mut bytes, dest)?,
        }
        preview::of_bytes(&bytes)
    };
    let before = original.map(|original| preview::of_file(dest, original.len())).unwrap_or_default();
    Ok(Diff { subject: dest.display().to_string(), before, after })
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
    staged.dress(&backup, Permissions::of(original), Some(path))?;
    staged.commit(&backup)?;
    Ok(backup)
}
