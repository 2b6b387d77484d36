//! The hosts that a play's `hosts` stands for.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::diag::{Diagnostic, did_you_mean};
use crate::graph::Play;
use crate::inventory::{Inventory, Pattern};
use crate::run::Options;
use crate::run::world::World;
use crate::value::{self, Value};

/// A pattern is narrowed by `--limit` and by earlier failures. A list is exact, so there either is an error.
pub fn target_hosts(
    world: &World,
    (play, named): (&Play, &Value),
    options: &Options,
    dropped: &HashSet<Arc<str>>,
) -> Result<Vec<Arc<str>>, Diagnostic> {
    let names = value::items(named);
    if let Some(pattern) = named.as_str().filter(|_| !world.program.group_forms.is_empty()) {
        declare_possible_groups(world, &Pattern::parse(pattern)?);
    }
    world.inventory(|inventory| {
        let allowed = options.allowed(inventory)?;
        let limited_out = |host: &Arc<str>| allowed.as_ref().is_some_and(|allowed| !allowed.contains(host));
        match (named.as_str(), names) {
            (Some(pattern), _) => {
                let mut pattern = Pattern::parse(pattern)?;
                pattern.allows_unknown = play.settings.ansible.is_some();
                let mut hosts = inventory.select(&pattern)?;
                hosts.retain(|host| !limited_out(host) && !dropped.contains(host));
                Ok(hosts)
            }
            (_, Some(names)) => {
                let hosts = names
                    .iter()
                    .map(|name| listed_host(inventory, name))
                    .collect::<Result<IndexSet<_>, _>>()?;
                let absent = |host: &Arc<str>, why: &str| {
                    let error = Diagnostic::error("absent-host", format!("the play lists {host}, but {why}"));
                    Err(error.help("a list of hosts is exact; a pattern would leave the host out"))
                };
                match (
                    hosts.iter().find(|host| limited_out(host)),
                    hosts.iter().find(|host| dropped.contains(*host)),
                ) {
                    (Some(host), _) => absent(host, "--limit leaves it out"),
                    (_, Some(host)) => absent(host, "it failed in an earlier play"),
                    _ => Ok(hosts.into_iter().collect()),
                }
            }
            _ => Err(Diagnostic::error(
                "type",
                format!("`hosts` takes a pattern or a list of names, not {}", value::describe(named)),
            )),
        }
    })
}

/// A group that `group_by` could have made is known, although no host has joined it. Where its key could be any
/// name at all, one that looks like a typo for a known name is still an error.
fn declare_possible_groups(world: &World, pattern: &Pattern) {
    world.edit_inventory(|inventory| {
        for name in inventory.unknown_names(pattern) {
            let known = inventory.group_names().into_iter().chain(inventory.host_names());
            let is_typo = did_you_mean(name, known).is_some();
            if world.program.group_forms.iter().any(|form| form.fits(name) && !(is_typo && form.is_open())) {
                inventory.declare_group(name);
            }
        }
    });
}

fn listed_host(inventory: &Inventory, name: &Value) -> Result<Arc<str>, Diagnostic> {
    // Printing it could read the inventory, which is locked here.
    let name = name.as_str().ok_or_else(|| {
        Diagnostic::error("type", format!("a list of hosts holds their names, not {}", value::describe(name)))
    })?;
    inventory.host(name).ok_or_else(|| {
        let as_group = inventory
            .members(name)
            .map(|_| format!("a list holds hosts; for the group, write `hosts \"{name}\"`"));
        let help = as_group.or_else(|| did_you_mean(name, inventory.host_names()));
        Diagnostic::error("unknown-host", format!("there is no host `{name}`")).maybe_help(help)
    })
}
