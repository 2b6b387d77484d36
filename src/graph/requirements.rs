//! Holds what `require` calls to reading. It runs again and again, and on one host at a time.

use std::collections::HashMap;

use super::{Node, NodeKind, Program};
use crate::diag::{Diagnostic, Span};
use crate::schema::Effect;
use crate::syntax::Keyword;

/// What a node does besides reading, and where.
type SideEffect = (String, Span);

/// `order` has each routine after those that it calls.
pub(super) fn check(program: &Program, order: &[usize]) -> Vec<Diagnostic> {
    let mut known = HashMap::new();
    for id in order {
        let first = program.routines[*id].body.descendants().find_map(|node| side_effect(node, &known));
        known.extend(first.map(|first| (*id, first)));
    }
    let nodes = program.routines.iter().chain([&program.main]).flat_map(|routine| routine.body.descendants());
    let refusal = |required: &Node| {
        let (what, span) = side_effect(required, &known)?;
        let error = Diagnostic::error(
            "require-changes",
            format!("`require` takes a call that only reads, but {what}"),
        )
        .at(&required.span)
        .help("a command that only reads goes in a task, marked `readonly`");
        Some(if matches!(required.kind, NodeKind::Call(_)) { error.note(&span, "that is") } else { error })
    };
    nodes.flat_map(|node| &node.modifiers.requires).filter_map(refusal).collect()
}

fn side_effect(node: &Node, known: &HashMap<usize, SideEffect>) -> Option<SideEffect> {
    let mut written = node.modifiers.written.iter();
    let shared = [Keyword::Once, Keyword::Throttle, Keyword::Async, Keyword::Notify];
    if let Some((keyword, span)) = written.find(|(keyword, _)| shared.contains(keyword)) {
        return Some((format!("this one uses `{}`", keyword.word()), span.clone()));
    }
    let what = match &node.kind {
        NodeKind::Call(call) => return known.get(&call.routine).cloned(),
        NodeKind::Step(step) if step.module.name == "end" || matches!(step.module.effect, Effect::Holds) => {
            format!("this one uses `{}`", step.module.name)
        }
        NodeKind::Step(step) if !step.only_reads() && !node.modifiers.has(Keyword::Readonly) => {
            format!("`{}` can change something", step.module.name)
        }
        NodeKind::Set(..) => "this one uses `set`".into(),
        NodeKind::Barrier | NodeKind::Flush => format!("this one uses `{}`", node.span.text()),
        _ => return None,
    };
    Some((what, node.span.clone()))
}
