//! Which inputs and Ansible modules a run will need, and where, so that a missing one can stop it before it starts.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::{Block, Node, NodeKind, Play, Program, Selection};
use crate::ansible::Source;
use crate::diag::Span;
use crate::expr::{Ref, Term};
use crate::syntax::Keyword;

#[derive(Default)]
pub struct Needs<'a> {
    /// Inputs, by number, that are read on the controller.
    pub controller: BTreeSet<usize>,
    /// Each play that may run, with the inputs that its hosts read.
    pub plays: Vec<(&'a Play, BTreeSet<usize>)>,
    pub ansible_calls: Vec<AnsibleCall<'a>>,
}

pub struct AnsibleCall<'a> {
    pub source: &'a Source,
    pub span: &'a Span,
    /// An index into [`Needs::plays`], or `None` outside any.
    pub play: Option<usize>,
    /// Each of the play's hosts comes to it, and no step before it seems to install Python.
    pub is_sure: bool,
}

impl<'a> Needs<'a> {
    pub fn of(program: &'a Program, selection: &Rc<Selection>) -> Self {
        let mut collector = Collector {
            program,
            needs: Self::default(),
            seen: HashSet::new(),
            constants: HashSet::new(),
            is_conditional: false,
            may_skip_python: false,
        };
        collector.block(&program.main.body, selection, None);
        collector.needs
    }
}

/// An index into [`Needs::plays`], or `None` for the controller.
type Reader = Option<usize>;

struct Collector<'a> {
    program: &'a Program,
    needs: Needs<'a>,
    seen: HashSet<(usize, *const Selection, Reader, bool)>,
    constants: HashSet<usize>,
    /// The current node may not run on each host, or may be allowed to fail.
    is_conditional: bool,
    /// An earlier step may install Python, or end a host's work.
    may_skip_python: bool,
}

impl<'a> Collector<'a> {
    fn block(&mut self, block: &'a Block, selection: &Rc<Selection>, reader: Reader) {
        for node in &block.nodes {
            self.node(node, selection, reader);
        }
        self.terms(block.value.iter().filter(|_| selection.yields(block)), reader);
    }

    fn node(&mut self, node: &'a Node, selection: &Rc<Selection>, reader: Reader) {
        if !selection.runs(node) {
            return;
        }
        let outer = self.is_conditional;
        self.is_conditional |= is_conditional(node);
        if let NodeKind::Step(step) = &node.kind {
            if let Some(source) = step.custom.as_ref().and_then(|custom| custom.ansible.as_ref()) {
                let is_sure = !self.is_conditional && !self.may_skip_python;
                self.needs.ansible_calls.push(AnsibleCall {
                    source,
                    span: &node.span,
                    play: reader,
                    is_sure,
                });
            }
            let texts = node.modifiers.label.iter().map(|label| &label.span).chain([&node.span]);
            self.may_skip_python |= ["raw", "end"].contains(&step.module.name)
                || texts.map(|span| span.text().to_lowercase()).any(|text| text.contains("python"));
        }
        self.parts(node, selection, reader);
        self.is_conditional = outer;
    }

    fn parts(&mut self, node: &'a Node, selection: &Rc<Selection>, mut reader: Reader) {
        for required in &node.modifiers.requires {
            self.node(required, selection, reader);
        }
        if let NodeKind::Play(play) = &node.kind {
            self.terms(play.controller_terms().chain(node.modifiers.terms()), reader);
            reader = Some(self.needs.plays.len());
            self.needs.plays.push((play, BTreeSet::new()));
            self.terms(play.host_terms(), reader);
            let outer = std::mem::replace(&mut self.is_conditional, true);
            for handler in &play.handlers {
                self.node(&handler.node, selection, reader);
            }
            self.is_conditional = outer;
        } else {
            self.reads(&node.known_reads(), reader);
        }
        for block in node.blocks() {
            self.block(block, selection, reader);
        }
        if let NodeKind::Call(call) = &node.kind {
            let (routine, inside) = (&self.program.routines[call.routine], selection.inside(node));
            let left_out =
                routine.parameters.iter().zip(&call.arguments).filter(|(_, argument)| argument.is_none());
            self.terms(left_out.filter_map(|(parameter, _)| parameter.default.as_ref()), reader);
            if self.seen.insert((call.routine, Rc::as_ptr(&inside), reader, self.is_conditional)) {
                self.block(&routine.body, &inside, reader);
            }
        }
    }

    fn terms(&mut self, terms: impl Iterator<Item = &'a Term>, reader: Reader) {
        for term in terms {
            self.reads(&term.known_reads(), reader);
        }
    }

    fn reads(&mut self, reads: &[Ref], reader: Reader) {
        for name in reads {
            match (*name, reader) {
                (Ref::Input(input), Some(play)) => _ = self.needs.plays[play].1.insert(input),
                (Ref::Input(input), None) => _ = self.needs.controller.insert(input),
                (Ref::Constant(constant), _) if self.constants.insert(constant) => {
                    self.reads(&self.program.constants[constant].value.known_reads(), None);
                }
                _ => {}
            }
        }
    }
}

fn is_conditional(node: &Node) -> bool {
    let modifiers = [Keyword::When, Keyword::On, Keyword::Once, Keyword::IgnoreErrors, Keyword::FailedWhen];
    modifiers.into_iter().any(|keyword| node.modifiers.has(keyword))
        || matches!(
            node.kind,
            NodeKind::If { .. } | NodeKind::For { .. } | NodeKind::Do { rescue: Some(_), .. }
        )
}
