use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::{Block, GroupForm, Suite, Types};
use crate::diag::Span;
use crate::expr::{Dependencies, Directory, Evaluated, Ref, Slot, Term};
use crate::schema::Module;
use crate::value::{Blocked, Declared, Provenance, Value, within};

#[derive(Debug)]
pub struct Program {
    pub doc: String,
    pub directory: Directory,
    /// The playbook's own statements.
    pub main: Routine,
    /// Every task, flow, `fn` and part of a test, each compiled once.
    pub routines: Vec<Routine>,
    /// Those that the playbook itself declares.
    pub modules: Vec<&'static Module>,
    pub inputs: Vec<Input>,
    pub constants: Vec<Constant>,
    /// The groups that `add_host` or `group_by` names by a literal.
    pub added_groups: BTreeSet<String>,
    /// Those that `group_by` computes.
    pub group_forms: Vec<GroupForm>,
    /// Host variables that `set` or `add_host` may give a value during the run.
    pub assigned: BTreeSet<String>,
    /// Whether `add_host` or `group_by` may give hosts or groups that only the run can name.
    pub adds_hosts: bool,
    /// The libraries whose types the playbook itself names, by alias.
    pub type_imports: BTreeSet<String>,
    pub suite: Suite,
    pub types: Types,
}

#[derive(Debug)]
pub struct Routine {
    pub kind: RoutineKind,
    pub name: String,
    pub doc: String,
    pub span: Span,
    /// They fill the frame's first slots.
    pub parameters: Vec<Parameter>,
    pub result: Option<ResultType>,
    pub body: Block,
    /// The name of each slot of the frame.
    pub slots: Vec<String>,
    /// Filled only for a `fn`.
    pub dependencies: Arc<OnceLock<Dependencies>>,
}

/// What follows `->`.
#[derive(Debug)]
pub struct ResultType {
    pub kind: Declared,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RoutineKind {
    File,
    Task,
    Flow,
    Function,
    Test,
    Mock,
    Invariant,
}

impl RoutineKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Task => "task",
            Self::Flow => "flow",
            Self::Function => "fn",
            Self::Test => "test",
            Self::Mock => "mock",
            Self::Invariant => "invariant",
        }
    }

    /// Whether `rollplay test` calls it, and no playbook does.
    pub fn is_for_tests(self) -> bool {
        matches!(self, Self::Test | Self::Mock | Self::Invariant)
    }
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub kind: Declared,
    pub default: Option<Term>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Input {
    pub parameter: Parameter,
    pub doc: String,
}

/// A file's `let` that needs no step's result. It is evaluated once, on the controller.
#[derive(Debug)]
pub struct Constant {
    pub name: String,
    pub value: Term,
}

impl Parameter {
    /// Its type, in which a default of `none` allows `none`.
    pub fn effective_kind(&self) -> Declared {
        let allows_none = self.default.as_ref().and_then(Term::as_literal).is_some_and(Value::is_none);
        if allows_none { self.kind.clone().or_none() } else { self.kind.clone() }
    }

    /// `span` is that of the argument or the default.
    pub fn convert(&self, value: &Value, span: &Span) -> Evaluated {
        let converted = self.effective_kind().convert(value, Provenance::Computed);
        placed(within(format_args!("`{}`", self.name), converted), span)
    }
}

impl Routine {
    /// The value of its body, as its `->` holds it.
    pub fn convert_result(&self, value: &Value) -> Evaluated {
        let Some(ResultType { kind, span }) = &self.result else { return Ok(value.clone()) };
        let span = self.body.value.as_ref().map_or(span, |term| &term.span);
        placed(within(self.result_name(), kind.convert(value, Provenance::Computed)), span)
    }

    pub fn slots_read(&self) -> BTreeSet<Slot> {
        let reads = self.terms().flat_map(Term::reads);
        reads.filter_map(|name| if let Ref::Slot(slot) = name { Some(slot) } else { None }).collect()
    }

    pub(super) fn result_name(&self) -> impl fmt::Display {
        fmt::from_fn(|f| write!(f, "the value of `{}`", self.name))
    }

    /// Those that belong to no node: its parameters' defaults, and what it yields.
    pub fn loose_terms(&self) -> impl Iterator<Item = &Term> {
        self.parameters.iter().filter_map(|parameter| parameter.default.as_ref()).chain(&self.body.value)
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.loose_terms().chain(self.body.descendants().flat_map(super::Node::terms_and_yields))
    }
}

fn placed(converted: Evaluated, span: &Span) -> Evaluated {
    converted.map_err(|blocked| match blocked {
        Blocked::Error(error) if error.span.is_none() => error.at(span).into(),
        other => other,
    })
}

impl Program {
    pub fn name_of<'a>(&'a self, name: Ref, routine: &'a Routine) -> &'a str {
        match name {
            Ref::Slot(slot) => &routine.slots[slot],
            Ref::Constant(id) => &self.constants[id].name,
            Ref::Input(id) => &self.inputs[id].parameter.name,
            Ref::Builtin(builtin) => builtin.name(),
        }
    }

    pub fn is_secret_input(&self, name: &str) -> bool {
        self.input_named(name).is_some_and(|input| self.inputs[input].parameter.kind.holds_secret())
    }

    /// Every node, in routines that nothing calls too.
    pub fn nodes(&self) -> impl Iterator<Item = &super::Node> {
        self.routines.iter().chain([&self.main]).flat_map(|routine| routine.body.descendants())
    }

    pub fn input_named(&self, name: &str) -> Option<usize> {
        self.inputs.iter().position(|input| input.parameter.name == name)
    }
}
