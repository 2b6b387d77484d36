//! Statements to nodes.

use super::Lowering;
use super::clauses::Owner;
use super::frame::Place;
use crate::diag::Span;
use crate::expr::{CallerScope, Ref, Slot, Term, TermKind};
use crate::graph::{Block, Constant, Modifiers, Node, NodeId, NodeKind};
use crate::syntax::{self, Action, ActionKind, Expr, ExprKind, Name, Statement, StatementKind};

/// Where statements stand, which decides what may be among them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    File,
    Inner,
}

impl Lowering<'_> {
    pub(super) fn block(&mut self, statements: &[Statement]) -> Block {
        let scope = self.frame.scope_start();
        let block = self.statements(statements, Level::Inner);
        self.frame.end_scope(scope);
        block
    }

    /// Leaves their names visible.
    pub(super) fn statements(&mut self, statements: &[Statement], level: Level) -> Block {
        let mut block = self.empty_block();
        for statement in statements {
            self.statement(statement, level, &mut block);
        }
        block
    }

    pub(super) fn empty_block(&self) -> Block {
        let next = self.frame.slots.len();
        Block { slots: next..next, ..Block::default() }
    }

    pub(super) fn statement(&mut self, statement: &Statement, level: Level, block: &mut Block) {
        let span = &statement.span;
        if let Some(value) = block.value.take() {
            self.error("misplaced", "`yield` must be the last statement of its block", &value.span);
        }
        let id = self.new_id();
        let plain = |kind| Some(Node::new(id, kind, Modifiers::default(), None, span));
        let node = match &statement.kind {
            StatementKind::Use { .. }
            | StatementKind::UseAnsible
            | StatementKind::Input(_)
            | StatementKind::Definition(_)
            | StatementKind::Record(_)
            | StatementKind::Test { .. }
            | StatementKind::Module(_) => {
                if level != Level::File {
                    let word = span.text().split([' ', '\t', '"']).next().unwrap_or_default();
                    self.error("misplaced", format!("`{word}` belongs at the top level of a file"), span);
                }
                None
            }
            StatementKind::Mock { .. } | StatementKind::Invariant { .. } | StatementKind::Inventory(_) => {
                (level != Level::File).then(|| self.inside_test(statement)).flatten().and_then(plain)
            }
            StatementKind::Handler { .. } => {
                self.error("misplaced", "a handler belongs directly in a play", span);
                None
            }
            StatementKind::Yield(_) if level == Level::File => {
                self.error("misplaced", "`yield` gives a block its value, and a file has none", span);
                None
            }
            StatementKind::Yield(value) => {
                block.value = Some(self.term(value));
                None
            }
            StatementKind::Barrier => plain(NodeKind::Barrier),
            StatementKind::Flush => plain(NodeKind::Flush),
            StatementKind::Set { name, value, modifiers } => {
                let owner = if self.frame.place == Place::Mock { Owner::State } else { Owner::Set };
                self.assigned.extend((owner == Owner::Set).then(|| name.text.clone()));
                let kind = NodeKind::Set(name.text.clone(), self.term(value));
                Some(Node::new(id, kind, self.modifiers(modifiers, owner, None), None, span))
            }
            StatementKind::Let(name, action) => Some(self.binding(id, name, action, level)),
            StatementKind::Action(action) => Some(self.bare_action(id, action)),
        };
        block.nodes.extend(node.map(|node| self.placed(node)));
        block.slots.end = self.frame.slots.len();
    }

    pub(super) fn new_id(&mut self) -> NodeId {
        self.next_id += 1;
        self.next_id
    }

    fn binding(&mut self, id: NodeId, name: &Name, action: &Action, level: Level) -> Node {
        let kind = match self.action(action) {
            NodeKind::Let(value)
                if level == Level::File && action.modifiers.is_empty() && is_constant(&value) =>
            {
                self.require_unbound(name);
                let constant = self.constants.len();
                self.constants.push(Constant { name: name.text.clone(), value });
                self.here_mut().constants.insert(name.text.clone(), (constant, name.span.clone()));
                self.frame.names.push(&name.text, Ref::Constant(constant));
                return Node::new(id, NodeKind::Constant(constant), Modifiers::default(), None, &action.span);
            }
            kind => kind,
        };
        if level == Level::File {
            self.here_mut().step_results.insert(name.text.clone());
        }
        let slot = self.frame.allocate(&name.text);
        let modifiers = self.modifiers(&action.modifiers, Owner::of(&kind), Some(slot));
        self.publish(name, slot);
        Node::new(id, kind, modifiers, Some(slot), &action.span)
    }

    fn bare_action(&mut self, id: NodeId, action: &Action) -> Node {
        let errors = self.errors.len();
        let kind = self.action(action);
        if matches!(&kind, NodeKind::Let(term) if self.only_asserts(term)) {
            return Node::new(
                id,
                kind,
                self.modifiers(&action.modifiers, Owner::Assertion, None),
                None,
                &action.span,
            );
        }
        if matches!(kind, NodeKind::Let(_)) && self.errors.len() == errors {
            let help = "call a module or a task, bind it with `let`, or give it to the block with `yield`";
            self.error_with(
                "misplaced",
                "this is a value, not a step, so it would do nothing",
                &action.span,
                Some(help.into()),
            );
        }
        let owner = if matches!(kind, NodeKind::Let(_)) { Owner::Module } else { Owner::of(&kind) };
        Node::new(id, kind, self.modifiers(&action.modifiers, owner, None), None, &action.span)
    }

    /// Whether it calls a `fn` that has no value of its own.
    fn only_asserts(&self, term: &Term) -> bool {
        let TermKind::Call(call) = &term.kind else { return false };
        let (definition, _) = self.definitions[&call.routine];
        let yields = definition.body.last().is_some_and(|last| matches!(last.kind, StatementKind::Yield(_)));
        definition.result.is_none() && !yields
    }

    fn action(&mut self, action: &Action) -> NodeKind {
        match &action.kind {
            ActionKind::Expr(expr) => self.step_or_value(expr),
            ActionKind::Play { label, settings, body } => self.play(label, settings, body),
            ActionKind::If { arms, otherwise } => NodeKind::If {
                arms: arms
                    .iter()
                    .map(|(condition, body)| (self.condition(condition), self.block(body)))
                    .collect(),
                otherwise: otherwise.as_ref().map(|body| self.block(body)),
            },
            ActionKind::For { names, items, body } => {
                let items = self.term(items);
                let scope = self.frame.scope_start();
                let counter = self.implicit("loop", &action.span);
                let names = names.iter().map(|name| (name.text.clone(), self.bind(name))).collect();
                let body = self.block(body);
                self.frame.end_scope(scope);
                NodeKind::For { names, counter, items, body }
            }
            ActionKind::Do { body, rescue, always } => {
                self.guard(body, rescue.as_ref(), always.as_ref(), &action.span)
            }
        }
    }

    fn step_or_value(&mut self, expr: &Expr) -> NodeKind {
        if let ExprKind::Call(callee, arguments) = &expr.kind
            && let Some(target) = self.callee(callee)
        {
            return self.call(target, callee, arguments);
        }
        NodeKind::Let(self.term(expr))
    }

    pub(super) fn guard(
        &mut self,
        body: &syntax::Block,
        rescue: Option<&syntax::Block>,
        always: Option<&syntax::Block>,
        span: &Span,
    ) -> NodeKind {
        let outer = self.frame.scope_start();
        let body = self.statements(body, Level::Inner);
        let after_body = self.frame.scope_start();
        let error = self.implicit("error", span);
        let rescue = rescue.map(|rescue| self.block(rescue));
        self.frame.end_scope(after_body);
        let always = always.map(|always| self.block(always));
        self.frame.end_scope(outer);
        NodeKind::Do { body, error, rescue, always }
    }

    fn implicit(&mut self, name: &str, span: &Span) -> Slot {
        let slot = self.frame.allocate(name);
        self.frame.expose(slot, span);
        slot
    }
}

fn is_constant(value: &Term) -> bool {
    let assumed = value.caller_scope().into_iter().flat_map(CallerScope::assumed_reads);
    !value.known_reads().into_iter().chain(assumed).any(|name| matches!(name, Ref::Slot(_)))
}
