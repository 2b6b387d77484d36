//! Finds out what is at a path, with errors that name it.

use std::fs::{self, File, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Component, Path, PathBuf};

use crate::host::{Failure, OrFail, Result};
pub use crate::partial::parent;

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

/// What is at the path, following links, if anything. It must be a regular file: a pipe could block for ever.
pub fn inspect_file(path: &Path) -> Result<Option<Metadata>> {
    match inspect(path, true)? {
        Some(found) if !found.is_file() => Err(mismatch(path, &found, "a regular file")),
        found => Ok(found),
    }
}

/// Says that something else is at the path than was wanted.
pub fn mismatch(path: &Path, found: &Metadata, wanted: &str) -> Failure {
    let kind = match found.file_type() {
        kind if kind.is_dir() => "a directory",
        kind if kind.is_file() => "a regular file",
        kind if kind.is_symlink() => "a symbolic link",
        _ => "a device, pipe or socket",
    };
    Failure::new(format!("{} is {kind}, not {wanted}", path.display()))
}

pub fn missing(path: &Path) -> Failure {
    Failure::new(format!("{} does not exist", path.display()))
}

/// An empty path comes from a variable that was not set as its author thought.
pub fn require<'a>(parameter: &str, path: &'a Path) -> Result<&'a Path> {
    if path.as_os_str().is_empty() { Err(format!("`{parameter}` is empty").into()) } else { Ok(path) }
}

/// Whether the path is written so that it can only mean a directory, as `a/` and `a/.` are.
pub fn ends_in_slash(path: &Path) -> bool {
    let last = path.as_os_str().as_encoded_bytes().rsplit(|&byte| byte == b'/').next();
    matches!(last, Some(b"" | b"." | b".."))
}

/// Whether both are one file, perhaps under two names.
pub fn same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// The paths in a directory, sorted.
pub fn children(directory: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(directory).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut children: Vec<_> = listed.or_cannot("list", directory)?;
    children.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    Ok(children)
}

/// The whole file, unless it is over the limit of what the step can `verb`.
pub fn read(path: &Path, limit: u64, verb: &str) -> Result<Vec<u8>> {
    let file = File::open(path).or_cannot("read", path)?;
    let size = file.metadata().or_cannot("read", path)?.len();
    let mut bytes = Vec::with_capacity(usize::try_from(size).ok().filter(|_| size <= limit).unwrap_or(0));
    // Files in /proc claim to be empty, so the size alone does not settle it.
    if size > limit || file.take(limit + 1).read_to_end(&mut bytes).or_cannot("read", path)? as u64 > limit {
        return Err(
            format!("{} is too large to {verb}: the limit is {} MiB", path.display(), limit >> 20).into()
        );
    }
    Ok(bytes)
}

/// Fails, in a dry run too, unless there is a directory to hold the path.
pub fn require_parent(path: &Path) -> Result<()> {
    let directory = parent(path);
    match inspect(directory, true)? {
        Some(found) if found.is_dir() => Ok(()),
        Some(found) => Err(mismatch(directory, &found, "a directory")),
        None => Err(format!("the directory {} does not exist; create it first", directory.display()).into()),
    }
}

/// A shell pattern, in which `*` also matches `/`.
pub fn pattern(text: &str) -> Result<glob::Pattern> {
    glob::Pattern::new(text).or_fail(format_args!("{text:?} is not a shell pattern"))
}

/// The times of access, modification and status change, in seconds since 1970.
#[expect(clippy::cast_precision_loss, reason = "microseconds are precise enough")]
pub fn times(of: &Metadata) -> [f64; 3] {
    [(of.atime(), of.atime_nsec()), (of.mtime(), of.mtime_nsec()), (of.ctime(), of.ctime_nsec())]
        .map(|(seconds, nanoseconds)| seconds as f64 + nanoseconds as f64 / 1e9)
}
