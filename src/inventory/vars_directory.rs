//! The `group_vars` and `host_vars` beside an inventory or a playbook.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::directory::{self, YAML_EXTENSIONS};
use super::variable::{Variables, from_map, overlay};
use crate::diag::Diagnostic;
use crate::value::{vault, yaml};

#[derive(Debug)]
pub struct VarsDirectory {
    pub groups: BTreeMap<String, VarsFiles>,
    pub hosts: BTreeMap<String, VarsFiles>,
}

/// What the files of one name hold. Their faults count only once a group or host has that name.
#[derive(Debug)]
pub struct VarsFiles {
    pub variables: Result<Variables, Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// The errors of those that no password opens.
    pub locked: Vec<Diagnostic>,
}

impl VarsDirectory {
    pub fn read(beside: &Path) -> Result<Self, Diagnostic> {
        Ok(Self { groups: by_name(&beside.join("group_vars"))?, hosts: by_name(&beside.join("host_vars"))? })
    }

    pub fn all(&self) -> impl Iterator<Item = &VarsFiles> {
        self.groups.values().chain(self.hosts.values())
    }
}

impl VarsFiles {
    pub fn readable(&self) -> Option<&Variables> {
        self.variables.as_ref().ok()
    }
}

fn by_name(path: &Path) -> Result<BTreeMap<String, VarsFiles>, Diagnostic> {
    if !path.is_dir() {
        return Ok(BTreeMap::new());
    }
    // Of `web`, `web.yml`, `web.yaml` and `web.json`, Ansible reads only the first.
    let mut candidates: BTreeMap<String, BTreeMap<Option<usize>, PathBuf>> = BTreeMap::new();
    for entry in directory::entries(path)?.into_iter().filter(|entry| !directory::is_special(entry)) {
        let rank = YAML_EXTENSIONS.iter().position(|known| directory::extension(&entry) == Some(known));
        let name = if rank.is_some() { entry.file_stem() } else { entry.file_name() };
        candidates.entry(name.unwrap_or_default().to_string_lossy().into()).or_default().insert(rank, entry);
    }
    let read_first = |(name, paths): (String, BTreeMap<_, PathBuf>)| {
        let mut paths = paths.into_values();
        let first = paths.next()?;
        let ignored = |other: PathBuf| {
            let message = format!("{} is ignored, because {} exists", other.display(), first.display());
            Diagnostic::warning("inventory", message)
                .help("merge them, or put both in a directory of that name")
        };
        let (mut warnings, mut locked) = (paths.map(ignored).collect(), Vec::new());
        Some((name, VarsFiles { variables: read_all(&first, &mut warnings, &mut locked), warnings, locked }))
    };
    Ok(candidates.into_iter().filter_map(read_first).collect())
}

/// The variables of a file, or of all that a directory holds.
pub fn read_variable_files(path: &Path) -> Result<Variables, Diagnostic> {
    let mut locked = Vec::new();
    let variables = read_all(path, &mut vec![], &mut locked)?;
    locked.into_iter().next().map_or(Ok(variables), Err)
}

fn read_all(
    path: &Path,
    warnings: &mut Vec<Diagnostic>,
    locked: &mut Vec<Diagnostic>,
) -> Result<Variables, Diagnostic> {
    let wanted = |entry: &Path| {
        directory::extension(entry)
            .is_none_or(|extension| YAML_EXTENSIONS.contains(&extension) && !entry.is_dir())
    };
    let mut variables = Variables::new();
    for file in directory::files(path, &wanted)? {
        let document = match directory::read(&file) {
            Err(error) if error.code == vault::LOCKED => {
                locked.push(error);
                continue;
            }
            source => yaml::compose(&source?)?,
        };
        warnings.extend(document.warnings);
        overlay(&mut variables, from_map(&document.root)?);
    }
    Ok(variables)
}
