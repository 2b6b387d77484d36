//! Finds out what is at a path.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{self, Component, Path, PathBuf};

use crate::host::{OrFail, Result};

/// The kernel's limit too.
const MAX_LINKS: usize = 40;

/// What is at the path, if anything.
pub fn inspect(path: &Path, follow: bool) -> Result<Option<Metadata>> {
    match if follow { fs::metadata(path) } else { fs::symlink_metadata(path) } {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some).or_cannot("look at", path),
    }
}

/// The absolute path with every symbolic link resolved. It need not exist.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let mut pending = path::absolute(path).or_cannot("resolve", path)?;
    'links: for _ in 0..=MAX_LINKS {
        let mut resolved = PathBuf::new();
        let mut components = pending.components();
        while let Some(component) = components.next() {
            if component == Component::ParentDir {
                resolved.pop();
            } else if let Ok(target) = fs::read_link(resolved.join(component)) {
                pending = resolved.join(target).join(components.as_path());
                continue 'links;
            } else {
                resolved.push(component);
            }
        }
        return Ok(resolved);
    }
    Err(format!("cannot resolve {}: its symbolic links form a loop", path.display()).into())
}
