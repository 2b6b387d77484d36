use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use super::place::Placer;
use super::read::{self, Kind};
use super::{Args, Unpacked};
use crate::host::files::{Content, Permissions, paths};
use crate::host::{Context, Done, OrFail, Result, Run, compression, http};

/// The entries to unpack, by their names below `dest`, each with its place in the archive.
/// Of several with one name, the last counts.
type Plan = BTreeMap<PathBuf, (usize, Kind)>;

impl Run for Args {
    fn run(mut self, context: &Context) -> Result<Done<Unpacked>> {
        self.absorb_options()?;
        let mut result = Unpacked {
            dest: self.dest.clone(),
            state: "directory".into(),
            files: self.list_files.then(Vec::new),
            ..Unpacked::default()
        };
        if let Some(found) = paths::inspect(&self.dest, true)? {
            result = result.held_as(context, Permissions::of(&found));
        }
        if self.creates.as_ref().is_some_and(|path| path.exists()) {
            return Ok(Done::unchanged(result));
        }
        paths::require_parent(&paths::require("dest", &self.dest)?.join("entry"))?;
        let received = self.receive(context)?;
        let packed = received.as_ref().map_or(self.src.as_path(), NamedTempFile::path);
        let expanded = compression::expand(context, packed)?;
        let archive = expanded.as_ref().map_or(packed, NamedTempFile::path);

        let mut placer = Placer::new(context, &self)?;
        let plan = self.plan(context, archive)?;
        for (name, (_, kind)) in &plan {
            check(&plan, name, kind)?;
            placer.check(name, kind)?;
        }
        let mut entries: Vec<_> = plan.iter().map(|(name, (index, kind))| (*index, name, kind)).collect();
        entries.sort_by_key(|(index, ..)| *index);
        let (mut wanted, mut passed) = (entries.iter().peekable(), 0);
        let outcome = read::each(archive, &mut |entry, reader| {
            let found = wanted.next_if(|(index, ..)| *index == passed);
            passed += 1;
            found.map_or(Ok(()), |(_, name, kind)| placer.place(name, kind, &entry, reader))
        });
        outcome
            .and_then(|()| placer.finish(plan.keys()))
            .map_err(|failure| failure.changed(placer.changed && !context.dry))?;
        if let Some(files) = &mut result.files {
            let slash = |kind: &Kind| if *kind == Kind::Directory { "/" } else { "" };
            files.extend(entries.iter().map(|(_, name, kind)| format!("{}{}", name.display(), slash(kind))));
        }
        Ok(Done::new(placer.changed, result).with_diffs(placer.diffs))
    }
}

impl Args {
    fn receive(&self, context: &Context) -> Result<Option<NamedTempFile>> {
        if self.remote_src || !self.copy {
            if let Some(url) = self.src.to_str().filter(|src| http::is_url(src)) {
                return http::download(context, url, self.validate_certs).map(Some);
            }
            return paths::inspect_file(&self.src)?.map(|_| None).ok_or_else(|| paths::missing(&self.src));
        }
        let file = compression::scratch(context)?;
        Content::upload(context, 0)?.write_to(context, &mut file.as_file(), file.path())?;
        Ok(Some(file))
    }

    /// Reads all of the archive, so that damage is known before anything is written.
    fn plan(&self, context: &Context, archive: &Path) -> Result<Plan> {
        let compile = |given: &Option<Vec<String>>| -> Result<Vec<_>> {
            given
                .iter()
                .flatten()
                .map(|text| paths::pattern(text.trim_start_matches("./").trim_end_matches('/')))
                .collect()
        };
        let (include, exclude) = (compile(&self.include)?, compile(&self.exclude)?);
        let stripped = |name: &Path| name.components().skip(self.strip_components).collect::<PathBuf>();
        let (mut plan, mut index) = (Plan::new(), 0);
        read::each(archive, &mut |entry, reader| {
            context.check()?;
            // In pieces, since a sparse file of any size takes next to no room in the archive.
            while io::copy(&mut reader.take(1 << 20), &mut io::sink()).or_cannot("unpack", &entry.name)? > 0 {
                context.check()?;
            }
            let name = confine(&entry.name)?;
            let hit = |patterns: &[glob::Pattern]| {
                name.ancestors().any(|part| patterns.iter().any(|pattern| pattern.matches_path(part)))
            };
            if (self.include.is_none() || hit(&include)) && !hit(&exclude) && stripped(&name) != Path::new("")
            {
                let kind = match entry.kind {
                    Kind::HardLink(target) => Kind::HardLink(stripped(&confine(&target)?)),
                    kind => kind,
                };
                // tar stores a file that it was given twice as a link to itself.
                if kind != Kind::HardLink(stripped(&name)) {
                    plan.insert(stripped(&name), (index, kind));
                }
            }
            index += 1;
            Ok(())
        })?;
        if plan.is_empty() && (self.include.is_some() || self.strip_components > 0) {
            return Err("`include` and `strip_components` leave nothing of the archive".into());
        }
        Ok(plan)
    }
}

/// As tar does, this makes an absolute name relative.
fn confine(name: &Path) -> Result<PathBuf> {
    if name.components().any(|part| part == Component::ParentDir) {
        return Err(format!("the archive's entry {} leads out of `dest`", name.display()).into());
    }
    Ok(name.components().filter(|part| matches!(part, Component::Normal(_))).collect())
}

fn check(plan: &Plan, name: &Path, kind: &Kind) -> Result<()> {
    let is_earlier_file = |target| {
        plan.get(target)
            .zip(plan.get(name))
            .is_some_and(|(file, link)| file.1 == Kind::File && file.0 < link.0)
    };
    let below = name
        .ancestors()
        .skip(1)
        .find(|above| plan.get(*above).is_some_and(|(_, kind)| *kind != Kind::Directory));
    let fault = match (below, kind) {
        (Some(above), _) => format!("lies below {}, which is a link or a file", above.display()),
        (_, Kind::Special) => "is a device or a pipe; leave it out with `exclude`".into(),
        (_, Kind::HardLink(target)) if !is_earlier_file(target) => {
            format!("is a hard link to {}, which is not among the files unpacked before it", target.display())
        }
        _ => return Ok(()),
    };
    Err(format!("the archive's entry {} {fault}", name.display()).into())
}
