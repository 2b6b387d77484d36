//! Runs the handlers that a host has notified.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Participant, Throttle};
use crate::graph::NodeId;
use crate::journal::Notice;
use crate::run::halt::{Flow, Halt};
use crate::run::walk::{Context, Walker};

impl Walker {
    pub async fn flush(&mut self, at: NodeId, cx: &Context) -> Flow<()> {
        self.run_handlers(at, None, cx).await
    }

    /// Runs each due handler once, in written order; with `only`, just those notified in that throttle.
    pub(super) async fn run_handlers(
        &mut self,
        at: NodeId,
        only: Option<&Rc<Throttle>>,
        cx: &Context,
    ) -> Flow<()> {
        let Some(participant) = self.participant.clone().filter(|_| !cx.in_handler) else { return Ok(()) };
        self.settle().await?;
        // The play's end is the last chance, and stands for any that an earlier attempt had and this one has not.
        let (now, last) =
            (participant.flushes.get(), if at == NodeId::MAX { u32::MAX } else { participant.flushes.get() });
        // A step that notified may have been forgotten since, and then finds nothing left to change.
        for notice in participant.past.notices.iter().filter(|notice| (now..=last).contains(&notice.flushes))
        {
            participant.make_due(&notice.handler, only.filter(|_| notice.throttled));
        }
        let handled = |index: usize| {
            for notice in participant.notices(&[&participant.rollout.play.handlers[index].name], false) {
                participant.rollout.run.journal.handled(Notice { flushes: last, ..notice });
            }
        };
        let mut done = BTreeSet::new();
        while let Some((index, throttle)) = participant.next_due(only) {
            if done.insert(index) {
                self.check_interrupt(cx).await?;
                // The second part of the position keeps hosts in order under `lockstep`.
                let ran = self
                    .handler(index, throttle, &participant, &cx.round(at, u32::MAX as usize, "handlers"))
                    .await;
                // It has had its run, unless the block is tried again. The journal owes it until the host is through.
                if matches!(&ran, Err(Halt::Failed(failure)) if !failure.is_loss()) && !cx.retried {
                    participant.notified.borrow_mut().remove(&index);
                    participant.failed.borrow_mut().push(index);
                    participant.flushes.set(now.saturating_add(1));
                }
                ran?;
            }
            participant.notified.borrow_mut().remove(&index);
            handled(index);
        }
        if at == NodeId::MAX {
            participant.failed.take().into_iter().for_each(handled);
        }
        participant.flushes.set(now.saturating_add(1));
        Ok(())
    }

    async fn handler(
        &mut self,
        index: usize,
        notified_in: Option<Rc<Throttle>>,
        participant: &Participant,
        here: &Context,
    ) -> Flow<()> {
        let Some(play_context) = participant.play_context.get() else { return Ok(()) };
        let handler = &participant.rollout.play.handlers[index];
        let name = format!("handler {}", handler.name);
        // Its names, user and environment are the play's; its standing among other hosts is the caller's.
        let cx = Context {
            step_path: play_context.step_path.enter(&name, &name),
            deadline: here.deadline,
            throttle: here.throttle.clone(),
            cleanup: here.cleanup,
            awaited: here.awaited,
            holds_closed_guard: here.holds_closed_guard,
            requirement: here.requirement.clone(),
            handled: here.handled,
            recurs: here.recurs,
            in_handler: true,
            scope: Rc::clone(&here.scope),
            in_once: here.in_once,
            in_job: here.in_job,
            turn_taken: here.turn_taken,
            ..play_context.placed_at(here)
        };
        let work = async |walker: &mut Self, cx: &Context| {
            let flow = Box::pin(walker.node(&handler.node, cx)).await;
            walker.conclude(flow).await.map(drop)
        };
        match notified_in {
            // The host left that throttle by a failure, since rescued. The handler still must not run everywhere at once.
            Some(throttle) if here.throttle.is_none() => self.within(&throttle, participant, &cx, work).await,
            _ => work(self, &cx).await,
        }
    }
}

impl Participant {
    fn next_due(&self, only: Option<&Rc<Throttle>>) -> Option<(usize, Option<Rc<Throttle>>)> {
        let wanted = |within: &Option<Rc<Throttle>>| {
            only.is_none_or(|only| within.as_ref().is_some_and(|within| Rc::ptr_eq(within, only)))
        };
        self.notified
            .borrow()
            .iter()
            .find(|(_, within)| wanted(within))
            .map(|(index, within)| (*index, within.clone()))
    }
}
