use std::collections::HashSet;

use crate::expr::{Ref, Term, TermKind, constant_value};
use crate::graph::{Node, NodeKind, Routine};
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::terms::{any_part, asserted, equality, has_mistake, looks_outside, same, signature};
use crate::value;

rule! {
    /// A condition is always true, or always false.
    ///
    /// It is made of literals, compares a value with itself, repeats an earlier branch's, or is of a form such as
    /// `a != "x" or a != "y"`. An input or parameter is always `defined`; an optional one has the default `none`.
    /// A constant that serves as a switch is left alone, and so are `changed_when false` and `failed_when false`.
    ///
    /// ```play
    /// input proxy: string = none
    /// debug("through {{ proxy }}") when proxy is defined
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// input proxy: string = none
    /// debug("through {{ proxy }}") when proxy is not none
    /// ```
    name: "constant-condition",
    is_hazard: false,
}

fn check(linter: &Linter) {
    let report = |condition: &Term, truth: bool| {
        let is_about_names =
            |part: &Term| matches!(&part.kind, TermKind::Test(name, _) if name.ends_with("defined"));
        let help = any_part(condition, is_about_names).then(|| {
            "an input or parameter always has a value; give it the default `none`, and test `is none`".into()
        });
        linter.report(
            linter.warning(format!("this condition is always {truth}"), &condition.span).maybe_help(help),
        );
    };
    for routine in linter.own_routines() {
        for node in routine.body.descendants() {
            for condition in conditions(node) {
                if let Some(truth) = outcome(condition, routine) {
                    report(condition, truth);
                }
            }
            let NodeKind::If { arms, .. } = &node.kind else { continue };
            let mut earlier = HashSet::new();
            for (condition, _) in
                arms.iter().filter(|(condition, _)| arms.len() > 1 && !looks_outside(condition))
            {
                if !earlier.insert(signature(condition)) {
                    let message = "this condition is always false here, since an earlier branch has the same";
                    linter.report(linter.warning(message, &condition.span));
                }
            }
        }
    }
}

fn conditions(node: &Node) -> Vec<&Term> {
    let modifiers = &node.modifiers;
    // Here, a plain `true` or `false` is meant.
    let verdicts = modifiers.changed_when.iter().chain(&modifiers.failed_when).chain(asserted(node));
    let mut conditions: Vec<&Term> =
        verdicts.filter(|term| term.as_literal().is_none()).chain(&modifiers.when).collect();
    if let NodeKind::If { arms, .. } = &node.kind {
        conditions.extend(arms.iter().map(|(condition, _)| condition));
    }
    for term in node.terms_and_yields() {
        term.walk(&mut |part| {
            if let TermKind::Conditional { condition, .. } = &part.kind {
                conditions.push(condition);
            }
        });
    }
    conditions
}

fn outcome(condition: &Term, routine: &Routine) -> Option<bool> {
    let is_always_bound = |term: &Term| match term.kind {
        TermKind::Read(Ref::Slot(slot)) => slot < routine.parameters.len(),
        TermKind::Read(_) => true,
        _ => false,
    };
    match &condition.kind {
        TermKind::Not(operand) => outcome(operand, routine).map(|truth| !truth),
        TermKind::And(left, right) => joined(left, false, right, routine),
        TermKind::Or(left, right) => joined(left, true, right, routine),
        TermKind::Test(name, arguments)
            if name.ends_with("defined") && arguments.positional.iter().all(is_always_bound) =>
        {
            Some(name == "defined")
        }
        _ if looks_outside(condition) || has_mistake(condition) => None,
        _ if condition.reads().is_empty() => constant_value(condition).ok().map(|value| value.is_true()),
        _ => equality(condition).filter(|(left, right, _)| same(left, right)).map(|(.., is_equal)| is_equal),
    }
}

/// `or` if `decisive` is true, and otherwise `and`.
fn joined(left: &Term, decisive: bool, right: &Term, routine: &Routine) -> Option<bool> {
    match (outcome(left, routine), outcome(right, routine)) {
        (Some(truth), _) | (_, Some(truth)) if truth == decisive => Some(truth),
        (Some(truth), Some(_)) => Some(truth),
        _ => {
            // Nothing equals two different values.
            let ((subject, one, is_equal), (other_subject, other, is_also_equal)) =
                (equality(left)?, equality(right)?);
            let (one, other) = (one.as_literal()?, other.as_literal()?);
            let differ = !value::equal(one, other);
            let excludes = is_equal != decisive && is_also_equal != decisive && differ;
            (excludes && same(subject, other_subject) && !has_mistake(left) && !has_mistake(right))
                .then_some(decisive)
        }
    }
}
