//! What may stand in a `fn` or a mock.

use super::Lowering;
use crate::graph::{Block, Node, NodeKind, RoutineKind};
use crate::syntax::Keyword;

impl Lowering<'_> {
    pub(super) fn require_pure(&mut self, block: &Block, kind: RoutineKind) {
        let (is_mock, word) = (kind == RoutineKind::Mock, kind.word());
        for (position, node) in block.nodes.iter().enumerate() {
            if is_mock && matches!(node.kind, NodeKind::Set(..)) {
                continue;
            }
            if let Some(what) = impurity(node) {
                let help = if is_mock {
                    "a mock holds only `let`, `set`, `if`, `for`, `assert`, `fail` and `yield`"
                } else {
                    "a `fn` holds only `let`, `if`, `for`, `assert`, `fail` and `yield`; make it a `task`"
                };
                let message = format!("{what} cannot be in a `{word}`");
                self.error_with("misplaced", message, &node.span, Some(help.into()));
                continue;
            }
            for (keyword, span) in &node.modifiers.written {
                let hides_value = *keyword == Keyword::Secret && matches!(node.kind, NodeKind::Let(_));
                if *keyword != Keyword::When && !hides_value {
                    let message = format!("`{}` cannot be used in a `{word}`", keyword.word());
                    self.error_with(
                        "misplaced",
                        message,
                        span,
                        Some("its statements take only `when`".into()),
                    );
                }
            }
            let is_last = position + 1 == block.nodes.len() && block.value.is_none();
            let yielded = node.blocks().into_iter().find_map(|inner| inner.value.as_ref());
            if let Some(value) = yielded.filter(|_| !is_last && node.binds.is_none()) {
                let help =
                    "`yield` gives its own block a value, and does not return; put what follows under `else`";
                self.error_with("misplaced", "nothing uses this value", &value.span, Some(help.into()));
            }
            for inner in node.blocks() {
                self.require_pure(inner, kind);
            }
        }
    }
}

fn impurity(node: &Node) -> Option<String> {
    Some(match &node.kind {
        NodeKind::Let(_) | NodeKind::Constant(_) | NodeKind::If { .. } | NodeKind::For { .. } => return None,
        NodeKind::Step(step) if matches!(step.module.name, "assert" | "fail") => {
            step.spread.as_ref().map(|_| format!("`{}` with `**`", step.module.name))?
        }
        NodeKind::Step(step) => format!("the step `{}`", step.module.name),
        NodeKind::Call(call) => format!("the step `{}`", call.name),
        NodeKind::Set(..) => "`set`".into(),
        NodeKind::Do { .. } => "`do`".into(),
        NodeKind::Play(_) => "a play".into(),
        NodeKind::Barrier | NodeKind::Flush => format!("`{}`", node.span.text()),
    })
}
