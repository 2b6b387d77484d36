//! `once`: the first host to arrive runs the node, and every host gets its outcome.
//!
//! Under `lockstep` all arrive together, and the first in the play's order runs it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::Seat;
use crate::graph::Node;
use crate::journal::Kind;
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::resume::Turn;
use crate::run::walk::{Context, Held, Walker};

/// By the node's site: its place among calls and loop items.
pub type Onces = RefCell<HashMap<u64, Rc<OnceCell<Flow<Held>>>>>;

impl Walker {
    pub async fn once(&mut self, node: &'static Node, seat: &Seat, cx: &Context) -> Flow<Held> {
        self.settle().await?;
        let is_ansible = node.modifiers.ansible.is_some();
        let batch = (node.modifiers.once_per_batch || is_ansible).then(|| seat.rollout.batch.get());
        let site = cx.site_of((node.id, batch));
        let is_in_step = seat.rollout.play.lockstep && !cx.awaited;
        let mut contender = is_in_step.then(|| seat.meeting.contend(site, seat.rank));
        self.keep_step(node, cx).await?;
        let key = self.key(cx.trail.mark("once"));
        let taken = || seat.rollout.onces.borrow().contains_key(&site);
        if self.run.ledger.peek(&key).is_none() {
            self.give_way(Turn::Once, seat, taken, &node.span, cx).await?;
            if let Some(contender) = &contender {
                self.wait_until("once", &node.span, cx, || taken() || contender.is_first()).await?;
            }
            if !taken() {
                match self.run.ledger.shared_earlier(node, batch, cx) {
                    Some(Ok(value)) => return Ok(Held::ready(value)),
                    Some(Err(error)) => return self.fail(Cause::Evaluation, error, &node.span, cx).await,
                    None => self.may_go_on(cx).await?,
                }
            }
        }
        let (outcome, first) = match seat.rollout.onces.borrow_mut().entry(site) {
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
        let once = self.run.ledger.mark(key, Kind::Once { play: seat.play().into() }, &cx.scope);
        let inner = &Context { awaited: true, in_once: true, ..cx.clone() };
        let flow = if is_ansible {
            Box::pin(self.repeated(node, inner)).await
        } else {
            self.limited(node, inner).await
        };
        let mut flow = self.conclude(flow).await;
        if let Ok(held) = &mut flow {
            self.run.ledger.share(once, node, batch, held, cx);
            held.origins = self.run.ledger.is_rehearsing().then(|| cx.scope.origins.so_far());
        }
        let _ = outcome.set(flow.clone().map_err(as_others_see_it));
        self.run.bell.notify_waiters();
        flow
    }
}

fn as_others_see_it(halt: Halt) -> Halt {
    let Halt::Failed(mut failure) = halt else { return halt };
    failure.closures.clear();
    if failure.cause == Cause::Unreachable {
        failure.cause = Cause::Step;
    }
    failure.error.message =
        format!("{} ran this once for all, and it failed: {}", failure.host, failure.error.message);
    Halt::Failed(failure)
}
