//! Tests, with their inventories, mocks and invariants. Each but the inventory becomes a routine.

use std::sync::Arc;

use super::Lowering;
use super::frame::{Frame, Place};
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::expr::jinja::READING_LOOKUPS;
use crate::expr::{Ref, Term, TermKind, constant_value};
use crate::graph::{
    Argument, ArgumentValue, Block, Mocked, NodeKind, Parameter, Routine, RoutineKind, Step, Test,
};
use crate::schema::{self, Module};
use crate::syntax::{Expr, Name, Statement, StatementKind};
use crate::value::Declared;

impl Lowering<'_> {
    /// Those at the top level of a file.
    pub(super) fn test_statements(&mut self, statements: &[Statement]) {
        let mut shared = None;
        for statement in statements {
            self.frame = Frame::default();
            if let StatementKind::Inventory(hosts) = &statement.kind {
                self.inventory(hosts, &statement.span);
                shared.clone_from(&self.test_inventory);
            }
            let part = self.part(statement);
            self.suite.parts.extend(part);
        }
        for statement in statements {
            let StatementKind::Test { title, body } = &statement.kind else { continue };
            (self.frame, self.test_inventory) = (Frame::new(Place::Test, self.global_names()), None);
            let body = self.block(body);
            let routine = self.add_routine(RoutineKind::Test, title, vec![], body);
            let inventory = self.test_inventory.take().or(shared.clone());
            if self.globals.len() == self.units.len() {
                self.suite.tests.push(Test { routine, inventory });
            }
        }
        self.test_inventory = None;
    }

    /// A mock or an invariant becomes a step, which hands it the values of the test's names.
    pub(super) fn inside_test(&mut self, statement: &Statement) -> Option<NodeKind> {
        let span = &statement.span;
        if self.frame.place != Place::Test {
            let word = crate::syntax::first_word(span.text());
            self.error(
                "misplaced",
                format!("`{word}` belongs in a `test`, or at the top level of a file"),
                span,
            );
            return None;
        }
        if let StatementKind::Inventory(hosts) = &statement.kind {
            self.inventory(hosts, span);
        }
        let (visible, id) = (self.frame.visible(), self.part(statement)?);
        let reads = self.routines[id].slots_read();
        let captured = visible.iter().enumerate().map(|(own, (_, slot, _))| {
            let read = Term { kind: TermKind::Read(Ref::Slot(*slot)), span: span.clone() };
            if reads.contains(&own) { read } else { Term::literal((), span) }
        });
        let terms =
            [Term::literal(id, span), Term { kind: TermKind::List(captured.collect()), span: span.clone() }];
        let module = &schema::testing::declare::SCHEMA;
        let arguments = module.params.iter().zip(terms).map(|(parameter, term)| Argument {
            parameter,
            value: ArgumentValue::Term(term),
            span: span.clone(),
        });
        let (arguments, caller_scope) = (arguments.collect(), self.directory_only());
        Some(NodeKind::Step(Step { module, arguments, spread: None, caller_scope, custom: None }))
    }

    /// It is needed before the test begins, so it sees none of the test's names.
    fn inventory(&mut self, hosts: &Expr, span: &Span) {
        let names = self.global_names();
        let outer = std::mem::replace(&mut self.frame, Frame::new(Place::Task, names));
        let term = self.term(hosts);
        self.frame = outer;
        if let Some(first) = self.test_inventory.replace(term) {
            let error = Diagnostic::error("given-twice", "`inventory` is given twice").at(span);
            self.errors.push(error.note(&first.span, "first given"));
        }
    }

    /// Its parameters are the names that are visible, then the two that it is given.
    fn part(&mut self, statement: &Statement) -> Option<usize> {
        let (name, given, place) = match &statement.kind {
            StatementKind::Mock { target, .. } => (target, ["args", "down"], Place::Mock),
            StatementKind::Invariant { title, .. } => (title, ["ended", "down"], Place::Function),
            _ => return None,
        };
        let visible = self.frame.visible().into_iter().map(|(name, _, span)| (name, span));
        let names = self.global_names();
        let outer = std::mem::replace(&mut self.frame, Frame::new(place, names));
        let mut parameters = Vec::new();
        for (name, span) in visible.chain(given.map(|word| (word.to_owned(), name.span.clone()))) {
            let slot = self.frame.allocate(&name);
            self.frame.expose(slot, &span);
            parameters.push(Parameter { name, kind: Declared::Any, default: None, span });
        }
        let id = match &statement.kind {
            StatementKind::Mock { body, .. } => {
                let body = self.block(body);
                self.require_pure(&body, RoutineKind::Mock);
                let mocked = self.mocked(name);
                if let Some(Mocked::Module(module)) = mocked {
                    self.check_yields(module, &body);
                }
                let id = self.add_routine(RoutineKind::Mock, name, parameters, body);
                self.suite.mocked.extend(mocked.map(|mocked| (id, mocked)));
                Some(id)
            }
            StatementKind::Invariant { condition, .. } => {
                let body = Block { value: Some(self.term(condition)), ..self.empty_block() };
                Some(self.add_routine(RoutineKind::Invariant, name, parameters, body))
            }
            _ => None,
        };
        self.frame = outer;
        id
    }

    fn add_routine(
        &mut self,
        kind: RoutineKind,
        name: &Name,
        parameters: Vec<Parameter>,
        body: Block,
    ) -> usize {
        self.routines.push(Routine {
            kind,
            name: name.text.clone(),
            doc: String::new(),
            span: name.span.clone(),
            parameters,
            result: None,
            body,
            slots: std::mem::take(&mut self.frame.slots),
            dependencies: Arc::default(),
        });
        self.routines.len() - 1
    }

    fn mocked(&mut self, Name { text, span }: &Name) -> Option<Mocked> {
        let bare = text.rsplit('.').next().unwrap_or_default();
        let custom = self.globals.iter().rev().find_map(|file| file.modules.get(bare));
        let built_in = || schema::module(if text == "facts" { "setup" } else { text });
        let (message, help) = match custom.map(|(custom, _)| custom.module).or_else(built_in) {
            Some(module)
                if custom.is_some() || module.name == "pause" || !schema::runs_on_controller(module) =>
            {
                return Some(Mocked::Module(module));
            }
            Some(_) => (format!("`{text}` runs in a test as it always does, so it cannot be mocked"), None),
            None if text == "lookup" => return Some(Mocked::Lookup(None)),
            None if let Some(name) = READING_LOOKUPS.into_iter().find(|name| *name == bare) => {
                return Some(Mocked::Lookup(Some(name)));
            }
            None => {
                let known = schema::modules().map(|module| module.name).chain(["facts", "lookup"]);
                let custom = || "for a playbook's own module, `use` the file that declares it".into();
                (
                    format!("there is no module `{text}` to mock"),
                    Some(did_you_mean(text, known).unwrap_or_else(custom)),
                )
            }
        };
        self.error_with("unknown-name", message, span, help);
        None
    }

    /// What is written out of a result is held against the schema now, in case no test comes to it.
    fn check_yields(&mut self, module: &'static Module, block: &Block) {
        match (&block.value, block.nodes.last()) {
            (Some(Term { kind: TermKind::Map(entries), .. }), _) => {
                for (key, item) in entries {
                    let Some(name) = key.as_literal() else { continue };
                    let checked = schema::testing::result_field(module, &name.to_string())
                        .map_err(|error| error.at(&key.span))
                        .and_then(|field| {
                            let Ok(value) = constant_value(item) else { return Ok(()) };
                            schema::testing::to_result(field, &value)
                                .map(drop)
                                .map_err(|error| error.at(&item.span))
                        });
                    self.errors.extend(checked.err());
                }
            }
            (Some(term), _) => {
                let whole = constant_value(term).map(|value| schema::testing::result(module, &value));
                self.errors.extend(whole.ok().and_then(Result::err).map(|error| error.at(&term.span)));
            }
            (None, Some(last)) if matches!(last.kind, NodeKind::If { .. }) && last.binds.is_none() => {
                last.blocks().into_iter().for_each(|arm| self.check_yields(module, arm));
            }
            (None, _) => {}
        }
    }
}
