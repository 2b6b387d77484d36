//! Finds what would stop the run later, before anything connects: hosts, inputs and tags.

mod expectations;
mod listing;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;

pub use self::listing::{PlayHosts, play_hosts};
use super::Options;
use super::play::target_hosts;
use super::route::{Destination, INVALID_CONNECTION, RunAs, route};
use super::world::{CONTROLLER, MISSING_INPUT, World};
use crate::diag::{Diagnostic, Severity, did_you_mean};
use crate::expr::{Builtin, Ref, evaluate};
use crate::graph::{Needs, Place, Play, Program, Selection, TagFilter};
use crate::inventory::Inventory;
use crate::value::{Blocked, Unknown, vault, without_effects};

const HOSTS_LISTED: usize = 5;

/// `outside` is whether `-e`, `-l` and the like are known. For `check` they are not, so an
/// input that the inventory gives to no host draws only a warning.
pub fn preflight(
    program: &'static Program,
    inventory: &Inventory,
    options: &Options,
    outside: bool,
) -> Vec<Diagnostic> {
    let _run = options.secrets.enter();
    let mut checker = Preflight::new(program, inventory, options, outside);
    if let Err(error) = checker.world.inventory(|inventory| options.allowed(inventory)) {
        return vec![
            Diagnostic::error(error.code, format!("--limit: {error}")).maybe_help(error.help.clone()),
        ];
    }
    let needs = Needs::of(program, &Selection::new(program, &options.tags));
    let given = options.variables.keys().filter_map(|name| program.input_named(name));
    let literal = given.filter(|input| !options.variables[&program.inputs[*input].parameter.name].templated);
    without_effects(|| {
        checker.inputs(&CONTROLLER.into(), &needs.controller.iter().copied().chain(literal).collect());
        for (play, inputs) in &needs.plays {
            checker.play(play, inputs);
        }
    });
    checker.expectations();
    for (error, hosts) in checker.lacking.values() {
        if let Some(others) = listed(hosts.iter().skip(1)) {
            checker.errors[*error].message.extend([", nor for ", &others]);
        }
    }
    checker.errors
}

/// The hosts that the plays may come to.
pub(super) fn reach(
    program: &'static Program,
    inventory: &Inventory,
    options: &Options,
) -> HashSet<Arc<str>> {
    let needs = Needs::of(program, &Selection::new(program, &options.tags));
    match play_targets(program, &needs, inventory, options).into_iter().collect::<Option<Vec<_>>>() {
        Some(play_targets) => play_targets.into_iter().flatten().collect(),
        None => options
            .allowed(inventory)
            .ok()
            .flatten()
            .unwrap_or_else(|| inventory.host_names().into_iter().collect()),
    }
}

/// The hosts of each play, unless only the run can tell.
pub(super) fn play_targets(
    program: &'static Program,
    needs: &Needs,
    inventory: &Inventory,
    options: &Options,
) -> Vec<Option<Vec<Arc<str>>>> {
    let mut checker = Preflight::new(program, inventory, options, true);
    without_effects(|| needs.plays.iter().map(|(play, _)| checker.hosts(play)).collect())
}

struct Preflight<'a> {
    world: Arc<World>,
    options: &'a Options,
    outside: bool,
    errors: Vec<Diagnostic>,
    /// One error for each cause is enough, however many hosts share it.
    reported: HashSet<String>,
    /// The hosts of each play whose hosts are known, by its label.
    play_targets: HashMap<Place, Vec<Arc<str>>>,
    /// For each missing input, the number of its error and the hosts that lack it.
    lacking: HashMap<String, (usize, IndexSet<Arc<str>>)>,
}

impl<'a> Preflight<'a> {
    fn new(program: &'static Program, inventory: &Inventory, options: &'a Options, outside: bool) -> Self {
        Self {
            // A world of its own, so that no constant is fixed before its place in the run.
            world: World::new(program, inventory.clone(), options),
            options,
            outside,
            errors: unknown_tags(program, &options.tags),
            reported: HashSet::new(),
            play_targets: HashMap::new(),
            lacking: HashMap::new(),
        }
    }

    fn report(&mut self, cause: String, error: Diagnostic) {
        if self.reported.insert(cause) {
            self.errors.push(error);
        }
    }

    fn report_input(&mut self, name: &str, mut error: Diagnostic) {
        let may_be_locked_away = !self.outside && self.world.inventory(Inventory::has_locked_files);
        if self.reported.contains(name) || error.code == MISSING_INPUT && may_be_locked_away {
            return;
        }
        if error.code == MISSING_INPUT
            && !self.outside
            && !self.world.inventory(|inventory| inventory.knows_variable(name))
        {
            error.severity = Severity::Warning;
        }
        self.report(name.to_owned(), error);
    }

    fn play(&mut self, play: &Play, inputs: &BTreeSet<usize>) {
        let Some(hosts) = self.hosts(play) else { return self.inputs_of_unknown_hosts(inputs) };
        for host in &hosts {
            self.inputs(host, inputs);
            let destination = Destination::plain(host, RunAs::Unset);
            if let Err(Blocked::Error(error)) = route(&self.world.view(host), &destination, self.options)
                && (error.code == INVALID_CONNECTION || self.outside && error.code == vault::LOCKED)
            {
                self.report(INVALID_CONNECTION.into(), error);
            }
        }
        self.play_targets.insert(Place::of(&play.label.span), hosts);
    }

