//! Puts an archive's entries below the destination, and nowhere else.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use super::Args;
use super::read::{Entry, Kind};
use crate::host::files::{Attributes, Content, Permissions, Writer, link_into_place, paths, state_diff};
use crate::host::{Context, OrFail, Result, accounts, compression};
use crate::protocol::Diff;

/// A diff shows the first changes only, so that a large archive cannot overflow the result.
const MAX_DIFF_BYTES: usize = 4 << 20;

pub struct Placer<'a> {
    context: &'a Context<'a>,
    args: &'a Args,
    root: PathBuf,
    asked: Attributes,
    owners: HashMap<[(String, u64); 2], [String; 2]>,
    /// They get their modes last, which may forbid writing in them.
    directories: Vec<(PathBuf, Attributes, bool)>,
    diff_bytes: usize,
    pub changed: bool,
    pub diffs: Vec<Diff>,
}

impl<'a> Placer<'a> {
    pub fn new(context: &'a Context<'a>, args: &'a Args) -> Result<Self> {
        Ok(Self {
            context,
            args,
            root: paths::resolve(&args.dest)?,
            asked: args.wanted_attributes(context, args.mode.as_ref())?,
            owners: HashMap::new(),
            directories: Vec::new(),
            diff_bytes: 0,
            changed: false,
            diffs: Vec::new(),
        })
    }

    /// Where the entry goes, given the links that are on the disk now.
    pub fn check(&self, name: &Path, kind: &Kind) -> Result<PathBuf> {
        let written = self.root.join(name);
        let path = match kind {
            Kind::Directory => paths::resolve(&written)?,
            _ => paths::resolve(paths::parent(&written))?.join(name.file_name().unwrap_or_default()),
        };
        if !path.starts_with(&self.root) {
            let (name, path) = (name.display(), path.display());
            return Err(
                format!("the archive's entry {name} leads out of `dest` through a link, to {path}").into()
            );
        }
        match paths::inspect(&path, false)? {
            Some(found) if found.is_dir() != (*kind == Kind::Directory) => {
                Err(paths::mismatch(&path, &found, "what the archive has there"))
            }
            _ => Ok(path),
        }
    }

    pub fn place(&mut self, name: &Path, kind: &Kind, entry: &Entry, reader: &mut dyn Read) -> Result<()> {
        let context = self.context;
        context.check()?;
        // Again, since a link that was just unpacked may have changed where an older one leads.
        let path = self.check(name, kind)?;
        let found = paths::inspect(&path, false)?;
        let is_newer = found.as_ref().zip(entry.modified).is_some_and(|(found, time)| found.mtime() > time);
        if self.args.keep_newer && is_newer && *kind != Kind::Directory {
            return Ok(());
        }
        let attributes = self.attributes(entry)?;
        self.asked.with_mode(None)?.make_directories(context, paths::parent(&path))?;
        match kind {
            Kind::Directory => {
                if attributes.with_mode(Some("0700"))?.make_directories(context, &path)? {
                    self.record([state_diff(&path, "absent", "directory")]);
                }
                self.directories.push((path, attributes, found.is_none()));
            }
            Kind::Symlink(target) => {
                if fs::read_link(&path).ok().is_none_or(|existing| existing.as_os_str() != target.as_os_str())
                {
                    self.link(&path, target, |new| std::os::unix::fs::symlink(target, new))?;
                    self.settle(&path, &attributes, true)?;
                } else {
                    self.settle(&path, &attributes, false)?;
                }
            }
            Kind::HardLink(target) => {
                let target = self.check(target, &Kind::File)?;
                if !found
                    .zip(paths::inspect(&target, false)?)
                    .is_some_and(|(one, other)| paths::same_file(&one, &other))
                {
                    self.link(&path, &target, |new| fs::hard_link(&target, new))?;
                }
            }
            Kind::File | Kind::Special => self.write(&path, attributes, entry, reader)?,
        }
        Ok(())
    }

    pub fn finish<'n>(&mut self, names: impl Iterator<Item = &'n PathBuf>) -> Result<()> {
        for (path, attributes, is_new) in std::mem::take(&mut self.directories).iter().rev() {
            self.settle(path, attributes, *is_new)?;
        }
        for name in names {
            for diff in self.asked.mark(self.context, &self.root.join(name), false)? {
                self.record([diff]);
            }
        }
        Ok(())
    }

    fn write(
        &mut self,
        path: &Path,
        attributes: Attributes,
        entry: &Entry,
        reader: &mut dyn Read,
    ) -> Result<()> {
        let spooled = compression::spool(self.context, reader)?;
        let content = Content::file(self.context, spooled.path())?;
        let written = Writer { attributes, unsafe_writes: self.args.unsafe_writes, ..Writer::plain() }
            .install(self.context, path, &content)?;
        if written.changed {
            self.record(written.diffs);
            let time = entry
                .modified
                .and_then(|time| UNIX_EPOCH.checked_add(Duration::from_secs(time.try_into().ok()?)));
            // A mode may forbid even its owner to open the file, which then keeps the time of now.
            if let Some((time, file)) = time.filter(|_| !self.context.dry).zip(File::open(path).ok()) {
                file.set_modified(time).or_cannot("set the time of", path)?;
            }
        }
        Ok(())
    }

    fn link(
        &mut self,
        path: &Path,
        target: &Path,
        make: impl FnMut(&Path) -> std::io::Result<()>,
    ) -> Result<()> {
        let before = if path.symlink_metadata().is_ok() { "other" } else { "absent" };
        self.record([state_diff(path, before, &format!("link to {}", target.display()))]);
        if self.context.dry { Ok(()) } else { link_into_place(path, make) }
    }

    fn settle(&mut self, path: &Path, attributes: &Attributes, is_new: bool) -> Result<()> {
        if let Some(found) = paths::inspect(path, false)? {
            let (before, after) = (Permissions::of(&found), attributes.apply(self.context, path, &found)?);
            if before != after && !is_new {
                self.record(before.diff(self.context, path, after));
            }
        }
        Ok(())
    }

    /// As with tar, only root takes over owners and set-ID bits.
    fn attributes(&mut self, entry: &Entry) -> Result<Attributes> {
        let (context, args) = (self.context, self.args);
        let is_root = rustix::process::geteuid().is_root();
        let stored = entry.owner.as_ref().filter(|_| is_root).map(|owner| {
            let [(user, uid), (group, gid)] = owner;
            &*self.owners.entry(owner.clone()).or_insert_with(|| {
                [(accounts::user_id(context, user), uid), (accounts::group_id(context, group), gid)]
                    .map(|(named, id)| named.map_or(*id, u64::from).to_string())
            })
        });
        let owner = args.owner.as_deref().or(stored.map(|[user, _]| user.as_str()));
        let group = args.group.as_deref().or(stored.map(|[_, group]| group.as_str()));
        let mode = entry.mode & if is_root { 0o7777 } else { 0o1777 };
        let asked = self.asked.plan(Permissions { mode, uid: 0, gid: 0 }, entry.kind == Kind::Directory);
        Attributes::new(context, None, owner, group)?.with_mode(Some(&asked.octal()))
    }

    fn record(&mut self, diffs: impl IntoIterator<Item = Diff>) {
        self.changed = true;
        for diff in diffs {
            self.diff_bytes += diff.subject.len() + diff.before.len() + diff.after.len();
            self.diffs.extend((self.diff_bytes <= MAX_DIFF_BYTES).then_some(diff));
        }
    }
}
