use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::criteria::Criteria;
use super::listing::Lister;
use super::{Args, Found};
use crate::host::files::paths;
use crate::host::{Context, Done, OrFail, Result, Run};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Found>> {
        let criteria = Criteria::new(&self)?;
        let deepest = if self.recurse { self.depth.unwrap_or(usize::MAX) } else { 1 };
        let (mut found, mut entered, mut lister) = (Found::default(), HashSet::new(), Lister::default());
        let roots =
            self.paths.iter().rev().map(|path| Ok((paths::require("paths", path)?.to_owned(), false, 0)));
        let mut pending = roots.collect::<Result<Vec<_>>>()?;
        while let Some((path, is_file, depth)) = pending.pop()
            && self.limit.is_none_or(|limit| lister.count() < limit)
        {
            let mut visit = || {
                let is_named = depth > 0 && criteria.accept_name(&path)?;
                found.examined += usize::from(depth > 0);
                if is_file && !is_named {
                    return Ok(());
                }
                let here = paths::inspect(&path, false)?.ok_or_else(|| paths::missing(&path))?;
                if is_named && criteria.accept(&path, &here)? {
                    path.to_str().ok_or("its name is not UTF-8")?;
                    let hashed = self.get_checksum && here.is_file();
                    let checksum =
                        hashed.then(|| self.checksum_algorithm.of_file(context, &path)).transpose()?;
                    lister.add(context, &path, &here, checksum);
                }
                let follows = here.is_symlink() && (depth == 0 || self.follow);
                let target = if follows { paths::inspect(&path, true)?.unwrap_or(here) } else { here };
                if depth == 0 && !target.is_dir() {
                    return Err(paths::mismatch(&path, &target, "a directory"));
                }
                // A link may lead back to a directory above it.
                let mut is_new = || !self.follow || entered.insert((target.dev(), target.ino()));
                if depth < deepest && target.is_dir() && is_new() {
                    pending.extend(
                        children(&path)?
                            .into_iter()
                            .rev()
                            .map(|(child, is_file)| (child, is_file, depth + 1)),
                    );
                }
                Ok(())
            };
            if let Err(failure) = visit() {
                found.skipped_paths.insert(path.display().to_string(), failure.message);
            }
            lister.check_size()?;
            context.check()?;
        }
        Ok(Done::unchanged(Found { matched: lister.count(), files: lister.listing, ..found }))
    }
}

/// Sorted, and each with whether it is a regular file, which the directory tells without a further call.
fn children(directory: &Path) -> Result<Vec<(PathBuf, bool)>> {
    let describe = |entry: fs::DirEntry| (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_file()));
    let listed =
        fs::read_dir(directory).and_then(|entries| entries.map(|entry| entry.map(describe)).collect());
    let mut children: Vec<_> = listed.or_cannot("list", directory)?;
    children.sort_unstable_by(|(one, _), (other, _)| one.as_os_str().cmp(other.as_os_str()));
    Ok(children)
}
