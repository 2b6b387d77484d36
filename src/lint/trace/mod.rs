//! Follows values through the graph, as far as they can be known before the run.
//!
//! A task is traced once for each distinct set of facts about its arguments, so `restart("etcd")` and
//! `restart("nginx")` are told apart, and a thousand calls that are alike cost one.

mod combine;
mod examined;
mod expression;
mod fact;
mod guards;
mod names;
mod statement;

use std::collections::{HashMap, HashSet};
use std::ptr;

pub use fact::{Fact, MAYBE_EMPTY, NotCompared, Parts, UNKNOWN};

use self::examined::Examined;
use self::guards::Guards;
use self::statement::Walk;
use super::shell::Command;
use crate::expr::{Ref, Term};
use crate::graph::{Node, NodeId, NodeKind, Program, Routine, Step, dataflow};

/// How many terms may be traced before calls lose their arguments: this many, and more for each byte of source.
const FUEL: usize = 20_000;
const FUEL_PER_BYTE: usize = 4;

pub struct Trace<'a> {
    pub instances: Vec<Instance<'a>>,
    /// The checked file's statements, and each of its tasks and flows as any caller might call it.
    pub roots: Vec<usize>,
}

/// A routine, with what is known in it for one kind of call.
pub struct Instance<'a> {
    pub routine: &'a Routine,
    /// Those that are reached. The others stand under a condition that is false for these arguments.
    pub nodes: Vec<&'a Node>,
    facts: HashMap<*const Term, Fact<'a>>,
    commands: HashMap<NodeId, Vec<Command<'a>>>,
    callees: HashMap<NodeId, usize>,
    value: Fact<'a>,
}

impl<'a> Instance<'a> {
    pub fn fact(&self, term: &'a Term) -> Fact<'a> {
        match term.as_literal() {
            Some(value) => Fact::literal(value, &term.span),
            None => self.facts.get(&ptr::from_ref(term)).cloned().unwrap_or_default(),
        }
    }

    pub fn argument(&self, step: &'a Step, name: &str) -> Fact<'a> {
        step.term(name).map(|term| self.fact(term)).unwrap_or_default()
    }

    /// The programs that a `command` or `shell` step runs.
    pub fn commands(&self, node: &Node) -> &[Command<'a>] {
        self.commands.get(&node.id).map_or(&[], Vec::as_slice)
    }

    /// The instance that a call runs.
    pub fn callee(&self, node: &Node) -> Option<usize> {
        matches!(node.kind, NodeKind::Call(_)).then(|| self.callees.get(&node.id).copied())?
    }

    pub fn reaches(&self, node: &Node) -> bool {
        self.nodes.binary_search_by_key(&node.id, |reached| reached.id).is_ok()
    }
}

struct Tracer<'a> {
    program: &'a Program,
    examined: Examined,
    /// Of constants and inputs.
    globals: HashMap<Ref, Fact<'a>>,
    /// How many of those are being worked out, each for the one before.
    open_globals: usize,
    /// What `set` has stored so far.
    assigned: HashMap<&'a str, Fact<'a>>,
    instances: Vec<Instance<'a>>,
    by_arguments: HashMap<(usize, Vec<Fact<'a>>), usize>,
    fuel: usize,
}

struct Frame<'a> {
    instance: Instance<'a>,
    slots: Vec<Fact<'a>>,
    guards: Guards<'a>,
}

impl<'a> Frame<'a> {
    fn new(routine: &'a Routine, slots: usize) -> Self {
        let instance = Instance {
            routine,
            nodes: vec![],
            facts: HashMap::new(),
            commands: HashMap::new(),
            callees: HashMap::new(),
            value: Fact::default(),
        };
        Self { instance, slots: vec![Fact::default(); slots], guards: Guards::default() }
    }
}

impl<'a> Trace<'a> {
    /// `own` are the routines of the checked file, and `bytes` is the size of all files.
    pub fn of(program: &'a Program, own: &[usize], bytes: usize) -> Self {
        let mut tracer = Tracer {
            program,
            examined: Examined::of(program),
            globals: HashMap::new(),
            open_globals: 0,
            assigned: HashMap::new(),
            instances: vec![],
            by_arguments: HashMap::new(),
            fuel: FUEL + bytes * FUEL_PER_BYTE,
        };
        let mut roots = vec![tracer.finish(Frame::new(&program.main, program.main.slots.len()))];
        let called: HashSet<usize> = tracer.by_arguments.keys().map(|(routine, _)| *routine).collect();
        for routine in own {
            // Of a routine that the playbook does not call, the defaults are all there is to go by.
            let arguments = program.routines[*routine].parameters.iter().map(|_| Some(Fact::default()));
            roots.push(tracer.instance(*routine, arguments.collect(), !called.contains(routine)));
        }
        Self { instances: tracer.instances, roots }
    }
}

impl<'a> Tracer<'a> {
    fn instance(&mut self, id: usize, arguments: Vec<Option<Fact<'a>>>, adds_defaults: bool) -> usize {
        let routine = &self.program.routines[id];
        let mut frame = Frame::new(routine, routine.parameters.len());
        for (slot, (parameter, argument)) in routine.parameters.iter().zip(arguments).enumerate() {
            let default = parameter.default.as_ref().map(|default| self.term(default, &mut frame));
            let fact = match (argument, default) {
                _ if self.fuel == 0 => Fact::default(),
                (Some(given), Some(default)) if adds_defaults => given.or(&default),
                (given, default) => given.or(default).unwrap_or_default(),
            };
            frame.slots[slot] = names::declared(parameter, fact);
        }
        let key = (id, frame.slots[..routine.parameters.len()].to_vec());
        if let Some(instance) = self.by_arguments.get(&key) {
            return *instance;
        }
        frame.slots.resize(routine.slots.len(), Fact::default());
        let instance = self.finish(frame);
        self.by_arguments.insert(key, instance);
        instance
    }

    fn finish(&mut self, mut frame: Frame<'a>) -> usize {
        let routine = frame.instance.routine;
        frame.instance.value = dataflow::block(&mut Walk { tracer: self, frame: &mut frame }, &routine.body);
        frame.instance.nodes.sort_unstable_by_key(|node| node.id);
        self.instances.push(frame.instance);
        self.instances.len() - 1
    }
}
