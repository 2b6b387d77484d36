//! `once`: the first host to arrive runs the node, and every host gets its outcome.
//!
//! Under `lockstep` all arrive together, and the first in the play's order runs it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::Participant;
use crate::graph::Node;
use crate::journal::Kind;
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::resume::Turn;
use crate::run::walk::{Context, SlotValue, Walker};

/// By the node's site: its place among calls and loop items.
pub type Onces = RefCell<HashMap<u64, Rc<OnceCell<Flow<SlotValue>>>>>;

impl Walker {
    pub async fn once(
        &mut self,
        node: &'static Node,
        participant: &Participant,
        cx: &Context,
    ) -> Flow<SlotValue> {
        self.settle().await?;
        let is_ansible = node.modifiers.ansible.is_some();
        let batch = (node.modifiers.once_per_batch || is_ansible).then(|| participant.rollout.batch.get());
        let site = cx.site_of((node.id, batch));
        let is_in_step = participant.rollout.play.lockstep && !cx.awaited;
        let mut contender = is_in_step.then(|| participant.batch_sync.contend(site, participant.rank));
        self.sync_lockstep(node, cx).await?;
        let key = self.key(cx.step_path.mark("once"));
        let taken = || participant.rollout.onces.borrow().contains_key(&site);
        if self.run.journal.peek(&key).is_none() {
            self.wait_for_earlier_turns(Turn::Once, participant, taken, &node.span, cx).await?;
            if let Some(contender) = &contender {
                self.wait_until("once", &node.span, cx, || taken() || contender.is_first()).await?;
            }
            if !taken() {
                match self.run.journal.shared_earlier(node, batch, cx) {
                    Some(Ok(value)) => return Ok(SlotValue::ready(value)),
                    Some(Err(error)) => return self.fail(Cause::Evaluation, error, &node.span, cx).await,
                    None => self.may_go_on(cx).await?,
                }
            }
        }
        let (outcome, first) = match participant.rollout.onces.borrow_mut().entry(site) {
            Entry::Occupied(entry) => (Rc::clone(entry.get()), false),
            Entry::Vacant(entry) => (Rc::clone(entry.insert(Rc::default())), true),
        };
        if !first {
            if let Some(contender) = &mut contender {
                contender.has_lost = true;
            }
            self.wait_until("once", &node.span, cx, || outcome.get().is_some()).await?;
            return outcome.get().cloned().unwrap_or(Err(Halt::Interrupted));
        }
        let once = self.run.journal.mark(key, Kind::Once { play: participant.play().into() }, &cx.scope);
        let inner = &Context { awaited: true, in_once: true, ..cx.clone() };
        let flow = if is_ansible {
            Box::pin(self.repeated(node, inner)).await
        } else {
            self.limited(node, inner).await
        };
        let mut flow = self.conclude(flow).await;
        if let Ok(slot_value) = &mut flow {
            self.run.journal.share(once, node, batch, slot_value, cx);
            slot_value.origins = self.run.journal.is_validating().then(|| cx.scope.origins.so_far());
        }
        let _ = outcome.set(flow.clone().map_err(as_others_see_it));
        self.run.wakeup.notify_waiters();
        flow
    }
}

fn as_others_see_it(halt: Halt) -> Halt {
    let Halt::Failed(mut failure) = halt else { return halt };
    failure.closed_guards.clear();
    if failure.cause == Cause::Unreachable {
        failure.cause = Cause::Step;
    }
    failure.error.message =
        format!("{} ran this once for all, and it failed: {}", failure.host, failure.error.message);
    Halt::Failed(failure)
}
