//! Lists what `src` holds, and works out where each entry goes.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use super::Copied;
use super::files::Files;
use super::run::Copier;
use crate::host::files::{Attributes, Content, Permissions, link_into_place, paths, state_diff};
use crate::host::{Context, Done, Result};
use crate::protocol::{Diff, UploadKind};

/// The source itself comes first, and parents come before their children.
pub(super) struct Entry {
    relative: PathBuf,
    mode: u32,
    is_directory: bool,
    /// The path of an entry that is not an upload.
    on_host: Option<PathBuf>,
    /// What it points to, if it is to be copied as a link.
    link: Option<PathBuf>,
}

pub(super) fn uploaded(context: &Context) -> Result<Vec<Entry>> {
    let entries = context.uploads.iter().map(|upload| {
        let relative = PathBuf::from(&upload.path);
        if !relative.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(format!("the upload {} would land outside `dest`", upload.path).into());
        }
        let is_directory = matches!(upload.kind, UploadKind::Directory);
        Ok(Entry { relative, mode: upload.mode, is_directory, on_host: None, link: None })
    });
    entries.collect()
}

/// `src` itself is always followed.
pub(super) fn on_host(context: &Context, src: &Path, follow: bool) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    walk(context, src, Path::new(""), follow, &mut Vec::new(), &mut entries)?;
    Ok(entries)
}

fn walk(
    context: &Context,
    path: &Path,
    relative: &Path,
    follow: bool,
    above: &mut Vec<Metadata>,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    context.check()?;
    let link = fs::read_link(path).ok().filter(|_| !follow && !above.is_empty());
    let found = paths::inspect(path, link.is_none())?.ok_or_else(|| paths::missing(path))?;
    let is_directory = found.is_dir();
    if !is_directory && !found.is_file() && link.is_none() {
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
        link,
    });
    if is_directory {
        above.push(found);
        for child in paths::children(path)? {
            walk(
                context,
                &child,
                &relative.join(child.file_name().unwrap_or_default()),
                follow,
                above,
                entries,
            )?;
        }
        above.pop();
    }
    Ok(())
}

impl Entry {
    fn content<'a>(&'a self, context: &Context<'a>, index: usize) -> Result<Content<'a>> {
        match &self.on_host {
            Some(path) => Content::file(context, path),
            None => Content::upload(context, index),
        }
    }

    fn put<'a>(
        &'a self,
        copier: &mut Copier<'a>,
        directories: &Attributes,
        files: &mut Files<'a>,
        index: usize,
        path: &Path,
    ) -> Result<(bool, Vec<Diff>)> {
        let (context, inherits) = (copier.context, self.on_host.is_some());
        match &self.link {
            Some(_) if copier.spares(path)? => Ok((false, Vec::new())),
            Some(target) => put_link(context, directories, path, target),
            None if self.is_directory && inherits && !directories.has_mode() => {
                // Its owner must be able to fill it.
                put_directory(context, &directories.with_bits(self.mode | 0o700)?, path, true)
            }
            None if self.is_directory => put_directory(context, directories, path, true),
            None => {
                let written = files.put(copier, path, self.content(context, index)?, self.mode, inherits)?;
                Ok(written.map(|written| (written.changed, written.diffs)).unwrap_or_default())
            }
        }
    }
}

/// Into a directory, the file goes under the name of `src`.
pub(super) fn copy_single(
    copier: &mut Copier,
    directories: &Attributes,
    src: &Path,
    dest: &Path,
    content: &Content,
    mode: u32,
) -> Result<Done<Copied>> {
    if !paths::ends_in_slash(dest) && !dest.is_dir() {
        paths::require_parent(dest)?;
        return copier.put_single(dest, content, mode);
    }
    let made = directories.make_directories(copier.context, dest)?;
    let dest = dest.join(src.file_name().unwrap_or_default());
    copier.put_single(&dest, content, mode).map_err(|failure| failure.changed(made))
}

pub(super) fn copy<'a>(
    copier: &mut Copier<'a>,
    directories: &Attributes,
    src: &Path,
    entries: &'a [Entry],
    dest: &Path,
) -> Result<Done<Copied>> {
    let (context, name) = (copier.context, src.file_name().unwrap_or_default());
    let source = entries.first().ok_or("the controller sent nothing for `src`")?;
    if !source.is_directory {
        return copy_single(copier, directories, src, dest, &source.content(context, 0)?, source.mode);
    }

    let only_contents = paths::ends_in_slash(src);
    let root = if only_contents { dest.to_owned() } else { dest.join(name) };
    if source.on_host.is_some() {
        let (from, to) = (paths::resolve(src)?, paths::resolve(&root)?);
        if to != from && to.starts_with(from) {
            return Err(format!("cannot copy {} into itself", src.display()).into());
        }
    }
    let (mut changed, mut diffs, mut files) = (false, Vec::new(), Files::default());
    for (index, entry) in entries.iter().enumerate() {
        let path = root.join(&entry.relative).components().collect::<PathBuf>();
        let outcome = context.check().and_then(|()| {
            if index == 0 && only_contents {
                // A `dest` that only receives the contents is not itself a copy of anything.
                put_directory(context, directories, &path, false)
            } else {
                entry.put(copier, directories, &mut files, index, &path)
            }
        });
        let (entry_changed, entry_diffs) = outcome.map_err(|failure| failure.changed(changed))?;
        changed |= entry_changed;
        diffs.extend(entry_diffs);
    }
    let finished = files.finish(copier, &mut |written| {
        changed |= written.changed;
        diffs.extend(written.diffs);
    });
    finished.map_err(|failure| failure.changed(changed))?;
    diffs.sort_by(|one, other| Path::new(&one.subject).cmp(Path::new(&other.subject)));
    Ok(Done::new(changed, Copied { dest: root, state: "directory".into(), ..Copied::default() })
        .with_diffs(diffs))
}

fn put_link(
    context: &Context,
    attributes: &Attributes,
    path: &Path,
    target: &Path,
) -> Result<(bool, Vec<Diff>)> {
    let before = match paths::inspect(path, false)? {
        Some(found) if found.is_dir() => return Err(paths::mismatch(path, &found, "a symbolic link")),
        Some(_) if fs::read_link(path).is_ok_and(|existing| existing.as_os_str() == target) => {
            return Ok((false, Vec::new()));
        }
        Some(_) => "other",
        None => "absent",
    };
    if !context.dry {
        link_into_place(path, |link| std::os::unix::fs::symlink(target, link))?;
        paths::inspect(path, false)?.map(|made| attributes.apply(context, path, &made)).transpose()?;
    }
    Ok((true, vec![state_diff(path, before, &format!("link to {}", target.display()))]))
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
