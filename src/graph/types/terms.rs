//! The shape of a term, and the demands that are made of one.

use super::checker::{Checker, Mode};
use super::finding::Finding;
use super::shape::{Origin, Record};
use super::{Kind, Reach, Shape};
use crate::diag::Diagnostic;
use crate::expr::{Clause, Comprehension, Conversion, Ref, Term, TermKind, not_a_condition};
use crate::value::{Unknown, Value};

type Judge<'j, 'a> = &'j dyn Fn(&mut Checker<'a>, &Term, &Shape);

impl<'a> Checker<'a> {
    pub fn term(&mut self, term: &Term) -> Shape {
        let shape = match &term.kind {
            TermKind::Literal(value) => return Shape::of_value(value),
            TermKind::Conditional { .. } => return self.each_choice(term, &|_, _, _| {}),
            TermKind::Read(Ref::Slot(slot)) if self.in_template() => self.template_name(*slot, &term.span),
            TermKind::Read(name) => self.read(*name),
            TermKind::Text(pieces) => {
                let values = pieces.iter().filter(|piece| piece.as_literal().is_none());
                let secrets = values.filter(|value| self.term(value).is_secret()).count();
                Shape::from(Kind::String).secret_if(secrets > 0)
            }
            TermKind::List(items) => {
                let items: Vec<Shape> = items.iter().map(|item| self.term(item)).collect();
                // `omit` shortens a list. An unknown value is taken not to be it.
                if items.iter().any(|item| item.forms().is_some() && item.may_be(Kind::Omit)) {
                    Shape::list(Shape::union(items).keep(|form| form.kind() != Kind::Omit))
                } else {
                    Shape::tuple(items)
                }
            }
            TermKind::Map(entries) => self.map(entries),
            TermKind::Comprehension(whole) => self.comprehension(whole),
            TermKind::Call(call) => self.call(call, &term.span),
            TermKind::Member(subject, key) => self.member(subject, key, &term.span),
            TermKind::Slice(parts) => self.slice(parts, &term.span),
            TermKind::Function(name, arguments, caller_scope) => {
                self.function(name, arguments, caller_scope, &term.span)
            }
            TermKind::Method(name, arguments) => self.method(name, arguments, &term.span),
            TermKind::Filter(name, arguments) => self.filter_term(name, arguments, &term.span),
            TermKind::Test(name, arguments) => self.test_term(name, arguments, &term.span),
            TermKind::Convert(conversion, operand) => match (conversion, self.term(operand)) {
                (Conversion::Truth, shape) => Shape::of_truth(shape.truth()),
                _ => Shape::default(),
            },
            TermKind::Not(operand) => Shape::of_truth(self.term(operand).truth().map(|truth| !truth)),
            TermKind::Negate(operand) => self.negation(operand, &term.span),
            TermKind::And(left, right) => self.short_circuit(left, false, right),
            TermKind::Or(left, right) => self.short_circuit(left, true, right),
            TermKind::Arithmetic(left, operator, right) => {
                let (left, right) = (self.term(left), self.term(right));
                self.arithmetic(&left, *operator, &right, &term.span)
            }
            TermKind::Compare(first, chain) => self.chain(first, chain),
        };
        self.record(&term.span, &shape);
        shape
    }

    pub fn in_template(&self) -> bool {
        self.frame.mode == Mode::Template
    }

    /// As the subject of `default` or `is defined`. It is never computed if it is surely missing.
    pub fn guarded(&mut self, term: &Term) -> Shape {
        let outer = std::mem::replace(&mut self.frame.guarded, true);
        let shape = self.term(term);
        self.frame.guarded = outer;
        shape
    }

    fn map(&mut self, entries: &[(Term, Term)]) -> Shape {
        let mut record = Record::default();
        for (key, value) in entries {
            let (key, value) = (self.term(key), self.term(value).keep(|form| form.kind() != Kind::Omit));
            match key.text() {
                Some(name) => {
                    let value = record.get(&name).map_or_else(|| value.clone(), |earlier| earlier.or(&value));
                    record.fields.insert(name, (value, ""));
                }
                None => record.widen(&Record {
                    rest: Some((key, value)),
                    origin: Origin::Written,
                    ..Record::default()
                }),
            }
        }
        record.into()
    }

