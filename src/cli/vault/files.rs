//! Replaces files whole or not at all, with ones that only their owner can read.

use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::{PathPersistError, TempPath};

use super::{each, refusal};
use crate::diag::Diagnostic;
use crate::diag::file::{self, MAX_FILE_BYTES};

pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    file::read_bytes(path, MAX_FILE_BYTES).map_err(refusal)
}

pub fn has_other_names(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.nlink() > 1)
}

pub fn replace_all(paths: &[PathBuf], contents: &[Vec<u8>]) -> Result<(), Diagnostic> {
    for (staged, target) in each(paths.iter().zip(contents), |(path, content)| stage(path, content))? {
        staged.persist(&target).map_err(|PathPersistError { error, .. }| unwritable(&target, &error))?;
    }
    Ok(())
}

/// Gives a file with mode 600 that is on disk, and the path that it is for. A symbolic link stays one.
pub fn stage(path: &Path, content: &[u8]) -> Result<(TempPath, PathBuf), Diagnostic> {
    let write = || {
        let earlier = path.metadata().ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let directory = target.parent().unwrap_or(&target);
        let mut staged = tempfile::Builder::new().prefix(".rollplay-").tempfile_in(directory)?;
        // Only root can, and only root needs to.
        let _ = earlier.map(|earlier| fchown(staged.as_file(), Some(earlier.uid()), Some(earlier.gid())));
        staged.as_file_mut().write_all(content)?;
        staged.as_file().sync_all()?;
        Ok((staged.into_temp_path(), target))
    };
    write().map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    refusal(format!("cannot write {}: {error}", path.display()))
}
