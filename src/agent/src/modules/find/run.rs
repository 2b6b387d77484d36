use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use super::criteria::Criteria;
use super::{Args, Entry, Found};
use crate::host::files::{Permissions, paths};
use crate::host::{Context, Done, Result, Run};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Found>> {
        let criteria = Criteria::new(&self)?;
        let deepest = if self.recurse { self.depth.unwrap_or(usize::MAX) } else { 1 };
        let (mut found, mut entered, mut names) = (Found::default(), HashSet::new(), Names::new());
        let roots = self.paths.iter().rev().map(|path| Ok((paths::require("paths", path)?.to_owned(), 0)));
        let mut pending = roots.collect::<Result<Vec<_>>>()?;
        while let Some((path, depth)) = pending.pop()
            && self.limit.is_none_or(|limit| found.files.len() < limit)
        {
            let mut visit = || {
                let here = paths::inspect(&path, false)?.ok_or_else(|| paths::missing(&path))?;
                if depth > 0 {
                    found.examined += 1;
                    if criteria.accept(&path, &here)? {
                        found.files.push(self.describe(context, &path, &here, &mut names)?);
                    }
                }
                let behind = if depth == 0 || self.follow { paths::inspect(&path, true)? } else { None };
                let target = behind.unwrap_or(here);
                if depth == 0 && !target.is_dir() {
                    return Err(paths::mismatch(&path, &target, "a directory"));
                }
                // A link may lead back to a directory above it.
                let mut is_new = || !self.follow || entered.insert((target.dev(), target.ino()));
                if depth < deepest && target.is_dir() && is_new() {
                    pending.extend(paths::children(&path)?.into_iter().rev().map(|child| (child, depth + 1)));
                }
                Ok(())
            };
            if let Err(failure) = visit() {
                found.skipped_paths.insert(path.display().to_string(), failure.message);
            }
            context.check()?;
        }
        found.matched = found.files.len();
        Ok(Done::unchanged(found))
    }
}

/// Owner and group by their IDs, since a look-up may start a process.
type Names = HashMap<(u32, u32), (String, String)>;

impl Args {
    fn describe(&self, context: &Context, path: &Path, found: &Metadata, names: &mut Names) -> Result<Entry> {
        path.to_str().ok_or("its name is not UTF-8")?;
        let held = Permissions::of(found);
        let (pw_name, gr_name) = names
            .entry((held.uid, held.gid))
            .or_insert_with(|| (held.owner(context), held.group(context)))
            .clone();
        let hashed = self.get_checksum && found.is_file();
        let [atime, mtime, ctime] = paths::times(found);
        let kind = found.file_type();
        let [isuid, isgid, _, rusr, wusr, xusr, rgrp, wgrp, xgrp, roth, woth, xoth] =
            std::array::from_fn(|place| held.mode & (0o4000 >> place) != 0);
        Ok(Entry {
            path: path.to_owned(),
            isdir: found.is_dir(),
            isreg: found.is_file(),
            islnk: found.is_symlink(),
            isblk: kind.is_block_device(),
            ischr: kind.is_char_device(),
            isfifo: kind.is_fifo(),
            issock: kind.is_socket(),
            isuid,
            isgid,
            rusr,
            wusr,
            xusr,
            rgrp,
            wgrp,
            xgrp,
            roth,
            woth,
            xoth,
            inode: found.ino(),
            dev: found.dev(),
            nlink: found.nlink(),
            mode: held.octal(),
            size: found.len(),
            uid: held.uid,
            gid: held.gid,
            pw_name,
            gr_name,
            atime,
            mtime,
            ctime,
            checksum: hashed.then(|| self.checksum_algorithm.of_file(context, path)).transpose()?,
        })
    }
}
