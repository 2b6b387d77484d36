//! `--list-hosts`: the hosts of each play, as far as that is known before a run.

use std::sync::Arc;

use super::Preflight;
use crate::diag::Diagnostic;
use crate::graph::{Needs, Program, Selection};
use crate::inventory::Inventory;
use crate::run::Options;
use crate::value::without_effects;

pub struct PlayHosts {
    pub label: String,
    /// The play's `hosts`, as it is written.
    pub written: String,
    /// `None` if only the run can tell.
    pub hosts: Option<Vec<Arc<str>>>,
}

/// Unlike a run, it needs no input that the plays' `hosts` do not read.
pub fn play_hosts(
    program: &'static Program,
    inventory: &Inventory,
    options: &Options,
) -> Result<Vec<PlayHosts>, Vec<Diagnostic>> {
    let _run = options.secrets.enter();
    options.allowed(inventory).map_err(|error| vec![error])?;
    let mut checker = Preflight::new(program, inventory, options, true);
    let needs = Needs::of(program, &Selection::new(program, &options.tags));
    let plays = without_effects(|| {
        let plays = needs.plays.iter().map(|(play, _)| PlayHosts {
            label: play.label.span.text().trim_matches(['"', '\'']).into(),
            written: play.hosts.span.text().into(),
            hosts: checker.hosts(play),
        });
        plays.collect()
    });
    if checker.errors.is_empty() { Ok(plays) } else { Err(checker.errors) }
}
