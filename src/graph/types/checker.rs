//! The state of the walk, and the order in which a program's parts are checked.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexMap;

use super::calls::Callee;
use super::finding::{Finding, OptionalKeys};
use super::templates::{Rendering, Template};
use super::{Expectation, Expected, Place, Reach, Shape, Types};
use crate::diag::{Diagnostic, Span};
use crate::expr::Ref;
use crate::graph::{Node, NodeKind, Program, Routine, dataflow};

pub(super) struct Checker<'a> {
    pub program: &'a Program,
    pub types: Types,
    pub frame: Frame,
    /// Empty if calls are not followed.
    pub callees: Vec<Callee>,
    /// By the file's name.
    pub templates: HashMap<String, Template>,
    /// What evaluating each constant involves.
    pub constants: Vec<Rc<Summary>>,
    /// Those that constants and the defaults of inputs make.
    global_calls: Vec<(usize, bool)>,
    pub optional_keys: OptionalKeys,
    /// The groups that a guard asks for.
    pub optional_groups: HashSet<String>,
    /// Those that need no judging.
    pub errors: Vec<Diagnostic>,
}

/// One walk through a routine, a template or a lone term.
#[derive(Default)]
pub(super) struct Frame {
    pub mode: Mode,
    pub slots: Vec<Shape>,
    pub reach: Reach,
    /// Inside the subject of `default` or `is defined`.
    pub guarded: bool,
    /// The keys that its guards have asked each map for so far.
    pub asked: HashMap<Shape, HashSet<String>>,
    /// The label of the play that it is in.
    pub play: Option<Place>,
    pub rendering: Option<Rendering>,
    pub summary: Summary,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// For any caller.
    #[default]
    General,
    /// With one caller's arguments.
    Called,
    Template,
}

/// What a caller needs to know of a walk.
#[derive(Default)]
pub(super) struct Summary {
    pub value: Shape,
    pub findings: Vec<Finding>,
    pub expectations: IndexMap<(Expected, Option<Place>), Expectation>,
    /// The distinct results of the steps that could fail.
    pub failures: Vec<Shape>,
    pub may_end: bool,
    /// The routines that it calls, each with whether the call can be reached.
    pub calls: Vec<(usize, bool)>,
    /// How many terms and nodes were visited.
    pub work: usize,
}

impl<'a> Checker<'a> {
    pub fn new(program: &'a Program, follows_calls: bool) -> Self {
        let calls_ansible =
            |node: &Node| matches!(&node.kind, NodeKind::Step(step) if step.module.is_ansible);
        Self {
            program,
            types: Types { has_any_fact: program.nodes().any(calls_ansible), ..Types::default() },
            frame: Frame::default(),
            callees: program.routines.iter().filter(|_| follows_calls).map(|_| Callee::default()).collect(),
            templates: HashMap::new(),
            constants: vec![],
            global_calls: vec![],
            optional_keys: OptionalKeys::default(),
            optional_groups: HashSet::new(),
            errors: vec![],
        }
    }