    fn comprehension(&mut self, whole: &Comprehension) -> Shape {
        let mut key = Shape::never();
        let item = self.clauses(&whole.clauses, &mut |checker| {
            key = whole.key.as_ref().map_or(Shape::UNKNOWN, |key| checker.term(key));
            checker.term(&whole.item).keep(|form| form.kind() != Kind::Omit)
        });
        match whole.key {
            Some(_) if item.is_never() => Record::default().into(),
            Some(_) => Shape::map(key, item, Origin::Written),
            None => Shape::list(item),
        }
    }

    fn clauses(&mut self, clauses: &[Clause], item: &mut dyn FnMut(&mut Self) -> Shape) -> Shape {
        match clauses {
            [] => item(self),
            [Clause::For(slots, items), inner @ ..] => {
                self.each_pass(slots, items, |checker| checker.clauses(inner, item))
            }
            [Clause::If(condition), inner @ ..] => {
                let holds = self.condition(condition);
                self.branch(holds, |checker| checker.clauses(inner, item))
            }
        }
    }

    /// Judges each branch of an inline `if` by itself, as each is meant to be taken.
    pub fn each_choice(&mut self, term: &Term, judge: Judge<'_, 'a>) -> Shape {
        let TermKind::Conditional { condition, then, otherwise } = &term.kind else {
            let shape = self.term(term);
            judge(self, term, &shape);
            return shape;
        };
        let holds = self.condition(condition);
        let then = self.branch(holds, |checker| checker.each_choice(then, judge));
        let shape =
            then.or(&self.branch(holds.map(|holds| !holds), |checker| checker.each_choice(otherwise, judge)));
        self.record(&term.span, &shape);
        shape
    }

    /// Whether it holds, if that is known. In a template, any value will do.
    pub fn condition(&mut self, term: &Term) -> Option<bool> {
        if self.in_template() {
            return self.term(term).truth();
        }
        self.each_choice(term, &Self::require_boolean).keep(|form| form.kind() == Kind::Bool).truth()
    }

    pub fn require_boolean(&mut self, term: &Term, shape: &Shape) {
        if shape.is_all(|form| form.kind() != Kind::Bool) {
            let error = not_a_condition(&shape.describe(), &term.span);
            if written_value(term).is_some() {
                self.report_always(error);
            } else {
                self.find(Finding::new(error));
            }
        }
    }

    /// A term that the run will judge by this rule.
    pub fn fitting(&mut self, term: &Term, rule: impl Fn(&Value) -> Result<(), String>) -> Shape {
        self.each_choice(term, &|checker, term, shape| match written_value(term) {
            Some(written) => {
                if let Err(why) = rule(&written) {
                    checker.report_always(Diagnostic::error("type", why).at(&term.span));
                }
            }
            None => {
                if let Some(why) =
                    shape.refusal(|form| rule(&form.witness()).err().filter(|_| form.kind() != Kind::Omit))
                {
                    checker.report("type", why, &term.span);
                }
            }
        })
    }

    /// `and` and `or`: the left side if its truth is `decisive`, or else the right.
    fn short_circuit(&mut self, left: &Term, decisive: bool, right: &Term) -> Shape {
        let left = self.term(left);
        let right = self.branch(left.truth().map(|truth| truth != decisive), |checker| checker.term(right));
        let deciding = left.keep(|form| form.truth() != Some(!decisive));
        deciding
            .each(|form| {
                if form.kind() == Kind::Bool { Shape::of_truth(Some(decisive)) } else { form.clone().into() }
            })
            .or(&right)
    }

    /// What may stand in for a value that is missing, and is evaluated only then.
    pub fn fallback(&mut self, term: &Term, is_needed: bool) -> Shape {
        match (is_needed, self.in_template()) {
            (true, _) => self.term(term),
            (false, true) => self.guarded(term),
            (false, false) => self.under(Reach::Maybe, |checker| checker.term(term)),
        }
    }
}

/// The value of a term that is written out in full.
pub(super) fn written_value(term: &Term) -> Option<Value> {
    match &term.kind {
        TermKind::Literal(value) => Some(value.clone()).filter(|value| !Unknown::is(value)),
        TermKind::List(items) => items.iter().map(written_value).collect(),
        TermKind::Map(entries) => {
            let entries = entries.iter().map(|(key, item)| written_value(key).zip(written_value(item)));
            entries.collect::<Option<Vec<_>>>().map(Value::from_pairs)
        }
        _ => None,
    }
}
