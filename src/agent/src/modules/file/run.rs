use std::fs::{self, File, Metadata};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::times::Times;
use super::{Args, Managed, State, links};
use crate::host::files::{Attributes, Lock, Permissions, paths, state_diff};
use crate::host::platform::mounts;
use crate::host::{Context, Done, OrFail, Result, Run};
use crate::protocol::Diff;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Managed>> {
        // Without its trailing slash, the path of a link names the link.
        let mut path: PathBuf = paths::require("path", &self.path)?.components().collect();
        // As with `ln`, a hard link to be made at a directory goes into it.
        if self.state == Some(State::Hard) && path.is_dir() {
            path.extend(self.src.as_deref().and_then(Path::file_name));
        }
        let state = self.state.unwrap_or(if self.recurse { State::Directory } else { State::File });
        let follows = self.follow && matches!(state, State::File | State::Directory | State::Touch);
        let target = if follows && path.is_symlink() { paths::resolve(&path)? } else { path.clone() };
        let _lock = Lock::on(context, &target)?;
        if self.recurse && !matches!(state, State::Directory | State::Absent) {
            return Err("`recurse` needs state=\"directory\"".into());
        }
        if self.src.is_some() && self.state.is_none() {
            return Err("`src` needs state=\"link\" or state=\"hard\"".into());
        }
        if state == State::Absent {
            let diff = remove(context, &self.path, &path)?;
            let managed =
                Managed { dest: path.clone(), path, state: state.to_string(), ..Managed::default() };
            return Ok(Done::new(diff.is_some(), managed).with_diffs(diff));
        }

        let mut change = Change {
            context,
            attributes: self.wanted_attributes(context, self.mode.as_ref())?,
            times: Times::new(&self, state == State::Touch)?,
            changed: false,
            diffs: Vec::new(),
        };
        let (state, permissions) =
            change.make(&self, &target, state).map_err(|failure| failure.changed(change.changed))?;
        let mut managed = Managed {
            size: target.symlink_metadata().ok().map(|found| found.len()),
            dest: path.clone(),
            path,
            state: state.to_owned(),
            src: self.src,
            ..Managed::default()
        };
        if let Some(permissions) = permissions {
            managed = managed.held_as(context, permissions);
        }
        Ok(Done::new(change.changed, managed).with_diffs(change.diffs))
    }
}

struct Change<'a> {
    context: &'a Context<'a>,
    attributes: Attributes,
    times: Times,
    changed: bool,
    diffs: Vec<Diff>,
}

impl Change<'_> {
    /// Gives what is at the path afterwards, and its permissions where they can be told.
    fn make(
        &mut self,
        args: &Args,
        path: &Path,
        state: State,
    ) -> Result<(&'static str, Option<Permissions>)> {
        let context = self.context;
        if matches!(state, State::Link | State::Hard) {
            let made = if state == State::Link { links::symbolic } else { links::hard }(context, args, path)?;
            let predicted = context.dry && made.is_some();
            self.record(made);
            let found = if predicted { None } else { paths::inspect(path, args.follow)? };
            let permissions = found.map(|found| self.adjust(path, &found)).transpose()?;
            return Ok((if state == State::Link { "link" } else { "hard" }, permissions));
        }

        let Some(found) = paths::inspect(path, false)? else { return self.create(path, state) };
        match args.state {
            Some(State::File) if found.is_dir() => return Err(paths::mismatch(path, &found, "a file")),
            _ if state == State::Directory && !found.is_dir() => {
                return Err(paths::mismatch(path, &found, "a directory"));
            }
            _ => {}
        }
        let permissions =
            if args.recurse { self.adjust_tree(path, &found) } else { self.adjust(path, &found) }?;
        Ok((kind_of(&found), Some(permissions)))
    }

    fn create(&mut self, path: &Path, state: State) -> Result<(&'static str, Option<Permissions>)> {
        let (context, is_directory) = (self.context, state == State::Directory);
        let planned = self.attributes.plan(Permissions::fresh(path, is_directory), is_directory);
        match state {
            State::Directory => drop(self.attributes.make_directories(context, path)?),
            State::Touch if context.dry => paths::require_parent(path)?,
            State::Touch => {
                paths::require_parent(path)?;
                // Never more open than asked for, not even for a moment.
                File::options()
                    .append(true)
                    .create(true)
                    .mode(planned.mode & 0o777)
                    .open(path)
                    .or_cannot("create", path)?;
            }
            _ => return Err(format!("{}; state=\"touch\" creates a file", paths::missing(path)).into()),
        }
        let kind = if is_directory { "directory" } else { "file" };
        self.record(Some(state_diff(path, "absent", kind)));
        let Some(found) = paths::inspect(path, false)? else { return Ok((kind, Some(planned))) };
        let permissions = self.attributes.settled(planned).apply(context, path, &found)?;
        self.times.apply(context, path, &found)?;
        self.attributes.mark(context, path, false)?;
        Ok((kind, Some(permissions)))
    }

    fn record(&mut self, diff: Option<Diff>) {
        self.changed |= diff.is_some();
        self.diffs.extend(diff);
    }

    fn adjust(&mut self, path: &Path, found: &Metadata) -> Result<Permissions> {
        let (before, after) = (Permissions::of(found), self.attributes.apply(self.context, path, found)?);
        self.changed |= before != after;
        self.diffs.extend(before.diff(self.context, path, after));
        self.changed |= self.times.apply(self.context, path, found)?;
        for diff in self.attributes.mark(self.context, path, !found.is_symlink())? {
            self.record(Some(diff));
        }
        Ok(after)
    }

    fn adjust_tree(&mut self, path: &Path, found: &Metadata) -> Result<Permissions> {
        self.context.check()?;
        // The owner needs a directory open to go through it: open it first, or shut it last.
        let opens = self.attributes.plan(Permissions::of(found), true).mode & 0o500 == 0o500;
        let early = (opens || !found.is_dir()).then(|| self.adjust(path, found)).transpose()?;
        for child in if found.is_dir() { paths::children(path)? } else { Vec::new() } {
            // In a directory that is in use, files come and go.
            if let Some(found) = paths::inspect(&child, false)? {
                match self.adjust_tree(&child, &found) {
                    Err(failure) if paths::inspect(&child, false)?.is_some() => return Err(failure),
                    _ => {}
                }
            }
        }
        early.map_or_else(|| self.adjust(path, found), Ok)
    }
}

pub(super) fn kind_of(found: &Metadata) -> &'static str {
    match found.file_type() {
        kind if kind.is_dir() => "directory",
        kind if kind.is_symlink() => "link",
        _ => "file",
    }
}

fn remove(context: &Context, written: &Path, path: &Path) -> Result<Option<Diff>> {
    let last = written.to_string_lossy();
    if matches!(last.trim_end_matches('/').rsplit('/').next(), Some("" | "." | "..")) {
        return Err(
            format!("refusing to remove {last}: the path must end in the name of what is to go").into()
        );
    }
    let Some(found) = paths::inspect(path, false)? else { return Ok(None) };
    if found.is_dir() {
        mounts::require_none_within(path)?;
    }
    if !context.dry {
        let removed = if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        removed.or_cannot("remove", path).map_err(|failure| failure.changed(found.is_dir()))?;
    }
    Ok(Some(state_diff(path, kind_of(&found), "absent")))
}