    pub fn program(mut self, order: Option<&[usize]>) -> (Types, Vec<Diagnostic>) {
        let program = self.program;
        let mut findings = self.globals();
        let order = order.map_or_else(|| (0..program.routines.len()).collect(), <[usize]>::to_vec);
        let mut summaries = Vec::new();
        for id in &order {
            let summary = Rc::new(self.general(&program.routines[*id]));
            if let Some(callee) = self.callees.get_mut(*id) {
                callee.general = Some(Rc::clone(&summary));
            }
            summaries.push(summary);
        }
        let mut main = self.general(&program.main);
        main.calls.append(&mut self.global_calls);

        // A routine whose every call is switched off is as unreachable as those calls.
        let mut is_live = HashMap::<usize, bool>::new();
        let note_calls = |is_live: &mut HashMap<usize, bool>, caller: &Summary, live: bool| {
            for (callee, reached) in &caller.calls {
                *is_live.entry(*callee).or_default() |= live && *reached;
            }
        };
        note_calls(&mut is_live, &main, true);
        let mut live_summaries = Vec::new();
        for (id, summary) in order.iter().zip(&summaries).rev() {
            let live = is_live.get(id).is_none_or(|live| *live);
            note_calls(&mut is_live, summary, live);
            live_summaries.extend(live.then_some(summary));
        }
        // Callees first, so that a mistake in a task is not blamed on its caller.
        let own = live_summaries.iter().rev().flat_map(|summary| &summary.findings);
        // The guard may be in the caller.
        findings.extend(own.map(|own| Finding {
            reach: own.reach.max(Reach::Likely),
            is_unguarded: own.is_unguarded || own.reach == Reach::Sure,
            ..own.clone()
        }));
        findings.extend(main.findings);

        let mut reported: HashSet<_> =
            self.errors.iter().map(|error| error.span.as_ref().map(Place::of)).collect();
        findings.retain(|finding| finding.applies(&self.optional_keys) && reported.insert(finding.place()));
        self.errors.extend(findings.into_iter().map(|finding| finding.error));
        let is_optional = |expectation: &Expectation| {
            matches!(&expectation.what, Expected::Group(name) if self.optional_groups.contains(name))
                && expectation.reach != Reach::Sure
        };
        self.types.expectations = main.expectations.into_values().filter(|each| !is_optional(each)).collect();
        (self.types, self.errors)
    }

    /// A constant reads only inputs and the constants before it.
    fn globals(&mut self) -> Vec<Finding> {
        let program = self.program;
        for input in &program.inputs {
            let shape = Shape::declared(&input.parameter);
            self.record(&input.parameter.span, &shape);
            self.types.inputs.push(shape);
        }
        let mut findings = Vec::new();
        for constant in &program.constants {
            let mut summary = self.walk(Frame::default(), |checker| checker.term(&constant.value)).summary;
            self.types.constants.push(summary.value.clone());
            findings.append(&mut summary.findings);
            self.global_calls.append(&mut summary.calls);
            self.constants.push(summary.into());
        }
        for input in &program.inputs {
            let frame = self.walk(Frame::default(), |checker| checker.default(&input.parameter));
            findings.extend(frame.summary.findings);
            self.global_calls.extend(frame.summary.calls);
        }
        findings
    }

    pub fn general(&mut self, routine: &Routine) -> Summary {
        let frame = Frame { slots: vec![Shape::UNKNOWN; routine.slots.len()], ..Frame::default() };
        let frame = self.walk(frame, |checker| {
            for (slot, parameter) in routine.parameters.iter().enumerate() {
                checker.under(Reach::Maybe, |checker| checker.default(parameter));
                let shape = Shape::declared(parameter);
                checker.record(&parameter.span, &shape);
                checker.frame.slots[slot] = shape;
            }
            let value = dataflow::block(checker, &routine.body);
            checker.returned(routine, value)
        });
        frame.summary
    }

    pub fn walk(&mut self, frame: Frame, value: impl FnOnce(&mut Self) -> Shape) -> Frame {
        let outer = std::mem::replace(&mut self.frame, frame);
        self.frame.summary.value = value(self);
        std::mem::replace(&mut self.frame, outer)
    }

    pub fn reach(&self) -> Reach {
        self.frame.reach.max(if self.frame.summary.may_end { Reach::Maybe } else { Reach::Sure })
    }

    pub fn under<T>(&mut self, reach: Reach, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.reach;
        self.frame.reach = outer.max(reach);
        let output = check(self);
        self.frame.reach = outer;
        output
    }

    /// What runs only if a condition holds. `holds` is `None` if the run must tell.
    pub fn branch(&mut self, holds: Option<bool>, check: impl FnOnce(&mut Self) -> Shape) -> Shape {
        let shape = self
            .under(holds.map_or(Reach::Maybe, |holds| if holds { Reach::Sure } else { Reach::Never }), check);
        if holds == Some(false) { Shape::never() } else { shape }
    }

    pub fn read(&self, name: Ref) -> Shape {
        self.types.read(name, &self.frame.slots)
    }

    pub fn record(&mut self, span: &Span, shape: &Shape) {
        self.frame.summary.work += 1;
        if self.frame.mode == Mode::General {
            self.types.shapes.insert(Place::of(span), shape.clone());
        }
    }
}
