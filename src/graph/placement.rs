//! Checks what depends on where a node runs, through calls: barriers, throttles and notifications.

use std::collections::{BTreeMap, BTreeSet};

use super::{Block, Node, NodeKind, Play, Program, Routine, RoutineKind};
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::expr::{Builtin, Call, Ref, Slot, Term};
use crate::syntax::Keyword;

/// `order` has each routine after those that it calls.
pub fn check(program: &Program, order: &[usize]) -> Vec<Diagnostic> {
    let mut checker = Checker::default();
    for routine in order {
        let summary = checker.routine(&program.routines[*routine]);
        checker.summaries.insert(*routine, summary);
    }
    let main = checker.routine(&program.main);
    for (name, span) in main.notified {
        let message =
            format!("the handler \"{name}\" is notified outside a play, and only a play has handlers");
        checker.errors.push(Diagnostic::error("unknown-handler", message).at(&span));
    }
    checker.errors
}

/// What a region holds, at any depth of calls.
#[derive(Default, Clone)]
struct Holds {
    barrier: Option<Span>,
    /// The routine's parameters that decide whether a barrier is reached.
    barrier_deciders: BTreeSet<Slot>,
    throttle: Option<Span>,
    play: Option<Span>,
    notified: BTreeMap<String, Span>,
}

impl Holds {
    fn add(&mut self, other: Self) {
        self.barrier = self.barrier.take().or(other.barrier);
        self.barrier_deciders.extend(other.barrier_deciders);
        self.throttle = self.throttle.take().or(other.throttle);
        self.play = self.play.take().or(other.play);
        self.notified.extend(other.notified);
    }
}

/// What can make a value differ from one host to the next.
#[derive(Default, Clone)]
struct Varies {
    by_host: bool,
    by_parameters: BTreeSet<Slot>,
}

impl Varies {
    fn add(&mut self, other: &Self) {
        self.by_host |= other.by_host;
        self.by_parameters.extend(&other.by_parameters);
    }
}

#[derive(Default)]
struct Checker {
    summaries: BTreeMap<usize, Holds>,
    /// For each slot of the current routine.
    varies: Vec<Varies>,
    /// For all the visible slots together, which a lookup may read.
    visible: Varies,
    on_host: bool,
    errors: Vec<Diagnostic>,
}

impl Checker {
    fn routine(&mut self, routine: &Routine) -> Holds {
        self.on_host = routine.kind == RoutineKind::Task;
        self.varies = vec![Varies::default(); routine.slots.len()];
        self.visible = Varies::default();
        let varying = if self.on_host { routine.parameters.len() } else { 0 };
        for slot in 0..varying {
            self.bind(slot, Varies { by_host: false, by_parameters: [slot].into() });
        }
        self.block(&routine.body)
    }

    fn bind(&mut self, slot: Slot, varies: Varies) {
        self.visible.add(&varies);
        self.varies[slot] = varies;
    }

    fn block(&mut self, block: &Block) -> Holds {
        let mut holds = Holds::default();
        let outside = self.visible.clone();
        for node in &block.nodes {
            let before = self.visible.clone();
            let mut inner = self.kind(node);
            self.visible = before;
            self.modifiers(node, &mut inner);
            holds.add(inner);
            if let Some(slot) = node.binds {
                let varies = match &node.kind {
                    NodeKind::Let(term) => self.variation(term),
                    _ => Varies {
                        by_host: self.on_host && !node.modifiers.has(Keyword::Once),
                        ..Varies::default()
                    },
                };
                self.bind(slot, varies);
            }
        }
        self.visible = outside;
        holds
    }

    fn kind(&mut self, node: &Node) -> Holds {
        let mut holds = Holds::default();
        match &node.kind {
            NodeKind::Barrier | NodeKind::Flush if !self.on_host => {
                let message = format!("`{}` belongs in a play", node.span.text());
                self.errors.push(Diagnostic::error("misplaced", message).at(&node.span));
            }
            NodeKind::Barrier => holds.barrier = Some(node.span.clone()),
            NodeKind::Call(call) => holds = self.call(call),
            NodeKind::If { arms, otherwise } => {
                holds = otherwise.as_ref().map(|block| self.block(block)).unwrap_or_default();
                for (condition, block) in arms.iter().rev() {
                    holds.add(self.block(block));
                    self.decided_by(condition, &mut holds);
                }
            }
            NodeKind::For { names, counter, items, body } => {
                for slot in names.iter().map(|(_, slot)| slot).chain([counter]) {
                    self.bind(*slot, self.variation(items));
                }
                holds = self.block(body);
                self.decided_by(items, &mut holds);
            }
            NodeKind::Do { body, rescue, always, .. } => {
                holds = self.block(body);
                for (word, block) in [("`rescue`", rescue), ("`always`", always)] {
                    let mut inner = block.as_ref().map(|block| self.block(block)).unwrap_or_default();
                    self.forbid_barrier(&mut inner, word, &node.span);
                    holds.add(inner);
                }
            }
            NodeKind::Play(play) => {
                self.play(play);
                holds.play = Some(play.label.span.clone());
            }
            _ => {}
        }
        holds
    }

