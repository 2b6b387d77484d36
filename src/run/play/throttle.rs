//! `throttle`: at most so many hosts inside, and none new while a failure from inside is unresolved.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::Notify;

use super::Participant;
use super::grouping::group_key;
use crate::diag::Span;
use crate::expr::Term;
use crate::graph::{Node, count};
use crate::journal::Kind;
use crate::run::halt::{Flow, Halt};
use crate::run::resume::Turn;
use crate::run::shared::Run;
use crate::run::walk::{Context, SlotValue, Walker};

pub struct Throttle {
    span: &'static Span,
    pub(super) limit: Cell<usize>,
    /// All that have come to it.
    pub(super) hosts: RefCell<BTreeSet<Arc<str>>>,
    inside: Cell<usize>,
    closed_guards: Cell<usize>,
    queue: RefCell<BTreeMap<Place, Rc<Notify>>>,
    /// How many of those that wait may pass the others, as they hold a closure.
    overtaking: Cell<usize>,
}

/// The order of entry: whether the host is new here, its rank, and a number that tells its jobs apart.
type Place = (bool, usize, u64);

impl Throttle {
    /// Wakes only those that might enter, as waking all would take time by the square of their number.
    fn call_next(&self, run: &Run) {
        self.queue.borrow().values().take(1).for_each(|first| first.notify_one());
        if self.overtaking.get() > 0 {
            run.wakeup.notify_waiters();
        }
    }
}

/// Keeps a throttle closed for as long as the failure that carries it lives.
pub struct ClosedGuard {
    throttle: Rc<Throttle>,
    run: Rc<Run>,
}

impl Drop for ClosedGuard {
    fn drop(&mut self) {
        self.throttle.closed_guards.update(|closed_guards| closed_guards - 1);
        self.run.wakeup.notify_waiters();
    }
}

impl Walker {
    pub async fn throttled(
        &mut self,
        node: &'static Node,
        limit: &'static Term,
        participant: &Participant,
        cx: &Context,
    ) -> Flow<SlotValue> {
        let limit = self.setting(limit, cx, |limit| count(limit, 1)).await?.unwrap_or(1);
        let key = self.optional_setting(node.modifiers.throttle_per.as_ref(), cx, group_key).await?;
        self.settle().await?;
        self.sync_lockstep(node, cx).await?;
        let new = || {
            Rc::new(Throttle {
                span: &node.span,
                limit: limit.into(),
                inside: 0.into(),
                closed_guards: 0.into(),
                queue: RefCell::default(),
                overtaking: 0.into(),
                hosts: RefCell::default(),
            })
        };
        let key = (node.id, key.unwrap_or_default());
        let throttle = Rc::clone(participant.rollout.throttles.borrow_mut().entry(key).or_insert_with(new));
        throttle.hosts.borrow_mut().insert(Arc::clone(self.host()));
        // Hosts may disagree on the limit, and then the strictest holds.
        throttle.limit.update(|known| known.min(limit));
        self.within(&throttle, participant, cx, async |walker, inner| {
            let mark = walker.jobs_so_far();
            let flow = walker.launched(node, inner).await;
            let flow = walker.await_jobs(flow, mark).await;
            if matches!(flow, Ok(_) | Err(Halt::Ended)) && node.modifiers.ansible.is_none() {
                let flushed = Box::pin(walker.run_handlers(node.id, Some(&throttle), inner)).await;
                walker.await_jobs(flushed, mark).await?;
            }
            flow
        })
        .await
    }

    /// `work` must leave nothing in flight.
    pub(super) async fn within<T>(
        &mut self,
        throttle: &Rc<Throttle>,
        participant: &Participant,
        cx: &Context,
        work: impl AsyncFnOnce(&mut Self, &Context) -> Flow<T>,
    ) -> Flow<T> {
        let (journal, id) = (Rc::clone(&self.run.journal), cx.step_path.mark("throttle"));
        let (way_in, way_out) = (self.key(id.clone()), self.key(format!("{id}#left")));
        let was_inside = journal.peek(&way_in).is_some();
        let left = journal.visit(&way_out, &cx.scope).map(|logged| logged.entry.serial);
        if !was_inside {
            self.may_go_on(cx).await?;
        }
        // A turn that is only replayed takes nothing down.
        if left.is_none() && !journal.is_validating() && !participant.past.is_replay_only() {
            self.queue(throttle, was_inside, participant, cx).await?;
        }
        let entered = journal.mark(way_in, Kind::Entered { play: participant.play().into() }, &cx.scope);
        if was_inside {
            // Others may have been giving way to it.
            self.run.wakeup.notify_waiters();
        }
        throttle.inside.update(|inside| inside + 1);
        let inner = Context {
            throttle: Some(Rc::clone(throttle)),
            awaited: true,
            turn_taken: left.filter(|_| !participant.past.is_replay_only()).or(cx.turn_taken),
            ..cx.clone()
        };
        let mut flow = work(self, &inner).await;
        let leave = || left.unwrap_or_else(|| journal.enter(way_out, Kind::Left { entered }, &cx.scope));
        match &mut flow {
            Ok(_) | Err(Halt::Ended) => _ = leave(),
            Err(Halt::Failed(failure)) => {
                failure.redo.push(leave());
                throttle.closed_guards.update(|closed_guards| closed_guards + 1);
                failure
                    .closed_guards
                    .push(Rc::new(ClosedGuard { throttle: Rc::clone(throttle), run: Rc::clone(&self.run) }));
            }
            Err(Halt::Interrupted | Halt::Stopped) => {}
        }
        throttle.inside.update(|inside| inside - 1);
        throttle.call_next(&self.run);
        flow
    }

    /// Returns when the host may enter. One that `was_inside` when an earlier attempt ended goes first.
    async fn queue(
        &mut self,
        throttle: &Throttle,
        was_inside: bool,
        participant: &Participant,
        cx: &Context,
    ) -> Flow<()> {
        // Within a batch, a window or another throttle, the host's turn has begun already.
        let begins_turn = !was_inside && cx.throttle.is_none() && !participant.rollout.is_rolling();
        let is_stopped = || begins_turn && participant.rollout.run.is_stopping(cx);
        let is_blocked = || (participant.is_held_back() || is_stopped()) && !cx.cleanup;
        let own = (!was_inside, participant.rank, self.run.next_number());
        let its_turn =
            || throttle.closed_guards.get() == 0 && throttle.queue.borrow().keys().next() == Some(&own);
        let open = || throttle.inside.get() < throttle.limit.get() && (its_turn() || cx.holds_closed_guard);
        if !was_inside && !cx.holds_closed_guard {
            self.wait_for_earlier_turns(Turn::Throttle, participant, is_blocked, throttle.span, cx).await?;
        }
        let (call, overtakes) = (Rc::<Notify>::default(), usize::from(cx.holds_closed_guard));
        throttle.queue.borrow_mut().insert(own, Rc::clone(&call));
        throttle.overtaking.update(|count| count + overtakes);
        // Lets hosts that arrive together, as from a barrier, all join the queue first.
        tokio::task::yield_now().await;
        let waited =
            self.wait_until_called("throttle", throttle.span, cx, &call, || is_blocked() || open()).await;
        throttle.queue.borrow_mut().remove(&own);
        throttle.overtaking.update(|count| count - overtakes);
        throttle.call_next(&self.run);
        waited?;
        if is_blocked() { Err(Halt::Stopped) } else { Ok(()) }
    }
}
