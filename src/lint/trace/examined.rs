//! The names that a playbook compares or tests somewhere, and so is taken to have checked for emptiness.

use std::collections::HashSet;
use std::ptr;

use crate::expr::{Ref, Term, TermKind};
use crate::graph::{NodeKind, Program, Routine};
use crate::lint::terms::field;
use crate::value::FLAGS;

#[derive(Default)]
pub struct Examined {
    names: HashSet<(*const Routine, Ref)>,
    done: HashSet<*const Routine>,
}

impl Examined {
    pub fn of(program: &Program) -> Self {
        let mut examined = Self::default();
        for routine in program.routines.iter().chain([&program.main]) {
            examined.routine(program, routine);
        }
        examined
    }

    pub fn has(&self, name: Ref, routine: &Routine) -> bool {
        self.names.contains(&key(name, routine))
    }

    fn routine(&mut self, program: &Program, routine: &Routine) {
        if !self.done.insert(routine) {
            return;
        }
        routine.loose_terms().for_each(|term| self.search(term, routine));
        for node in routine.body.descendants() {
            for term in node.terms_and_yields() {
                self.search(term, routine);
            }
            let NodeKind::Call(call) = &node.kind else { continue };
            let callee = &program.routines[call.routine];
            self.routine(program, callee);
            for (slot, argument) in call.arguments.iter().enumerate() {
                if let Some(argument) = argument.as_ref().filter(|_| self.has(Ref::Slot(slot), callee)) {
                    self.add(argument, routine);
                }
            }
        }
    }

    fn search(&mut self, term: &Term, routine: &Routine) {
        term.walk(&mut |part| match &part.kind {
            TermKind::Test(name, _) if matches!(name.as_str(), "defined" | "undefined" | "none") => {}
            TermKind::Compare(..) | TermKind::Test(..) => self.add(part, routine),
            TermKind::Method(name, _) if name == "startswith" => self.add(part, routine),
            _ => {}
        });
    }

    fn add(&mut self, term: &Term, routine: &Routine) {
        // That a command succeeded says nothing of what it printed.
        let mut status_of = None;
        term.walk(&mut |part| match (&part.kind, field(part)) {
            (_, Some((result, name))) if name == "rc" || FLAGS.contains(&name) => status_of = Some(result),
            (TermKind::Read(name), _) if !status_of.is_some_and(|result| ptr::eq(result, part)) => {
                self.names.insert(key(*name, routine));
            }
            _ => {}
        });
    }
}

fn key(name: Ref, routine: &Routine) -> (*const Routine, Ref) {
    (if matches!(name, Ref::Slot(_)) { routine } else { ptr::null() }, name)
}
