use std::ops::Range;
use std::sync::OnceLock;

use super::value_use::ValueUse;
use super::{Modifiers, Step};
use crate::diag::Span;
use crate::expr::{Call, CallerScope, Ref, Slot, Term};

/// Unique in the program, and rising in source order within a routine.
pub type NodeId = u32;

#[derive(Debug, Default)]
pub struct Block {
    pub nodes: Vec<Node>,
    /// What it yields.
    pub value: Option<Term>,
    /// The slots bound anywhere inside it.
    pub slots: Range<Slot>,
}

#[derive(Debug)]
pub struct Node {
    pub id: NodeId,
    pub kind: NodeKind,
    pub modifiers: Modifiers,
    pub binds: Option<Slot>,
    pub span: Span,
    /// Made when it is first needed, as it may list every slot.
    reads: OnceLock<Vec<Ref>>,
    pub(super) value_use: OnceLock<ValueUse>,
}

#[derive(Debug)]
pub enum NodeKind {
    Step(Step),
    Call(Call),
    Let(Term),
    /// Evaluates the constant, unless a task needed it earlier.
    Constant(usize),
    Set(String, Term),
    If {
        arms: Vec<(Term, Block)>,
        otherwise: Option<Block>,
    },
    /// `names` are one slot, or two that each item is unpacked into.
    For {
        names: Vec<(String, Slot)>,
        counter: Slot,
        items: Term,
        body: Block,
    },
    /// `error` is bound in `rescue`.
    Do {
        body: Block,
        error: Slot,
        rescue: Option<Block>,
        always: Option<Block>,
    },
    Play(Box<Play>),
    Barrier,
    Flush,
}

#[derive(Debug)]
pub struct Play {
    pub label: Term,
    pub hosts: Term,
    pub serial: Option<Term>,
    pub serial_by: Option<Term>,
    pub window: Option<Term>,
    pub window_per: Option<Term>,
    pub max_fail: Option<Term>,
    pub order_by: Option<Term>,
    pub lockstep: bool,
    /// Its `become`, `env` and `tags`.
    pub settings: Modifiers,
    pub body: Block,
    pub handlers: Vec<Handler>,
}

#[derive(Debug)]
pub struct Handler {
    pub name: String,
    pub node: Node,
}

impl Block {
    /// Its nodes and all that are inside them, in source order.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut open: Vec<&Node> = self.nodes.iter().rev().collect();
        std::iter::from_fn(move || {
            let node = open.pop()?;
            open.extend(node.children().collect::<Vec<_>>().into_iter().rev());
            Some(node)
        })
    }
}

impl Node {
    pub(super) fn new(
        id: NodeId,
        kind: NodeKind,
        modifiers: Modifiers,
        binds: Option<Slot>,
        span: &Span,
    ) -> Self {
        Self {
            id,
            kind,
            modifiers,
            binds,
            span: span.clone(),
            reads: OnceLock::new(),
            value_use: OnceLock::new(),
        }
    }

    /// What its own terms may read, those of its blocks aside. It waits for these and no others.
    pub fn reads(&self) -> &[Ref] {
        self.reads.get_or_init(|| {
            let mut reads = self.known_reads();
            reads.extend(self.caller_scope().into_iter().flat_map(CallerScope::assumed_reads));
            reads.retain(|name| Some(*name) != self.modifiers.result.map(Ref::Slot));
            reads.sort_unstable();
            reads.dedup();
            reads
        })
    }

    /// Without what a template or a lookup must be assumed to read.
    pub(super) fn known_reads(&self) -> Vec<Ref> {
        let mut reads: Vec<Ref> = self.terms().into_iter().flat_map(Term::known_reads).collect();
        match &self.kind {
            NodeKind::Step(step) => reads.extend(&step.caller_scope.reads),
            NodeKind::Constant(constant) => reads.push(Ref::Constant(*constant)),
            _ => {}
        }
        reads
    }

    fn caller_scope(&self) -> Vec<&CallerScope> {
        let own = if let NodeKind::Step(step) = &self.kind { Some(&*step.caller_scope) } else { None };
        self.terms().into_iter().flat_map(Term::caller_scope).chain(own).collect()
    }

    /// Whether it stores variables of the host.
    pub fn assigns(&self) -> bool {
        self.modifiers.register().is_some()
            || match &self.kind {
                NodeKind::Step(step) => {
                    step.custom.is_none() && matches!(step.module.name, "set_fact" | "include_vars")
                }
                kind => matches!(kind, NodeKind::Set(..)),
            }
    }

    /// Whether it gives its value to a block that it ends and that has no `yield`.
    pub fn gives_a_value(&self) -> bool {
        !matches!(
            self.kind,
            NodeKind::Let(_)
                | NodeKind::Constant(_)
                | NodeKind::Set(..)
                | NodeKind::Barrier
                | NodeKind::Flush
        )
    }

    /// Its own terms, its modifiers' included.
    pub fn terms(&self) -> Vec<&Term> {
        let mut terms = match &self.kind {
            NodeKind::Step(step) => step.terms().collect(),
            NodeKind::Call(call) => call.terms().collect(),
            NodeKind::Let(term) | NodeKind::Set(_, term) | NodeKind::For { items: term, .. } => vec![term],
            NodeKind::If { arms, .. } => arms.iter().map(|(condition, _)| condition).collect(),
            NodeKind::Play(play) => play.controller_terms().chain(play.host_terms()).collect(),
            NodeKind::Constant(_) | NodeKind::Do { .. } | NodeKind::Barrier | NodeKind::Flush => vec![],
        };
        terms.extend(self.modifiers.terms());
        terms
    }

    /// Its own terms, and what its blocks yield.
    pub fn terms_and_yields(&self) -> Vec<&Term> {
        let mut terms = self.terms();
        terms.extend(self.blocks().into_iter().filter_map(|block| block.value.as_ref()));
        terms
    }

    /// In source order. A play's handlers are not among them.
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            NodeKind::If { arms, otherwise } => {
                arms.iter().map(|(_, block)| block).chain(otherwise).collect()
            }
            NodeKind::For { body, .. } => vec![body],
            NodeKind::Do { body, rescue, always, .. } => {
                [body].into_iter().chain(rescue).chain(always).collect()
            }
            NodeKind::Play(play) => vec![&play.body],
            _ => vec![],
        }
    }

    /// The nodes directly inside it, with its handlers and what it requires.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let handlers = if let NodeKind::Play(play) = &self.kind { play.handlers.as_slice() } else { &[] };
        (self.modifiers.requires.iter())
            .chain(self.blocks().into_iter().flat_map(|block| &block.nodes))
            .chain(handlers.iter().map(|handler| &handler.node))
    }
}

impl Play {
    /// The settings that are evaluated once.
    pub fn controller_terms(&self) -> impl Iterator<Item = &Term> {
        [&self.label, &self.hosts].into_iter().chain(&self.serial).chain(&self.window).chain(&self.max_fail)
    }

    /// The settings that are evaluated for each host.
    pub fn host_terms(&self) -> impl Iterator<Item = &Term> {
        self.keys().chain(self.settings.terms())
    }

    /// What sorts and groups the hosts.
    pub fn keys(&self) -> impl Iterator<Item = &Term> {
        [&self.order_by, &self.serial_by, &self.window_per].into_iter().flatten()
    }
}
