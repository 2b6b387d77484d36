//! Turns a `when` on results that are still pending into a table that an agent can apply.
//!
//! Each case of the table is the evaluator's own answer for a result of that kind.

use std::sync::Arc;

use rollplay_agent::condition::{Class, Condition, LONGEST_TEXT, StepNumber};
use serde_json::{Map, Value as Json};

use crate::expr::jinja::{Purity, TemplateScope};
use crate::expr::{
    Arguments, Bindings, CallerScope, Evaluated, Function, NoNames, Ref, Slot, Term, TermKind, evaluate,
    materialise, truth,
};
use crate::syntax::Comparison;
use crate::value::{self, Blocked, FLAGS, Value};

const MOST_CASES: usize = 128;

/// The tests that see no more of a result than its flags.
const TESTS_OF_FLAGS: [&str; 9] =
    ["changed", "change", "failed", "failure", "succeeded", "success", "successful", "skipped", "skip"];

/// A condition in which all but some fields of pending results has been evaluated.
pub struct ResidualCondition {
    term: Term,
    fields: Vec<Field>,
}

struct Field {
    slot: Slot,
    keys: Vec<String>,
    /// What it is compared with. `None` if it is used in any other way.
    comparands: Option<Vec<(Comparison, Value)>>,
}

/// Whether it looks into a name's value, as any condition on a result does.
pub fn may_read_a_result(condition: &Term) -> bool {
    let mut found = false;
    condition.walk(&mut |term| found |= field_of(term).is_some() || tested_result(term).is_some());
    found
}

/// `x.a.b`, as the slot and the keys.
fn field_of(term: &Term) -> Option<(Slot, Vec<String>)> {
    let TermKind::Member(subject, key) = &term.kind else { return None };
    let (slot, mut keys) = match subject.kind {
        TermKind::Read(Ref::Slot(slot)) => (slot, vec![]),
        _ => field_of(subject)?,
    };
    keys.push(key.as_literal()?.as_str()?.to_owned());
    Some((slot, keys))
}

fn tested_result(term: &Term) -> Option<Slot> {
    match &term.kind {
        TermKind::Test(name, Arguments { positional, named })
            if let ([Term { kind: TermKind::Read(Ref::Slot(slot)), .. }], []) =
                (&positional[..], &named[..]) =>
        {
            TESTS_OF_FLAGS.contains(&name.as_str()).then_some(*slot)
        }
        _ => None,
    }
}

impl ResidualCondition {
    /// Fails as pending if the condition makes some other use of such a result.
    pub fn of(condition: &Term, names: &dyn Bindings) -> Evaluated<Self> {
        let mut residual = Self { term: Term::literal((), &condition.span), fields: vec![] };
        residual.term = residual.reduce(condition, names)?;
        Ok(residual)
    }

    fn reduce(&mut self, term: &Term, names: &dyn Bindings) -> Evaluated<Term> {
        let is_pending =
            |name: &Ref| matches!(name, Ref::Slot(_)) && matches!(names.read(*name), Err(Blocked::Pending));
        if !term.reads().iter().any(is_pending) {
            return Ok(Term::literal(materialise(&evaluate(term, names)?)?, &term.span));
        }
        if let Some(field) = field_of(term) {
            self.note(field, None);
            return Ok(term.clone());
        }
        if let Some(slot) = tested_result(term) {
            for flag in FLAGS {
                self.note((slot, vec![flag.into()]), None);
            }
            return Ok(term.clone());
        }
        let kind = match &term.kind {
            TermKind::Not(operand) => TermKind::Not(self.reduce(operand, names)?.into()),
            TermKind::And(left, right) => {
                TermKind::And(self.reduce(left, names)?.into(), self.reduce(right, names)?.into())
            }
            TermKind::Or(left, right) => {
                TermKind::Or(self.reduce(left, names)?.into(), self.reduce(right, names)?.into())
            }
            TermKind::Compare(left, chain) if let [(how, right)] = &chain[..] => {
                let right = self.reduce(right, names)?;
                let left = match (field_of(left), right.as_literal()) {
                    (Some(field), Some(literal)) if is_pending(&Ref::Slot(field.0)) => {
                        self.note(field, Some((*how, literal.clone())));
                        (**left).clone()
                    }
                    _ => self.reduce(left, names)?,
                };
                TermKind::Compare(left.into(), vec![(*how, right)])
            }
            TermKind::Filter(name, arguments) | TermKind::Test(name, arguments)
                if arguments.named.is_empty() && term.purity() == Purity::Pure =>
            {
                let positional = arguments.positional.iter().map(|term| self.reduce(term, names));
                let arguments =
                    Arguments { positional: positional.collect::<Evaluated<_>>()?, named: vec![] };
                let call =
                    if matches!(term.kind, TermKind::Test(..)) { TermKind::Test } else { TermKind::Filter };
                call(name.clone(), arguments)
            }
            _ => return Err(Blocked::Pending),
        };
        Ok(Term { kind, span: term.span.clone() })
    }

    fn note(&mut self, (slot, keys): (Slot, Vec<String>), comparand: Option<(Comparison, Value)>) {
        match self.fields.iter_mut().find(|field| field.slot == slot && field.keys == keys) {
            Some(Field { comparands: Some(known), .. }) if let Some(comparand) = comparand.clone() => {
                known.push(comparand);
            }
            Some(field) => field.comparands = None,
            None => self.fields.push(Field { slot, keys, comparands: comparand.map(|one| vec![one]) }),
        }
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.fields.iter().map(|field| field.slot)
    }

