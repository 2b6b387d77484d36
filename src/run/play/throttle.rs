//! `throttle`: at most so many hosts inside, and none new while a failure from inside is unresolved.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Seat;
use crate::diag::Span;
use crate::expr::Term;
use crate::graph::{Node, count};
use crate::run::halt::{Flow, Halt};
use crate::run::shared::Run;
use crate::run::walk::{Context, Held, Walker};

pub struct Throttle {
    span: &'static Span,
    limit: Cell<usize>,
    inside: Cell<usize>,
    closures: Cell<usize>,
    /// The ranks of the hosts that wait. They enter in the play's order.
    queue: RefCell<Vec<usize>>,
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
        self.settle().await?;
        self.keep_step(node, cx).await?;
        let new = || {
            Rc::new(Throttle {
                span: &node.span,
                limit: limit.into(),
                inside: 0.into(),
                closures: 0.into(),
                queue: RefCell::default(),
            })
        };
        let throttle = Rc::clone(seat.rollout.throttles.borrow_mut().entry(node.id).or_insert_with(new));
        // Hosts may disagree on the limit, and then the strictest holds.
        throttle.limit.update(|known| known.min(limit));
        self.within(&throttle, seat, cx, async |walker, inner| {
            let mark = walker.jobs_so_far();
            let flow = walker.launched(node, inner).await;
            let flow = walker.wind_up(flow, mark).await;
            if let Ok(_) | Err(Halt::Ended) = flow {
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
        let barred = || seat.rollout.exceeded() && !cx.cleanup;
        let its_turn = || throttle.closures.get() == 0 && throttle.queue.borrow().first() == Some(&seat.rank);
        let open = || throttle.inside.get() < throttle.limit.get() && (its_turn() || cx.holds_closure);
        let place = throttle.queue.borrow().partition_point(|rank| *rank <= seat.rank);
        throttle.queue.borrow_mut().insert(place, seat.rank);
        // Lets hosts that arrive together, as from a barrier, all join the queue first.
        tokio::task::yield_now().await;
        let waited = self.wait_until("throttle", throttle.span, cx, || barred() || open()).await;
        throttle.queue.borrow_mut().retain(|rank| *rank != seat.rank);
        self.run.bell.notify_waiters();
        waited?;
        if barred() {
            return Err(Halt::Stopped);
        }
        throttle.inside.update(|inside| inside + 1);
        let mut flow =
            work(self, &Context { throttle: Some(Rc::clone(throttle)), awaited: true, ..cx.clone() }).await;
        if let Err(Halt::Failed(failure)) = &mut flow {
            throttle.closures.update(|closures| closures + 1);
            failure
                .closures
                .push(Rc::new(Closure { throttle: Rc::clone(throttle), run: Rc::clone(&self.run) }));
        }
        throttle.inside.update(|inside| inside - 1);
        self.run.bell.notify_waiters();
        flow
    }
}
