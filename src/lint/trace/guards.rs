//! The conditions that are known to hold at a place, and whether they show that a step ran.

use std::collections::HashMap;

use super::fact::Skip;
use crate::expr::{Ref, Slot, Term, TermKind};
use crate::graph::{Block, Node, NodeKind};
use crate::lint::terms::{any_part, asserted, equality, field, name_read, same, step_of};
use crate::syntax::Keyword;

/// Only the nearest are looked at, so that a long block takes linear time.
const MOST_GUARDS: usize = 100;
/// How many `let`s a condition is followed through.
const MOST_ALIASES: usize = 3;

#[derive(Default)]
pub struct Guards<'a> {
    /// Each condition, and whether it is true or false here.
    pub known: Vec<(&'a Term, bool)>,
    pub lets: HashMap<Slot, &'a Term>,
    /// Here, a field that is missing is caught, or the step is taken to have run.
    pub are_lenient: bool,
}

impl<'a> Guards<'a> {
    /// Notes what must hold if the run gets past this node.
    pub fn pass(&mut self, node: &'a Node) {
        if node.modifiers.has(Keyword::IgnoreErrors) {
            return;
        }
        match (&node.kind, &node.modifiers.when) {
            (_, Some(condition)) if step_of(node, &["fail", "end"]).is_some() => {
                self.known.push((condition, false));
            }
            (_, Some(_)) => {}
            (NodeKind::If { arms, otherwise }, None) => {
                let leaving = arms.iter().take_while(|(_, block)| leaves(block));
                self.known.extend(leaving.map(|(condition, _)| (condition, false)));
                if let ([(condition, _)], true) = (arms.as_slice(), otherwise.as_ref().is_some_and(leaves)) {
                    self.known.push((condition, true));
                }
            }
            (_, None) => self.known.extend(asserted(node).iter().map(|condition| (condition, true))),
        }
    }

    /// Whether `result`, which is the value of the node that may be skipped, is a real one here.
    pub fn show_it_ran(&self, result: &Term, skip: Skip) -> bool {
        let took_an_arm = match &skip.node.kind {
            NodeKind::If { arms, otherwise: None } => {
                arms.iter().any(|(condition, _)| self.imply(condition, true, MOST_ALIASES))
            }
            _ => true,
        };
        let passed = |condition| self.imply(condition, true, MOST_ALIASES);
        // A task's condition is in terms of its parameters, so any test of the arguments may stand for it.
        let tests_arguments = |call: &Node| {
            let NodeKind::Call(call) = &call.kind else { return false };
            let mut arguments = call.arguments.iter().flatten();
            arguments.any(|argument| self.show(&|guard, _| share_a_name(guard, argument)))
        };
        self.are_lenient
            || self.show(&|guard, holds| rules_out_a_skip(guard, holds, result))
            || (took_an_arm && skip.node.modifiers.when.iter().all(passed))
            || skip.call.is_some_and(tests_arguments)
    }

    /// Whether the guards show that the condition is `wanted`, or test the same names in a way that may.
    fn imply(&self, condition: &Term, wanted: bool, aliases: usize) -> bool {
        let part = |part| self.imply(part, wanted, aliases);
        self.show(&|guard, holds| holds == wanted && same(guard, condition))
            || match (&condition.kind, wanted) {
                (TermKind::Not(operand), _) => self.imply(operand, !wanted, aliases),
                (TermKind::And(left, right), true) | (TermKind::Or(left, right), false) => {
                    part(left) && part(right)
                }
                (TermKind::And(left, right) | TermKind::Or(left, right), _) => part(left) || part(right),
                _ => match self.alias(condition, aliases) {
                    Some(meaning) => self.imply(meaning, wanted, aliases - 1),
                    None => self.show(&|guard, holds| may_imply(guard, holds, condition, wanted)),
                },
            }
    }

    fn alias(&self, term: &Term, aliases: usize) -> Option<&'a Term> {
        let TermKind::Read(Ref::Slot(slot)) = term.kind else { return None };
        self.lets.get(&slot).copied().filter(|_| aliases > 0)
    }

    /// Whether some guard has a part that is enough, and that must be as `is_enough` is told.
    fn show(&self, is_enough: &dyn Fn(&Term, bool) -> bool) -> bool {
        let mut nearest = self.known.iter().rev().take(MOST_GUARDS);
        nearest.any(|(guard, holds)| self.shows(guard, *holds, MOST_ALIASES, is_enough))
    }

    fn shows(
        &self,
        guard: &Term,
        holds: bool,
        aliases: usize,
        is_enough: &dyn Fn(&Term, bool) -> bool,
    ) -> bool {
        let part = |part| self.shows(part, holds, aliases, is_enough);
        is_enough(guard, holds)
            || match (&guard.kind, holds) {
                (TermKind::Not(operand), _) => self.shows(operand, !holds, aliases, is_enough),
                (TermKind::And(left, right), true) | (TermKind::Or(left, right), false) => {
                    part(left) || part(right)
                }
                (TermKind::And(left, right) | TermKind::Or(left, right), _) => part(left) && part(right),
                _ => (self.alias(guard, aliases))
                    .is_some_and(|meaning| self.shows(meaning, holds, aliases - 1, is_enough)),
            }
    }
}

/// Whether the run never gets past the block.
fn leaves(block: &Block) -> bool {
    block
        .nodes
        .last()
        .is_some_and(|last| last.modifiers.when.is_none() && step_of(last, &["fail", "end"]).is_some())
}

fn is_compound(term: &Term) -> bool {
    matches!(term.kind, TermKind::Not(_) | TermKind::And(..) | TermKind::Or(..))
}

fn share_a_name(one: &Term, other: &Term) -> bool {
    any_part(one, |ours| {
        name_read(ours).is_some_and(|name| any_part(other, |theirs| name_read(theirs) == Some(name)))
    })
}

/// `size > 5` does imply `size > 3`, so two tests of one name count, unless they plainly disagree.
fn may_imply(guard: &Term, holds: bool, condition: &Term, wanted: bool) -> bool {
    if is_compound(guard) || same(guard, condition) {
        return false;
    }
    match (equality(guard), equality(condition)) {
        (Some((subject, value, is_equal)), Some((other_subject, other_value, wants_equal)))
            if same(subject, other_subject) =>
        {
            let (is_equal, wants_equal) = (is_equal == holds, wants_equal == wanted);
            if same(value, other_value) { is_equal == wants_equal } else { !(is_equal && wants_equal) }
        }
        _ => share_a_name(guard, condition),
    }
}

fn rules_out_a_skip(guard: &Term, holds: bool, result: &Term) -> bool {
    let flag = match &guard.kind {
        TermKind::Test(name, arguments) => {
            arguments.positional.first().map(|subject| (subject, name.as_str()))
        }
        _ => field(guard),
    };
    let mentions_it = || any_part(guard, |part| same(part, result));
    match flag {
        Some((subject, name)) if same(subject, result) => match name {
            "skipped" | "skip" | "succeeded" | "success" | "successful" => !holds,
            "changed" | "change" | "failed" | "failure" => holds,
            // Any other field has been read by now, which is the read to report.
            _ => !matches!(guard.kind, TermKind::Test(..)),
        },
        Some((_, name @ ("defined" | "undefined"))) => holds == (name == "defined") && mentions_it(),
        _ => !is_compound(guard) && mentions_it(),
    }
}
