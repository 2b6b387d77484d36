use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

use super::pack::{self, Item};
use super::{Args, Format, Packed};
use crate::host::files::{Attributes, Content, Writer, checksum, paths};
use crate::host::platform::mounts;
use crate::host::{Context, Done, OrFail, Result, Run, compression};
use crate::sha256::Sha256;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Packed>> {
        let attributes =
            Attributes::new(context, self.mode.as_ref(), self.owner.as_deref(), self.group.as_deref())?;
        let (mut roots, mut missing, mut arcroot) = (Vec::new(), Vec::new(), None::<PathBuf>);
        for given in &self.path {
            let matches = expand(paths::require("path", given)?)?;
            missing.extend(matches.is_empty().then(|| given.clone()));
            // One that is missing counts, so that the names in the archive do not depend on it.
            for root in if matches.is_empty() { std::slice::from_ref(given) } else { &matches } {
                let above = if paths::ends_in_slash(given) { root } else { paths::parent(root) };
                let shared =
                    arcroot.as_deref().unwrap_or(above).ancestors().find(|one| above.starts_with(one));
                arcroot = shared.map(Path::to_owned);
            }
            roots.extend(matches);
        }
        let lone = match &self.path[..] {
            [given] if roots.is_empty() || given.is_file() => Some(given),
            _ => None,
        };
        let dest = self.dest.clone().or(lone.map(|file| file.with_added_extension(self.format.to_string())));
        let dest = dest.ok_or("give `dest`: only a single file has a default")?;
        paths::require_parent(paths::require("dest", &dest)?)?;

        let arcroot = arcroot.unwrap_or_default();
        let is_only_dest = !roots.is_empty() && roots.iter().all(|root| is_same(root, &dest));
        if self.remove {
            roots.iter().try_for_each(|root| require_removable(root, &arcroot))?;
        }
        let items = self.gather(context, roots.clone(), &arcroot, &dest)?;
        let archived = items.iter().map(|item| item.path.display().to_string()).collect();
        let whole = if lone.is_some() && !self.force_archive { "compress" } else { "archive" };
        let dest_state = if missing.is_empty() { whole } else { "incomplete" }.to_owned();
        let result =
            Packed { dest: dest.clone(), archived, missing, arcroot, dest_state, expanded_paths: roots };
        let guarded = self.remove && dest.exists();
        if guarded && items.iter().all(|item| item.found.is_dir()) {
            return Ok(Done::unchanged(result));
        } else if result.missing.len() == self.path.len() {
            let listed: Vec<_> = self.path.iter().map(|path| path.display().to_string()).collect();
            return Err(format!("there is nothing to pack at {}", listed.join(", ")).into());
        } else if is_only_dest {
            return Err(
                format!("{} would be packed into itself; choose another `dest`", dest.display()).into()
            );
        }

        let built = self.build(context, &items, lone.filter(|_| !self.force_archive))?;
        let packed = Content::file(context, built.path())?;
        if guarded && checksum::of_file::<Sha256>(context, &dest)? != packed.sha256 {
            let why = "may hold the only copy of what an earlier run removed; choose another `dest`";
            return Err(format!("{} {why}", dest.display()).into());
        }
        if self.remove && !context.dry {
            items.iter().try_for_each(require_unchanged)?;
        }
        let written = Writer { attributes, ..Writer::plain() }.install(context, &dest, &packed)?;
        if self.remove && !context.dry {
            items.iter().rev().try_for_each(remove).map_err(|failure| failure.changed(true))?;
        }
        Ok(Done::new(written.changed || self.remove, result).with_diffs(written.diffs))
    }
}

impl Args {
    /// Sorted, so that a directory comes before what it holds. Devices, pipes and sockets are left out.
    fn gather(
        &self,
        context: &Context,
        mut pending: Vec<PathBuf>,
        arcroot: &Path,
        dest: &Path,
    ) -> Result<Vec<Item>> {
        let excluded =
            self.exclude_path.iter().flatten().map(|path| expand(path)).collect::<Result<Vec<_>>>()?.concat();
        let patterns = self.exclusion_patterns.iter().flatten().map(|text| paths::pattern(text));
        let patterns = patterns.collect::<Result<Vec<_>>>()?;
        let itself = paths::inspect(dest, false)?;
        let mut items = BTreeMap::new();
        while let Some(path) = pending.pop() {
            context.check()?;
            let Some(found) = paths::inspect(&path, path == arcroot)? else { continue };
            let name = path.strip_prefix(arcroot).unwrap_or(&path).to_owned();
            let forms = [&name, &path, Path::new(path.file_name().unwrap_or_default())];
            if excluded.iter().any(|excluded| path.starts_with(excluded))
                || patterns.iter().any(|pattern| forms.iter().any(|form| pattern.matches_path(form)))
                || itself.as_ref().is_some_and(|itself| paths::same_file(itself, &found))
            {
                continue;
            }
            if found.is_dir() {
                pending.extend(paths::children(&path)?);
            }
            if path != arcroot && (found.is_dir() || found.is_file() || found.is_symlink()) {
                items.insert(name.clone(), Item { path, name, found });
            }
        }
        Ok(items.into_values().collect())
    }

    fn build(&self, context: &Context, items: &[Item], lone: Option<&PathBuf>) -> Result<NamedTempFile> {
        let program = match self.format {
            Format::Tar => return pack::tar(context, items),
            Format::Zip => return pack::zip(context, items),
            Format::Gz => "gzip",
            Format::Bz2 => "bzip2",
            Format::Xz => "xz",
            Format::Zst => "zstd",
        };
        match lone {
            Some(file) => compression::compress(context, program, file),
            None => compression::compress(context, program, pack::tar(context, items)?.path()),
        }
    }
}

/// A path that exists is never read as a pattern.
fn expand(given: &Path) -> Result<Vec<PathBuf>> {
    let mut path: PathBuf = path::absolute(given).or_cannot("resolve", given)?.components().collect();
    if path.components().any(|part| part == path::Component::ParentDir) {
        path = paths::resolve(&path)?;
    }
    if paths::inspect(&path, false)?.is_some() {
        return Ok(vec![path]);
    }
    let matches = glob::glob(&path.to_string_lossy()).or_cannot("read the pattern", given)?;
    matches.map(|found| found.or_cannot("look for", given)).collect()
}

fn is_same(one: &Path, other: &Path) -> bool {
    one.metadata().is_ok_and(|one| other.metadata().is_ok_and(|other| paths::same_file(&one, &other)))
}

/// The archive's own root stays, so it may be a mount point.
fn require_removable(root: &Path, arcroot: &Path) -> Result<()> {
    let removed = if root == arcroot { paths::children(root)? } else { vec![root.to_owned()] };
    removed.iter().filter(|path| path.is_dir()).try_for_each(|path| mounts::require_none_within(path))
}

/// What was added to a log while it was packed is not in the archive.
fn require_unchanged(Item { path, found, .. }: &Item) -> Result<()> {
    let stamp = |of: &Metadata| (of.ino(), of.len(), of.modified().ok());
    if found.is_dir() || paths::inspect(path, false)?.is_some_and(|now| stamp(&now) == stamp(found)) {
        return Ok(());
    }
    Err(format!("{} changed while it was packed; stop what writes to it, or drop `remove`", path.display())
        .into())
}

/// A directory stays if it holds something that was left out.
fn remove(item: &Item) -> Result<()> {
    match if item.found.is_dir() { fs::remove_dir(&item.path) } else { fs::remove_file(&item.path) } {
        Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
        removed => removed.or_cannot("remove", &item.path),
    }
}
