//! Turns sources (files, scripts, directories and lists of hosts) into one inventory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::directory::{self, YAML_EXTENSIONS, unreadable};
use super::loader::{Loader, unsupported};
use super::variable::Variables;
use super::vars_directory::{VarsDirectory, VarsFiles};
use super::{Inventory, UNGROUPED, ini, invalid, script, yaml};
use crate::diag::{Diagnostic, Source};

const IGNORED_EXTENSIONS: [&str; 11] =
    ["bak", "cfg", "md", "orig", "pyc", "pyo", "retry", "rpm", "rst", "swp", "txt"];

impl Inventory {
    /// Later sources win, and the variables beside the playbook win over those beside a source.
    pub fn load(sources: &[String], playbook_directory: Option<&Path>) -> Result<Self, Diagnostic> {
        let mut loader = Loader::default();
        let mut beside = Vec::new();
        for source in sources {
            let path = Path::new(source);
            if source.contains(',') && !path.exists() {
                loader.host_list(source)?;
                continue;
            }
            if matches!(path.try_exists(), Ok(false)) {
                return Err(unreadable(format!("the inventory `{source}` does not exist"))
                    .help(format!("name a file or a directory; for one host, add a comma: `-i {source},`")));
            }
            for file in directory::files(path, &is_inventory)? {
                loader.reading = std::path::absolute(&file).ok().map(Into::into);
                loader.file(&file)?;
            }
            loader.reading = None;
            beside.push(if path.is_dir() { path } else { directory::parent(path) });
        }
        beside.extend(playbook_directory.map(or_here));
        let mut inventory = loader.finish()?;
        inventory.read_vars_directories(&beside)?;
        Ok(inventory)
    }

    /// From a text in YAML or JSON.
    pub fn parse(source: &Arc<Source>, playbook_directory: Option<&Path>) -> Result<Self, Diagnostic> {
        let mut loader = Loader::default();
        yaml::read(&mut loader, source)?;
        let mut inventory = loader.finish()?;
        inventory.read_vars_directories(playbook_directory.map(or_here).as_slice())?;
        Ok(inventory)
    }

    /// The first of the sources' files that is a program.
    pub fn first_script(sources: &[String]) -> Option<PathBuf> {
        let files = sources.iter().flat_map(|source| directory::files(Path::new(source), &is_inventory));
        files.flatten().find(|file| script::is_script(file))
    }

    fn read_vars_directories(&mut self, beside: &[&Path]) -> Result<(), Diagnostic> {
        // A directory that is named twice counts where it is named last.
        let mut distinct: IndexMap<PathBuf, &Path> = IndexMap::new();
        for path in beside.iter().rev() {
            distinct.entry(path.canonicalize().unwrap_or_else(|_| path.into())).or_insert(path);
        }
        self.vars_directories =
            distinct.into_values().rev().map(VarsDirectory::read).collect::<Result<_, _>>()?;
        self.fails_on_locked = self.has_locked_files();
        let mut warnings = Vec::new();
        for files in self.files_in_use() {
            files.variables.as_ref().map_err(Clone::clone)?;
            warnings.extend_from_slice(&files.warnings);
        }
        self.warnings.extend(warnings);
        Ok(())
    }

    /// Those that are named after a known group or host.
    pub(super) fn files_in_use(&self) -> Vec<&VarsFiles> {
        let named = self.vars_directories.iter().flat_map(|directory| {
            let groups = directory.groups.iter().filter(|(name, _)| self.groups.contains_key(name.as_str()));
            groups.chain(directory.hosts.iter().filter(|(name, _)| self.host(name).is_some()))
        });
        named.map(|(_, files)| files).collect()
    }
}

fn or_here(directory: &Path) -> &Path {
    if directory == Path::new("") { Path::new(".") } else { directory }
}

fn is_inventory(path: &Path) -> bool {
    !["group_vars", "host_vars", "vars_plugins"].iter().any(|name| path.ends_with(name))
        && directory::extension(path).is_none_or(|extension| !IGNORED_EXTENSIONS.contains(&extension))
}

/// The first line decides where it can, as inventories often have no extension or the wrong one.
fn is_yaml(file: &Path, text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(['#', ';'])).unwrap_or_default();
    let word = first.split_whitespace().next().unwrap_or_default();
    if first.starts_with(['{', '%', '`']) || matches!(word, "---" | "-") {
        return true;
    }
    let is_named_so =
        directory::extension(file).is_some_and(|extension| YAML_EXTENSIONS.contains(&extension));
    let has_key = word.ends_with(':') && !word.ends_with("::") && directory::extension(file) != Some("ini");
    has_key || (is_named_so && !first.starts_with('['))
}

impl Loader {
    fn file(&mut self, file: &Path) -> Result<(), Diagnostic> {
        if script::is_script(file) {
            return script::read(self, file);
        }
        let source = directory::read(file)?;
        if source.text.starts_with("#!/") {
            return Err(invalid("an inventory script must be a plain file", &source.span(0..2)));
        }
        if directory::extension(file) == Some("toml") {
            return Err(unsupported("files in TOML", &source.span(0..2)));
        }
        if source.text.trim().is_empty() {
            let message = format!("the inventory file {} is empty", source.name);
            self.inventory.warnings.push(Diagnostic::warning("inventory", message));
        }
        if is_yaml(file, &source.text) { yaml::read(self, &source) } else { ini::read(self, &source) }
    }

    fn host_list(&mut self, list: &str) -> Result<(), Diagnostic> {
        let source = Source::new("-i", list);
        let mut start = 0;
        for entry in source.text.split(',') {
            if !entry.trim().is_empty() {
                self.hosts(
                    entry.trim(),
                    UNGROUPED,
                    &Variables::new(),
                    &source.span(start..start + entry.len()),
                )?;
            }
            start += entry.len() + 1;
        }
        Ok(())
    }
}
