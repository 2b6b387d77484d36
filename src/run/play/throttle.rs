//! `throttle`: at most so many hosts inside, and none new while a failure from inside is unresolved.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::Notify;

use super::Seat;
use super::grouping::group_key;
use crate::diag::Span;
use crate::expr::Term;
use crate::graph::{Node, count};
use crate::journal::Kind;
use crate::run::halt::{Flow, Halt};
use crate::run::resume::Turn;
use crate::run::shared::Run;
use crate::run::walk::{Context, Held, Walker};

pub struct Throttle {
    span: &'static Span,
    pub(super) limit: Cell<usize>,
    /// All that have come to it.
    pub(super) hosts: RefCell<BTreeSet<Arc<str>>>,
    inside: Cell<usize>,
    closures: Cell<usize>,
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
            run.bell.notify_waiters();
        }
    }
}

/// Keeps a throttle closed for as long as the failure that carries it lives.
pub struct Closure {
    throttle: Rc<Throttle>,
    run: Rc<Run>,
}

impl Drop for Closure {
    fn drop(&mut self) {
        self.throttle.closures.update(|closures| closures - 1);
        self.run.bell.notify_waiters();
    }
}

impl Walker {
    pub async fn throttled(
        &mut self,
        node: &'static Node,
        limit: &'static Term,
        seat: &Seat,
        cx: &Context,
    ) -> Flow<Held> {
        let limit = self.setting(limit, cx, |limit| count(limit, 1)).await?.unwrap_or(1);
        let key = self.optional_setting(node.modifiers.throttle_per.as_ref(), cx, group_key).await?;
        self.settle().await?;
        self.keep_step(node, cx).await?;
        let new = || {
            Rc::new(Throttle {
                span: &node.span,
                limit: limit.into(),
                inside: 0.into(),
                closures: 0.into(),
                queue: RefCell::default(),
                overtaking: 0.into(),
                hosts: RefCell::default(),
            })
        };
        let key = (node.id, key.unwrap_or_default());
        let throttle = Rc::clone(seat.rollout.throttles.borrow_mut().entry(key).or_insert_with(new));
        throttle.hosts.borrow_mut().insert(Arc::clone(self.host()));
        // Hosts may disagree on the limit, and then the strictest holds.
        throttle.limit.update(|known| known.min(limit));
        self.within(&throttle, seat, cx, async |walker, inner| {
            let mark = walker.jobs_so_far();
            let flow = walker.launched(node, inner).await;
            let flow = walker.wind_up(flow, mark).await;
            if matches!(flow, Ok(_) | Err(Halt::Ended)) && node.modifiers.ansible.is_none() {
                let flushed = Box::pin(walker.run_handlers(node.id, Some(&throttle), inner)).await;
                walker.wind_up(flushed, mark).await?;
            }
            flow
        })
        .await
    }

    /// `work` must leave nothing in flight.
    pub(super) async fn within<T>(
        &mut self,
        throttle: &Rc<Throttle>,
        seat: &Seat,
        cx: &Context,
        work: impl AsyncFnOnce(&mut Self, &Context) -> Flow<T>,
    ) -> Flow<T> {
        let (ledger, id) = (Rc::clone(&self.run.ledger), cx.trail.mark("throttle"));
        let (way_in, way_out) = (self.key(id.clone()), self.key(format!("{id}#left")));
        let was_inside = ledger.peek(&way_in).is_some();
        let left = ledger.visit(&way_out, &cx.scope).map(|logged| logged.entry.serial);
        if !was_inside {
            self.may_go_on(cx).await?;
        }
        // A turn that is only replayed takes nothing down.
        if left.is_none() && !ledger.is_rehearsing() && !seat.past.is_fenced() {
            self.queue(throttle, was_inside, seat, cx).await?;
        }
        let entered = ledger.mark(way_in, Kind::Entered { play: seat.play().into() }, &cx.scope);
        if was_inside {
            // Others may have been giving way to it.
            self.run.bell.notify_waiters();
        }
        throttle.inside.update(|inside| inside + 1);
        let inner = Context {
            throttle: Some(Rc::clone(throttle)),
            awaited: true,
            turn_taken: left.filter(|_| !seat.past.is_fenced()).or(cx.turn_taken),
            ..cx.clone()
        };
        let mut flow = work(self, &inner).await;
        let leave = || left.unwrap_or_else(|| ledger.enter(way_out, Kind::Left { entered }, &cx.scope));
        match &mut flow {
            Ok(_) | Err(Halt::Ended) => _ = leave(),
            Err(Halt::Failed(failure)) => {
                failure.redo.push(leave());
                throttle.closures.update(|closures| closures + 1);
                failure
                    .closures
                    .push(Rc::new(Closure { throttle: Rc::clone(throttle), run: Rc::clone(&self.run) }));
            }
            Err(Halt::Interrupted | Halt::Stopped) => {}
        }
        throttle.inside.update(|inside| inside - 1);
        throttle.call_next(&self.run);
        flow
    }

    /// Returns when the host may enter. One that `was_inside` when an earlier attempt ended goes first.
    async fn queue(&mut self, throttle: &Throttle, was_inside: bool, seat: &Seat, cx: &Context) -> Flow<()> {
        // Within a batch, a window or another throttle, the host's turn has begun already.
        let begins_turn = !was_inside && cx.throttle.is_none() && !seat.rollout.is_rolling();
        let is_stopped = || begins_turn && seat.rollout.run.is_stopping(cx);
        let barred = || (seat.is_held_back() || is_stopped()) && !cx.cleanup;
        let own = (!was_inside, seat.rank, self.run.next_number());
        let its_turn = || throttle.closures.get() == 0 && throttle.queue.borrow().keys().next() == Some(&own);
        let open = || throttle.inside.get() < throttle.limit.get() && (its_turn() || cx.holds_closure);
        if !was_inside && !cx.holds_closure {
            self.give_way(Turn::Throttle, seat, barred, throttle.span, cx).await?;
        }
        let (call, overtakes) = (Rc::<Notify>::default(), usize::from(cx.holds_closure));
        throttle.queue.borrow_mut().insert(own, Rc::clone(&call));
        throttle.overtaking.update(|count| count + overtakes);
        // Lets hosts that arrive together, as from a barrier, all join the queue first.
        tokio::task::yield_now().await;
        let waited =
            self.wait_until_called("throttle", throttle.span, cx, &call, || barred() || open()).await;
        throttle.queue.borrow_mut().remove(&own);
        throttle.overtaking.update(|count| count - overtakes);
        throttle.call_next(&self.run);
        waited?;
        if barred() { Err(Halt::Stopped) } else { Ok(()) }
    }
}
