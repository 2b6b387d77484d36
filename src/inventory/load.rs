//! Turns sources (files, scripts, folders and lists of hosts) into one inventory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::folder::{self, YAML_EXTENSIONS, unreadable};
use super::variable::Variables;
use super::vars_folder::{VarsFiles, VarsFolder};
use super::{ALL, GroupId, Inventory, UNGROUPED, Variable, address, ini, invalid, script, yaml};
use crate::diag::{Diagnostic, Source, Span, did_you_mean};

/// How often hosts may be listed in all, with ranges expanded.
const MAX_LISTINGS: usize = 1_000_000;
/// Hosts of one range share their variables, until one of them is listed again with more.
const MAX_COPIED_VARIABLES: usize = 1_000_000;
const IGNORED_EXTENSIONS: [&str; 11] =
    ["bak", "cfg", "md", "orig", "pyc", "pyo", "retry", "rpm", "rst", "swp", "txt"];

impl Inventory {
    /// Later sources win, and the variables beside the playbook win over those beside a source.
    pub fn load(sources: &[String], playbook_folder: Option<&Path>) -> Result<Self, Diagnostic> {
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
                    .help(format!("name a file or a folder; for one host, add a comma: `-i {source},`")));
            }
            for file in folder::files(path, &is_inventory)? {
                loader.file(&file)?;
            }
            beside.push(if path.is_dir() { path } else { folder::parent(path) });
        }
        beside.extend(playbook_folder.map(|path| if path == Path::new("") { Path::new(".") } else { path }));
        let mut inventory = loader.finish()?;
        inventory.read_vars_folders(&beside)?;
        Ok(inventory)
    }

    fn read_vars_folders(&mut self, beside: &[&Path]) -> Result<(), Diagnostic> {
        // A folder that is named twice counts where it is named last.
        let mut distinct: IndexMap<PathBuf, &Path> = IndexMap::new();
        for path in beside.iter().rev() {
            distinct.entry(path.canonicalize().unwrap_or_else(|_| path.into())).or_insert(path);
        }
        self.vars_folders = distinct.into_values().rev().map(VarsFolder::read).collect::<Result<_, _>>()?;
        self.heeds_locks = self.has_locked_files();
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
        let named = self.vars_folders.iter().flat_map(|folder| {
            let groups = folder.groups.iter().filter(|(name, _)| self.groups.contains_key(name.as_str()));
            groups.chain(folder.hosts.iter().filter(|(name, _)| self.host(name).is_some()))
        });
        named.map(|(_, files)| files).collect()
    }
}

fn is_inventory(path: &Path) -> bool {
    !["group_vars", "host_vars", "vars_plugins"].iter().any(|name| path.ends_with(name))
        && folder::extension(path).is_none_or(|extension| !IGNORED_EXTENSIONS.contains(&extension))
}

/// The first line decides where it can, as inventories often have no extension or the wrong one.
fn is_yaml(file: &Path, text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(['#', ';'])).unwrap_or_default();
    let word = first.split_whitespace().next().unwrap_or_default();
    if first.starts_with(['{', '%', '`']) || matches!(word, "---" | "-") {
        return true;
    }
    let is_named_so = folder::extension(file).is_some_and(|extension| YAML_EXTENSIONS.contains(&extension));
    let has_key = word.ends_with(':') && !word.ends_with("::") && folder::extension(file) != Some("ini");
    has_key || (is_named_so && !first.starts_with('['))
}

/// What both formats build an inventory with.
#[derive(Default)]
pub(super) struct Loader {
    pub inventory: Inventory,
    /// Groups that an INI file has used, with `:vars` or as a child, and that no section has defined yet.
    pub undefined: IndexMap<String, Undefined>,
    /// Where each parent names each child.
    links: HashMap<(GroupId, GroupId), Span>,
    listings: usize,
    copied_variables: usize,
}

pub(super) struct Undefined {
    pub used_at: Span,
    pub parents: Vec<(GroupId, Span)>,
}

