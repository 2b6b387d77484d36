//! The facts of nodes and blocks.

use super::expression::harmless;
use super::fact::{Aside, Fact, Marks, Parts, Skip};
use super::{Frame, Tracer};
use crate::expr::{Call, Ref, Slot, Term};
use crate::graph::{Block, Node, NodeKind, Play, Step};
use crate::lint::shell;
use crate::schema;
use crate::syntax::Keyword;

impl<'a> Tracer<'a> {
    pub(super) fn block(&mut self, block: &'a Block, frame: &mut Frame<'a>) -> Fact<'a> {
        let outer = frame.guards.known.len();
        let mut last = Fact::default();
        for node in &block.nodes {
            let value = self.node(node, frame);
            frame.guards.pass(node);
            if node.gives_a_value() {
                last = value;
            }
        }
        let value = block.value.as_ref().map_or(last, |term| self.term(term, frame));
        frame.guards.known.truncate(outer);
        value
    }

    fn node(&mut self, node: &'a Node, frame: &mut Frame<'a>) -> Fact<'a> {
        self.fuel = self.fuel.saturating_sub(1);
        let (modifiers, outer) = (&node.modifiers, frame.guards.known.len());
        let runs = modifiers.when.as_ref().map_or(Some(true), |condition| self.term(condition, frame).truth);
        let mut value = Fact::default();
        if runs != Some(false) {
            frame.instance.nodes.push(node);
            frame.guards.known.extend(modifiers.when.iter().map(|condition| (condition, true)));
            for required in &modifiers.requires {
                self.node(required, frame);
            }
            value = self.kind(node, frame);
            if let Some(slot) = modifiers.result {
                frame.slots[slot] = value.clone();
            }
            let is_when = |term: &Term| modifiers.when.as_ref().is_some_and(|when| std::ptr::eq(when, term));
            self.terms(modifiers.terms().filter(|term| !is_when(term)), frame);
            frame.guards.known.truncate(outer);
        }
        if modifiers.has(Keyword::Once) {
            value = value.shared();
        }
        value = value
            .with_marks(Marks { secret: modifiers.find(Keyword::Secret).map(Aside), ..Marks::default() });
        if runs != Some(true) {
            value.skipped = Some(Aside(Skip { node, call: None }));
        }
        if let NodeKind::Set(name, _) = &node.kind {
            let stored = self.as_set(name, Fact { skipped: None, ..value.clone() });
            self.assigned.insert(name, stored);
        }
        if let Some(slot) = node.binds {
            frame.slots[slot] = value.clone();
        }
        value
    }

    fn kind(&mut self, node: &'a Node, frame: &mut Frame<'a>) -> Fact<'a> {
        match &node.kind {
            NodeKind::Step(step) => self.step(node, step, frame),
            NodeKind::Call(call) => self.call(node, call, frame),
            NodeKind::Let(term) | NodeKind::Set(_, term) => {
                frame.guards.lets.extend(node.binds.map(|slot| (slot, term)));
                self.term(term, frame)
            }
            NodeKind::Constant(id) => self.read(Ref::Constant(*id), &node.span, frame),
            NodeKind::If { arms, otherwise } => self.branch(node, arms, otherwise.as_ref(), frame),
            NodeKind::For { names, items, body, .. } => {
                let slots: Vec<Slot> = names.iter().map(|(_, slot)| *slot).collect();
                self.bind_items(Some(node), &slots, items, frame);
                self.block(body, frame).holder(Parts::Each)
            }
            NodeKind::Do { body, error, rescue, always } => {
                let mut value = self.block(body, frame);
                if let Some(rescue) = rescue {
                    frame.slots[*error] = Fact::marked(from_this_host(node));
                    value = value.or(&self.block(rescue, frame));
                }
                if let Some(always) = always {
                    self.block(always, frame);
                }
                value
            }
            NodeKind::Play(play) => self.play(play, frame),
            NodeKind::Barrier | NodeKind::Flush => Fact::default(),
        }
    }

    fn step(&mut self, node: &'a Node, step: &'a Step, frame: &mut Frame<'a>) -> Fact<'a> {
        self.terms(step.terms(), frame);
        let given = |name| frame.instance.argument(step, name);
        let result = match step.module.name {
            "await" => return given("job"),
            "pause" if given("echo").truth == Some(false) => {
                return Fact::marked(Marks { secret: Some(Aside(&node.span)), ..Marks::default() });
            }
            _ if schema::runs_on_controller(step.module) => return Fact::default(),
            // It finds the unit that it was asked about, or one that stands for it.
            "etcdctl" => {
                let unit = if step.argument("unit").is_some() { given("unit") } else { Fact::text("etcd") };
                Fact::map(vec![("unit".into(), unit.or(&Fact::default()))])
            }
            "command" | "shell" | "raw" => {
                let commands = shell::commands(step, &frame.instance);
                let prints_a_path = commands.last().is_some_and(|last| last.program() == Some("mktemp"));
                frame.instance.commands.insert(node.id, commands);
                let stdout = if prints_a_path { Fact::default() } else { Fact::maybe_empty(&node.span) };
                Fact::map(vec![("stdout".into(), stdout)])
            }
            _ => Fact::default(),
        };
        result.with_marks(from_this_host(node))
    }

    pub(super) fn callee(&mut self, call: &'a Call, frame: &mut Frame<'a>) -> usize {
        let maps = self.terms(&call.spreads, frame);
        let parameters = self.program.routines[call.routine].parameters.iter().zip(&call.arguments);
        let arguments = parameters.map(|(parameter, term)| match term {
            Some(term) => Some(self.term(term, frame)),
            None => {
                (!maps.is_empty()).then(|| Fact::any_of(maps.iter().map(|map| map.field(&parameter.name))))
            }
        });
        let arguments = arguments.collect();
        self.instance(call.routine, arguments, false)
    }

    fn call(&mut self, node: &'a Node, call: &'a Call, frame: &mut Frame<'a>) -> Fact<'a> {
        let callee = self.callee(call, frame);
        frame.instance.callees.insert(node.id, callee);
        self.instances[callee].value.throughout(&|fact| {
            if let Some(Aside(skip)) = &mut fact.skipped {
                skip.call = Some(node);
            }
        })
    }

    fn branch(
        &mut self,
        node: &'a Node,
        arms: &'a [(Term, Block)],
        otherwise: Option<&'a Block>,
        frame: &mut Frame<'a>,
    ) -> Fact<'a> {
        let outer = frame.guards.known.len();
        let (mut values, mut deciders, mut is_decided) = (vec![], Marks::default(), false);
        for (condition, block) in arms {
            let decider = self.term(condition, frame);
            deciders = deciders.with(harmless(decider.marks));
            if decider.truth != Some(false) {
                frame.guards.known.push((condition, true));
                values.push(self.block(block, frame));
                frame.guards.known.pop();
            }
            frame.guards.known.push((condition, false));
            is_decided = decider.truth == Some(true);
            if is_decided {
                break;
            }
        }
        values.extend(otherwise.filter(|_| !is_decided).map(|block| self.block(block, frame)));
        frame.guards.known.truncate(outer);
        let mut value = Fact::any_of(values).with_marks(deciders);
        if !is_decided && otherwise.is_none() {
            value.skipped = Some(Aside(Skip { node, call: None }));
        }
        value
    }

    pub(super) fn bind_items(
        &mut self,
        node: Option<&Node>,
        names: &[Slot],
        items: &'a Term,
        frame: &mut Frame<'a>,
    ) {
        let items = self.term(items, frame);
        let facts = match (names, &items.parts) {
            ([_], _) => vec![items.item()],
            (_, Parts::Fields(_) | Parts::Values(_)) => vec![items.item(), items.value()],
            _ => vec![Fact { is_item: true, ..Fact::marked(items.marks) }; names.len()],
        };
        for (slot, fact) in names.iter().zip(facts) {
            frame.slots.resize(frame.slots.len().max(slot + 1), Fact::default());
            let Some(node) = node else {
                frame.slots[*slot] = fact;
                continue;
            };
            // `once` holds for each item, so within a pass all hosts agree on it.
            frame.slots[*slot] = fact.shared().throughout(&|fact| fact.marks.per_pass = Some(node.id));
        }
    }

    fn play(&mut self, play: &'a Play, frame: &mut Frame<'a>) -> Fact<'a> {
        self.terms(play.controller_terms().chain(play.host_terms()), frame);
        let value = self.block(&play.body, frame);
        // What a handler reads is most often the step that notified it, which then has run.
        let outer = std::mem::replace(&mut frame.guards.are_lenient, true);
        for handler in &play.handlers {
            self.node(&handler.node, frame);
        }
        frame.guards.are_lenient = outer;
        value.shared().holder(Parts::Values)
    }
}

fn from_this_host(node: &Node) -> Marks<'_> {
    let cause = Some(Aside(&node.span));
    Marks { from_host: cause, per_host: cause, ..Marks::default() }
}
