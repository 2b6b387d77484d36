//! The facts of terms.

use std::rc::Rc;

use super::fact::{Fact, Marks, NotCompared, Parts};
use super::{Frame, Tracer};
use crate::expr::jinja::catches_missing;
use crate::expr::{Arguments, Clause, Term, TermKind};
use crate::graph::Kind;
use crate::lint::terms::{equality, field};
use crate::syntax::Arithmetic;

impl<'a> Tracer<'a> {
    pub(super) fn term(&mut self, term: &'a Term, frame: &mut Frame<'a>) -> Fact<'a> {
        self.fuel = self.fuel.saturating_sub(1);
        let mut fact = self.compute(term, frame);
        if fact.skipped.is_some_and(|NotCompared(skip)| frame.guards.show_it_ran(term, skip)) {
            fact.skipped = None;
        }
        if fact.marks.from_host.is_some() || fact.marks.secret.is_some() {
            match self.program.types.of(term).kind() {
                Kind::Bool => fact.marks = harmless(fact.marks),
                Kind::Int | Kind::Float | Kind::Duration | Kind::Version => fact.marks.from_host = None,
                _ => {}
            }
        }
        if term.as_literal().is_none() && fact != Fact::default() {
            frame.instance.facts.insert(term, fact.clone());
        }
        fact
    }

    pub(super) fn terms(
        &mut self,
        terms: impl IntoIterator<Item = &'a Term>,
        frame: &mut Frame<'a>,
    ) -> Vec<Fact<'a>> {
        terms.into_iter().map(|term| self.term(term, frame)).collect()
    }

    /// A term that is evaluated only if the condition is as `holds` says.
    fn given(&mut self, condition: &'a Term, holds: bool, term: &'a Term, frame: &mut Frame<'a>) -> Fact<'a> {
        frame.guards.known.push((condition, holds));
        let fact = self.term(term, frame);
        frame.guards.known.pop();
        fact
    }

    fn compute(&mut self, term: &'a Term, frame: &mut Frame<'a>) -> Fact<'a> {
        match &term.kind {
            TermKind::Literal(value) => Fact::literal(value, &term.span),
            TermKind::Read(name) => self.read(*name, &term.span, frame),
            TermKind::Text(pieces) => {
                self.terms(pieces, frame).iter().fold(Fact::text(""), |start, piece| start.followed_by(piece))
            }
            TermKind::List(items) => Fact::list(self.terms(items, frame)),
            TermKind::Map(entries) => self.map(entries, frame),
            TermKind::Comprehension(whole) => {
                let outer = frame.guards.known.len();
                for clause in &whole.clauses {
                    match clause {
                        Clause::For(slots, items) => self.bind_items(None, slots, items, frame),
                        Clause::If(condition) => {
                            self.term(condition, frame);
                            frame.guards.known.push((condition, true));
                        }
                    }
                }
                self.terms(&whole.key, frame);
                let item = self.term(&whole.item, frame);
                frame.guards.known.truncate(outer);
                item.holder(if whole.key.is_some() { Parts::Values } else { Parts::Each })
            }
            TermKind::Call(call) => {
                let callee = self.callee(call, frame);
                self.instances[callee].value.clone()
            }
            TermKind::Member(subject, key) => self.member(subject, key, frame),
            TermKind::Slice(parts) => {
                let facts = self.terms(parts.iter(), frame);
                let is_first = (facts[1].is_none || facts[1].may_be(&["0"])) && facts[2].may_be(&["1"]);
                if is_first { Fact::list(vec![facts[0].item()]) } else { some_of(&facts[0]) }
            }
            TermKind::Function(name, arguments, _) => {
                let facts = self.arguments(name, arguments, frame);
                match facts.as_slice() {
                    [plugin, _] if name == "lookup" && plugin.may_be(&["env"]) => {
                        Fact::maybe_empty(&term.span)
                    }
                    _ => Fact::derived(&facts),
                }
            }
            TermKind::Method(name, arguments) | TermKind::Filter(name, arguments) => {
                filtered(name, &self.arguments(name, arguments, frame))
            }
            TermKind::Test(name, arguments) => {
                let facts = self.arguments(name, arguments, frame);
                let is_known =
                    |subject: &&Fact| name == "none" && (subject.is_none || subject.certain().is_some());
                verdict(facts.first().filter(is_known).map(|subject| subject.is_none), &facts)
            }
            TermKind::Not(operand) => {
                let operand = self.term(operand, frame);
                verdict(operand.truth.map(|truth| !truth), &[operand])
            }
            TermKind::Convert(_, operand) => self.term(operand, frame),
            TermKind::Negate(operand) => Fact::marked(self.term(operand, frame).marks),
            TermKind::And(left, right) => self.short_circuit(left, false, right, frame),
            TermKind::Or(left, right) => self.short_circuit(left, true, right, frame),
            TermKind::Arithmetic(left, operator, right) => {
                let (left, right) = (self.term(left, frame), self.term(right, frame));
                match operator {
                    Arithmetic::Concat => left.followed_by(&right),
                    Arithmetic::Add => left.plus(&right),
                    _ => Fact::derived([&left, &right]),
                }
            }
            TermKind::Compare(first, chain) => {
                let sides =
                    self.terms([&**first].into_iter().chain(chain.iter().map(|(_, side)| side)), frame);
                let truth = equality(term).and_then(|(.., wants_equal)| {
                    Some((word(&sides[0])? == word(&sides[1])?) == wants_equal)
                });
                verdict(truth, &sides)
            }
            TermKind::Conditional { condition, then, otherwise } => {
                let decider = self.term(condition, frame);
                let sides = [(true, then), (false, otherwise)];
                let possible =
                    sides.into_iter().filter(|(holds, _)| decider.truth.is_none_or(|truth| truth == *holds));
                Fact::any_of(possible.map(|(holds, side)| self.given(condition, holds, side, frame)))
                    .with_marks(harmless(decider.marks))
            }
        }
    }

    fn short_circuit(
        &mut self,
        left: &'a Term,
        decisive: bool,
        right: &'a Term,
        frame: &mut Frame<'a>,
    ) -> Fact<'a> {
        let first = self.term(left, frame);
        if first.truth == Some(decisive) {
            return first;
        }
        let second = self.given(left, !decisive, right, frame);
        let truth = second.truth.filter(|truth| first.truth.is_some() || *truth == decisive);
        Fact { truth, ..if decisive { first.filled() } else { first }.or(&second) }
    }

    fn map(&mut self, entries: &'a [(Term, Term)], frame: &mut Frame<'a>) -> Fact<'a> {
        let keys = self.terms(entries.iter().map(|(key, _)| key), frame);
        let values = self.terms(entries.iter().map(|(_, value)| value), frame);
        match keys.iter().map(|key| key.certain().map(Rc::from)).collect::<Option<Vec<Rc<str>>>>() {
            Some(names) => Fact::map(names.into_iter().zip(values).collect()),
            None => Fact::derived(keys.iter().chain(&values)),
        }
    }

    fn member(&mut self, subject: &'a Term, key: &'a Term, frame: &mut Frame<'a>) -> Fact<'a> {
        let (whole, name) = (self.term(subject, frame), self.term(key, frame));
        let position = key.as_literal().filter(|key| key.is_integer());
        let part = match (&whole.parts, name.certain(), position) {
            (Parts::Items(items), _, Some(position)) => {
                position.as_usize().and_then(|at| items.get(at)).cloned().unwrap_or_else(|| whole.item())
            }
            (_, Some(name), None) if field(subject).is_some_and(|(_, outer)| outer == "vars") => {
                self.as_set(name, whole.field(name))
            }
            (_, Some(name), None) => whole.field(name),
            _ => whole.value(),
        };
        part.with_marks(harmless(name.marks))
    }

    fn arguments(&mut self, name: &str, arguments: &'a Arguments, frame: &mut Frame<'a>) -> Vec<Fact<'a>> {
        let mut terms = arguments.positional.iter().chain(arguments.named.iter().map(|(_, term)| term));
        let outer = frame.guards.are_lenient;
        frame.guards.are_lenient |= catches_missing(name);
        let mut facts = self.terms(terms.next(), frame);
        frame.guards.are_lenient = outer;
        facts.extend(self.terms(terms, frame));
        facts
    }
}

