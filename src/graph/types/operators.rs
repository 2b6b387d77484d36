//! Arithmetic, comparison and slicing, judged by the evaluator's own operators.

use super::checker::{Checker, Mode};
use super::finding::Finding;
use super::shape::Form;
use super::{Kind, Shape};
use crate::diag::{Diagnostic, Span};
use crate::expr::{Term, operators};
use crate::syntax::{Arithmetic, Comparison};

impl Checker<'_> {
    /// What the operation gives for any pair of forms. It is an error if it fails for all.
    fn pairwise(
        &mut self,
        (left, right): (&Shape, &Shape),
        span: &Span,
        operation: impl Fn(&Form, &Form) -> Result<Shape, String>,
    ) -> Shape {
        let Some(others) = right.forms() else { return Shape::UNKNOWN };
        let error_for = left.refusal(|form| right.refusal(|other| operation(form, other).err()));
        if let Some(why) = error_for {
            self.report("type", why, span);
            return Shape::UNKNOWN;
        }
        left.each(|form| Shape::union(others.iter().filter_map(|other| operation(form, other).ok())))
    }

    pub fn arithmetic(&mut self, left: &Shape, operator: Arithmetic, right: &Shape, span: &Span) -> Shape {
        let value = match operator {
            Arithmetic::Concat => Kind::String.into(),
            Arithmetic::Add if left.kind() == Kind::String && right.forms().is_none() => Kind::String.into(),
            _ => self.pairwise((left, right), span, |left, right| calculate(left, operator, right)),
        };
        value.secret_if(left.is_secret() || right.is_secret())
    }

    pub fn negation(&mut self, operand: &Term, span: &Span) -> Shape {
        let operand = self.term(operand);
        if let Some(why) = operand.refusal(|form| operators::negate(&form.sample()).err()) {
            self.report("type", why, span);
            return Shape::UNKNOWN;
        }
        operand.keep(|form| form.kind().is_number()).each(|form| form.kind().into())
    }

    pub fn slice(&mut self, [subject, bounds @ ..]: &[Term; 4], span: &Span) -> Shape {
        let subject = self.term(subject);
        for bound in bounds {
            let shape = self.term(bound);
            if shape.is_all(|form| !matches!(form.kind(), Kind::Int | Kind::None)) {
                self.report(
                    "type",
                    format!("a slice's bounds are integers, not {}", shape.describe()),
                    &bound.span,
                );
            }
        }
        if let Some(why) = subject.refusal(|form| operators::slice(&[form.sample()]).err()) {
            self.report("type", why, span);
            return Shape::UNKNOWN;
        }
        subject.rearranged()
    }

    pub fn chain(&mut self, first: &Term, chain: &[(Comparison, Term)]) -> Shape {
        let (mut left, mut start, mut holds) = (self.term(first), &first.span, Some(true));
        for (comparison, operand) in chain {
            let link = self.branch(holds, |checker| {
                let right = checker.term(operand);
                let link = checker.comparison(&left, *comparison, &right, &start.to(&operand.span));
                (left, start) = (right, &operand.span);
                link
            });
            holds = match (holds, link.truth()) {
                (Some(false), _) | (_, Some(false)) => Some(false),
                (Some(true), link) => link,
                (None, _) => None,
            };
        }
        Shape::of_truth(holds)
    }

    pub fn comparison(&mut self, left: &Shape, comparison: Comparison, right: &Shape, span: &Span) -> Shape {
        let is_search = matches!(comparison, Comparison::In | Comparison::NotIn);
        let is_map = right.is_all(|form| form.kind() == Kind::Map);
        if is_search {
            // As in `"key" in map.keys()`, where only the key shows what is guarded.
            let is_absent = self.ask(&right.keep(|form| form.kind() == Kind::Map), left).is_never();
            if is_map && is_absent {
                return Shape::of_truth(Some(comparison == Comparison::NotIn));
            }
            if let (Some(key), true) = (left.text(), right.may_be(Kind::List)) {
                self.optional_keys.absent.insert(key);
            }
        }
        let compared = match comparison {
            Comparison::Equal | Comparison::NotEqual => right.clone(),
            _ if is_search && right.kind() == Kind::List => right.item(),
            _ => Shape::UNKNOWN,
        };
        if self.frame.mode != Mode::Called && (mismatched(left, &compared) || mismatched(&compared, left)) {
            let message = format!("{} never equals {}", left.describe(), compared.describe());
            let help = "convert the string with `| int` or `| float`, or put the number in quotes";
            let error = Diagnostic::error("type", message).at(span).help(help);
            self.find(Finding::new(error));
            return Kind::Bool.into();
        }
        let verdict = self.pairwise((left, right), span, |left, right| compare(left, comparison, right));
        Shape::of_truth(verdict.truth())
    }
}

/// A constant that may be either a word or a number is fairly compared with both.
fn mismatched(text: &Shape, number: &Shape) -> bool {
    let is_word = |form: &Form| form.literal().is_some_and(|text| text.to_string().parse::<f64>().is_err());
    let is_setting = text.is_all(is_word) && number.is_all(|form| form.literal().is_some());
    let number = number.keep(|form| !form.is_nothing());
    text.kind() == Kind::String && number.is_all(|form| form.kind().is_number()) && !is_setting
}

fn calculate(left: &Form, operator: Arithmetic, right: &Form) -> Result<Shape, String> {
    if (left.kind(), operator) == (Kind::String, Arithmetic::Remainder) {
        return Ok(Kind::String.into());
    }
    let sample = operators::arithmetic(&left.sample(), operator, &right.sample())?;
    let item = |form: &Form| if let Form::List(item, _) = form { item.clone() } else { Shape::never() };
    Ok(match Kind::of(&sample) {
        Kind::List => Shape::list(item(left).or(&item(right))),
        Kind::Int if operator == Arithmetic::Power => Shape::number(),
        _ if left.kind() == Kind::Timestamp && right.kind() == Kind::Timestamp => Shape::UNKNOWN,
        kind => kind.into(),
    })
}

fn compare(left: &Form, comparison: Comparison, right: &Form) -> Result<Shape, String> {
    if let (Some(left), Some(right)) = (left.literal(), right.literal()) {
        return operators::holds(&left, comparison, &right).map(|holds| Shape::of_truth(Some(holds)));
    }
    let (one, other) = (left.kind(), right.kind());
    // Only against a version does it matter what a string says.
    let stand_in =
        |form: &Form| if [one, other].contains(&Kind::Version) { form.witness() } else { form.sample() };
    operators::holds(&stand_in(left), comparison, &stand_in(right))?;
    let is_numeric = |kind: Kind| kind.is_number() || kind == Kind::Bool;
    let may_be_equal =
        one == other || is_numeric(one) && is_numeric(other) || [one, other].contains(&Kind::Version);
    Ok(Shape::of_truth(match (comparison, right) {
        (Comparison::Equal | Comparison::NotEqual, _) if !may_be_equal => {
            Some(comparison == Comparison::NotEqual)
        }
        (Comparison::In | Comparison::NotIn, Form::List(_, Some(items))) => {
            let items = items.iter().map(Shape::literal).collect::<Option<Vec<_>>>();
            left.literal()
                .zip(items)
                .and_then(|(item, items)| operators::holds(&item, comparison, &items.into()).ok())
        }
        _ => None,
    }))
}
