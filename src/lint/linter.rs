//! What a rule is given: ways to walk the traced program, and to report.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;

use super::RULES;
use super::comments::Comments;
use super::trace::{Instance, Trace};
use super::usage::Usage;
use crate::diag::{Diagnostic, Span};
use crate::expr::{Directory, Term};
use crate::graph::{Node, NodeKind, Program, Routine, Unit};

/// Of a long chain of calls, a warning names the outermost.
const MOST_CALLS_NOTED: usize = 4;

pub struct Linter<'a> {
    pub program: &'a Program,
    pub units: &'a [Unit],
    /// The one that is being checked.
    pub file: &'a Unit,
    pub comments: Comments<'a>,
    pub trace: Trace<'a>,
    pub quorum_services: Vec<&'a str>,
    /// `None` if there are errors, behind which any name may be in use.
    usage: Option<OnceCell<Usage>>,
    rule: Cell<&'static str>,
    /// The calls that led to the node that is being visited.
    calls: RefCell<Vec<&'a Span>>,
    warnings: RefCell<Vec<Diagnostic>>,
}

impl<'a> Linter<'a> {
    pub fn new(
        program: &'a Program,
        units: &'a [Unit],
        file: &'a Unit,
        quorum_services: &[&'a str],
        is_sound: bool,
    ) -> Self {
        let comments = Comments::of(units);
        let is_own = |id: &usize| Arc::ptr_eq(&program.routines[*id].span.source, &file.source);
        let own: Vec<usize> = (0..program.routines.len()).filter(is_own).collect();
        Self {
            program,
            units,
            file,
            trace: Trace::of(program, &own, units.iter().map(|unit| unit.source.text.len()).sum()),
            quorum_services: [quorum_services, &comments.quorum_services].concat(),
            comments,
            usage: is_sound.then(OnceCell::new),
            rule: Cell::default(),
            calls: RefCell::default(),
            warnings: RefCell::default(),
        }
    }

    pub fn run(self) -> Vec<Diagnostic> {
        for rule in RULES {
            self.rule.set(rule.name);
            (rule.check)(&self);
        }
        let mut warnings = self.warnings.into_inner();
        // A place may be reached in many ways. The most direct one explains it best.
        let place = |warning: &Diagnostic| {
            let span = warning.span.as_ref().map(|span| (span.source.name.clone(), span.start));
            (span, warning.code, warning.message.clone())
        };
        warnings.sort_by_cached_key(|warning| (place(warning), warning.notes.len()));
        warnings.dedup_by(|one, other| place(one) == place(other));
        warnings
    }

    pub fn usage(&self) -> Option<&Usage> {
        Some(self.usage.as_ref()?.get_or_init(|| Usage::of(self.program, &self.file.source)))
    }

    /// Whether the file has steps of its own. What a library declares is for others to use.
    pub fn is_playbook(&self) -> bool {
        self.program
            .main
            .body
            .nodes
            .iter()
            .any(|node| !matches!(node.kind, NodeKind::Constant(_) | NodeKind::Let(_)))
    }

    pub fn is_own(&self, span: &Span) -> bool {
        Arc::ptr_eq(&span.source, &self.file.source)
    }

    /// The checked file's statements, tasks and flows.
    pub fn own_routines(&self) -> impl Iterator<Item = &'a Routine> {
        self.trace.roots.iter().map(|root| self.trace.instances[*root].routine)
    }

    /// Whether a comment allows the current rule there.
    pub fn allows(&self, span: &Span) -> bool {
        self.comments.allows(self.rule.get(), span)
    }

    /// Visits each node that may run, through calls.
    pub fn each_node(&self, mut visit: impl FnMut(&'a Node, &Instance<'a>)) {
        self.each_instance(|instance| instance.nodes.iter().for_each(|node| visit(node, instance)));
    }

    /// Visits each term that may be evaluated, and each term inside those.
    pub fn each_term(&self, mut visit: impl FnMut(&'a Term, &Instance<'a>)) {
        self.each_instance(|instance| {
            let mut walk = |term: &'a Term| term.walk(&mut |part| visit(part, instance));
            instance.routine.loose_terms().for_each(&mut walk);
            for node in &instance.nodes {
                match node.kind {
                    NodeKind::Constant(id) => walk(&self.program.constants[id].value),
                    _ => node.terms_and_yields().into_iter().for_each(&mut walk),
                }
            }
        });
    }

    fn each_instance(&self, mut visit: impl FnMut(&Instance<'a>)) {
        let mut seen = HashSet::new();
        for root in &self.trace.roots {
            self.enter(*root, &mut seen, &mut visit);
        }
    }

    fn enter(&self, id: usize, seen: &mut HashSet<usize>, visit: &mut dyn FnMut(&Instance<'a>)) {
        if !seen.insert(id) {
            return;
        }
        let instance = &self.trace.instances[id];
        visit(instance);
        for node in &instance.nodes {
            if let Some(callee) = instance.callee(node).filter(|_| !self.allows(&node.span)) {
                self.calls.borrow_mut().push(&node.span);
                self.enter(callee, seen, visit);
                self.calls.borrow_mut().pop();
            }
        }
    }

    pub fn warning(&self, message: impl Into<String>, span: &Span) -> Diagnostic {
        Diagnostic::warning(self.rule.get(), message).at(span)
    }

    pub fn report(&self, mut warning: Diagnostic) {
        let Some(span) = warning.span.clone().filter(|span| !self.allows(span)) else { return };
        let calls = self.calls.borrow();
        let mut calls = calls.as_slice();
        // The user can neither fix nor allow what is built in, so the warning goes to their call.
        if self.is_built_in(&span) {
            let Some(last) = calls.iter().rposition(|call| !self.is_built_in(call)) else { return };
            warning = warning.at(calls[last]).note(&span, "it happens");
            calls = &calls[..last];
        }
        let calls = calls.iter().take(MOST_CALLS_NOTED).rev();
        self.warnings.borrow_mut().push(calls.fold(warning, |warning, call| warning.note(call, "called")));
    }

    fn is_built_in(&self, span: &Span) -> bool {
        let holds_it = |unit: &Unit| Arc::ptr_eq(&unit.source, &span.source);
        !self.is_own(span)
            && self
                .units
                .iter()
                .any(|unit| matches!(unit.directory, Directory::Embedded(_)) && holds_it(unit))
    }
}
