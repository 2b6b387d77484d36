use std::collections::BTreeSet;

use super::{Block, GroupForm, NodeKind, Types};
use crate::diag::Span;
use crate::expr::{Folder, Ref, Term};
use crate::schema::Module;
use crate::value::{Declared, Value};

#[derive(Debug)]
pub struct Program {
    pub doc: String,
    pub folder: Folder,
    /// The playbook's own statements.
    pub main: Routine,
    /// Every task and flow, each compiled once.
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
    pub body: Block,
    /// The name of each slot of the frame.
    pub slots: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RoutineKind {
    File,
    Task,
    Flow,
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
    /// `none` fits only where it is the default.
    pub fn allows(&self, value: &Value) -> bool {
        value.is_none() && self.default.as_ref().and_then(Term::as_literal).is_some_and(Value::is_none)
    }

    pub fn fit(&self, value: &Value) -> Result<Value, String> {
        if self.allows(value) {
            return Ok(value.clone());
        }
        self.kind.fit(value).map_err(|why| format!("`{}`: {why}", self.name))
    }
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

    /// The name of each step's module, in routines that nothing calls too.
    pub fn called_modules(&self) -> Vec<&'static str> {
        let mut open: Vec<_> =
            self.routines.iter().chain([&self.main]).flat_map(|routine| &routine.body.nodes).collect();
        let mut names = BTreeSet::new();
        while let Some(node) = open.pop() {
            if let NodeKind::Step(step) = &node.kind {
                names.insert(step.module.name);
            }
            open.extend(node.children());
        }
        names.into_iter().collect()
    }

    pub fn input_named(&self, name: &str) -> Option<usize> {
        self.inputs.iter().position(|input| input.parameter.name == name)
    }
}
