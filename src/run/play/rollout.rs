//! Takes a play's hosts through it, batch by batch, within its failure budget.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::meeting::Meeting;
use super::once::Onces;
use super::{Seat, Throttle};
use crate::graph::{NodeId, Play};
use crate::run::event::{Event, HostStatus};
use crate::run::halt::{Cause, Failure, Flow, Halt};
use crate::run::shared::Run;
use crate::run::walk::{Context, Held, Walker};
use crate::value::Unknown;

pub struct Rollout {
    pub run: Rc<Run>,
    pub play: &'static Play,
    /// The controller's, at the play.
    pub context: Context,
    budget: usize,
    failed: Cell<usize>,
    pub failures: RefCell<Vec<(Arc<str>, Failure)>>,
    /// By node alone, so that one throttle holds across loop passes and calls.
    pub throttles: RefCell<HashMap<NodeId, Rc<Throttle>>>,
    pub onces: Onces,
}

impl Rollout {
    pub fn new(run: &Rc<Run>, play: &'static Play, context: Context, budget: usize) -> Rc<Self> {
        let (failed, failures, throttles, onces) = Default::default();
        Rc::new(Self { run: Rc::clone(run), play, context, budget, failed, failures, throttles, onces })
    }

    pub fn exceeded(&self) -> bool {
        self.failed.get() > self.budget
    }

    fn admits_hosts(&self) -> bool {
        !self.exceeded() && (self.context.cleanup || !self.run.interrupt.requested())
    }

    /// Gives the value of each host that finished.
    pub async fn run(
        self: &Rc<Self>,
        batches: &[&[Arc<str>]],
        window: Option<usize>,
    ) -> HashMap<Arc<str>, Held> {
        let mut finished = HashMap::new();
        let mut unstarted = Vec::new();
        for (index, batch) in batches.iter().enumerate() {
            if batches.len() > 1 && self.admits_hosts() {
                let hosts = batch.iter().map(ToString::to_string).collect();
                self.run.emit(Event::BatchStarted { number: index + 1, of: batches.len(), hosts });
            }
            let meeting = Meeting::new(&self.run);
            let mut waiting = batch.iter().enumerate();
            let mut under_way = FuturesUnordered::new();
            loop {
                while self.admits_hosts()
                    && under_way.len() < window.unwrap_or(usize::MAX)
                    && let Some((rank, host)) = waiting.next()
                {
                    // Seated now, so that a barrier waits for a host that has yet to take its first step.
                    under_way.push(self.host(host, Seat::new(self, &meeting, rank)));
                }
                let Some((host, held)) = under_way.next().await else { break };
                finished.extend(held.map(|held| (Arc::clone(host), held)));
            }
            unstarted.extend(waiting.map(|(_, host)| host));
        }
        for host in unstarted {
            self.finish(host, Err(Halt::Stopped));
        }
        finished
    }

    async fn host<'a>(&self, host: &'a Arc<str>, seat: Rc<Seat>) -> (&'a Arc<str>, Option<Held>) {
        let mut walker = Walker::new(&self.run, host, Some(Rc::clone(&seat)));
        walker.take_fork().await;
        let flow = if self.admits_hosts() {
            self.run.emit(Event::HostStarted { host: host.to_string() });
            Box::pin(self.walk(&mut walker, &seat)).await
        } else {
            Err(Halt::Stopped)
        };
        let unhandled = seat.pending_handlers();
        if !unhandled.is_empty() {
            let message = format!("these handlers were notified but have not run: {}", unhandled.join(", "));
            self.run.emit(Event::Warning { host: Some(host.to_string()), message });
        }
        // Counted before it leaves its seat, so that hosts at a barrier wake to the new count.
        let held = self.finish(host, flow);
        seat.leave();
        let _ = walker.wind_up(Ok(()), 0).await;
        (host, held)
    }

    async fn walk(&self, walker: &mut Walker, seat: &Seat) -> Flow<Held> {
        let own = Context {
            frame: self.context.frame.fork(),
            trail: self.context.trail.fork(),
            ..self.context.clone()
        };
        own.frame.clear(self.play.body.slots.clone());
        let Some(cx) = walker.inherit(&self.play.settings, &own).await? else {
            return Ok(Held::ready(Unknown));
        };
        seat.settle_in(&cx);
        let flow = walker.block(&self.play.body, &cx).await;
        let held = match walker.conclude(flow).await {
            Err(Halt::Ended) => Held::ready(()),
            flow => flow?,
        };
        walker.wind_up(Ok(()), 0).await?;
        let flushed = walker.flush(NodeId::MAX, &cx).await;
        match walker.wind_up(flushed, 0).await {
            Ok(()) | Err(Halt::Ended) => Ok(held),
            Err(halt) => Err(halt),
        }
    }

    pub fn finish(&self, host: &Arc<str>, flow: Flow<Held>) -> Option<Held> {
        let status = match &flow {
            Ok(_) | Err(Halt::Ended) => HostStatus::Finished,
            Err(Halt::Stopped | Halt::Interrupted) => HostStatus::Stopped,
            Err(Halt::Failed(failure)) => {
                self.run.count(host, failure);
                self.failed.set(self.failed.get() + 1);
                self.failures
                    .borrow_mut()
                    .push((Arc::clone(host), Failure { closures: vec![], ..(**failure).clone() }));
                if failure.cause == Cause::Unreachable { HostStatus::Unreachable } else { HostStatus::Failed }
            }
        };
        self.run.emit(Event::HostFinished { host: host.to_string(), status });
        flow.ok()
    }
}
