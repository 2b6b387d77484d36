//! A run belongs to its hosts, so a resume must find them where they were.

use super::{JournalState, Refusal};
use crate::diag::Diagnostic;
use crate::graph::Program;
use crate::inventory::Inventory;
use crate::journal::{Addresses, Record};
use crate::run::preflight::reach;
use crate::run::route::address_of;
use crate::run::world::World;
use crate::run::{EXIT_REFUSED, Options};
use crate::value::without_effects;

const MOST_NAMED: usize = 5;

const IF_MOVED: &str = "if they are the same machines, add --hosts-moved; otherwise use the run's own inventory, or start a fresh run";

/// Gives the record of where the hosts are, or refuses a resume before it connects to any.
pub fn claim_hosts(
    program: &'static Program,
    inventory: &Inventory,
    options: &Options,
    journal: &JournalState,
) -> Result<Record, Refusal> {
    let world = World::new(program, inventory.clone(), options);
    // An address that only the run can work out is held against each replayed step instead.
    let address = |host| without_effects(|| address_of(&world.view(host), options)).unwrap_or_default();
    let now: Addresses =
        inventory.host_names().iter().map(|host| (host.to_string(), address(host))).collect();
    let (before, moved) =
        (&journal.past.borrow().addresses, journal.resume.as_ref().is_some_and(|resume| resume.hosts_moved));
    if before.is_empty() {
        return Ok(Record::Hosts { addresses: now, moved });
    }
    let (reached, mut addresses) = (reach(program, inventory, options), before.clone());
    let delegates = program.nodes().any(|node| node.modifiers.on.is_some());
    let mut errors = Vec::new();
    for (host, address) in now {
        let is_reached = reached.contains(host.as_str());
        match before.get(&host) {
            None if is_reached => errors.push(
                Diagnostic::error("resume", format!("{host} was not in the inventory when the run began"))
                    .help(format!("leave it out with -l 'all:!{host}', or start a fresh run")),
            ),
            Some(_) if moved => _ = addresses.insert(host, address),
            Some(old)
                if *old != address && (is_reached || delegates) && !old.is_empty() && !address.is_empty() =>
            {
                errors.push(has_moved(&host, old, &address));
            }
            _ => {}
        }
    }
    if errors.is_empty() {
        return Ok(Record::Hosts { addresses, moved });
    }
    errors.truncate(MOST_NAMED);
    Err(Refusal { errors, exit_code: EXIT_REFUSED })
}

pub(super) fn has_moved(host: &str, old: &str, new: &str) -> Diagnostic {
    Diagnostic::error("resume", format!("{host} was at {old} in this run, and is now at {new}"))
        .help(IF_MOVED)
}
