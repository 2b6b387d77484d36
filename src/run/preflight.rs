//! Finds what would stop the run later, before anything connects: hosts, inputs and tags.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::Options;
use super::play::roster;
use super::route::{Destination, INVALID_CONNECTION, RunAs, route};
use super::world::{CONTROLLER, MISSING_INPUT, World};
use crate::diag::{Diagnostic, did_you_mean};
use crate::expr::{Ref, evaluate};
use crate::graph::{Needs, Play, Program, Selection, TagFilter};
use crate::inventory::Inventory;
use crate::value::{Blocked, Unknown, rehearse};

/// `outside` is whether `-e`, `-l` and the like are known. For `check` they are not, so no input is missing.
pub fn preflight(
    program: &'static Program,
    inventory: &Inventory,
    options: &Options,
    outside: bool,
) -> Vec<Diagnostic> {
    // A world of its own, so that no constant is fixed before its place in the run.
    let world = World::new(program, inventory.clone(), options);
    let mut survey = Survey {
        world,
        options,
        outside,
        errors: unknown_tags(program, &options.tags),
        reported: HashSet::new(),
    };
    if let Some(Err(error)) =
        options.limit.as_ref().map(|limit| survey.world.inventory(|inventory| inventory.select(limit)))
    {
        return vec![
            Diagnostic::error(error.code, format!("--limit: {error}")).maybe_help(error.help.clone()),
        ];
    }
    let needs = Needs::of(program, &Selection::new(program, &options.tags));
    let given = options.variables.keys().filter_map(|name| program.input_named(name));
    let literal = given.filter(|input| !options.variables[&program.inputs[*input].parameter.name].templated);
    rehearse(|| {
        survey.inputs(&CONTROLLER.into(), &needs.controller.iter().copied().chain(literal).collect());
        for (play, inputs) in &needs.plays {
            survey.play(play, inputs);
        }
    });
    survey.errors
}

struct Survey<'a> {
    world: Arc<World>,
    options: &'a Options,
    outside: bool,
    errors: Vec<Diagnostic>,
    /// One error for each cause is enough, however many hosts share it.
    reported: HashSet<String>,
}

impl Survey<'_> {
    fn report(&mut self, cause: String, error: Diagnostic) {
        if self.reported.insert(cause) {
            self.errors.push(error);
        }
    }

    fn play(&mut self, play: &Play, inputs: &BTreeSet<usize>) {
        let Some(hosts) = self.hosts(play) else { return self.inputs_of_unknown_hosts(inputs) };
        for host in &hosts {
            self.inputs(host, inputs);
            let destination =
                Destination { host: Arc::clone(host), controller: false, run_as: RunAs::Unsaid };
            if let Err(Blocked::Error(error)) = route(&self.world.view(host), &destination, self.options)
                && error.code == INVALID_CONNECTION
            {
                self.report(INVALID_CONNECTION.into(), error);
            }
        }
    }

    /// `None` if only the run can tell.
    fn hosts(&mut self, play: &Play) -> Option<Vec<Arc<str>>> {
        let program = self.world.program;
        let is_literal = play.hosts.reads().is_empty();
        let may_change = program.adds_hosts || !program.assigned.is_empty() || !self.outside;
        if play.hosts.is_impure()
            || play.hosts.reads().iter().any(|name| matches!(name, Ref::Slot(_)))
            || may_change && !is_literal
        {
            return None;
        }
        let named = evaluate(&play.hosts, &self.world.view(&CONTROLLER.into()))
            .ok()
            .filter(|named| !Unknown::is(named))?;
        match roster(&self.world, &named, self.options.limit.as_ref(), &HashSet::new()) {
            Ok(hosts) => Some(hosts),
            // `add_host` may yet supply the name, unless it looks like a slip for a known group.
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
                MISSING_INPUT => !self.outside || program.assigned.contains(name),
                "type" | "variable-cycle" => false,
                // It may read what a `set` or an `add_host` has yet to provide.
                _ => !self.outside || !program.assigned.is_empty() || program.adds_hosts,
            };
            if !run_may_supply {
                self.report(name.clone(), error);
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
            if self.outside
                && !supplied
                && !program.adds_hosts
                && !self.world.inventory(|inventory| inventory.knows_variable(name))
            {
                let error = Diagnostic::error(MISSING_INPUT, format!("the input `{name}` has no value"));
                self.report(
                    name.clone(),
                    error.at(&input.span).help(format!("pass `-e {name}=…`, or set it in the inventory")),
                );
            }
        }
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