    pub fn evaluate(&self, results: &[(Slot, Value)]) -> Evaluated<bool> {
        truth(&evaluate(&self.term, &Results(results))?, &self.term.span)?.ok_or(Blocked::Pending)
    }

    /// `steps` has the step that fills each of [`Self::slots`]. `None` if the table is of no use.
    pub fn tabulate(&self, step: StepNumber, steps: &[StepNumber]) -> Option<Condition> {
        let holds = |outer: &Field, inner: &Field| {
            outer.slot == inner.slot && outer.keys != inner.keys && inner.keys.starts_with(&outer.keys)
        };
        let mut combinations = vec![vec![]];
        for field in &self.fields {
            let classes = field.classes();
            if combinations.len() * classes.len() > MOST_CASES
                || self.fields.iter().any(|other| holds(field, other))
            {
                return None;
            }
            let extended = |start: &Vec<Class>| {
                classes
                    .iter()
                    .map(|class| [&start[..], std::slice::from_ref(class)].concat())
                    .collect::<Vec<_>>()
            };
            combinations = combinations.iter().flat_map(extended).collect();
        }
        let case =
            |classes: Vec<Class>| self.evaluate(&self.examples(&classes)).ok().map(|runs| (classes, runs));
        let cases: Vec<_> = combinations.into_iter().filter_map(case).collect();
        let fields =
            steps.iter().zip(&self.fields).map(|(step, field)| (*step, field.keys.clone())).collect();
        // A host is never sent a step that no answer of its own could bring about.
        cases.iter().any(|(_, runs)| *runs).then_some(Condition { step, fields, cases })
    }

    /// A result for each slot, with fields of these classes.
    fn examples(&self, classes: &[Class]) -> Vec<(Slot, Value)> {
        let result = |slot| {
            let mut result = Json::Object(Map::new());
            for (field, class) in self.fields.iter().zip(classes).filter(|(field, _)| field.slot == slot) {
                if let Some(example) = example(class) {
                    *field.keys.iter().fold(&mut result, |record, key| &mut record[key]) = example;
                }
            }
            (slot, value::from_json(&result))
        };
        self.slots().map(result).collect()
    }
}

impl Field {
    fn classes(&self) -> Vec<Class> {
        let mut classes =
            self.compared_classes().unwrap_or_else(|| vec![Class::Bool(true), Class::Bool(false)]);
        if !matches!(&self.keys[..], [key] if FLAGS.contains(&key.as_str())) {
            classes.push(Class::Absent);
        }
        classes
    }

    /// If it is only compared, with integers or with texts: the sets of them on which all comparisons agree.
    fn compared_classes(&self) -> Option<Vec<Class>> {
        let (mut literals, mut is_ordered) = (Vec::new(), false);
        for (how, literal) in self.comparands.as_ref()? {
            match how {
                Comparison::In | Comparison::NotIn => literals.extend(value::items(literal)?),
                _ => literals.push(literal.clone()),
            }
            is_ordered |=
                !matches!(how, Comparison::Equal | Comparison::NotEqual | Comparison::In | Comparison::NotIn);
        }
        let integers = literals.iter().map(|literal| literal.as_i64().filter(|_| literal.is_integer()));
        if let Some(mut integers) = integers.collect::<Option<Vec<_>>>() {
            integers.extend([i64::MIN, i64::MAX]);
            integers.sort_unstable();
            integers.dedup();
            let between =
                integers.windows(2).map(|pair| (pair[0] + 1, pair[1] - 1)).filter(|(low, high)| low <= high);
            let ranges = integers[1..integers.len() - 1].iter().map(|one| (*one, *one)).chain(between);
            return Some(ranges.map(|(low, high)| Class::Integers(low, high)).collect());
        }
        let text =
            |literal: &Value| literal.as_str().filter(|text| text.len() <= LONGEST_TEXT).map(str::to_owned);
        let texts: Vec<_> = literals.iter().map(text).collect::<Option<_>>().filter(|_| !is_ordered)?;
        Some(texts.iter().cloned().map(Class::Text).chain([Class::OtherText(texts.clone())]).collect())
    }
}

fn example(class: &Class) -> Option<Json> {
    Some(match class {
        Class::Absent => return None,
        Class::Bool(flag) => (*flag).into(),
        Class::Integers(low, _) => (*low).into(),
        Class::Text(text) => text.as_str().into(),
        Class::OtherText(named) => (named.concat() + "?").into(),
    })
}

struct Results<'a>(&'a [(Slot, Value)]);

impl Bindings for Results<'_> {
    fn read(&self, name: Ref) -> Evaluated {
        let found = self.0.iter().find(|(slot, _)| Ref::Slot(*slot) == name);
        Ok(found.map(|(_, result)| result.clone()).unwrap_or_default())
    }

    fn scope(&self, caller_scope: &Arc<CallerScope>) -> TemplateScope {
        NoNames.scope(caller_scope)
    }

    fn function(&self, _: usize) -> Option<&dyn Function> {
        None
    }
}
