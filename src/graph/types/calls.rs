//! Calls of tasks, flows and functions. A callee is checked again with what its caller knows of the arguments.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::checker::{Checker, Frame, Mode, Summary};
use super::finding::Finding;
use super::{Reach, Shape};
use crate::diag::Span;
use crate::expr::Call;
use crate::graph::Parameter;
use crate::graph::dataflow;
use crate::graph::spread::{Matcher, missing_argument};

/// How often a routine or a template is checked again. This keeps the whole linear.
const MOST_WALKS: usize = 32;
/// One with no more terms than this is also checked again for each call that is written.
const SMALL: usize = 200;
/// Of a callee's findings, and of its expectations.
const MOST_PASSED_UP: usize = 64;

#[derive(Default)]
pub(super) struct Callee {
    /// A constant may call a `fn` before its turn.
    pub general: Option<Rc<Summary>>,
    /// By the arguments; `None` stands for the default.
    called: HashMap<Vec<Option<Shape>>, Rc<Summary>>,
}

impl Checker<'_> {
    pub fn call(&mut self, call: &Call, span: &Span) -> Shape {
        let parameters = &self.program.routines[call.routine].parameters;
        let arguments = self.arguments(call);
        let is_reached = self.reach() != Reach::Never;
        self.frame.summary.calls.push((call.routine, is_reached));
        let Some(callee) = self.callees.get(call.routine) else {
            self.may_fail(&Shape::UNKNOWN);
            return Shape::UNKNOWN;
        };
        let general = callee.general.clone();
        let general = general.unwrap_or_else(|| self.general(&self.program.routines[call.routine]).into());
        let callee = &mut self.callees[call.routine];
        callee.general = Some(Rc::clone(&general));
        let callee = &self.callees[call.routine];
        let adds_nothing = |(parameter, argument): (&Parameter, &Option<Shape>)| {
            argument.as_ref().is_some_and(|shape| *shape == Shape::declared(parameter))
        };
        let is_general = !is_reached || parameters.iter().zip(&arguments).all(adds_nothing);
        let called = match callee.called.get(&arguments) {
            Some(summary) => Some(Rc::clone(summary)),
            None if is_general || !self.is_within_budget(callee.called.len(), general.work) => None,
            None => Some(self.called(call.routine, arguments)),
        };
        for inner in called.iter().flat_map(|summary| &summary.findings) {
            let error = inner.error.clone().note(span, format!("`{}` is given this value", call.name));
            // A condition in the callee may be what tells one caller's values from another's.
            self.find(Finding {
                error,
                is_unguarded: inner.is_unguarded && inner.reach == Reach::Sure,
                ..inner.clone()
            });
        }
        let summary = called.unwrap_or(general);
        self.take_on(&summary);
        summary.value.clone()
    }

    /// `None` stands for the default.
    fn arguments(&mut self, call: &Call) -> Vec<Option<Shape>> {
        let routine = &self.program.routines[call.routine];
        let written = routine.parameters.iter().zip(&call.arguments);
        let mut arguments: Vec<_> = written
            .map(|(parameter, argument)| argument.as_ref().map(|term| self.passed(parameter, term)))
            .collect();
        let Some(last) = call.spreads.last() else { return arguments };
        let entries = self.spreads(&call.spreads, Matcher::of_call(call, routine));
        for (slot, shape, span) in entries.known {
            let parameter = &routine.parameters[slot];
            let held = shape.converted(&parameter.effective_kind());
            let held = held.map_err(|why| self.report("type", format!("`{}`: {why}", parameter.name), span));
            // The entry may be missing, and the default apply.
            let held = held.ok().filter(|_| parameter.default.is_none());
            arguments[slot] = Some(held.unwrap_or_else(|| Shape::declared(parameter)));
        }
        for (parameter, argument) in routine.parameters.iter().zip(&mut arguments) {
            if argument.is_none() && entries.is_open {
                *argument = Some(Shape::declared(parameter));
            } else if argument.is_none() && parameter.default.is_none() {
                self.find(Finding::new(missing_argument(&call.name, &parameter.name).at(&last.span)));
            }
        }
        arguments
    }

    pub fn is_within_budget(&self, walks: usize, work: usize) -> bool {
        walks < MOST_WALKS || work <= SMALL && self.frame.mode == Mode::General
    }

    /// All but its findings.
    pub fn take_on(&mut self, inner: &Summary) {
        for expectation in inner.expectations.values().take(MOST_PASSED_UP) {
            self.inherit(expectation);
        }
        for result in &inner.failures {
            self.may_fail(result);
        }
        self.frame.summary.may_end |= inner.may_end && self.reach() != Reach::Never;
    }

    pub fn may_fail(&mut self, result: &Shape) {
        if !self.frame.summary.failures.contains(result) {
            self.frame.summary.failures.push(result.clone());
        }
    }

    fn called(&mut self, id: usize, arguments: Vec<Option<Shape>>) -> Rc<Summary> {
        let routine = &self.program.routines[id];
        let frame = Frame {
            mode: Mode::Called,
            slots: vec![Shape::UNKNOWN; routine.slots.len()],
            ..Frame::default()
        };
        let frame = self.walk(frame, |checker| {
            for (slot, (parameter, argument)) in routine.parameters.iter().zip(&arguments).enumerate() {
                checker.frame.slots[slot] = argument.clone().unwrap_or_else(|| checker.default(parameter));
            }
            let value = dataflow::block(checker, &routine.body);
            checker.returned(routine, value)
        });
        let (mut summary, mut places) = (frame.summary, HashSet::new());
        summary.findings.retain(|finding| places.len() < MOST_PASSED_UP && places.insert(finding.place()));
        let summary = Rc::new(summary);
        self.callees[id].called.insert(arguments, Rc::clone(&summary));
        summary
    }

    pub fn default(&mut self, parameter: &Parameter) -> Shape {
        parameter
            .default
            .as_ref()
            .map_or_else(|| Shape::declared(parameter), |term| self.passed(parameter, term))
    }
}
