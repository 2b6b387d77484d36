//! A program's tests, and the rule that each asserts something.

use std::collections::BTreeMap;

use super::{NodeKind, Program, Routine, RoutineKind};
use crate::diag::Diagnostic;
use crate::expr::Term;
use crate::schema::{self, Module};

#[derive(Debug, Default)]
pub struct Suite {
    /// Those of the file itself, not of its libraries.
    pub tests: Vec<Test>,
    /// The mocks and invariants at the top level of any file, which hold in every test. A library's come first.
    pub parts: Vec<usize>,
    /// What each mock answers for, by routine.
    pub mocked: BTreeMap<usize, Mocked>,
}

#[derive(Debug)]
pub struct Test {
    pub routine: usize,
    pub inventory: Option<Term>,
}

#[derive(Debug, Clone, Copy)]
pub enum Mocked {
    Module(&'static Module),
    /// Of this name, or of any.
    Lookup(Option<&'static str>),
}

/// The program must have no recursion.
pub(super) fn empty_tests(program: &Program) -> Vec<Diagnostic> {
    let is_invariant = |id: usize| program.routines[id].kind == RoutineKind::Invariant;
    let tests = program.suite.tests.iter().map(|test| &program.routines[test.routine]);
    let empty = tests.filter(|test| {
        let declared = test.body.descendants().filter_map(|node| match &node.kind {
            NodeKind::Step(step) if schema::testing::declares(step.module) => {
                step.first_argument()?.value.term()?.as_literal()?.as_usize()
            }
            _ => None,
        });
        let runs = test.body.descendants().any(|node| match &node.kind {
            NodeKind::Step(step) => !schema::testing::declares(step.module),
            kind => matches!(kind, NodeKind::Call(_)),
        });
        !(asserts(program, test)
            || runs && declared.chain(program.suite.parts.iter().copied()).any(is_invariant))
    });
    let error = |test: &Routine| {
        Diagnostic::error("empty-test", format!("the test \"{}\" asserts nothing", test.name))
            .at(&test.span)
            .help("add an `assert` or an `explore`, or an `invariant` for what it runs")
    };
    empty.map(error).collect()
}

/// The assertions of the code under test do not count.
fn asserts(program: &Program, routine: &Routine) -> bool {
    routine.body.descendants().any(|node| match &node.kind {
        NodeKind::Step(step) => matches!(step.module.name, "assert" | "fail" | "explore"),
        NodeKind::Let(_) => node.binds.is_none(),
        NodeKind::Call(call) => {
            let callee = &program.routines[call.routine];
            let is_helper = callee.span.source.name == routine.span.source.name;
            is_helper && asserts(program, callee) || explores(callee)
        }
        _ => false,
    })
}

fn explores(routine: &Routine) -> bool {
    let mut nodes = routine.body.descendants();
    nodes
        .any(|node| matches!(&node.kind, NodeKind::Step(step) if schema::testing::runs_playbook(step.module)))
}
