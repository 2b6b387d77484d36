//! Groups that the run makes with `group_by`.

use indexmap::IndexMap;

use super::pattern::Matcher;
use super::{Inventory, Pattern, address};

impl Inventory {
    /// Puts the host in the group, and the group in its parents. True if that changed anything.
    pub fn group_by(&mut self, host: &str, group: &str, parents: &[String]) -> Result<bool, String> {
        for parent in parents {
            address::check_name("group", parent)?;
            self.check_variable_files(std::slice::from_ref(parent), host)?;
            if group == "all" || self.holds(group, parent) {
                return Err(format!(
                    "the group {group} cannot be in {parent}, as it would then be in itself"
                ));
            }
        }
        let mut changed = self.add_host(host, &[group.to_owned()], IndexMap::new())?;
        for parent in parents.iter().filter(|parent| *parent != "all") {
            self.declare_group(parent);
            let (parent, child) = (self.group_id(parent), self.group_id(group));
            if !self.groups[parent].children.contains(&child) {
                self.link(parent, child);
                // The depths decide whose variables win. No cycle can have come about.
                let _ = self.settle();
                changed = true;
            }
        }
        Ok(changed)
    }

    /// The plain names in the pattern that are neither a group nor a host.
    pub fn unknown_names<'a>(&self, pattern: &'a Pattern) -> Vec<&'a str> {
        let names = pattern.terms.iter().filter(|term| matches!(term.matcher, Matcher::Name));
        let is_known = |name: &str| self.groups.contains_key(name) || self.host(name).is_some();
        names.map(|term| term.text.as_str()).filter(|name| !is_known(name)).collect()
    }
}
