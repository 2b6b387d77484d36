//! Finds what a call names, and matches a task's or flow's arguments to its parameters.

use std::sync::Arc;

use super::Lowering;
use super::frame::Place;
use crate::diag::did_you_mean;
use crate::expr::Term;
use crate::graph::{Call, Custom, NodeKind, Step};
use crate::schema::{self, Module};
use crate::syntax::{Argument, BUILTIN, DefinitionKind, Expr, ExprKind, Name, ansible_form};

pub(super) enum Callee {
    Module(&'static Module, Option<Arc<Custom>>),
    Routine(usize),
}

impl Lowering<'_> {
    /// `None` unless the expression names a step.
    pub(super) fn callee(&self, expr: &Expr) -> Option<Callee> {
        if let Some(name) = self.built_in(expr) {
            return schema::module(name).map(|module| Callee::Module(module, None));
        }
        match &expr.kind {
            ExprKind::Name(name) => self.here().step(name),
            ExprKind::Attribute(library, name) => self.globals[self.library(library)?].step(&name.text),
            _ => None,
        }
    }

    /// The name to look for among the built-in modules and functions. The file's own names come first,
    /// so that a new built-in changes no playbook.
    pub(super) fn built_in<'e>(&self, callee: &'e Expr) -> Option<&'e str> {
        match &callee.kind {
            ExprKind::Name(name) if self.here().step(name).is_none() => Some(name),
            ExprKind::Attribute(qualifier, name) => {
                let is_free = self.lookup(BUILTIN).is_none() && self.library(qualifier).is_none();
                (is_free && qualifier.span.text() == BUILTIN).then_some(&name.text)
            }
            _ => None,
        }
    }

    pub(super) fn call(&mut self, target: Callee, callee: &Expr, arguments: &[Argument]) -> NodeKind {
        match target {
            Callee::Module(module, custom) => {
                NodeKind::Step(Step { custom, ..self.step(module, arguments, &callee.span) })
            }
            Callee::Routine(routine) => NodeKind::Call(self.routine_call(routine, callee, arguments)),
        }
    }

    fn routine_call(&mut self, routine: usize, callee: &Expr, written: &[Argument]) -> Call {
        let (definition, name) = (self.definitions[routine], callee.span.text());
        if definition.kind == DefinitionKind::Flow && matches!(self.frame.place, Place::Play | Place::Task) {
            let message =
                format!("`{name}` is a flow, which runs plays, so it cannot be called in a play or a task");
            self.error("misplaced", message, &callee.span);
        }
        let names: Vec<&str> =
            definition.parameters.iter().map(|parameter| parameter.name.text.as_str()).collect();
        let mut arguments: Vec<Option<Term>> = names.iter().map(|_| None).collect();
        let mut all_placed = true;
        for (position, argument) in written.iter().enumerate() {
            let term = self.term(&argument.value);
            let index = argument
                .name
                .as_ref()
                .map_or(Some(position), |given| names.iter().position(|name| *name == given.text));
            match (index.and_then(|index| arguments.get_mut(index)), &argument.name) {
                (Some(Some(_)), Some(given)) => self.given_twice(&given.text, given),
                (Some(place), _) => *place = Some(term),
                (None, Some(given)) => {
                    all_placed = false;
                    self.unknown_parameter(name, given, &names);
                }
                (None, None) => {
                    let message = format!("too many arguments: `{name}` takes ({})", names.join(", "));
                    self.error("unknown-argument", message, &term.span);
                }
            }
        }
        for (parameter, argument) in definition.parameters.iter().zip(&arguments) {
            if argument.is_none() && parameter.default.is_none() && all_placed {
                self.error(
                    "missing-argument",
                    format!("`{name}` needs `{}`", parameter.name.text),
                    &callee.span,
                );
            }
        }
        Call { routine, name: name.to_owned(), arguments }
    }

    pub(super) fn given_twice(&mut self, parameter: &str, again: &Name) {
        self.error("given-twice", format!("`{parameter}` is given twice"), &again.span);
    }

    pub(super) fn unknown_parameter(&mut self, callee: &str, given: &Name, known: &[&str]) {
        let listed = if known.is_empty() {
            "it takes no arguments".into()
        } else {
            format!("it takes {}", known.join(", "))
        };
        let help = ansible_form(&given.text).or_else(|| did_you_mean(&given.text, known)).unwrap_or(listed);
        self.error_with(
            "unknown-argument",
            format!("`{callee}` has no parameter `{}`", given.text),
            &given.span,
            Some(help),
        );
    }
}