    fn call(&mut self, call: &Call) -> Holds {
        let mut holds = self.summaries.get(&call.routine).cloned().unwrap_or_default();
        for parameter in std::mem::take(&mut holds.barrier_deciders) {
            for argument in call.arguments[parameter].as_ref().map_or(&call.spreads[..], std::slice::from_ref)
            {
                self.decided_by(argument, &mut holds);
            }
        }
        holds
    }

    fn play(&mut self, play: &Play) {
        let outer = std::mem::replace(&mut self.on_host, true);
        let mut holds = self.block(&play.body);
        if let Some(window) = play.settings.find(Keyword::Window) {
            self.forbid_barrier(&mut holds, "`window`", window);
        }
        for handler in &play.handlers {
            let mut inner = self.kind(&handler.node);
            self.modifiers(&handler.node, &mut inner);
            self.forbid_barrier(&mut inner, "a handler", &handler.node.span);
            holds.add(inner);
        }
        self.on_host = outer;
        let names: BTreeSet<&String> = play.handlers.iter().map(|handler| &handler.name).collect();
        for (name, span) in holds.notified.iter().filter(|(name, _)| !names.contains(name)) {
            let error =
                Diagnostic::error("unknown-handler", format!("the play has no handler \"{name}\"")).at(span);
            self.errors
                .push(error.note(&play.label.span, "the play is").maybe_help(did_you_mean(name, &names)));
        }
    }

    fn modifiers(&mut self, node: &Node, holds: &mut Holds) {
        for (keyword, span) in &node.modifiers.written {
            let word = format!("`{}`", keyword.word());
            let for_hosts = matches!(
                keyword,
                Keyword::On | Keyword::Once | Keyword::Throttle | Keyword::Async | Keyword::Notify
            );
            if for_hosts && holds.play.is_some() {
                let message = format!("{word} is for a host's steps, so it cannot stand around a play");
                self.errors.push(Diagnostic::error("misplaced", message).at(span));
            }
            if matches!(
                keyword,
                Keyword::Throttle | Keyword::Once | Keyword::Async | Keyword::Until | Keyword::Retries
            ) {
                self.forbid_barrier(holds, &word, span);
            }
            if let (Keyword::Throttle | Keyword::Async, Some(inner)) = (keyword, &holds.throttle) {
                let error = Diagnostic::error(
                    "nested-throttle",
                    format!("a throttle cannot be under {word}: hosts could wait for ever"),
                );
                self.errors.push(error.at(inner).note(span, format!("{word} is")));
            }
        }
        if let Some(condition) = &node.modifiers.when {
            self.decided_by(condition, holds);
        }
        holds.throttle = node.modifiers.find(Keyword::Throttle).cloned().or(holds.throttle.take());
        holds
            .notified
            .extend(node.modifiers.notify.iter().map(|name| (name.text.clone(), name.span.clone())));
    }

    fn variation(&self, term: &Term) -> Varies {
        let reads_any = term.surroundings().iter().any(|surroundings| surroundings.reads_any);
        let mut varies = if reads_any { self.visible.clone() } else { Varies::default() };
        for name in term.known_reads() {
            if let Ref::Slot(slot) = name {
                varies.add(&self.varies[slot]);
            }
            varies.by_host |= self.on_host && name == Ref::Builtin(Builtin::Host);
        }
        varies
    }

    fn decided_by(&mut self, term: &Term, holds: &mut Holds) {
        let varies = self.variation(term);
        if varies.by_host {
            self.forbid_barrier(holds, "a condition or loop that differs by host", &term.span);
        } else if holds.barrier.is_some() {
            holds.barrier_deciders.extend(varies.by_parameters);
        }
    }

    fn forbid_barrier(&mut self, holds: &mut Holds, under: &str, cause: &Span) {
        if let Some(barrier) = holds.barrier.take() {
            let error =
                Diagnostic::error("misplaced-barrier", format!("a `barrier` under {under} could hang"));
            self.errors.push(
                error
                    .at(&barrier)
                    .note(cause, "the cause is")
                    .help("put it where every host of the batch passes"),
            );
        }
    }
}
