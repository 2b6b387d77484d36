use std::ops::Range;
use std::sync::Arc;

use rollplay_agent::custom::Contract;
use rollplay_agent::protocol::Fields;

use super::Modifiers;
use crate::diag::{Diagnostic, Span};
use crate::expr::quoting::Piece;
use crate::expr::{Folder, Ref, Slot, Surroundings, Term};
use crate::schema::{self, Field, Module};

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
    /// What its own terms read, those of its blocks aside. It waits for these and no others.
    pub reads: Vec<Ref>,
    pub span: Span,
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
pub struct Step {
    pub module: &'static Module,
    pub arguments: Vec<Argument>,
    pub surroundings: Arc<Surroundings>,
    /// Unless the module is built in.
    pub custom: Option<Arc<Custom>>,
}

/// A module that is a program of the playbook's own.
#[derive(Debug)]
pub struct Custom {
    pub module: &'static Module,
    /// Where the program's path starts.
    pub folder: Folder,
    /// For each parameter, in its wire form.
    pub defaults: Fields,
    pub contract: Contract,
}

#[derive(Debug)]
pub struct Argument {
    pub parameter: &'static Field,
    pub value: ArgumentValue,
    pub span: Span,
}

#[derive(Debug)]
pub enum ArgumentValue {
    Term(Term),
    /// A command line or a script, whose values must not be read as part of its syntax.
    Line(Vec<LinePiece>),
}

#[derive(Debug)]
pub enum LinePiece {
    Text(String),
    Value(Term),
    /// Marked `| raw`: its text is syntax.
    Raw(Term),
}

#[derive(Debug)]
pub struct Call {
    pub routine: usize,
    /// As the caller wrote it.
    pub name: String,
    /// One for each of the routine's parameters.
    pub arguments: Vec<Option<Term>>,
}

#[derive(Debug)]
pub struct Play {
    pub label: Term,
    pub hosts: Term,
    pub serial: Option<Term>,
    pub window: Option<Term>,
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

impl Node {
    /// Its own terms, its modifiers' included.
    pub fn terms(&self) -> Vec<&Term> {
        let mut terms = match &self.kind {
            NodeKind::Step(step) => {
                step.arguments.iter().flat_map(|argument| argument.value.terms()).collect()
            }
            NodeKind::Call(call) => call.arguments.iter().flatten().collect(),
            NodeKind::Let(term) | NodeKind::Set(_, term) | NodeKind::For { items: term, .. } => vec![term],
            NodeKind::If { arms, .. } => arms.iter().map(|(condition, _)| condition).collect(),
            NodeKind::Play(play) => play.controller_terms().chain(play.host_terms()).collect(),
            NodeKind::Constant(_) | NodeKind::Do { .. } | NodeKind::Barrier | NodeKind::Flush => vec![],
        };
        terms.extend(self.modifiers.terms());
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

    /// The nodes directly inside it, handlers included.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let handlers = if let NodeKind::Play(play) = &self.kind { play.handlers.as_slice() } else { &[] };
        self.blocks()
            .into_iter()
            .flat_map(|block| &block.nodes)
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
        self.order_by.iter().chain(self.settings.terms())
    }
}

impl Step {
    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.parameter.name == name)
    }

    pub fn first_argument(&self) -> Option<&Argument> {
        self.argument(self.module.params.first()?.name)
    }

    /// Whether it is known, before the run, to change nothing.
    pub fn only_reads(&self) -> bool {
        schema::only_reads(
            self.module,
            self.first_argument().and_then(|argument| argument.value.literal_text()),
        )
    }
}

impl Argument {
    pub(super) fn computed_command(span: &Span) -> Diagnostic {
        Diagnostic::error("computed-command", "this command was computed elsewhere").at(span).help(
            "write it as one string with `{{ }}` values, which are then kept apart from its syntax; \
             or add `| raw` if you trust all of it",
        )
    }
}

impl ArgumentValue {
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Term(term) => vec![term],
            Self::Line(pieces) => pieces.iter().filter_map(LinePiece::term).collect(),
        }
    }

    pub fn term(&self) -> Option<&Term> {
        if let Self::Term(term) = self { Some(term) } else { None }
    }

    pub fn literal_text(&self) -> Option<&str> {
        self.term()?.as_literal()?.as_str()
    }
}

impl LinePiece {
    pub fn term(&self) -> Option<&Term> {
        match self {
            Self::Text(_) => None,
            Self::Value(term) | Self::Raw(term) => Some(term),
        }
    }

    /// For working out the line's quoting, with `raw` standing for a raw value's text.
    pub fn outline<'a>(&'a self, raw: &'a str) -> Piece<'a> {
        match self {
            Self::Text(text) => Piece::Text(text),
            Self::Value(_) => Piece::Hole,
            Self::Raw(_) => Piece::Text(raw),
        }
    }
}
