//! What every format builds an inventory with.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::directory::unreadable;
use super::variable::{Variables, overlay};
use super::{ALL, GroupId, Host, Inventory, Variable, address, invalid};
use crate::diag::{Diagnostic, Span, did_you_mean};

/// How often hosts may be listed in all, with ranges expanded.
const MAX_LISTINGS: usize = 1_000_000;
/// Hosts of one range share their variables, until one of them is listed again with more.
const MAX_COPIED_VARIABLES: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Loader {
    pub inventory: Inventory,
    pub reading: Option<Arc<Path>>,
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
        let port = port.map(|port| Variable::written(port.into(), &port.to_string(), span.clone()));
        let mut initial: Variables = port.iter().map(|port| ("ansible_port".into(), port.clone())).collect();
        initial.extend(variables.clone());
        let initial = Arc::new(initial);
        let mut port_ignored = None;
        for name in names {
            let is_new = !self.inventory.hosts.contains_key(name.as_str());
            let host = self.inventory.host_id(&name);
            self.inventory.join(host, group);
            let Host { variables: own, file, .. } = &mut self.inventory.hosts[host];
            if is_new {
                file.clone_from(&self.reading);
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
                overlay(Arc::make_mut(own), variables.clone());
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
            overlay(&mut group.variables, [(name, variable)]);
        } else if let Some(priority) = variable.value.as_i64().or_else(|| variable.text?.parse().ok()) {
            group.priority = priority;
        } else {
            let mut error = unreadable(format!("`{name}` must be a whole number"));
            error.span = variable.origin;
            return Err(error);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Inventory, Diagnostic> {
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