/// What is left of the marks in a value that holds none of the marked text.
pub(super) fn harmless(marks: Marks<'_>) -> Marks<'_> {
    Marks { per_host: marks.per_host, per_pass: marks.per_pass, ..Marks::default() }
}

fn verdict<'a>(truth: Option<bool>, operands: &[Fact<'a>]) -> Fact<'a> {
    Fact { truth, ..Fact::marked(harmless(Fact::derived(operands).marks)) }
}

/// A text that equals only itself, as a number or a version need not.
fn word<'f>(fact: &'f Fact) -> Option<&'f str> {
    fact.certain().filter(|text| !text.contains(|c: char| c.is_ascii_digit()))
}

fn some_of<'a>(list: &Fact<'a>) -> Fact<'a> {
    if list.parts == Parts::Unknown { Fact::marked(list.marks) } else { list.item().holder(Parts::Each) }
}

/// The value of a filter or method, whose subject comes first.
fn filtered<'a>(name: &str, operands: &[Fact<'a>]) -> Fact<'a> {
    let whole = Fact::derived(operands);
    let [subject, arguments @ ..] = operands else { return whole };
    let quoted = || Fact::marked(Marks { from_host: None, ..whole.marks });
    match (name, arguments) {
        ("default" | "d", []) => subject.or(&Fact::text("")),
        ("default" | "d", [fallback]) => subject.or(fallback),
        ("default" | "d", [fallback, _]) => subject.clone().filled().or(fallback),
        ("ternary", [yes, no, ..]) => yes.or(no).with_marks(harmless(subject.marks)),
        ("raw" | "mandatory" | "string" | "int" | "trim" | "strip" | "lower" | "normpath", []) => {
            Fact { truth: None, is_none: false, ..subject.clone() }
        }
        ("first" | "last" | "random" | "min" | "max", _) => subject.item(),
        ("list" | "keys" | "unique" | "sort" | "reverse" | "shuffle" | "difference" | "intersect", _) => {
            some_of(subject)
        }
        ("select" | "reject" | "selectattr" | "rejectattr", _) => {
            some_of(subject).filled().throughout(&|fact| fact.skipped = None)
        }
        ("values", []) => subject.value().holder(Parts::Each),
        ("combine", [other]) => subject.combined(other),
        ("union", [other]) => subject.or(other),
        ("length" | "count" | "hash" | "checksum" | "sha1" | "md5", _) => Fact::marked(harmless(whole.marks)),
        ("quote" | "b64encode" | "urlencode", _) => quoted(),
        ("map", [filter]) if filter.may_be(&["quote", "int"]) => quoted(),
        _ => whole,
    }
}
