//! Takes a play's hosts through it, batch by batch, within its failure budget.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::future::poll_fn;
use std::iter::repeat_n;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use indexmap::IndexMap;

use super::batch_sync::BatchSync;
use super::grouping::Keys;
use super::once::Onces;
use super::{Participant, Throttle};
use crate::graph::{NodeId, Play, Share};
use crate::journal::Kind;
use crate::run::event::{Event, HostStatus};
use crate::run::halt::{Cause, Failure, Flow, Halt};
use crate::run::resume::Past;
use crate::run::shared::Run;
use crate::run::walk::{Context, SlotValue, Walker};
use crate::syntax::Keyword;
use crate::value::Unknown;

pub struct Rollout {
    pub run: Rc<Run>,
    pub play: &'static Play,
    pub label: String,
    /// The controller's, at the play.
    pub context: Context,
    budget: Budget,
    /// How many hosts may have failed by now.
    pub allowed: Cell<usize>,
    /// By `any_errors_fatal`.
    pub is_aborted: Cell<bool>,
    pub pacing: OnceCell<Pacing>,
    /// The place of the batch that is under way.
    pub batch: Cell<usize>,
    failed: Cell<usize>,
    /// `rollplay stop` has kept a host from its turn.
    pub cut_short: Cell<bool>,
    pub failures: RefCell<Vec<(Arc<str>, Failure)>>,
    /// By node and by the value of its `per`, so that one throttle holds across loop passes and calls.
    pub throttles: RefCell<HashMap<(NodeId, String), Rc<Throttle>>>,
    pub onces: Onces,
}

#[derive(Clone, Copy)]
pub enum Budget {
    Of(usize),
    /// As in Ansible. Whatever the share, one host of the batch must be left.
    OfEachBatch(Option<Share>),
}

pub struct Pacing {
    pub batches: Vec<Vec<Arc<str>>>,
    pub window: Option<usize>,
    pub window_keys: Keys,
}

impl Rollout {
    pub fn new(
        run: &Rc<Run>,
        (play, label): (&'static Play, String),
        context: Context,
        budget: Budget,
    ) -> Rc<Self> {
        let (pacing, batch, failed, failures, throttles, onces) = Default::default();
        Rc::new(Self {
            run: Rc::clone(run),
            play,
            label,
            context,
            budget,
            allowed: Cell::new(if let Budget::Of(hosts) = budget { hosts } else { usize::MAX }),
            is_aborted: Cell::new(false),
            pacing,
            batch,
            failed,
            cut_short: Cell::new(false),
            failures,
            throttles,
            onces,
        })
    }

    pub fn exceeded(&self) -> bool {
        self.failed.get() > self.allowed.get() || self.is_aborted.get()
    }

    /// Whether its hosts take turns.
    pub fn is_rolling(&self) -> bool {
        self.pacing.get().is_some_and(|pacing| pacing.batches.len() > 1 || pacing.window.is_some())
    }

    pub fn id(&self) -> &str {
        self.context.step_path.identity()
    }

    fn admits(&self, past: &Past) -> bool {
        let only_replays = past.outcome.is_some() || self.run.journal.is_validating();
        (self.context.cleanup || !self.run.interrupt.requested())
            && if only_replays { past.started } else { !self.exceeded() }
    }

    fn is_stopped(&self, past: &Past) -> bool {
        self.run.is_stopping(&self.context) && !past.started
    }

    /// Gives the value of each host that finished.
    pub async fn run(self: &Rc<Self>, pacing: Pacing) -> HashMap<Arc<str>, SlotValue> {
        let Pacing { batches, window, window_keys } = self.pacing.get_or_init(|| pacing);
        let mut finished = HashMap::new();
        let mut unstarted = Vec::new();
        for (index, batch) in batches.iter().enumerate() {
            self.batch.set(index);
            if let (Budget::OfEachBatch(share), false) = (self.budget, self.exceeded()) {
                let most = share.map_or(usize::MAX, |share| share.of(batch.len()));
                self.allowed.set(self.failed.get() + most.min(batch.len().saturating_sub(1)));
            }
            self.run.world.set_batch(index + 1, batches.len(), batch);
            let batch_sync = BatchSync::new(&self.run);
            let mut waiting = IndexMap::<_, VecDeque<_>>::new();
            for (rank, host) in batch.iter().enumerate() {
                waiting.entry(window_keys.get(host)).or_default().push_back((rank, host));
            }
            // One entry for each host that may start, naming its group.
            let mut slots: VecDeque<_> = (waiting.iter())
                .flat_map(|(key, hosts)| repeat_n(*key, window.unwrap_or(usize::MAX).min(hosts.len())))
                .collect();
            let mut under_way = FuturesUnordered::new();
            let mut begun = false;
            loop {
                while let Some(key) = slots.pop_front() {
                    let Some((rank, host)) = waiting.get_mut(&key).and_then(VecDeque::pop_front) else {
                        continue;
                    };
                    let past = self.run.journal.past_of(host, self.id());
                    if !self.admits(&past) || self.is_stopped(&past) {
                        unstarted.push((host, past));
                        slots.push_front(key);
                        continue;
                    }
                    if !std::mem::replace(&mut begun, true) {
                        self.begin_batch(index + 1, batches);
                    }
                    // Seated now, so that a barrier waits for a host that has yet to take its first step.
                    under_way.push(within_budget(
                        self.host(host, Participant::new(host, past, self, &batch_sync, rank)),
                    ));
                }
                let Some((host, slot_value)) = under_way.next().await else { break };
                finished.extend(slot_value.map(|slot_value| (Arc::clone(host), slot_value)));
                slots.push_back(window_keys.get(host));
            }
        }
        for (host, past) in unstarted {
            self.finish(host, &past, Err(Halt::Stopped));
        }
        finished
    }

    async fn host<'a>(
        &self,
        host: &'a Arc<str>,
        participant: Rc<Participant>,
    ) -> (&'a Arc<str>, Option<SlotValue>) {
        let mut walker = Walker::new(&self.run, host, Some(Rc::clone(&participant)));
        walker.take_fork().await;
        // A batch that has begun is one turn, however few forks there are.
        let flow = if self.admits(&participant.past)
            && (self.is_rolling() || !self.is_stopped(&participant.past))
        {
            participant.started.set(self.mark(host, "started", Kind::HostStarted { play: self.id().into() }));
            self.run.emit(Event::HostStarted { host: host.to_string() });
            Box::pin(self.walk(&mut walker, &participant)).await
        } else {
            Err(Halt::Stopped)
        };
        let unhandled = participant.pending_handlers();
        if !unhandled.is_empty() {
            let message = format!("these handlers were notified but have not run: {}", unhandled.join(", "));
            self.run.emit(Event::Warning { host: Some(host.to_string()), message });
        }
        self.is_aborted.update(|aborted| {
            aborted || matches!(flow, Err(Halt::Failed(_))) && participant.failed_fatally.get()
        });
        // Counted before it leaves its seat, so that hosts at a barrier wake to the new count.
        let slot_value = self.finish(host, &participant.past, flow);
        participant.leave();
        let _ = walker.await_jobs(Ok(()), 0).await;
        (host, slot_value)
    }

