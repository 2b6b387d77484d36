//! Which inputs a run will read, and where, so that a missing one can stop it before it starts.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::{Block, Node, NodeKind, Play, Program, Selection};
use crate::expr::{Ref, Term};

#[derive(Default)]
pub struct Needs<'a> {
    /// Inputs, by number, that are read on the controller.
    pub controller: BTreeSet<usize>,
    /// Each play that may run, with the inputs that its hosts read.
    pub plays: Vec<(&'a Play, BTreeSet<usize>)>,
}

impl<'a> Needs<'a> {
    pub fn of(program: &'a Program, selection: &Rc<Selection>) -> Self {
        let mut survey =
            Survey { program, needs: Self::default(), seen: HashSet::new(), constants: HashSet::new() };
        survey.block(&program.main.body, selection, None);
        survey.needs
    }
}

/// An index into [`Needs::plays`], or `None` for the controller.
type Reader = Option<usize>;

struct Survey<'a> {
    program: &'a Program,
    needs: Needs<'a>,
    seen: HashSet<(usize, *const Selection, Reader)>,
    constants: HashSet<usize>,
}

impl<'a> Survey<'a> {
    fn block(&mut self, block: &'a Block, selection: &Rc<Selection>, reader: Reader) {
        for node in &block.nodes {
            self.node(node, selection, reader);
        }
        self.terms(block.value.iter().filter(|_| selection.yields(block)), reader);
    }

    fn node(&mut self, node: &'a Node, selection: &Rc<Selection>, mut reader: Reader) {
        if !selection.runs(node) {
            return;
        }
        for required in &node.modifiers.requires {
            self.node(required, selection, reader);
        }
        if let NodeKind::Play(play) = &node.kind {
            self.terms(play.controller_terms().chain(node.modifiers.terms()), reader);
            reader = Some(self.needs.plays.len());
            self.needs.plays.push((play, BTreeSet::new()));
            self.terms(play.host_terms(), reader);
            for handler in &play.handlers {
                self.node(&handler.node, selection, reader);
            }
        } else {
            self.reads(&node.known_reads(), reader);
        }
        for block in node.blocks() {
            self.block(block, selection, reader);
        }
        if let NodeKind::Call(call) = &node.kind {
            let (routine, inside) = (&self.program.routines[call.routine], selection.inside(node));
            let left_out =
                routine.parameters.iter().zip(&call.arguments).filter(|(_, argument)| argument.is_none());
            self.terms(left_out.filter_map(|(parameter, _)| parameter.default.as_ref()), reader);
            if self.seen.insert((call.routine, Rc::as_ptr(&inside), reader)) {
                self.block(&routine.body, &inside, reader);
            }
        }
    }

    fn terms(&mut self, terms: impl Iterator<Item = &'a Term>, reader: Reader) {
        for term in terms {
            self.reads(&term.known_reads(), reader);
        }
    }

    fn reads(&mut self, reads: &[Ref], reader: Reader) {
        for name in reads {
            match (*name, reader) {
                (Ref::Input(input), Some(play)) => _ = self.needs.plays[play].1.insert(input),
                (Ref::Input(input), None) => _ = self.needs.controller.insert(input),
                (Ref::Constant(constant), _) if self.constants.insert(constant) => {
                    self.reads(&self.program.constants[constant].value.known_reads(), None);
                }
                _ => {}
            }
        }
    }
}
