//! `host`, `groups`, `inventory` and `run`, and the names that inventory text sees.

use std::sync::Arc;

use super::magic::AnsibleNames;
use super::{View, World};
use crate::diag::Diagnostic;
use crate::expr::{Builtin, Evaluated};
use crate::inventory::{Inventory, Pattern};
use crate::value::{Lazy, LazyMap, Omit, Value};

impl View {
    pub(super) fn builtin(&self, builtin: Builtin) -> Value {
        match builtin {
            Builtin::Host => Lazy::value(Host(self.clone())),
            Builtin::Groups => self.world.groups(),
            Builtin::Inventory => Lazy::value(Hosts(Arc::clone(&self.world), |view| Lazy::value(Host(view)))),
            Builtin::Run => self.world.run_now(),
            Builtin::Omit => Omit.into(),
            Builtin::Variables => Lazy::value(AnsibleNames(self.clone())),
        }
    }

    pub fn address(&self) -> Evaluated {
        let given = self
            .variable("ansible_host")?
            .map_or_else(|| self.variable("ansible_ssh_host"), |address| Ok(Some(address)))?;
        Ok(given.unwrap_or_else(|| Value::from(&self.host)))
    }

    pub(super) fn groups(&self) -> Value {
        self.world.inventory(|inventory| inventory.groups_of(&self.host)).into_iter().collect()
    }
}

impl World {
    fn groups(&self) -> Value {
        let state = &mut *self.state();
        let inventory = &state.inventory;
        let members = |group: Arc<str>| {
            let hosts: Value = inventory.members(&group).into_iter().flatten().collect();
            (group, hosts)
        };
        state
            .groups
            .get_or_insert_with(|| Value::from_pairs(inventory.group_names().into_iter().map(members)))
            .clone()
    }
}

struct Host(View);

impl LazyMap for Host {
    fn keys(&self) -> Vec<String> {
        ["name", "address", "groups", "vars", "facts"].map(String::from).into()
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        Ok(Some(match key {
            "name" => Value::from(&self.0.host),
            "address" => self.0.address()?,
            "groups" => self.0.groups(),
            "vars" => Lazy::value(Variables(self.0.clone())),
            "facts" => self.0.facts()?,
            _ => return Ok(None),
        }))
    }
}

struct Variables(View);

impl LazyMap for Variables {
    fn keys(&self) -> Vec<String> {
        self.0.variable_names()
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        self.0.variable(key)
    }
}

/// Every host by name, each shown through the function.
pub(super) struct Hosts(pub Arc<World>, pub fn(View) -> Value);

impl LazyMap for Hosts {
    fn keys(&self) -> Vec<String> {
        self.0.inventory(Inventory::host_names).iter().map(ToString::to_string).collect()
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        let host = self.0.inventory(|inventory| inventory.host(key));
        Ok(host.map(|host| self.1(View { world: Arc::clone(&self.0), host, published: true, scoped: None })))
    }

    fn select(&self, pattern: &str) -> Result<Vec<Arc<str>>, Diagnostic> {
        let pattern = Pattern::parse(pattern)?;
        self.0.inventory(|inventory| inventory.select(&pattern))
    }
}
