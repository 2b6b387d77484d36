//! Which of the places that set a variable wins. Nothing is merged or copied per host.

use indexmap::{IndexMap, IndexSet};

use super::variable::Variables;
use super::vars_directory::{VarsDirectory, VarsFiles};
use super::{ALL, Inventory, Variable};

impl Inventory {
    pub fn variable(&self, host: &str, name: &str) -> Option<&Variable> {
        self.layers(host).into_iter().rev().find_map(|layer| layer.get(name))
    }

    pub fn variable_names(&self, host: &str) -> Vec<String> {
        let names: IndexSet<_> = self.layers(host).into_iter().flat_map(Variables::keys).collect();
        names.into_iter().cloned().collect()
    }

    /// Every value that the host is given for it, strongest first.
    pub fn definitions(&self, host: &str, name: &str) -> Vec<&Variable> {
        self.layers(host).into_iter().rev().filter_map(|layer| layer.get(name)).collect()
    }

    /// Those of the group `all`, which the controller sees too.
    pub(super) fn common_variables(&self) -> IndexMap<&String, &Variable> {
        let files =
            self.vars_directories.iter().filter_map(|directory| directory.groups.get("all")?.readable());
        [&self.groups[ALL].variables].into_iter().chain(files).flatten().collect()
    }

    /// Whether some host or group sets it, or a template in some value mentions it.
    pub fn knows_variable(&self, name: &str) -> bool {
        let files = self.vars_directories.iter().flat_map(VarsDirectory::all);
        (self.groups.values().map(|group| &group.variables))
            .chain(self.hosts.values().map(|host| &*host.variables))
            .chain(files.filter_map(VarsFiles::readable))
            .any(|layer| layer.contains_key(name) || layer.values().any(|variable| variable.mentions(name)))
    }

    /// All that gives the host variables, weakest first.
    fn layers(&self, host: &str) -> Vec<&Variables> {
        let Some(host) = self.host(host) else { return vec![] };
        let mut groups: Vec<_> = self.ancestors(&host).filter_map(|id| self.groups.get_index(id)).collect();
        groups.sort_unstable_by_key(|(name, group)| (group.depth, group.priority, *name));
        let directories = || self.vars_directories.iter();

        let mut layers = vec![&self.groups[ALL].variables];
        layers.extend(groups.iter().map(|(_, group)| &group.variables));
        layers.extend(directories().filter_map(|directory| directory.groups.get("all")?.readable()));
        for directory in directories() {
            layers.extend(groups.iter().filter_map(|(name, _)| directory.groups.get(&***name)?.readable()));
        }
        layers.extend(self.hosts.get(&host).map(|host| &*host.variables));
        layers.extend(directories().filter_map(|directory| directory.hosts.get(&*host)?.readable()));
        layers
    }
}
