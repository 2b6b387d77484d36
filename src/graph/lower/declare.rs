//! A file's declarations: its libraries, inputs, tasks, flows and functions.

use std::sync::Arc;

use super::frame::{Frame, Place};
use super::statement::Level;
use super::{Globals, Lowering};
use crate::diag::Diagnostic;
use crate::expr::Names;
use crate::graph::{Input, Parameter, ResultType, Routine, RoutineKind};
use crate::syntax::{self, Definition, DefinitionKind, Statement, StatementKind};

impl<'a> Lowering<'a> {
    /// Gives the file's own statements; its declarations go into the program.
    pub(super) fn file(&mut self, unit: usize) -> Routine {
        let statements = &self.units[unit].file.body;
        self.globals
            .push(Globals { uses_ansible: self.units[unit].file.uses_ansible(), ..Globals::default() });
        self.frame = Frame::default();
        self.libraries();
        for statement in statements {
            if let StatementKind::Record(record) = &statement.kind {
                self.declare_record(record);
            }
        }
        self.resolve_records();
        for statement in statements {
            match &statement.kind {
                StatementKind::Input(declared) => self.declare_input(declared, &statement.doc),
                StatementKind::Definition(definition) => self.declare_routine(definition),
                StatementKind::Module(module) => self.declare_module(module, &statement.doc, &statement.span),
                _ => {}
            }
        }
        self.frame = Frame::new(Place::File, self.global_names());
        let body = self.statements(statements, Level::File);
        let slots = std::mem::take(&mut self.frame).slots;
        let names = self.global_names();
        // These come last because they may read any of the file's constants.
        for Statement { kind, doc, .. } in statements {
            match kind {
                StatementKind::Input(declared) => self.input_default(declared, names.clone()),
                StatementKind::Definition(definition) => self.routine(definition, doc, names.clone()),
                _ => {}
            }
        }
        self.test_statements(statements);
        let source = &self.unit().source;
        let (name, span) = (source.name.clone(), source.span(0..0));
        Routine {
            kind: RoutineKind::File,
            name,
            doc: String::new(),
            span,
            parameters: vec![],
            result: None,
            body,
            slots,
            dependencies: Arc::default(),
        }
    }

    fn libraries(&mut self) {
        for (alias, library) in &self.unit().imports {
            let inputs = self.globals[*library].inputs.clone();
            self.require_unbound(alias);
            self.here_mut().libraries.insert(alias.text.clone(), (*library, alias.span.clone()));
            self.here_mut().inputs.extend(inputs);
        }
    }

    /// Files may declare the same input, with the same type. The default nearest the playbook holds.
    fn declare_input(&mut self, declared: &syntax::Parameter, doc: &str) {
        let name = &declared.name;
        let parameter = self.parameter(declared);
        let from_library = |span: &crate::diag::Span| !Arc::ptr_eq(&span.source, &name.span.source);
        let id = *self.input_ids.entry(name.text.clone()).or_insert(self.inputs.len());
        if self.here().inputs.get(&name.text).is_some_and(|(_, span)| from_library(span)) {
            self.used_inputs.insert(id);
        } else {
            self.used_inputs.remove(&id);
            self.require_unbound(name);
        }
        match self.inputs.get(id).map(|input| &input.parameter) {
            Some(first) if first.kind != parameter.kind => {
                let message = format!("the input `{}` is {} elsewhere", name.text, first.kind.describe());
                self.errors.push(
                    Diagnostic::error("input-conflict", message).at(&name.span).note(&first.span, "declared"),
                );
            }
            Some(_) => {}
            None => self.inputs.push(Input { parameter, doc: doc.to_owned() }),
        }
        self.here_mut().inputs.insert(name.text.clone(), (id, name.span.clone()));
    }

    fn input_default(&mut self, declared: &syntax::Parameter, names: Names) {
        self.frame = Frame::new(Place::Task, names);
        let Some(&(id, _)) = self.here().inputs.get(&declared.name.text) else { return };
        if let Some(default) = &declared.default {
            let default = self.term(default);
            let earlier = self.inputs[id].parameter.default.replace(default.clone()).map(|term| term.span);
            // A file may override the default of a library that it uses, and so decide between two.
            if self.used_inputs.contains(&id) {
                self.input_conflicts.remove(&id);
            } else if let Some(earlier) = earlier.filter(|earlier| earlier.text() != default.span.text()) {
                let message =
                    format!("two libraries give the input `{}` different defaults", declared.name.text);
                let error = Diagnostic::error("input-conflict", message)
                    .at(&default.span)
                    .note(&earlier, "the other is");
                self.input_conflicts.insert(
                    id,
                    error.help("declare the input in the playbook, with the default that is meant"),
                );
            }
        }
    }

    fn parameter(&mut self, declared: &syntax::Parameter) -> Parameter {
        let name = &declared.name;
        Parameter {
            name: name.text.clone(),
            kind: self.annotation(&declared.annotation),
            default: None,
            span: name.span.clone(),
        }
    }

    /// For the name of a task, flow, function or module.
    pub(super) fn require_free(&mut self, syntax::Name { text, span }: &syntax::Name) {
        let here = self.here();
        let first =
            here.routines.get(text).map(|(_, span)| span).or(here.modules.get(text).map(|(_, span)| span));
        let taken =
            |by: &str| Diagnostic::error("name-bound-twice", format!("`{text}` is already {by}")).at(span);
        if let Some(first) = first.cloned() {
            self.errors.push(taken("defined").note(&first, "first defined"));
        } else if syntax::is_keyword(text) {
            self.errors.push(taken("a word of the language").help("choose another name"));
        }
    }

    fn declare_routine(&mut self, definition: &'a Definition) {
        let syntax::Name { text, span } = &definition.name;
        self.require_free(&definition.name);
        let id = self.definitions.last_key_value().map_or(0, |(last, _)| last + 1).max(self.routines.len());
        self.definitions.insert(id, (definition, Arc::default()));
        self.ansible_routines.extend(self.uses_ansible().then_some(id));
        self.here_mut().routines.insert(text.clone(), (id, span.clone()));
    }

    fn routine(&mut self, definition: &Definition, doc: &str, names: Names) {
        let (kind, place) = match definition.kind {
            DefinitionKind::Task => (RoutineKind::Task, Place::Task),
            DefinitionKind::Flow => (RoutineKind::Flow, Place::Flow),
            DefinitionKind::Function => (RoutineKind::Function, Place::Function),
        };
        self.frame = Frame::new(place, names);
        let mut parameters = Vec::new();
        // A comprehension in a default takes slots too.
        let slots: Vec<_> =
            definition.parameters.iter().map(|one| self.frame.allocate(&one.name.text)).collect();
        for (declared, slot) in definition.parameters.iter().zip(slots) {
            // A default may read the parameters before it.
            let default = declared.default.as_ref().map(|default| self.term(default));
            let parameter = Parameter { default, ..self.parameter(declared) };
            self.publish(&declared.name, slot);
            parameters.push(parameter);
        }
        let result = definition.result.as_ref();
        let result =
            result.map(|written| ResultType { kind: self.annotation(written), span: written.span.clone() });
        let body = self.block(&definition.body);
        if kind == RoutineKind::Function {
            self.require_pure(&body, kind);
        }
        let dependencies = Arc::clone(&self.definitions[&self.routines.len()].1);
        let slots = std::mem::take(&mut self.frame).slots;
        let syntax::Name { text: name, span } = definition.name.clone();
        self.routines.push(Routine {
            kind,
            name,
            doc: doc.to_owned(),
            span,
            parameters,
            result,
            body,
            slots,
            dependencies,
        });
    }
}
