//! The call graph: no recursion, and a bounded depth.

use super::{Node, NodeKind, Program};
use crate::diag::Diagnostic;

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
        let height = self.nodes(&mut self.program.routines[routine].body.nodes.iter(), depth)?;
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
            let height = match &node.kind {
                _ if depth > MAX_DEPTH => 0,
                NodeKind::Call(call) => {
                    self.require_closed(call.routine, node)?;
                    self.routine(call.routine, depth + 1)?
                }
                _ => self.nodes(&mut node.children(), depth + 1)?,
            };
            if depth + height > MAX_DEPTH {
                let message = format!("calls and blocks nest more than {MAX_DEPTH} deep here");
                return Err(Diagnostic::error("too-deep", message).at(&node.span));
            }
            highest = highest.max(height + 1);
        }
        Ok(highest)
    }

    fn require_closed(&self, routine: usize, call: &Node) -> Result<(), Diagnostic> {
        let Some(start) = self.open.iter().position(|open| *open == routine) else { return Ok(()) };
        let cycle =
            self.open[start..].iter().chain([&routine]).map(|id| self.program.routines[*id].name.as_str());
        let message = format!("recursion is not allowed: {}", cycle.collect::<Vec<_>>().join(" → "));
        Err(Diagnostic::error("recursion", message)
            .at(&call.span)
            .help("repeat with `for`, or with `until` and `retries`"))
    }
}
