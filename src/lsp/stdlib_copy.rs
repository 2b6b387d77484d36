//! The embedded library as read-only files, since an editor can open only files.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::expr::Directory;

/// Named by its content, so that a copy made by another version is never shown.
pub fn directory() -> Result<PathBuf, String> {
    let mut hash = Sha256::new();
    for (path, content) in Directory::embedded_files() {
        hash.update(path.as_os_str().as_encoded_bytes());
        hash.update(content);
    }
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cache = cache
        .ok_or("there is no directory for a copy of the standard library; set XDG_CACHE_HOME")?
        .join("rollplay");
    let directory = cache.join(format!("std-{:.12x}", hash.finalize()));
    // Another server may have been quicker.
    match if directory.is_dir() { Ok(()) } else { write(&cache, &directory) } {
        Err(error) if !directory.is_dir() => {
            Err(format!("cannot copy the standard library to {}: {error}", directory.display()))
        }
        _ => Ok(directory),
    }
}

fn write(cache: &Path, directory: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(cache)?;
    let partial = tempfile::tempdir_in(cache)?;
    for (path, content) in Directory::embedded_files() {
        let file = partial.path().join(path);
        file.parent().map(fs::create_dir_all).transpose()?;
        fs::write(&file, content)?;
        fs::set_permissions(&file, Permissions::from_mode(0o444))?;
    }
    fs::rename(partial.path(), directory)
}
