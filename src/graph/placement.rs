//! Checks what depends on where a node runs, through calls: barriers, throttles and notifications.

use std::collections::{BTreeMap, BTreeSet};

use super::dataflow::{self, Analysis, Condition, Precondition};
use super::{Node, NodeKind, Play, Program, Routine, RoutineKind, Step};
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

/// Something around a place that would keep hosts from meeting there.
struct Obstacle {
    what: String,
    cause: Span,
    /// It is one only for values that differ by host.
    varies: Varies,
}

#[derive(Default)]
struct Checker {
    summaries: BTreeMap<usize, Holds>,
    /// Of the region that is being visited, so far.
    holds: Holds,
    obstacles: Vec<Obstacle>,
    /// For each slot of the current routine.
    varies: Vec<Varies>,
    /// For all the visible slots together, which a lookup may read.
    visible: Varies,
    on_host: bool,
    errors: Vec<Diagnostic>,
}

impl<'a> Analysis<'a> for Checker {
    type Value = Varies;

    fn term(&mut self, term: &Term) -> Varies {
        let reads_any = term.caller_scope().iter().any(|caller_scope| caller_scope.reads_any);
        let mut varies = if reads_any { self.visible.clone() } else { Varies::default() };
        for name in term.known_reads() {
            if let Ref::Slot(slot) = name {
                varies.add(&self.varies[slot]);
            }
            varies.by_host |= self.on_host && name == Ref::Builtin(Builtin::Host);
        }
        varies
    }

    fn condition(&mut self, term: &'a Term) -> Condition<'a, Varies> {
        Condition { term, value: self.term(term), truth: None }
    }

    fn step(&mut self, _: &Node, _: &Step) -> Varies {
        Varies::default()
    }

    fn call(&mut self, _: &Node, call: &Call) -> Varies {
        let mut holds = self.summaries.get(&call.routine).cloned().unwrap_or_default();
        let (barrier, deciders) = (holds.barrier.take(), std::mem::take(&mut holds.barrier_deciders));
        self.holds.add(holds);
        self.scoped(|checker| {
            for parameter in deciders {
                for argument in
                    call.arguments[parameter].as_ref().map_or(&call.spreads[..], std::slice::from_ref)
                {
                    checker.decided_by(argument);
                }
            }
            if let Some(barrier) = barrier {
                checker.barrier(barrier);
            }
        });
        Varies::default()
    }

    fn constant(&mut self, _: &Node, _: usize) -> Varies {
        Varies::default()
    }

    fn sync_point(&mut self, node: &Node) -> Varies {
        if !self.on_host {
            let message = format!("`{}` belongs in a play", node.span.text());
            self.errors.push(Diagnostic::error("misplaced", message).at(&node.span));
        } else if matches!(node.kind, NodeKind::Barrier) {
            self.barrier(node.span.clone());
        }
        Varies::default()
    }

    fn bind(&mut self, slot: Slot, varies: Varies) {
        self.varies[slot] = varies;
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (obstacles, visible) = (self.obstacles.len(), self.visible.clone());
        let output = inside(self);
        self.obstacles.truncate(obstacles);
        self.visible = visible;
        output
    }

    fn assume(&mut self, precondition: Precondition<Varies>) {
        match precondition {
            Precondition::Condition(condition, _) => self.decided_by(condition.term),
            Precondition::Rescue(node) => self.forbid_barriers("`rescue`", &node.span),
            Precondition::Always(node) => self.forbid_barriers("`always`", &node.span),
            Precondition::Handler(node) => self.forbid_barriers("a handler", &node.span),
        }
    }

    fn either(_: Vec<Varies>, _: &[Varies], _: Option<&Node>) -> Varies {
        Varies::default()
    }

    fn goes_on(&mut self, node: &Node, value: &Varies) -> bool {
        node.binds.iter().for_each(|_| self.visible.add(value));
        true
    }

    fn modified(&mut self, node: &Node, inside: impl FnOnce(&mut Self) -> Varies) -> Varies {
        use Keyword::{Async, Once, Retries, Throttle, Until};
        for (keyword, span) in node.modifiers.written.iter().rev() {
            if matches!(keyword, Throttle | Once | Async | Until | Retries) {
                self.forbid_barriers(&format!("`{}`", keyword.word()), span);
            }
        }
        let (value, mut holds) = self.region(inside);
        self.modifiers(node, &mut holds);
        self.holds.add(holds);
        value
    }

    fn finish(&mut self, node: &Node, value: Varies, _: Option<bool>) -> Varies {
        match node.kind {
            NodeKind::Let(_) => value,
            _ => Varies { by_host: self.on_host && !node.modifiers.has(Keyword::Once), ..Varies::default() },
        }
    }

    fn passes(
        &mut self,
        _: &Node,
        (slots, counter): (&[Slot], Slot),
        items: &Term,
        body: impl FnOnce(&mut Self) -> Varies,
    ) -> Varies {
        let varies = self.term(items);
        self.visible.add(&varies);
        slots.iter().chain([&counter]).for_each(|slot| self.bind(*slot, varies.clone()));
        self.decided_by(items);
        body(self)
    }

    fn attempt(&mut self, _: &Node, _: bool, body: impl FnOnce(&mut Self) -> Varies) -> (Varies, Varies) {
        (body(self), Varies::default())
    }

    fn play(&mut self, play: &Play, inside: impl FnOnce(&mut Self) -> Varies) -> Varies {
        let outer = (std::mem::replace(&mut self.on_host, true), std::mem::take(&mut self.obstacles));
        if let Some(window) = play.settings.find(Keyword::Window) {
            self.forbid_barriers("`window`", window);
        }
        let (value, holds) = self.region(inside);
        (self.on_host, self.obstacles) = outer;
        let names: BTreeSet<&String> = play.handlers.iter().map(|handler| &handler.name).collect();
        for (name, span) in holds.notified.iter().filter(|(name, _)| !names.contains(name)) {
            let error =
                Diagnostic::error("unknown-handler", format!("the play has no handler \"{name}\"")).at(span);
            self.errors
                .push(error.note(&play.label.span, "the play is").maybe_help(did_you_mean(name, &names)));
        }
        self.holds.play.get_or_insert_with(|| play.label.span.clone());
        value
    }
}

impl Checker {
    fn routine(&mut self, routine: &Routine) -> Holds {
        self.on_host = routine.kind == RoutineKind::Task;
        self.varies = vec![Varies::default(); routine.slots.len()];
        let varying = if self.on_host { routine.parameters.len() } else { 0 };
        self.visible = Varies { by_host: false, by_parameters: (0..varying).collect() };
        for slot in 0..varying {
            self.bind(slot, Varies { by_host: false, by_parameters: [slot].into() });
        }
        self.region(|checker| dataflow::block(checker, &routine.body)).1
    }

