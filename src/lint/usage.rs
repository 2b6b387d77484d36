//! Which names are read, and which routines are called.

use std::collections::HashSet;
use std::sync::Arc;

use super::terms::field;
use crate::diag::Source;
use crate::expr::{CallerScope, Ref, Slot, Term, TermKind};
use crate::graph::{NodeKind, Program, Routine};

#[derive(Default)]
pub struct Usage {
    /// By the checked file.
    slots: HashSet<(*const Routine, Slot)>,
    pub own_reads: HashSet<Ref>,
    pub own_calls: HashSet<usize>,
    /// The inputs and constants that any file reads.
    pub reads: HashSet<Ref>,
    /// The names read as `….vars.name`.
    pub variables: HashSet<String>,
    /// For [`Names::unseen`](crate::expr::Names::unseen).
    seen: HashSet<usize>,
}

impl Usage {
    pub fn of(program: &Program, file: &Arc<Source>) -> Self {
        let mut usage = Self::default();
        let defaults = program.inputs.iter().filter_map(|input| input.parameter.default.as_ref());
        let inventories = program.suite.tests.iter().filter_map(|test| test.inventory.as_ref());
        for term in
            program.constants.iter().map(|constant| &constant.value).chain(defaults).chain(inventories)
        {
            usage.term(term, &program.main, Arc::ptr_eq(&term.span.source, file));
        }
        for routine in program.routines.iter().chain([&program.main]) {
            let is_own = Arc::ptr_eq(&routine.span.source, file);
            routine.loose_terms().for_each(|term| usage.term(term, routine, is_own));
            for node in routine.body.descendants() {
                for term in node.terms_and_yields() {
                    usage.term(term, routine, is_own);
                }
                match &node.kind {
                    NodeKind::Step(step) => usage.caller_scope(&step.caller_scope, routine, is_own),
                    NodeKind::Call(call) if is_own => _ = usage.own_calls.insert(call.routine),
                    _ => {}
                }
            }
        }
        usage
    }

    pub fn reads_slot(&self, routine: &Routine, slot: Slot) -> bool {
        self.slots.contains(&(routine, slot))
    }

    fn term(&mut self, term: &Term, routine: &Routine, is_own: bool) {
        term.walk(&mut |part| match (&part.kind, field(part)) {
            (TermKind::Read(name), _) => self.read(*name, routine, is_own),
            (TermKind::Call(call), _) if is_own => _ = self.own_calls.insert(call.routine),
            (TermKind::Function(_, _, caller_scope), _) => self.caller_scope(caller_scope, routine, is_own),
            (_, Some((map, name))) if field(map).is_some_and(|(_, outer)| outer == "vars") => {
                self.variables.insert(name.to_owned());
            }
            _ => {}
        });
    }

    fn caller_scope(&mut self, caller_scope: &CallerScope, routine: &Routine, is_own: bool) {
        let all = if caller_scope.reads_any { caller_scope.names.unseen(&mut self.seen) } else { vec![] };
        for name in caller_scope.reads.iter().chain(&all) {
            self.read(*name, routine, is_own);
        }
    }

    fn read(&mut self, name: Ref, routine: &Routine, is_own: bool) {
        if let Ref::Slot(slot) = name {
            self.slots.extend(is_own.then_some((std::ptr::from_ref(routine), slot)));
        } else {
            self.reads.insert(name);
            self.own_reads.extend(is_own.then_some(name));
        }
    }
}