impl Loader {
    fn file(&mut self, file: &Path) -> Result<(), Diagnostic> {
        if script::is_script(file) {
            return script::read(self, file);
        }
        let source = folder::read(file)?;
        if source.text.starts_with("#!/") {
            return Err(invalid("an inventory script must be a plain file", &source.span(0..2)));
        }
        if folder::extension(file) == Some("toml") {
            return Err(unsupported("files in TOML", &source.span(0..2)));
        }
        let beside = folder::parent(file).into();
        if source.text.trim().is_empty() {
            let message = format!("the inventory file {} is empty", source.name);
            self.inventory.warnings.push(Diagnostic::warning("inventory", message));
        }
        if is_yaml(file, &source.text) {
            yaml::read(self, &source, &beside)
        } else {
            ini::read(self, &source, &beside)
        }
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

    /// The group of that name, which is now known to exist.
    pub fn define_group(&mut self, name: &str, span: &Span) -> Result<GroupId, Diagnostic> {
        address::check_name("group", name).map_err(|reason| invalid(reason, span))?;
        let group = self.inventory.group_id(name);
        for (parent, span) in self.undefined.swap_remove(name).into_iter().flat_map(|used| used.parents) {
            self.child(parent, group, &span)?;
        }
        Ok(group)
    }

    pub fn child(&mut self, parent: GroupId, child: GroupId, span: &Span) -> Result<(), Diagnostic> {
        if child == ALL {
            return Err(invalid("`all` holds every group, so it cannot be a child", span));
        }
        self.inventory.link(parent, child);
        self.links.insert((parent, child), span.clone());
        Ok(())
    }

    /// Adds the hosts that `entry` stands for, with its port and ranges.
    pub fn hosts(
        &mut self,
        entry: &str,
        group: GroupId,
        variables: &Variables,
        span: &Span,
    ) -> Result<(), Diagnostic> {
        let (range, port) = address::split_port(entry).map_err(|reason| invalid(reason, span))?;
        let names = address::expand(range).map_err(|reason| invalid(reason, span))?;
        self.listings += names.len();
        if self.listings > MAX_LISTINGS {
            return Err(invalid(format!("the inventory lists more than {MAX_LISTINGS} hosts"), span));
        }
        let port = port.map(|port| Variable::written(port.into(), &port.to_string(), span.clone(), None));
        let mut initial: Variables = port.iter().map(|port| ("ansible_port".into(), port.clone())).collect();
        initial.extend(variables.clone());
        let initial = Arc::new(initial);
        let mut port_ignored = None;
        for name in names {
            let is_new = !self.inventory.hosts.contains_key(name.as_str());
            let host = self.inventory.host_id(&name);
            self.inventory.join(host, group);
            let own = &mut self.inventory.hosts[host].variables;
            if is_new {
                *own = Arc::clone(&initial);
            } else if !variables.is_empty() {
                self.copied_variables +=
                    variables.len() + if Arc::strong_count(own) > 1 { own.len() } else { 0 };
                if self.copied_variables > MAX_COPIED_VARIABLES {
                    let message =
                        format!("hosts that are listed again get more than {MAX_COPIED_VARIABLES} variables");
                    return Err(
                        invalid(message, span).help("set what many hosts share as variables of a group")
                    );
                }
                Arc::make_mut(own).extend(variables.clone());
            }
            let differs = |port: &Variable| own.get("ansible_port").is_none_or(|own| own.value != port.value);
            if !is_new && port.as_ref().is_some_and(differs) {
                port_ignored = Some(name);
            }
        }
        self.inventory.warnings.extend(port_ignored.map(|name| {
            Diagnostic::warning("inventory", format!("`{name}` is already listed, so this port is ignored"))
                .at(span)
                .help("give each host a name of its own, with `ansible_host` and `ansible_port`")
        }));
        Ok(())
    }

    pub fn group_variable(
        &mut self,
        group: GroupId,
        name: String,
        variable: Variable,
    ) -> Result<(), Diagnostic> {
        let group = &mut self.inventory.groups[group];
        if name != "ansible_group_priority" {
            group.variables.insert(name, variable);
        } else if let Some(priority) = variable.value.as_i64().or_else(|| variable.text?.parse().ok()) {
            group.priority = priority;
        } else {
            let mut error = unreadable(format!("`{name}` must be a whole number"));
            error.span = variable.origin;
            return Err(error);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Inventory, Diagnostic> {
        if let Some((name, Undefined { used_at, .. })) = self.undefined.first() {
            let defined =
                self.inventory.groups.keys().filter(|known| !self.undefined.contains_key(&***known));
            return Err(invalid(format!("the group `{name}` is not defined"), used_at)
                .help(format!("add a section `[{name}]`, which may be empty"))
                .maybe_help(did_you_mean(name, defined)));
        }
        let Err(mut cycle) = self.inventory.settle() else { return Ok(self.inventory) };
        cycle.extend(cycle.first().copied());
        let names: Vec<_> = cycle.iter().map(|group| self.inventory.group_name(*group)).collect();
        let mut error = unreadable(format!("a group cannot be inside itself: {}", names.join(" holds ")));
        let links = cycle.windows(2).filter_map(|pair| self.links.get(&(pair[0], pair[1])));
        error.span = links.max_by_key(|span| span.start).cloned();
        Err(error)
    }
}

pub(super) fn unsupported(what: &str, span: &Span) -> Diagnostic {
    invalid(format!("inventory {what} are not supported yet"), span)
        .help("write its hosts to a file with `ansible-inventory -i SOURCE --list --yaml`, and use that")
}
