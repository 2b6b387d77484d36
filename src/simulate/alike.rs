//! Picks the hosts whose steps get faults. Of those that nothing tells apart, one or two represent all.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::log::Entry;
use super::setup::Setup;
use super::subject::Subject;
use crate::expr::Term;
use crate::graph::{Place, RoutineKind};
use crate::transport::Origin;
use crate::value::{self, Value};

/// The texts that the playbook or a mock could compare a host's name with.
pub fn written_texts(subject: &Subject, setup: &Setup) -> HashSet<String> {
    let program = subject.program;
    let mocks = setup.program.routines.iter().filter(|routine| routine.kind != RoutineKind::Test);
    let routines = program.routines.iter().chain([&program.main]).chain(mocks);
    let constants = program.constants.iter().map(|constant| &constant.value);
    let defaults = program.inputs.iter().filter_map(|input| input.parameter.default.as_ref());
    let mut values: Vec<Value> = setup.captured().cloned().collect();
    values.extend(subject.options.variables.values().map(|variable| variable.value.clone()));
    for host in subject.inventory.host_names() {
        let names = subject.inventory.variable_names(&host).into_iter().filter(|name| !is_address(name));
        values.extend(names.filter_map(|name| Some(subject.inventory.variable(&host, &name)?.value.clone())));
    }
    for term in routines.flat_map(crate::graph::Routine::terms).chain(constants).chain(defaults) {
        term.walk(&mut |part: &Term| values.extend(part.as_literal().cloned()));
    }
    let mut texts = HashSet::new();
    while let Some(value) = values.pop() {
        texts.extend(value.as_str().map(str::to_owned));
        values.extend(value::items(&value).unwrap_or_default());
        values.extend(value::entries(&value).into_iter().flatten().flat_map(<[Value; 2]>::from));
    }
    texts
}

fn is_address(variable: &str) -> bool {
    matches!(variable, "ansible_host" | "ansible_port" | "ansible_ssh_host" | "ansible_ssh_port")
}

/// The hosts for which an earlier one that is alike stands.
#[derive(Default)]
pub struct Represented {
    pub wholly: HashSet<String>,
    /// Of those that take turns. Only after its turn does the run end, and what it changes before may be down
    /// during another's. That leaves its reads outside a turn.
    last: HashSet<String>,
}

impl Represented {
    pub fn covers(&self, step: &Origin) -> bool {
        self.wholly.contains(&*step.owner)
            || !step.changes && step.limits.is_empty() && self.last.contains(&*step.owner)
    }
}

/// By the log of a run that had no fault.
pub fn represented(
    subject: &Subject,
    setup: &Setup,
    written: &HashSet<String>,
    log: &[Entry],
) -> Represented {
    let mut traces = IndexMap::<&str, Vec<_>>::new();
    for (entry, origin) in log.iter().filter_map(|entry| Some((entry, &entry.request.as_ref()?.origin))) {
        let widths: Vec<_> = origin.limits.iter().map(|limit| limit.width).collect();
        let is_delegated = entry.host != *origin.owner;
        traces.entry(&origin.owner).or_default().push((
            Place::of(origin.span),
            entry.status.word(),
            is_delegated,
            widths,
        ));
    }
    let mut classes = IndexMap::<_, Vec<&str>>::new();
    for (host, trace) in traces.into_iter().filter(|(host, _)| !written.contains(*host)) {
        let inventory = &subject.inventory;
        let names = inventory.variable_names(host).into_iter().filter(|name| !is_address(name));
        let variables: Vec<_> = names
            .map(|name| format!("{name}={:?}", inventory.variable(host, &name).map(|it| &it.value)))
            .collect();
        let state = format!("{:?} {:?}", setup.state.get(host), setup.services.get(host));
        classes.entry((trace, inventory.groups_of(host), variables, state)).or_default().push(host);
    }
    let mut represented = Represented::default();
    for ((trace, ..), hosts) in classes {
        let mut others = hosts.into_iter().skip(1).map(str::to_owned);
        if trace.iter().any(|(.., widths)| !widths.is_empty()) {
            represented.last.extend(others.next_back());
        }
        represented.wholly.extend(others);
    }
    represented
}
