//! `register` and `set_fact`: a `let` where every read can see it, and `set` as well where one cannot.

use super::{FrameKind, ScopeId, Time, Variables};
use crate::graph::Place;
use crate::import::convert::Converter;
use crate::import::jinja::{Expression, Holds};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// It gives a result even when it is skipped.
    Register,
    Fact,
    /// It may not have run: it has a condition, or lies ahead in a loop.
    Doubtful,
}

pub(super) struct Assignment {
    time: Time,
    site: Place,
    origin: Origin,
    block: ScopeId,
    /// The name of its `let`.
    local: Option<String>,
    holds: Holds,
}

impl Variables {
    pub(super) fn last_assigned(&self, name: &str) -> Option<Time> {
        self.assignments.get(name)?.last().map(|assignment| assignment.time)
    }

    fn is_open(&self, block: ScopeId) -> bool {
        self.callers.iter().chain([&self.frame]).any(|frame| frame.depth_of(block).is_some())
    }

    /// A handler runs at some later time, so the play's `let`s are not what it reads.
    fn current(&self, name: &str) -> Option<&Assignment> {
        self.assignments.get(name)?.last().filter(|last| self.handler.is_none_or(|start| last.time > start))
    }

    /// Whether the name's value is in a `let` of this routine or of a caller.
    pub(super) fn is_in_a_let(&self, name: &str) -> bool {
        self.current(name).is_some_and(|last| last.local.is_some() && self.is_open(last.block))
    }

    /// In the order in which they were made.
    fn since(&self, start: Time) -> Vec<(&String, &Assignment)> {
        let all = self.assignments.iter().flat_map(|(name, made)| {
            made.iter()
                .rev()
                .take_while(move |assignment| assignment.time > start)
                .map(move |assignment| (name, assignment))
        });
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|(_, assignment)| assignment.time);
        all
    }

    pub fn is_assigned_since(&self, name: &str, start: Time) -> bool {
        self.last_assigned(name).is_some_and(|time| time > start)
    }

    fn change_since(&mut self, start: Time, change: impl Fn(&mut Assignment, bool)) {
        for (name, made) in &mut self.assignments {
            let is_only = made.len() == 1 && self.bindings.get(name).is_none_or(Vec::is_empty);
            made.iter_mut()
                .rev()
                .take_while(|assignment| assignment.time > start)
                .for_each(|made| change(made, is_only));
        }
    }

    /// For what a dynamic include holds, which is not even skipped when the include is.
    pub fn doubt_since(&mut self, start: Time) {
        self.change_since(start, |assignment, _| assignment.origin = Origin::Doubtful);
    }

    /// For `rescue` and `always`. A `let` that was not reached must not hide an earlier value.
    pub fn interrupt_since(&mut self, start: Time) {
        self.change_since(start, |assignment, is_only| {
            assignment.origin = Origin::Doubtful;
            assignment.local = assignment.local.take().filter(|_| is_only);
        });
    }

    /// What another host's variable holds, as far as that decides how its fields are read.
    pub(super) fn shape_of(&self, name: &str) -> Holds {
        let known = self.assignments.get(name).into_iter().flatten().map(|assignment| &assignment.holds);
        known
            .rev()
            .find(|holds| matches!(holds, Holds::Result(_) | Holds::Passes(_)))
            .cloned()
            .unwrap_or_default()
    }
}

impl Converter<'_> {
    /// Tells whether it must be stored with `set`.
    pub fn assign(
        &mut self,
        site: Place,
        name: &str,
        origin: Origin,
        local: Option<String>,
        holds: Holds,
    ) -> bool {
        self.lessons.structure.assigned.insert(name.to_owned());
        let (time, block) = (self.variables.tick(), self.variables.frame.block());
        let assignment = Assignment { time, site, origin, block, local, holds };
        self.variables.assignments.entry(name.to_owned()).or_default().push(assignment);
        self.lessons.is_stored(site, name)
    }

    /// At the start of a loop, what its earlier passes assigned. At a `flush`, what the handlers did.
    pub fn foresee(&mut self, region: Place) {
        for (site, name) in self.lessons.structure.assigned_in.get(&region).cloned().unwrap_or_default() {
            let holds = self.variables.shape_of(&name);
            self.assign(site, &name, Origin::Doubtful, None, holds);
        }
    }

    pub fn remember(&mut self, region: Place, start: Time) {
        let made =
            self.variables.since(start).into_iter().map(|(name, assignment)| (assignment.site, name.clone()));
        self.lessons.structure.assigned_in.entry(region).or_default().extend(made);
    }

    /// What a skipped block must still store for the results registered in it.
    pub fn skipped_results(&self, start: Time) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, made) in self.variables.since(start) {
            let is_loop = matches!(made.holds, Holds::Passes(_));
            let line = format!(
                "set {name} = {}",
                if is_loop { "[]" } else { "{changed: false, failed: false, skipped: true}" }
            );
            if made.origin == Origin::Register
                && self.lessons.is_stored(made.site, name)
                && !lines.contains(&line)
            {
                lines.push(line);
            }
        }
        lines
    }

    /// A step that fails does not reach the `set` after it, so `rescue` stores its result.
    pub fn failed_results(&self, start: Time) -> Vec<String> {
        let block = self.variables.frame.block();
        let own = self.variables.since(start).into_iter().filter(|(name, made)| {
            made.origin == Origin::Register && made.block == block && self.lessons.is_stored(made.site, name)
        });
        own.filter_map(|(name, made)| {
            made.local.as_ref().map(|local| format!("set {name} = {local} when {local} is defined"))
        })
        .collect()
    }

    /// The `let` that holds the name's value, if this routine has one.
    pub(super) fn own_let(&mut self, name: &str) -> Option<Expression> {
        let last = self
            .variables
            .current(name)
            .filter(|last| self.variables.frame.depth_of(last.block).is_some())?;
        self.lessons.read_results.insert(last.site);
        Some(Expression::name(last.local.clone()?, last.holds.clone()))
    }

    /// Sees to it that every assignment that may reach this read is stored. Gives what they hold, and whether one
    /// of them has surely run. `None` if there is none.
    pub(super) fn stored(&mut self, name: &str) -> Option<(Holds, bool)> {
        let variables = &self.variables;
        let is_deferred = matches!(variables.frame.kind, FrameKind::Default(_))
            || variables.handler.is_some() && variables.current(name).is_none();
        if is_deferred && self.lessons.structure.assigned.contains(name) {
            self.lessons.always_stored.insert(name.to_owned());
            return Some((variables.shape_of(name), false));
        }
        let mut holds: Option<Holds> = None;
        for made in variables.assignments.get(name)?.iter().rev() {
            self.lessons.stored.insert((made.site, name.to_owned()));
            let both = holds.map_or_else(|| made.holds.clone(), |later| later.or(&made.holds));
            if made.origin != Origin::Doubtful && variables.is_open(made.block) {
                return Some((both, true));
            }
            holds = Some(both);
        }
        // The inventory may give it too, and there a boolean may be text.
        let holds = holds.filter(|holds| !matches!(holds, Holds::Bool | Holds::Unknown));
        Some((holds.unwrap_or_else(|| variables.shape_of(name)), false))
    }
}