    fn region(&mut self, inside: impl FnOnce(&mut Self) -> Varies) -> (Varies, Holds) {
        let outer = std::mem::take(&mut self.holds);
        let value = inside(self);
        (value, std::mem::replace(&mut self.holds, outer))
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
            if let (Keyword::Throttle | Keyword::Async, Some(inner)) = (keyword, &holds.throttle) {
                let error = Diagnostic::error(
                    "nested-throttle",
                    format!("a throttle cannot be under {word}: hosts could wait for ever"),
                );
                self.errors.push(error.at(inner).note(span, format!("{word} is")));
            }
        }
        holds.throttle = node.modifiers.find(Keyword::Throttle).cloned().or(holds.throttle.take());
        holds
            .notified
            .extend(node.modifiers.notify.iter().map(|name| (name.text.clone(), name.span.clone())));
    }

    fn decided_by(&mut self, term: &Term) {
        let (what, varies) = ("a condition or loop that differs by host".into(), self.term(term));
        self.obstacles.push(Obstacle { what, cause: term.span.clone(), varies });
    }

    fn forbid_barriers(&mut self, what: &str, cause: &Span) {
        let varies = Varies { by_host: true, ..Varies::default() };
        self.obstacles.push(Obstacle { what: what.into(), cause: cause.clone(), varies });
    }

    fn barrier(&mut self, barrier: Span) {
        let Some(Obstacle { what, cause, .. }) =
            self.obstacles.iter().rfind(|obstacle| obstacle.varies.by_host)
        else {
            self.holds.barrier_deciders.extend(self.obstacles.iter().flat_map(|it| &it.varies.by_parameters));
            self.holds.barrier.get_or_insert(barrier);
            return;
        };
        let error = Diagnostic::error("misplaced-barrier", format!("a `barrier` under {what} could hang"));
        self.errors.push(
            error
                .at(&barrier)
                .note(cause, "the cause is")
                .help("put it where every host of the batch passes"),
        );
    }
}
