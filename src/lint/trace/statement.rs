//! The facts of statements and blocks.

use super::expression::harmless;
use super::fact::{Fact, Marks, NotCompared, Parts, Skip};
use super::{Frame, Tracer};
use crate::expr::{Call, Ref, Slot, Term};
use crate::graph::dataflow::{Analysis, Condition, Precondition};
use crate::graph::{Node, NodeKind, Play, Step};
use crate::lint::shell;
use crate::schema;
use crate::syntax::Keyword;

/// The walk of one instance.
pub(super) struct Walk<'t, 'a> {
    pub tracer: &'t mut Tracer<'a>,
    pub frame: &'t mut Frame<'a>,
}

impl<'a> Analysis<'a> for Walk<'_, 'a> {
    type Value = Fact<'a>;
    const VISITS_DEAD_CODE: bool = false;

    fn term(&mut self, term: &'a Term) -> Fact<'a> {
        self.tracer.term(term, self.frame)
    }

    fn condition(&mut self, term: &'a Term) -> Condition<'a, Fact<'a>> {
        let value = self.term(term);
        Condition { term, truth: value.truth, value }
    }

    fn step(&mut self, node: &'a Node, step: &'a Step) -> Fact<'a> {
        self.tracer.step(node, step, self.frame)
    }

    fn call(&mut self, node: &'a Node, call: &'a Call) -> Fact<'a> {
        let callee = self.tracer.callee(call, self.frame);
        self.frame.instance.callees.insert(node.id, callee);
        self.tracer.instances[callee].value.throughout(&|fact| {
            if let Some(NotCompared(skip)) = &mut fact.skipped {
                skip.call = Some(node);
            }
        })
    }

    fn constant(&mut self, node: &'a Node, id: usize) -> Fact<'a> {
        self.tracer.read(Ref::Constant(id), &node.span, self.frame)
    }

    fn sync_point(&mut self, _: &Node) -> Fact<'a> {
        Fact::default()
    }

    fn bind(&mut self, slot: Slot, value: Fact<'a>) {
        self.frame.slots[slot] = value;
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (known, are_lenient) = (self.frame.guards.known.len(), self.frame.guards.are_lenient);
        let output = inside(self);
        self.frame.guards.known.truncate(known);
        self.frame.guards.are_lenient = are_lenient;
        output
    }

    fn assume(&mut self, precondition: Precondition<'_, 'a, Fact<'a>>) {
        match precondition {
            Precondition::Condition(condition, holds) => {
                self.frame.guards.known.push((condition.term, holds));
            }
            // What a handler reads is most often the step that notified it, which then has run.
            Precondition::Handler(_) => self.frame.guards.are_lenient = true,
            Precondition::Rescue(_) | Precondition::Always(_) => {}
        }
    }

    fn either(values: Vec<Fact<'a>>, deciders: &[Fact<'a>], skipping: Option<&'a Node>) -> Fact<'a> {
        let marks = deciders.iter().fold(Marks::default(), |all, decider| all.with(harmless(decider.marks)));
        let value = Fact::any_of(values).with_marks(marks);
        Fact {
            skipped: skipping.map(|node| NotCompared(Skip { node, call: None })).or(value.skipped),
            ..value
        }
    }

    fn goes_on(&mut self, node: &'a Node, _: &Fact<'a>) -> bool {
        self.frame.guards.pass(node);
        true
    }

    fn modified(&mut self, node: &'a Node, inside: impl FnOnce(&mut Self) -> Fact<'a>) -> Fact<'a> {
        let modifiers = &node.modifiers;
        self.frame.instance.nodes.push(node);
        if let NodeKind::Let(term) = &node.kind {
            self.frame.guards.lets.extend(node.binds.map(|slot| (slot, term)));
        }
        let value = inside(self);
        modifiers.result.iter().for_each(|slot| self.bind(*slot, value.clone()));
        let is_when = |term: &Term| modifiers.when.as_ref().is_some_and(|when| std::ptr::eq(when, term));
        self.tracer.terms(modifiers.terms().filter(|term| !is_when(term)), self.frame);
        value
    }

    fn finish(&mut self, node: &'a Node, value: Fact<'a>, runs: Option<bool>) -> Fact<'a> {
        self.tracer.fuel = self.tracer.fuel.saturating_sub(1);
        let secret = node.modifiers.find(Keyword::Secret).map(NotCompared);
        let value = if node.modifiers.has(Keyword::Once) { value.shared() } else { value };
        let mut value = value.with_marks(Marks { secret, ..Marks::default() });
        if runs != Some(true) {
            value.skipped = Some(NotCompared(Skip { node, call: None }));
        }
        if let NodeKind::Set(name, _) = &node.kind {
            let stored = self.tracer.as_set(name, Fact { skipped: None, ..value.clone() });
            self.tracer.assigned.insert(name, stored);
        }
        value
    }

    fn passes(
        &mut self,
        node: &'a Node,
        (slots, _): (&[Slot], Slot),
        items: &'a Term,
        body: impl FnOnce(&mut Self) -> Fact<'a>,
    ) -> Fact<'a> {
        self.tracer.bind_items(Some(node), slots, items, self.frame);
        body(self).holder(Parts::Each)
    }

    fn attempt(
        &mut self,
        node: &'a Node,
        _: bool,
        body: impl FnOnce(&mut Self) -> Fact<'a>,
    ) -> (Fact<'a>, Fact<'a>) {
        (body(self), Fact::marked(from_this_host(node)))
    }

    fn play(&mut self, play: &'a Play, inside: impl FnOnce(&mut Self) -> Fact<'a>) -> Fact<'a> {
        self.tracer.terms(play.controller_terms().chain(play.host_terms()), self.frame);
        inside(self).shared().holder(Parts::Values)
    }
}

impl<'a> Tracer<'a> {
    fn step(&mut self, node: &'a Node, step: &'a Step, frame: &mut Frame<'a>) -> Fact<'a> {
        self.terms(step.terms(), frame);
        let given = |name| frame.instance.argument(step, name);
        let result = match step.module.name {
            "await" => return given("job"),
            "pause" if given("echo").truth == Some(false) => {
                return Fact::marked(Marks { secret: Some(NotCompared(&node.span)), ..Marks::default() });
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
}

fn from_this_host(node: &Node) -> Marks<'_> {
    let cause = Some(NotCompared(&node.span));
    Marks { from_host: cause, per_host: cause, ..Marks::default() }
}
