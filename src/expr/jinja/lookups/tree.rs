//! Everything under some directories, described for `file` and `template`.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use indexmap::IndexMap;
use walkdir::{DirEntry, WalkDir};

use super::paths::absolute;
use crate::expr::Directory;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::Value;

/// Of two entries with one relative path, the earlier directory's counts. A missing directory has none.
pub fn filetree(roots: &[String], directory: &Directory) -> Outcome<Vec<Value>> {
    let accounts =
        ["/etc/passwd", "/etc/group"].map(|path| std::fs::read_to_string(path).unwrap_or_default());
    let mut found = IndexMap::new();
    for root in roots.iter().filter(|root| directory.exists(root)) {
        let root = directory.on_disk(root).ok_or("the standard library's files cannot be listed")?;
        for entry in WalkDir::new(&root).min_depth(1).sort_by_file_name() {
            data::check_length(found.len() + 1)?;
            let entry = entry.map_err(|error| error.to_string())?;
            let path =
                entry.path().strip_prefix(&root).unwrap_or(entry.path()).to_string_lossy().into_owned();
            let described = describe(&entry, &root, &path, &accounts)
                .map_err(|error| format!("cannot read {}: {error}", entry.path().display()))?;
            found.entry(path).or_insert(described);
        }
    }
    Ok(found.into_values().flatten().collect())
}

fn describe(
    entry: &DirEntry,
    root: &Path,
    path: &str,
    accounts: &[String; 2],
) -> std::io::Result<Option<Value>> {
    let (metadata, [users, groups]) = (entry.metadata()?, accounts);
    let (state, source) = match entry.file_type() {
        kind if kind.is_symlink() => ("link", Some(entry.path().read_link()?.to_string_lossy().into())),
        kind if kind.is_file() => ("file", Some(absolute(entry.path()))),
        kind if kind.is_dir() => ("directory", None),
        _ => return Ok(None),
    };
    let place = [("root", absolute(root)), ("path", path.into()), ("state", state.into())];
    let details = [
        ("uid", metadata.uid().into()),
        ("gid", metadata.gid().into()),
        ("owner", name_of(metadata.uid(), users)),
        ("group", name_of(metadata.gid(), groups)),
        ("mode", format!("0{:03o}", metadata.mode() & 0o7777).into()),
        ("size", metadata.size().into()),
        ("mtime", metadata.mtime().into()),
        ("ctime", metadata.ctime().into()),
    ];
    let source = source.map(|source| ("src", source));
    Ok(Some(Value::from_pairs(place.into_iter().chain(source).chain(details))))
}

fn name_of(id: u32, table: &str) -> Value {
    let line = table.lines().find(|line| line.split(':').nth(2) == Some(&id.to_string()));
    line.and_then(|line| line.split(':').next()).map_or_else(|| id.into(), Value::from)
}
