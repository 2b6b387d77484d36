//! Tests: what follows `is`. Where the answer is known, it shows which branch cannot be taken.

use super::checker::Checker;
use super::operands::{Operand, Use, is_among};
use super::{Kind, Shape};
use crate::diag::Span;
use crate::expr::Arguments;
use crate::expr::jinja::{self, Callable};
use crate::syntax::Comparison;

/// Their answer depends on the kind of the subject alone.
const BY_KIND: &str = "none boolean number integer float string mapping iterable sequence";
/// Pure and cheap, so they are applied to a literal now.
const FOLDED: &str = "true false truthy falsy filter test match search regex version version_compare";

impl Checker<'_> {
    pub fn test_term(&mut self, name: &str, arguments: &Arguments, span: &Span) -> Shape {
        let call = self.applied(name, arguments, span);
        Shape::of_truth(self.test(&call))
    }

    /// Whether it passes, if that is known.
    pub fn test(&mut self, call: &Use) -> Option<bool> {
        let (name, subject) = (call.name.as_str(), &call.subject);
        if !self.is_well_formed(call, Callable::Test)
            || is_among("match search regex", name) && !self.require_pattern(call)
        {
            return None;
        }
        let other = call.shape(0, "other");
        let comparison = match name {
            "defined" | "undefined" => return subject.is_never().then_some(name == "undefined"),
            "contains" => {
                return self.comparison(&call.shape(0, "item"), Comparison::In, subject, &call.span).truth();
            }
            "==" | "eq" | "equalto" => Comparison::Equal,
            "!=" | "ne" => Comparison::NotEqual,
            "<" | "lt" | "lessthan" => Comparison::Less,
            "<=" | "le" => Comparison::LessEqual,
            ">" | "gt" | "greaterthan" => Comparison::Greater,
            ">=" | "ge" => Comparison::GreaterEqual,
            "in" => Comparison::In,
            _ if is_among(BY_KIND, name) => {
                let always = |answer: &bool| {
                    subject.is_all(|form| jinja::perform_test(name, &[form.sample()]) == Ok(*answer))
                };
                return [true, false].into_iter().find(always);
            }
            _ => return self.tried(call).filter(|_| is_among(FOLDED, name)),
        };
        self.comparison(subject, comparison, &other, &call.span).truth()
    }

    /// Applies the test to a literal or, to judge its other arguments, to a stand-in.
    fn tried(&mut self, call: &Use) -> Option<bool> {
        let name = call.name.as_str();
        let mut trial = call.clone();
        let mut is_exact = call.subject.literal().is_some();
        if is_among("version version_compare", name) {
            if let Some(Operand { shape, .. }) =
                trial.positional.first_mut().filter(|given| given.shape.literal().is_none())
            {
                (*shape, is_exact) = (Shape::of_value(&"1".into()), false);
            }
        } else if !(name == "regex" || is_exact && is_among(FOLDED, name)) {
            return None;
        }
        let subject = call
            .subject
            .literal()
            .unwrap_or_else(|| if call.subject.kind() == Kind::Float { 1.5.into() } else { "1".into() });
        match jinja::perform_test(name, &trial.literals(subject)?) {
            Ok(passes) => is_exact.then_some(passes),
            Err(why) => {
                self.report("type", why, &call.span);
                None
            }
        }
    }
}
