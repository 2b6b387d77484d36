//! Finds what a call names, and matches a task's or flow's arguments to its parameters.

use std::sync::Arc;

use super::Lowering;
use super::frame::Place;
use crate::expr::{Call, Term};
use crate::graph::{Custom, NodeKind, Step, spread};
use crate::schema::{self, Module};
use crate::syntax::{Argument, BUILTIN, DefinitionKind, Expr, ExprKind, Name};

pub(super) enum Callee {
    Module(&'static Module, Option<Arc<Custom>>),
    Routine(usize),
}

impl Lowering<'_> {
    /// `None` unless the expression names a step.
    pub(super) fn callee(&self, expr: &Expr) -> Option<Callee> {
        self.named(expr).filter(|_| self.function_named(expr).is_none())
    }

    /// The `fn` that the expression names.
    pub(super) fn function_named(&self, expr: &Expr) -> Option<usize> {
        let Callee::Routine(routine) = self.named(expr)? else { return None };
        (self.definitions[&routine].0.kind == DefinitionKind::Function).then_some(routine)
    }

    fn named(&self, expr: &Expr) -> Option<Callee> {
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
                if custom.is_none()
                    && schema::testing::runs_playbook(module)
                    && !matches!(self.frame.place, Place::Test | Place::Flow)
                {
                    let message = format!("`{}` belongs in a `test`, outside any play", module.name);
                    self.error("misplaced", message, &callee.span);
                }
                NodeKind::Step(Step { custom, ..self.step(module, arguments, &callee.span) })
            }
            Callee::Routine(routine) => NodeKind::Call(self.routine_call(routine, callee, arguments)),
        }
    }

    pub(super) fn routine_call(&mut self, routine: usize, callee: &Expr, written: &[Argument]) -> Call {
        let (definition, name) = (self.definitions[&routine].0, callee.span.text());
        if definition.kind == DefinitionKind::Flow && matches!(self.frame.place, Place::Play | Place::Task) {
            let message =
                format!("`{name}` is a flow, which runs plays, so it cannot be called in a play or a task");
            self.error("misplaced", message, &callee.span);
        }
        let names: Vec<&str> =
            definition.parameters.iter().map(|parameter| parameter.name.text.as_str()).collect();
        let mut arguments: Vec<Option<Term>> = names.iter().map(|_| None).collect();
        let (mut spreads, mut all_placed) = (Vec::new(), true);
        for (position, argument) in written.iter().enumerate() {
            let term = self.term(&argument.value);
            if argument.is_spread {
                all_placed = false;
                spreads.push(term);
                continue;
            }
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
                self.errors.push(spread::missing_argument(name, &parameter.name.text).at(&callee.span));
            }
        }
        let dependencies = Arc::clone(&self.definitions[&routine].1);
        Call { routine, name: name.to_owned(), arguments, spreads, dependencies }
    }

    pub(super) fn given_twice(&mut self, parameter: &str, again: &Name) {
        self.errors.push(spread::given_twice(parameter).at(&again.span));
    }

    pub(super) fn unknown_parameter(&mut self, callee: &str, given: &Name, known: &[&str]) {
        self.errors.push(spread::unknown_parameter(callee, &given.text, known).at(&given.span));
    }
}
