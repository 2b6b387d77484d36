//! The routines and blocks of the new text, and the names in them.

use std::collections::HashMap;

use super::{Time, Variables};
use crate::expr::Builtin;
use crate::graph::Place;
use crate::import::convert::Converter;
use crate::import::jinja::Expression;
use crate::import::output::{is_identifier, numbered};

/// When it was planned. It may be opened later.
pub type ScopeId = Time;

#[derive(Clone, PartialEq, Eq)]
pub enum FrameKind {
    File,
    /// A task or a flow, made from the YAML at this place.
    Routine(Place),
    /// The default of this input, which sees only other inputs.
    Default(String),
}

pub struct Frame {
    pub kind: FrameKind,
    pub library: usize,
    pub parameters: Vec<Parameter>,
    pub(super) start: Time,
    /// Where a role's variable that is no input may become a `let`.
    pub(super) top: Option<ScopeId>,
    pub(super) scopes: Vec<Scope>,
    /// Every name so far, in order.
    declared: Vec<String>,
}

pub struct Parameter {
    pub(super) variable: (String, Option<Time>),
    pub name: Expression,
    pub argument: Expression,
}

pub(super) struct Scope {
    pub id: ScopeId,
    /// Without braces, its names belong to the scope around it.
    has_braces: bool,
    names: Vec<String>,
    /// How many names the routine had declared before it.
    declared_before: usize,
    /// The `let`s that go at its start, and the bindings that they stand for.
    pub lets: Vec<String>,
    pub hoisted: HashMap<Time, Expression>,
}

impl Frame {
    pub fn new(kind: FrameKind, library: usize, start: Time) -> Self {
        let mut frame =
            Self { kind, library, parameters: vec![], start, top: None, scopes: vec![], declared: vec![] };
        frame.open(start, true);
        frame.top = matches!(frame.kind, FrameKind::Routine(_)).then_some(start);
        frame
    }

    fn open(&mut self, id: ScopeId, has_braces: bool) {
        let declared_before = self.declared.len();
        self.scopes.push(Scope {
            id,
            has_braces,
            names: vec![],
            declared_before,
            lets: vec![],
            hoisted: HashMap::new(),
        });
    }

    pub(super) fn depth_of(&self, scope: ScopeId) -> Option<usize> {
        self.scopes.iter().position(|open| open.id == scope)
    }

    /// The innermost scope with braces, from that depth outwards.
    fn owner(&self, depth: usize) -> usize {
        self.scopes
            .iter()
            .take(depth.saturating_add(1))
            .rposition(|scope| scope.has_braces)
            .unwrap_or_default()
    }

    pub(super) fn block(&self) -> ScopeId {
        self.scopes[self.owner(usize::MAX)].id
    }

    pub fn take_lets(&mut self) -> Vec<String> {
        self.scopes.first_mut().map(|scope| std::mem::take(&mut scope.lets)).unwrap_or_default()
    }
}

impl Variables {
    pub fn library(&self) -> usize {
        self.frame.library
    }

    pub fn open(&mut self, scope: ScopeId, has_braces: bool) {
        self.frame.open(scope, has_braces);
    }

    pub fn open_block(&mut self) {
        let scope = self.tick();
        self.open(scope, true);
    }

    /// Gives the `let`s that go at its start.
    pub fn close(&mut self) -> Vec<String> {
        self.frame.scopes.pop().map(|scope| scope.lets).unwrap_or_default()
    }

    pub fn open_play(&mut self, scope: ScopeId) {
        self.open(scope, true);
        self.frame.top = Some(scope);
    }

    pub fn enter(&mut self, kind: FrameKind, library: usize) {
        let frame = Frame::new(kind, library, self.tick());
        self.resume(frame);
    }

    pub(super) fn resume(&mut self, frame: Frame) {
        self.callers.push(std::mem::replace(&mut self.frame, frame));
    }

    pub fn leave(&mut self) -> Frame {
        let caller = self.callers.pop().unwrap_or_else(|| Frame::new(FrameKind::File, self.frame.library, 0));
        std::mem::replace(&mut self.frame, caller)
    }
}

impl Converter<'_> {
    /// A name for a `let` or a loop at this point of the text.
    pub fn local(&mut self, wanted: &str) -> String {
        self.declare(wanted, self.variables.frame.scopes.len())
    }

    /// A name for the start of the scope at this depth, which none declared since then may have.
    pub(super) fn declare(&mut self, wanted: &str, depth: usize) -> String {
        let is_reserved = |name: &str| {
            self.lessons.inputs.contains(name)
                || self.lessons.aliases.contains(name)
                || Builtin::named(name).is_some()
                || matches!(name, "loop" | "error" | "builtin")
                || name == "result" && self.lessons.result_is_hidden
        };
        let stem = match wanted {
            _ if !is_identifier(wanted) => "value".to_owned(),
            _ if is_reserved(wanted) => format!("{wanted}_here"),
            _ => wanted.to_owned(),
        };
        let frame = &self.variables.frame;
        let since = frame.scopes.get(depth).map_or(&[][..], |scope| &frame.declared[scope.declared_before..]);
        let taken = || frame.scopes.iter().flat_map(|scope| &scope.names).chain(since);
        let name = numbered(&stem, |name| is_reserved(name) || taken().any(|other| other == name));
        let frame = &mut self.variables.frame;
        let owner = frame.owner(depth);
        frame.scopes[owner].names.push(name.clone());
        frame.declared.push(name.clone());
        name
    }
}
