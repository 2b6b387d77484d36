//! Ansible inventories: hosts, groups, their variables, and the patterns that select hosts.

mod address;
mod config;
mod configured;
mod directory;
mod discover;
mod grouping;
mod hierarchy;
mod ini;
mod listing;
mod load;
mod loader;
mod locked;
mod pattern;
mod precedence;
mod python_literal;
mod script;
mod select;
#[cfg(test)]
mod tests;
mod variable;
mod vars_directory;
mod yaml;

use std::path::Path;
use std::sync::Arc;

pub use config::{configured_vault_password_file, locate, value_of as value_in_config};
pub use configured::{Configured, ConnectionDefaults};
pub use discover::discover;
use indexmap::{IndexMap, IndexSet};
pub use locked::unchecked;
pub use pattern::Pattern;
pub use variable::{Variable, Variables, is_password, read_variables};
use vars_directory::VarsDirectory;
pub use vars_directory::read_variable_files;

use crate::diag::{Diagnostic, Span};

/// A position in [`Inventory::hosts`].
type HostId = usize;
/// A position in [`Inventory::groups`].
type GroupId = usize;

const ALL: GroupId = 0;
const UNGROUPED: GroupId = 1;
const LOCALHOST: &str = "localhost";

#[derive(Clone, Debug)]
pub struct Inventory {
    hosts: IndexMap<Arc<str>, Host>,
    groups: IndexMap<Arc<str>, Group>,
    /// Later ones win.
    vars_directories: Arc<[VarsDirectory]>,
    /// Some of their files are locked, and that is an error for the hosts that they are for.
    fails_on_locked: bool,
    warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
struct Host {
    /// Those that list it directly, apart from `all` and `ungrouped`.
    groups: Vec<GroupId>,
    /// Shared by the hosts of one range.
    variables: Arc<Variables>,
    /// The first that lists it. Absolute.
    file: Option<Arc<Path>>,
}

#[derive(Clone, Debug)]
struct Group {
    hosts: IndexSet<HostId>,
    children: IndexSet<GroupId>,
    parents: Vec<GroupId>,
    /// The longest way down from `all`.
    depth: usize,
    priority: i64,
    variables: Variables,
}

impl Default for Group {
    fn default() -> Self {
        let (hosts, children, variables) = Default::default();
        Self { hosts, children, parents: vec![], depth: 0, priority: 1, variables }
    }
}

impl Default for Inventory {
    fn default() -> Self {
        let (hosts, groups, vars_directories) = Default::default();
        let mut inventory =
            Self { hosts, groups, vars_directories, fails_on_locked: false, warnings: vec![] };
        inventory.group_id("all");
        inventory.declare_group("ungrouped");
        inventory
    }
}

fn invalid(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("inventory", message).at(span)
}

impl Inventory {
    /// What Ansible accepts but is probably a mistake, such as a key that is written twice.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The host's name, if it is in the inventory or is the implicit localhost.
    pub fn host(&self, name: &str) -> Option<Arc<str>> {
        match self.hosts.get_key_value(name) {
            Some((name, _)) => Some(Arc::clone(name)),
            None => matches!(name, LOCALHOST | "127.0.0.1" | "::1").then(|| LOCALHOST.into()),
        }
    }

    /// The controller has this name unless the inventory lists it. It is in no group, not even `all`.
    pub fn is_implicit_localhost(&self, name: &str) -> bool {
        self.host(name).is_some_and(|name| !self.hosts.contains_key(&name))
    }

    /// In the order of their first mention.
    pub fn host_names(&self) -> Vec<Arc<str>> {
        self.hosts.keys().cloned().collect()
    }

    /// For a host that no file lists, such as the controller, the first file that lists any.
    pub fn file_of(&self, host: &str) -> Option<Arc<Path>> {
        self.hosts.get(host).into_iter().chain(self.hosts.values()).find_map(|host| host.file.clone())
    }

    pub fn group_names(&self) -> Vec<Arc<str>> {
        self.groups.keys().cloned().collect()
    }

    /// Makes a group known although it may stay empty.
    pub fn declare_group(&mut self, name: &str) {
        if !self.groups.contains_key(name) {
            let group = self.group_id(name);
            self.link(ALL, group);
            self.groups[group].depth = 1;
        }
    }

    /// Adds a host, or adds groups and variables to a known one. True if that changed anything.
    pub fn add_host(
        &mut self,
        name: &str,
        groups: &[String],
        mut variables: IndexMap<String, Variable>,
    ) -> Result<bool, String> {
        let (name, port) = address::split_port(name)?;
        address::check_name("host", name)?;
        groups.iter().try_for_each(|group| address::check_name("group", group))?;
        self.check_variable_files(groups, name)?;
        if let Some(port) = port {
            variables.entry("ansible_port".into()).or_insert_with(|| Variable::data(port.into()));
        }
        // Putting the controller in a group must not turn it into a host that is reached over SSH.
        let has_address = ["ansible_host", "ansible_port"].iter().any(|key| variables.contains_key(*key));
        if name == LOCALHOST && self.is_implicit_localhost(name) && !has_address {
            variables.entry("ansible_connection".into()).or_insert_with(|| Variable::data("local".into()));
        }
        let mut changed = !self.hosts.contains_key(name);
        let host = self.host_id(name);
        for group in groups {
            self.declare_group(group);
            let group = self.group_id(group);
            changed |= group != ALL && self.join(host, group);
        }
        changed |= self.hosts[host].groups.is_empty() && self.join(host, UNGROUPED);
        let own = Arc::make_mut(&mut self.hosts[host].variables);
        for (name, variable) in variables {
            changed |= own.get(&name).is_none_or(|old| old.value != variable.value);
            own.insert(name, variable);
        }
        Ok(changed)
    }

    /// Files that no host needed so far were allowed to be unreadable.
    fn check_variable_files(&self, groups: &[String], name: &str) -> Result<(), String> {
        for directory in self.vars_directories.iter() {
            let files =
                groups.iter().map(|group| directory.groups.get(group)).chain([directory.hosts.get(name)]);
            if let Some(error) =
                files.flatten().find_map(|file| file.variables.as_ref().err().or(file.locked.first()))
            {
                return Err(error.span.as_ref().map_or(error.to_string(), |span| format!("{span}: {error}")));
            }
        }
        Ok(())
    }

    fn host_id(&mut self, name: &str) -> HostId {
        self.hosts
            .get_index_of(name)
            .unwrap_or_else(|| self.hosts.insert_full(name.into(), Host::default()).0)
    }

    fn group_id(&mut self, name: &str) -> GroupId {
        (self.groups.get_index_of(name))
            .unwrap_or_else(|| self.groups.insert_full(name.into(), Group::default()).0)
    }

    fn group_name(&self, group: GroupId) -> Arc<str> {
        Arc::clone(&self.groups.keys()[group])
    }
}
