//! Whether the playbook reads each node's value. A check whose answer is not read fails by itself.

use std::collections::HashMap;

use super::{Block, Node, NodeKind, Program};
use crate::expr::{Ref, Slot};
use crate::syntax::Keyword;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueUse {
    #[default]
    Unread,
    /// It goes into the routine's own value, so each call decides.
    Yielded,
    Read,
}

impl Node {
    /// `routine_is_read` says whether the caller reads the value of the routine that the node is in.
    pub fn value_is_read(&self, routine_is_read: bool) -> bool {
        match self.value_use.get().copied().unwrap_or_default() {
            ValueUse::Unread => false,
            ValueUse::Yielded => routine_is_read,
            ValueUse::Read => true,
        }
    }
}

pub(super) fn mark(program: &Program) {
    for routine in program.routines.iter().chain([&program.main]) {
        Slots::default().block(&routine.body, ValueUse::Yielded);
    }
}

/// The use of each slot by the nodes seen so far. They are seen last first, so readers come before binders.
#[derive(Default)]
struct Slots(HashMap<Slot, ValueUse>);

impl Slots {
    fn block(&mut self, block: &Block, mut given: ValueUse) {
        if let Some(value) = &block.value {
            self.read(&value.known_reads(), std::mem::take(&mut given));
        }
        for node in block.nodes.iter().rev() {
            let as_last = if node.gives_a_value() { std::mem::take(&mut given) } else { ValueUse::Unread };
            self.node(node, as_last);
        }
    }

    fn node(&mut self, node: &Node, as_last: ValueUse) {
        let is_judged = [Keyword::FailedWhen, Keyword::Until, Keyword::IgnoreErrors]
            .into_iter()
            .any(|keyword| node.modifiers.has(keyword));
        let as_bound = node.binds.and_then(|slot| self.0.get(&slot).copied()).unwrap_or_default();
        let own = if is_judged { ValueUse::Read } else { as_last.max(as_bound) };
        let _ = node.value_use.set(own);
        match &node.kind {
            NodeKind::Do { body, rescue, always, .. } => {
                if let Some(always) = always {
                    self.block(always, ValueUse::Unread);
                }
                rescue.iter().chain([body]).for_each(|block| self.block(block, own));
            }
            NodeKind::Play(play) => {
                play.handlers.iter().for_each(|handler| self.node(&handler.node, ValueUse::Unread));
                self.block(&play.body, own);
            }
            _ => node.blocks().into_iter().rev().for_each(|block| self.block(block, own)),
        }
        let only_passes_on = match &node.kind {
            NodeKind::Let(_) => true,
            NodeKind::Step(step) => step.module.name == "await",
            _ => false,
        };
        // A template is taken to read only what it names. Every slot in scope would hide each verdict above it.
        self.read(&node.known_reads(), if only_passes_on { own } else { ValueUse::Read });
    }

    fn read(&mut self, names: &[Ref], how: ValueUse) {
        for name in names {
            if let Ref::Slot(slot) = name {
                let known = self.0.entry(*slot).or_default();
                *known = how.max(*known);
            }
        }
    }
}
