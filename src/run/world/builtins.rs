//! `host`, `groups`, `inventory` and `run`, and the names that inventory text sees.

use std::path::Path;
use std::sync::Arc;

use super::{GATHERER, View, World};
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
        }
    }

    pub fn address(&self) -> Evaluated {
        let given = self
            .variable("ansible_host")?
            .map_or_else(|| self.variable("ansible_ssh_host"), |address| Ok(Some(address)))?;
        Ok(given.unwrap_or_else(|| Value::from(&self.host)))
    }

    fn inventory_file(&self) -> Option<Arc<Path>> {
        self.world.inventory(|inventory| inventory.file_of(&self.host))
    }

    fn groups(&self) -> Value {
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
struct Hosts(Arc<World>, fn(View) -> Value);

impl LazyMap for Hosts {
    fn keys(&self) -> Vec<String> {
        self.0.inventory(Inventory::host_names).iter().map(ToString::to_string).collect()
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        let host = self.0.inventory(|inventory| inventory.host(key));
        Ok(host.map(|host| self.1(View { world: Arc::clone(&self.0), host, published: true })))
    }

    fn select(&self, pattern: &str) -> Result<Vec<Arc<str>>, Diagnostic> {
        let pattern = Pattern::parse(pattern)?;
        self.0.inventory(|inventory| inventory.select(&pattern))
    }
}

/// An inventory was written for Ansible, so its text sees variables by their bare names, and Ansible's own names.
pub(super) struct InventoryNames(pub View);

impl LazyMap for InventoryNames {
    fn keys(&self) -> Vec<String> {
        self.0.variable_names()
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        let view = &self.0;
        if let Some(value) = view.variable(key)? {
            return Ok(Some(value));
        }
        Ok(match (key, key.strip_prefix("ansible_")) {
            ("inventory_hostname", _) => Some(Value::from(&view.host)),
            ("inventory_hostname_short", _) => view.host.split('.').next().map(Value::from),
            ("inventory_file", _) => view.inventory_file().as_deref().map(path_value),
            ("inventory_dir", _) => view.inventory_file().as_deref().and_then(Path::parent).map(path_value),
            ("playbook_dir", _) => {
                let folder = view.world.program.folder.on_disk(".");
                folder.and_then(|folder| folder.canonicalize().ok()).as_deref().map(path_value)
            }
            ("group_names", _) => Some(view.groups()),
            ("hostvars", _) => {
                Some(Lazy::value(Hosts(Arc::clone(&view.world), |view| Lazy::value(Self(view)))))
            }
            ("ansible_host", _) => Some(view.address()?),
            ("ansible_playbook_python", _) => view.world.ansible_python.as_deref().map(Value::from),
            ("ansible_facts", _) => Some(view.facts()?),
            (_, Some(fact)) if is_fact(fact) => view.fact(fact)?,
            _ => Builtin::named(key).map(|builtin| view.builtin(builtin)),
        })
    }
}

fn path_value(path: &Path) -> Value {
    path.display().to_string().into()
}

/// Asked first, so that an unset `ansible_port` and the like cost no connection.
fn is_fact(name: &str) -> bool {
    crate::schema::module(GATHERER).is_some_and(|setup| setup.result.iter().any(|fact| fact.name == name))
}
