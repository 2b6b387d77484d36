//! `async` steps.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use tokio::sync::Notify;

use super::{Context, SlotValue, Walker};
use crate::diag::Span;
use crate::graph::Node;
use crate::run::halt::{Flow, Halt};
use crate::value::Job;

#[derive(Default)]
pub struct JobState {
    outcome: OnceCell<Flow<SlotValue>>,
    ended: Notify,
    /// Someone has taken its outcome, so its failure is theirs to deal with.
    claimed: Cell<bool>,
}

impl Walker {
    pub(super) async fn start_job(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        self.settle().await?;
        self.sync_lockstep(node, cx).await?;
        let job = Rc::<JobState>::default();
        self.jobs.push(Rc::clone(&job));
        self.run.jobs.borrow_mut().push(Rc::clone(&job));
        let mut walker = Self::new(&self.run, self.host(), self.participant.clone());
        // Its own trail, or the identity of the host's later steps would depend on who came first.
        let inner = Context {
            frame: cx.frame.fork(),
            step_path: cx.step_path.enter("async", "async"),
            awaited: true,
            in_job: true,
            ..cx.clone()
        };
        tokio::task::spawn_local(async move {
            let run = Rc::clone(&walker.run);
            let work = async {
                let flow = walker.with_inherited(node, &inner).await;
                walker.await_jobs(flow, 0).await
            };
            tokio::select! {
                biased;
                () = run.interrupt.force() => {}
                outcome = work => drop(job.outcome.set(outcome)),
            }
            job.ended.notify_waiters();
        });
        Ok(SlotValue::ready(Job(self.run.jobs.borrow().len() - 1)))
    }

    pub async fn await_job(&mut self, job: Job, span: &'static Span, cx: &Context) -> Flow<SlotValue> {
        let job = Rc::clone(&self.run.jobs.borrow()[job.0]);
        self.wait_until_called("await", span, cx, &job.ended, || job.outcome.get().is_some()).await?;
        job.claimed.set(true);
        job.outcome.get().cloned().unwrap_or(Err(Halt::Interrupted))
    }

    /// A mark for [`Self::await_jobs`].
    pub fn jobs_so_far(&self) -> usize {
        self.jobs.len()
    }

    /// Makes the outcome final: waits for what was sent ahead, and for the jobs started since the mark.
    pub async fn await_jobs<T>(&mut self, flow: Flow<T>, mark: usize) -> Flow<T> {
        let mut flow = self.conclude(flow).await;
        for job in self.jobs.split_off(mark.min(self.jobs.len())) {
            self.idle(async {
                while job.outcome.get().is_none() {
                    job.ended.notified().await;
                }
            })
            .await;
            if let Some(Err(halt)) = job.outcome.get().filter(|_| !job.claimed.replace(true))
                && !matches!((&flow, halt), (Err(Halt::Failed(_)), _) | (_, Halt::Ended))
            {
                flow = Err(halt.clone());
            }
        }
        flow
    }
}
