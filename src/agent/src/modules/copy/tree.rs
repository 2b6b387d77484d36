//! Lists what `src` holds, and works out where each entry goes.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use super::Copied;
use super::run::Copier;
use crate::host::files::{Attributes, Content, Permissions, paths, state_diff};
use crate::host::{Context, Done, Result};
use crate::protocol::{Diff, UploadKind};

/// The source itself comes first, and parents come before their children.
pub(super) struct Entry {
    relative: PathBuf,
    mode: u32,
    is_directory: bool,
    /// The path of an entry that is not an upload.
    on_host: Option<PathBuf>,
}

pub(super) fn uploaded(context: &Context) -> Result<Vec<Entry>> {
    let entries = context.uploads.iter().map(|upload| {
        let relative = PathBuf::from(&upload.path);
        if !relative.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(format!("the upload {} would land outside `dest`", upload.path).into());
        }
        let is_directory = matches!(upload.kind, UploadKind::Directory);
        Ok(Entry { relative, mode: upload.mode, is_directory, on_host: None })
    });
    entries.collect()
}

/// Symbolic links are followed.
pub(super) fn on_host(context: &Context, src: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    walk(context, src, Path::new(""), &mut Vec::new(), &mut entries)?;
    Ok(entries)
}

fn walk(
    context: &Context,
    path: &Path,
    relative: &Path,
    above: &mut Vec<Metadata>,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    context.check()?;
    let found = paths::inspect(path, true)?.ok_or_else(|| paths::missing(path))?;
    let is_directory = found.is_dir();
    if !is_directory && !found.is_file() {
        return Err(paths::mismatch(path, &found, "a regular file or a directory"));
    }
    if above.iter().any(|parent| paths::same_file(parent, &found)) {
        return Err(format!("{} links to a directory that holds it", path.display()).into());
    }
    entries.push(Entry {
        relative: relative.into(),
        mode: found.mode(),
        is_directory,
        on_host: Some(path.into()),
    });
    if is_directory {
        above.push(found);
        for child in paths::children(path)? {
            walk(context, &child, &relative.join(child.file_name().unwrap_or_default()), above, entries)?;
        }
        above.pop();
    }
    Ok(())
}

impl Entry {
    fn put(&self, copier: &mut Copier, index: usize, dest: &Path) -> Result<Done<Copied>> {
        let content = match &self.on_host {
            Some(path) => Content::file(copier.context, path)?,
            None => Content::upload(copier.context, index)?,
        };
        copier.put(dest, &content, self.mode)
    }
}

pub(super) fn copy(
    copier: &mut Copier,
    directories: &Attributes,
    src: &Path,
    entries: &[Entry],
    dest: &Path,
) -> Result<Done<Copied>> {
    let (context, name) = (copier.context, src.file_name().unwrap_or_default());
    let source = entries.first().ok_or("the controller sent nothing for `src`")?;
    if !source.is_directory {
        if !paths::ends_in_slash(dest) && !dest.is_dir() {
            paths::require_parent(dest)?;
            return source.put(copier, 0, dest);
        }
        let made = directories.make_directories(context, dest)?;
        return source.put(copier, 0, &dest.join(name)).map_err(|failure| failure.changed(made));
    }

    let only_contents = paths::ends_in_slash(src);
    let root = if only_contents { dest.to_owned() } else { dest.join(name) };
    if source.on_host.is_some() {
        let (from, to) = (paths::resolve(src)?, paths::resolve(&root)?);
        if to != from && to.starts_with(from) {
            return Err(format!("cannot copy {} into itself", src.display()).into());
        }
    }
    let (mut changed, mut diffs) = (false, Vec::new());
    for (index, entry) in entries.iter().enumerate() {
        let path = root.join(&entry.relative).components().collect::<PathBuf>();
        let outcome = context.check().and_then(|()| {
            if entry.is_directory {
                // A `dest` that only receives the contents is not itself a copy of anything.
                put_directory(context, directories, &path, index > 0 || !only_contents)
            } else {
                entry.put(copier, index, &path).map(|done| (done.changed, done.diffs))
            }
        });
        let (entry_changed, entry_diffs) = outcome.map_err(|failure| failure.changed(changed))?;
        changed |= entry_changed;
        diffs.extend(entry_diffs);
    }
    Ok(Done::new(changed, Copied { dest: root, ..Copied::default() }).with_diffs(diffs))
}

/// One that exists keeps its mode, and takes the owner and group if it is a copy.
fn put_directory(
    context: &Context,
    attributes: &Attributes,
    path: &Path,
    is_copy: bool,
) -> Result<(bool, Vec<Diff>)> {
    if attributes.make_directories(context, path)? {
        return Ok((true, vec![state_diff(path, "absent", "directory")]));
    }
    let Some(found) = paths::inspect(path, false)?.filter(|_| is_copy) else {
        return Ok((false, Vec::new()));
    };
    let (before, after) =
        (Permissions::of(&found), attributes.with_mode(None)?.apply(context, path, &found)?);
    Ok((before != after, before.diff(context, path, after).into_iter().collect()))
}
