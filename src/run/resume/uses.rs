//! Which values of a routine matter: those that reach a change, or decide whether one is made.
//!
//! A read whose value does not matter can only pass or fail its host. That is a check.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::expr::{Ref, Slot};
use crate::graph::{Block, Node, NodeId, NodeKind, Program};
use crate::schema::{self, Effect};
use crate::syntax::Keyword;

/// For one routine, as it is called. The default is for a run that is not resumed, and knows of nothing.
#[derive(Default)]
pub struct Uses {
    nodes: Rc<HashSet<NodeId>>,
    analyses: Option<Rc<Analyses>>,
}

struct Analyses {
    program: &'static Program,
    /// By routine, and by whether its value matters.
    known: RefCell<HashMap<(usize, bool), Analysis>>,
}

#[derive(Clone)]
struct Analysis {
    nodes: Rc<HashSet<NodeId>>,
    /// It does more than read, pass and fail.
    acts: bool,
}

impl Uses {
    pub fn of(program: &'static Program) -> Rc<Self> {
        let analyses = Rc::new(Analyses { program, known: RefCell::default() });
        Rc::new(Self { nodes: analyses.analyse(&program.main.body, false).nodes, analyses: Some(analyses) })
    }

    pub fn matters(&self, node: &Node) -> bool {
        self.nodes.contains(&node.id)
    }

    pub fn inside(self: &Rc<Self>, call: &Node, routine: usize) -> Rc<Self> {
        let Some(analyses) = self.analyses.clone() else { return Rc::clone(self) };
        Rc::new(Self { nodes: analyses.routine(routine, self.matters(call)).nodes, analyses: Some(analyses) })
    }
}

impl Analyses {
    fn routine(&self, routine: usize, matters: bool) -> Analysis {
        let known = self.known.borrow().get(&(routine, matters)).cloned();
        known.unwrap_or_else(|| {
            let analysis = self.analyse(&self.program.routines[routine].body, matters);
            self.known.borrow_mut().insert((routine, matters), analysis.clone());
            analysis
        })
    }

    fn analyse(&self, body: &Block, matters: bool) -> Analysis {
        let mut pass = BackwardPass { analyses: self, nodes: HashSet::new(), slots: HashSet::new() };
        let acts = pass.block(body, matters, false);
        Analysis { nodes: pass.nodes.into(), acts }
    }
}

struct BackwardPass<'a> {
    analyses: &'a Analyses,
    nodes: HashSet<NodeId>,
    slots: HashSet<Slot>,
}

impl BackwardPass<'_> {
    /// Gives whether it acts. Where a failure is `rescued`, it is a branch like any other.
    fn block(&mut self, block: &Block, matters: bool, rescued: bool) -> bool {
        if let Some(term) = block.value.as_ref().filter(|_| matters) {
            self.need(&term.reads());
        }
        let (mut gives_value, mut acts) = (matters && block.value.is_none(), false);
        for node in block.nodes.iter().rev() {
            let is_last = node.gives_a_value() && std::mem::take(&mut gives_value);
            acts |= self.node(
                node,
                is_last || node.binds.is_some_and(|slot| self.slots.contains(&slot)),
                rescued,
            );
        }
        acts
    }

    fn node(&mut self, node: &Node, mut matters: bool, rescued: bool) -> bool {
        let mut acts = node.modifiers.has(Keyword::Notify) || node.assigns();
        matters |= node.modifiers.register().is_some();
        match &node.kind {
            NodeKind::Step(step) => {
                let only_reads = step.only_reads() || node.modifiers.has(Keyword::Readonly);
                acts |= !only_reads || matches!(step.module.effect, Effect::Holds);
                matters |= schema::adds_a_fact(step.module);
            }
            NodeKind::Call(call) => acts |= self.analyses.routine(call.routine, matters).acts,
            NodeKind::Set(..) | NodeKind::Barrier | NodeKind::Flush => acts = true,
            NodeKind::Play(play) => {
                for handler in &play.handlers {
                    acts |= self.node(&handler.node, false, rescued);
                }
            }
            _ => {}
        }
        let inside = rescued || matches!(node.kind, NodeKind::Do { rescue: Some(_), .. });
        for block in node.blocks().into_iter().rev() {
            acts |= self.block(block, matters, inside);
        }
        if matters {
            self.nodes.insert(node.id);
        }
        if acts || matters || rescued {
            self.need(node.reads());
        }
        // A requirement holds today's state against these, so they must stay as they were.
        for required in &node.modifiers.requires {
            self.need(required.reads());
        }
        acts
    }

    fn need(&mut self, reads: &[Ref]) {
        self.slots.extend(
            reads.iter().filter_map(|name| if let Ref::Slot(slot) = name { Some(slot) } else { None }),
        );
    }
}
