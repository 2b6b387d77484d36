//! Keeps the value of a `once`, so that no resume runs it a second time.
//!
//! Usually the host that ran it replays it, and the others take that value. This one is for when that host
//! comes in a later batch than one that gets another try.

use sha2::{Digest, Sha256};

use super::JournalState;
use crate::diag::Diagnostic;
use crate::expr::Stored;
use crate::graph::Node;
use crate::journal::{Key, Kind, Serial};
use crate::run::walk::{Context, SlotValue};
use crate::value::{StepResult, Value};

impl JournalState {
    /// The same for every host, whatever else it has run: the statement's text, without its labels.
    fn shared_key(&self, node: &Node, batch: Option<usize>, cx: &Context) -> Key {
        let mut text = node.span.text().to_owned();
        let inner = node.blocks().into_iter().flat_map(crate::graph::Block::descendants);
        for label in inner.chain([node]).filter_map(|node| node.modifiers.label.as_ref()) {
            if !self.names_by_label {
                text = text.replace(label.span.text(), "");
            }
        }
        let words: String = text.split_whitespace().collect();
        let name =
            if self.names_by_label { format!("{:.12x}", Sha256::digest(words)) } else { self.hash(&words) };
        let batch = batch.map(|batch| format!("-{batch}")).unwrap_or_default();
        (String::new(), format!("{}/#shared-{name}{batch}", cx.step_path.identity()))
    }

    pub fn share(
        &self,
        once: Serial,
        node: &Node,
        batch: Option<usize>,
        slot_value: &SlotValue,
        cx: &Context,
    ) {
        let value = slot_value.get().filter(|_| node.binds.is_some() || node.gives_a_value());
        let kind = Kind::Shared { once, value: value.as_ref().and_then(Stored::of) };
        let key = self.shared_key(node, batch, cx);
        if self.visit(&key, &cx.scope).is_none_or(|earlier| earlier.entry.kind != kind) {
            self.enter(key, kind, &cx.scope);
        }
    }

    pub fn shared_earlier(
        &self,
        node: &Node,
        batch: Option<usize>,
        cx: &Context,
    ) -> Option<Result<Value, Diagnostic>> {
        let Kind::Shared { value, .. } = self.peek(&self.shared_key(node, batch, cx))?.entry.kind else {
            return None;
        };
        Some(match value {
            Some(value) => Ok(value.value()),
            None if node.binds.is_none() => Ok(StepResult { withheld: true, ..StepResult::default() }.into()),
            None => Err(Diagnostic::error(
                "withheld",
                "another host ran this once for all, and its value was not kept",
            )
            .help("start a fresh run")),
        })
    }
}
