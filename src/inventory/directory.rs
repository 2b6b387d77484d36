//! Reading the files and directories that make up an inventory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diag::{Diagnostic, Source};
use crate::value::vault;

pub const YAML_EXTENSIONS: [&str; 3] = ["yml", "yaml", "json"];

pub fn unreadable(message: String) -> Diagnostic {
    Diagnostic::error("inventory", message)
}

fn cannot_read(path: &Path, error: &std::io::Error) -> Diagnostic {
    unreadable(format!("cannot read {}: {error}", path.display()))
}

pub fn read(file: &Path) -> Result<Arc<Source>, Diagnostic> {
    vault::read_source(file, "inventory")
}

/// The directory that holds a file; `.` for a bare name.
pub fn parent(file: &Path) -> &Path {
    file.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn extension(path: &Path) -> Option<&str> {
    path.extension()?.to_str()
}

/// Sorted by name, without hidden files and editors' backups.
pub fn entries(directory: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let listing = directory.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut names: Vec<_> = listing
        .map_err(|error| cannot_read(directory, &error))?
        .iter()
        .map(std::fs::DirEntry::file_name)
        .collect();
    names.retain(|name| !matches!(name.as_encoded_bytes(), [b'.', ..] | [.., b'~'] | [b'#', .., b'#']));
    names.sort();
    Ok(names.iter().map(|name| directory.join(name)).collect())
}

/// The path itself if it is no directory, or else every wanted file under it, in order.
pub fn files(path: &Path, wanted: &impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut found = Vec::new();
    walk(path, wanted, &mut vec![], &mut found)?;
    Ok(found)
}

fn walk(
    path: &Path,
    wanted: &impl Fn(&Path) -> bool,
    enclosing: &mut Vec<PathBuf>,
    found: &mut Vec<PathBuf>,
) -> Result<(), Diagnostic> {
    if !path.is_dir() {
        found.push(path.into());
        return Ok(());
    }
    let real = path.canonicalize().map_err(|error| cannot_read(path, &error))?;
    if enclosing.contains(&real) {
        return Err(unreadable(format!("{} links to a directory that holds it", path.display())));
    }
    enclosing.push(real);
    for entry in entries(path)?.iter().filter(|entry| wanted(entry) && !is_special(entry)) {
        walk(entry, wanted, enclosing, found)?;
    }
    enclosing.pop();
    Ok(())
}

/// A socket or a pipe, which could block a read for ever. A broken link is not: it must be reported.
pub fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}
