//! Compares what the playbook reads from `groups`, `inventory` and plays' values with the inventory.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Preflight, listed};
use crate::diag::{Diagnostic, Severity, did_you_mean};
use crate::graph::{Expectation, Expected, Place, Reach};
use crate::inventory::Inventory;
use crate::run::world::CONTROLLER;

impl Preflight<'_> {
    pub(super) fn expectations(&mut self) {
        let (program, tags) = (self.world.program, &self.options.tags);
        // Tags may leave out the step that reads.
        if !tags.only.is_empty() || !tags.skip.is_empty() {
            return;
        }
        for expectation in &program.types.expectations {
            if let Some(error) = self.unmet(expectation) {
                self.report(expectation.span.to_string(), error.at(&expectation.span));
            }
        }
    }

    fn unmet(&self, expectation: &Expectation) -> Option<Diagnostic> {
        let controller = [Arc::from(CONTROLLER)];
        let readers = expectation
            .reader
            .map_or(Some(&controller[..]), |play| self.play_targets.get(&play).map(Vec::as_slice));
        let readers = readers.unwrap_or_default();
        let reach = if readers.is_empty() { Reach::Maybe } else { expectation.reach };
        let is_growing = self.world.program.adds_hosts;
        match &expectation.what {
            Expected::Group(name) if self.world.inventory(|inventory| inventory.members(name).is_none()) => {
                let meant = did_you_mean(name, self.world.inventory(Inventory::group_names));
                let mut error =
                    Diagnostic::error("unknown-group", format!("the inventory has no group `{name}`"));
                if reach != Reach::Sure || is_growing {
                    meant.as_ref().filter(|_| !self.outside)?;
                    error.severity = Severity::Warning;
                }
                Some(error.help("if it is optional, add `| default([])`").maybe_help(meant))
            }
            _ if reach > Reach::Likely || is_growing => None,
            Expected::Host(name)
                if reach == Reach::Sure && self.world.inventory(|all| all.host(name).is_none()) =>
            {
                let meant = did_you_mean(name, self.world.inventory(Inventory::host_names));
                Some(
                    Diagnostic::error("unknown-host", format!("there is no host `{name}`")).maybe_help(meant),
                )
            }
            Expected::InPlay(play, Some(name)) => self.unknown_hosts(*play, &[name.as_str().into()]),
            Expected::InPlay(play, None) => self.unknown_hosts(*play, readers),
            Expected::Group(_) | Expected::Host(_) => None,
        }
    }

    fn unknown_hosts(&self, play: Place, hosts: &[Arc<str>]) -> Option<Diagnostic> {
        let members: HashSet<&Arc<str>> = self.play_targets.get(&play)?.iter().collect();
        let unknown_hosts = listed(hosts.iter().filter(|host| !members.contains(host)))?;
        let message =
            format!("this is read for {unknown_hosts}, but the play that gives it does not run there");
        Some(
            Diagnostic::error("absent-host", message)
                .help("widen that play's `hosts`, or guard the read with `| default(…)`"),
        )
    }
}