    /// `None` if only the run can tell.
    fn hosts(&mut self, play: &Play) -> Option<Vec<Arc<str>>> {
        let program = self.world.program;
        let reads = play.hosts.reads();
        // Under `--limit` a list of hosts may be refused, which must wait until its play is reached.
        let groups_are_fixed = !program.adds_hosts && self.options.limits().next().is_none();
        let is_fixed = reads.iter().all(|name| groups_are_fixed && *name == Ref::Builtin(Builtin::Groups));
        let may_change = program.adds_hosts || !program.assigned.is_empty() || !self.outside;
        let is_known = !play.hosts.is_impure()
            && !reads.contains(&Ref::Builtin(Builtin::Variables))
            && !reads.iter().any(|name| matches!(name, Ref::Slot(_)))
            && (is_fixed || !may_change);
        let computed = || {
            evaluate(&play.hosts, &self.world.view(&CONTROLLER.into()))
                .ok()
                .filter(|named| !Unknown::is(named))
        };
        let named = program.types.of(&play.hosts).literal().or_else(|| is_known.then(computed)?)?;
        match target_hosts(&self.world, (play, &named), self.options, &HashSet::new()) {
            Ok(hosts) => Some(hosts),
            // `add_host` may yet supply the name, unless it looks like a typo for a known group.
            Err(error) if program.adds_hosts && !self.suggests_a_group(&error) => None,
            Err(error) => {
                self.report(play.hosts.span.to_string(), error.at(&play.hosts.span));
                None
            }
        }
    }

    fn suggests_a_group(&self, error: &Diagnostic) -> bool {
        let suggested = error.help.as_deref().and_then(|help| help.split('`').nth(1));
        suggested.is_some_and(|name| self.world.inventory(|inventory| inventory.members(name).is_some()))
    }

    fn inputs(&mut self, host: &Arc<str>, inputs: &BTreeSet<usize>) {
        let program = self.world.program;
        for input in inputs {
            let Err(Blocked::Error(error)) = self.world.view(host).required_input(*input) else { continue };
            let declared = program.inputs.iter().find(|input| {
                error.span.as_ref().is_some_and(|at| at.to_string() == input.parameter.span.to_string())
            });
            let name = &declared.unwrap_or(&program.inputs[*input]).parameter.name;
            let run_may_supply = match error.code {
                MISSING_INPUT => program.assigned.contains(name),
                "type" | "variable-cycle" | vault::DAMAGED => false,
                vault::LOCKED => !self.outside,
                // It may read what a `set` or an `add_host` has yet to provide.
                _ => !self.outside || !program.assigned.is_empty() || program.adds_hosts,
            };
            if !run_may_supply {
                if error.code == MISSING_INPUT && !self.reported.contains(name) {
                    self.lacking.insert(name.clone(), (self.errors.len(), IndexSet::new()));
                }
                if let Some((_, hosts)) = self.lacking.get_mut(name).filter(|_| error.code == MISSING_INPUT) {
                    hosts.insert(Arc::clone(host));
                }
                self.report_input(name, error);
            }
        }
    }

    /// Without the hosts, only an input that no host could have is known to be missing.
    fn inputs_of_unknown_hosts(&mut self, inputs: &BTreeSet<usize>) {
        let program = self.world.program;
        for input in inputs.iter().map(|input| &program.inputs[*input].parameter) {
            let name = &input.name;
            let supplied = input.default.is_some()
                || self.options.variables.contains_key(name)
                || program.assigned.contains(name);
            if !supplied
                && !program.adds_hosts
                && !self.world.inventory(|inventory| inventory.knows_variable(name))
            {
                let error = Diagnostic::error(MISSING_INPUT, format!("the input `{name}` has no value"));
                self.report_input(
                    name,
                    error.at(&input.span).help(format!("pass `-e {name}=…`, or set it in the inventory")),
                );
            }
        }
    }
}

/// `None` if there are none.
fn listed<'a>(mut hosts: impl Iterator<Item = &'a Arc<str>>) -> Option<String> {
    let first: Vec<&str> = hosts.by_ref().take(HOSTS_LISTED).map(|host| &**host).collect();
    match hosts.count() {
        0 => (!first.is_empty()).then(|| first.join(", ")),
        more => Some(format!("{} and {more} more", first.join(", "))),
    }
}

/// A misspelt tag would run nothing, or run what was to be skipped.
fn unknown_tags(program: &Program, filter: &TagFilter) -> Vec<Diagnostic> {
    let known = Selection::tags_in(program);
    let unknown = filter
        .only
        .iter()
        .chain(&filter.skip)
        .filter(|tag| !known.contains(*tag) && !TagFilter::SPECIAL.contains(&tag.as_str()));
    let listed = || {
        (!known.is_empty())
            .then(|| format!("its tags are {}", known.iter().cloned().collect::<Vec<_>>().join(", ")))
    };
    unknown
        .map(|tag| {
            Diagnostic::error("unknown-tag", format!("the playbook has no tag `{tag}`"))
                .maybe_help(did_you_mean(tag, &known).or_else(listed))
        })
        .collect()
}
