//! The call graph: no recursion, and a bounded depth.

use std::collections::HashSet;

use super::{Node, NodeKind, Program};
use crate::diag::{Diagnostic, Span, code};
use crate::expr::{Ref, Term, TermKind};

/// Blocks and calls together. The scheduler's walk is recursive, and relies on this.
const MAX_DEPTH: usize = 500;

/// The routines, each after all that it calls.
pub fn callees_first(program: &Program) -> Result<Vec<usize>, Diagnostic> {
    let mut search =
        Search { program, heights: vec![None; program.routines.len()], open: vec![], order: vec![] };
    for routine in 0..program.routines.len() {
        search.routine(routine, 0)?;
    }
    search.nodes(&mut program.main.body.nodes.iter(), 0)?;
    Ok(search.order)
}

/// A constant reads only those above it, but a `fn` that it calls may read any.
pub fn constant_cycles(program: &Program) -> Vec<Diagnostic> {
    let reads = |id: usize| {
        let all = program.constants[id].value.known_reads().into_iter();
        all.filter_map(|name| if let Ref::Constant(id) = name { Some(id) } else { None })
    };
    let needs_itself = |id: &usize| {
        let (mut open, mut seen): (Vec<_>, _) =
            (reads(*id).filter(|read| read >= id).collect(), HashSet::new());
        while let Some(next) = open.pop() {
            if seen.insert(next) {
                open.extend(reads(next));
            }
        }
        seen.contains(id)
    };
    let first = (0..program.constants.len()).find(needs_itself).map(|id| &program.constants[id]);
    let error = |constant: &super::Constant| {
        let message =
            format!("the constant `{}` needs itself, through a function that reads it", constant.name);
        Diagnostic::error("variable-cycle", message).at(&constant.value.span)
    };
    first.map(error).into_iter().collect()
}

struct Search<'a> {
    program: &'a Program,
    /// How deep each finished routine nests.
    heights: Vec<Option<usize>>,
    open: Vec<usize>,
    order: Vec<usize>,
}

impl<'a> Search<'a> {
    fn routine(&mut self, routine: usize, depth: usize) -> Result<usize, Diagnostic> {
        if let Some(height) = self.heights[routine] {
            return Ok(height);
        }
        self.open.push(routine);
        let whole = &self.program.routines[routine];
        let height =
            self.nodes(&mut whole.body.nodes.iter(), depth)?.max(self.terms(whole.loose_terms(), depth)?);
        self.open.pop();
        self.heights[routine] = Some(height);
        self.order.push(routine);
        Ok(height)
    }

    fn nodes(
        &mut self,
        nodes: &mut dyn Iterator<Item = &'a Node>,
        depth: usize,
    ) -> Result<usize, Diagnostic> {
        let mut highest = 0;
        for node in nodes {
            let mut height = 0;
            if depth <= MAX_DEPTH {
                height = self.nodes(&mut node.children(), depth + 1)?;
                height = height.max(self.terms(node.terms_and_yields(), depth)?);
                if let NodeKind::Call(call) = &node.kind {
                    height = height.max(self.call(call.routine, &node.span, depth)?);
                }
            }
            require_shallow(depth + height, &node.span)?;
            highest = highest.max(height + 1);
        }
        Ok(highest)
    }

    /// Only the terms that lead to a call count: the parser has bounded the others.
    fn terms(
        &mut self,
        terms: impl IntoIterator<Item = &'a Term>,
        depth: usize,
    ) -> Result<usize, Diagnostic> {
        let mut highest = 0;
        for term in terms {
            let mut height = self.terms(term.parts(), depth + 1)?;
            if let TermKind::Call(call) = &term.kind {
                require_shallow(depth, &term.span)?;
                height = height.max(self.call(call.routine, &term.span, depth)? + 1);
                require_shallow(depth + height, &term.span)?;
            }
            highest = highest.max(height + usize::from(height > 0));
        }
        Ok(highest)
    }

    fn call(&mut self, routine: usize, span: &Span, depth: usize) -> Result<usize, Diagnostic> {
        self.require_closed(routine, span)?;
        self.routine(routine, depth + 1)
    }

    fn require_closed(&self, routine: usize, call: &Span) -> Result<(), Diagnostic> {
        let Some(start) = self.open.iter().position(|open| *open == routine) else { return Ok(()) };
        let cycle =
            self.open[start..].iter().chain([&routine]).map(|id| self.program.routines[*id].name.as_str());
        let message = format!("recursion is not allowed: {}", cycle.collect::<Vec<_>>().join(" → "));
        Err(Diagnostic::error(code::RECURSION, message)
            .at(call)
            .help("repeat with `for`, or with `until` and `retries`"))
    }
}

fn require_shallow(depth: usize, span: &Span) -> Result<(), Diagnostic> {
    if depth > MAX_DEPTH {
        let message = format!("calls and blocks nest more than {MAX_DEPTH} deep here");
        return Err(Diagnostic::error(code::TOO_DEEP, message).at(span));
    }
    Ok(())
}