    async fn walk(&self, walker: &mut Walker, participant: &Participant) -> Flow<SlotValue> {
        let own = Context {
            frame: self.context.frame.fork(),
            step_path: self.context.step_path.fork(),
            turn_taken: participant.past.finished().filter(|_| self.is_rolling() && !self.has_passed()),
            ..self.context.clone()
        };
        own.frame.clear(self.play.body.slots.clone());
        let is_ansible = self.play.settings.ansible.is_some();
        let cx = if is_ansible {
            Box::pin(walker.enter_ansible_play(self.play, &own)).await?
        } else {
            walker.inherit(&self.play.settings, &own).await?
        };
        let Some(cx) = cx else {
            return Ok(SlotValue::ready(Unknown));
        };
        participant.set_play_context(&cx);
        let flow = walker.block(&self.play.body, &cx).await;
        let slot_value = match walker.conclude(flow).await {
            Err(Halt::Ended) if is_ansible => {
                participant.notified.take();
                SlotValue::ready(())
            }
            Err(Halt::Ended) => SlotValue::ready(()),
            Err(Halt::Failed(failure))
                if !failure.is_loss() && self.play.settings.has(Keyword::ForceHandlers) =>
            {
                let cx = Context { cleanup: true, ..cx };
                let flushed = walker.flush(NodeId::MAX, &cx).await;
                _ = walker.conclude(flushed).await;
                return Err(Halt::Failed(failure));
            }
            flow => flow?,
        };
        walker.await_jobs(Ok(()), 0).await?;
        let flushed = walker.flush(NodeId::MAX, &cx).await;
        match walker.await_jobs(flushed, 0).await {
            Ok(()) | Err(Halt::Ended) => Ok(slot_value),
            Err(halt) => Err(halt),
        }
    }

    pub fn finish(&self, host: &Arc<str>, past: &Past, flow: Flow<SlotValue>) -> Option<SlotValue> {
        let flow = self.record_outcome(host, past, flow);
        let status = match &flow {
            Ok(_) | Err(Halt::Ended) => HostStatus::Finished,
            Err(Halt::Stopped | Halt::Interrupted) => {
                self.cut_short.update(|cut| cut || self.run.is_stopping(&self.context));
                HostStatus::Stopped
            }
            Err(Halt::Failed(failure)) => {
                self.run.count(host, failure);
                self.run.world.drop_from_play(host);
                self.failed.set(self.failed.get() + 1);
                self.failures
                    .borrow_mut()
                    .push((Arc::clone(host), Failure { closed_guards: vec![], ..(**failure).clone() }));
                if failure.cause == Cause::Unreachable { HostStatus::Unreachable } else { HostStatus::Failed }
            }
        };
        self.run.emit(Event::HostFinished { host: host.to_string(), status });
        flow.ok()
    }
}

/// Once tokio's budget for the task is spent, `FuturesUnordered` would poll every other host in vain, and so take
/// time by the square of their number. It yields instead when a future wakes itself.
fn within_budget<F: Future>(future: F) -> impl Future<Output = F::Output> {
    let mut future = Box::pin(future);
    poll_fn(move |context| {
        if tokio::task::coop::has_budget_remaining() {
            return future.as_mut().poll(context);
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
}
