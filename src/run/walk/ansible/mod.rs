//! How the statements of a file with `use ansible` run.
//!
//! A block, a call or a play passes its modifiers on, and each *task* inside works them out for itself: a step, a
//! `set`, or a block or call that is `dynamic`.

mod repeat;
mod result;
mod settings;
mod task;
mod variables;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use tokio::time::Instant;

use super::{Context, SlotValue, Walker};
use crate::graph::{AnsibleModifiers, Modifiers, Node, NodeKind};
use crate::run::halt::Flow;
use crate::run::world::VariableScope;
use crate::syntax::Keyword;
use crate::value::StepResult;

#[derive(Clone, Default)]
pub struct AnsibleContext {
    pub variables: Arc<VariableScope>,
    /// Those of the plays, blocks and calls around it, outermost first; in a task, its own are last.
    modifiers: Vec<&'static Modifiers>,
    /// The connection's variables, where the playbook gives them.
    pub connection: BTreeMap<String, String>,
    pub check_mode: Option<bool>,
    pub diff: Option<bool>,
    pub ignores_errors: bool,
}

impl Context {
    #[must_use]
    fn changing_ansible(&self, change: impl FnOnce(&mut AnsibleContext)) -> Self {
        let mut ansible = self.ansible.as_deref().cloned().unwrap_or_default();
        change(&mut ansible);
        Self { ansible: Some(Rc::new(ansible)), ..self.clone() }
    }

    #[must_use]
    fn changing_variables(&self, change: impl FnOnce(&mut VariableScope)) -> Self {
        self.changing_ansible(|ansible| change(Arc::make_mut(&mut ansible.variables)))
    }

    #[must_use]
    fn under(&self, modifiers: &'static Modifiers) -> Self {
        self.changing_ansible(|ansible| ansible.modifiers.push(modifiers))
    }

    /// Outermost first.
    fn inherited(&self) -> impl DoubleEndedIterator<Item = &'static Modifiers> {
        self.ansible.iter().flat_map(|ansible| &ansible.modifiers).copied()
    }
}

impl Walker {
    pub(super) async fn ansible_node(
        &mut self,
        node: &'static Node,
        ansible: &'static AnsibleModifiers,
        outer: &Context,
    ) -> Flow<SlotValue> {
        let cx = self.with_variables(&node.modifiers, ansible, false, outer).await?;
        let role = cx.ansible.as_ref().and_then(|all| all.variables.roles.last().cloned());
        let role = role.filter(|_| node.modifiers.has(Keyword::Role)).map(|role| (role, role_use(node)));
        let Some((role, participant)) = role.zip(self.participant.clone()) else {
            return self.entered(node, ansible, &cx).await;
        };
        let may_repeat = cx.in_handler
            || node.modifiers.has(Keyword::AllowDuplicates)
            || node.modifiers.has(Keyword::Dynamic);
        if !may_repeat && participant.finished_roles.borrow().contains(&role) {
            return Ok(SlotValue::ready(StepResult::skipped()));
        }
        let before = participant.tasks_run.get();
        let slot_value = self.entered(node, ansible, &cx).await?;
        // One whose tasks were all skipped has yet to run.
        participant
            .finished_roles
            .borrow_mut()
            .extend((participant.tasks_run.get() > before).then_some(role));
        Ok(slot_value)
    }

    async fn entered(
        &mut self,
        node: &'static Node,
        ansible: &AnsibleModifiers,
        cx: &Context,
    ) -> Flow<SlotValue> {
        let cx = cx.under(&node.modifiers);
        if !ansible.is_static {
            return self.task(node, &cx).await;
        }
        let (started, slot_value) = (Instant::now(), self.bare(node, &cx).await?);
        if node.modifiers.label.is_some() {
            self.announce(node, &cx, started, slot_value).await
        } else {
            Ok(slot_value)
        }
    }
}

/// A role runs once in a play for each of these.
fn role_use(node: &Node) -> String {
    let telling = [Keyword::Params, Keyword::Vars, Keyword::When, Keyword::Tags];
    let written = node.modifiers.written.iter().filter(|(keyword, _)| telling.contains(keyword));
    // A block has its dependencies first.
    let last = node.blocks().first().and_then(|block| block.nodes.last()).unwrap_or(node);
    let routine = if let NodeKind::Call(call) = &last.kind { Some(call.routine) } else { None };
    format!(
        "{routine:?} {:?}",
        written.flat_map(|(_, span)| span.text().split_whitespace()).collect::<Vec<_>>()
    )
}
