//! `do`, with its `rescue` and `always`.

use super::{Context, SlotValue, Walker};
use crate::expr::Slot;
use crate::graph::Block;
use crate::run::event::Event;
use crate::run::halt::{Cause, Flow, Halt};

impl Walker {
    pub(super) async fn guard(
        &mut self,
        body: &'static Block,
        error: Slot,
        rescue: Option<&'static Block>,
        always: Option<&'static Block>,
        cx: &Context,
    ) -> Flow<SlotValue> {
        if rescue.is_none() && always.is_none() {
            return self.block(body, cx).await;
        }
        // A failure from before the block is not the block's to rescue.
        self.settle().await?;
        self.check_interrupt(cx).await?;
        cx.frame.clear(body.slots.clone());
        let cx = &Context { scope: cx.scope.inner(), ..cx.clone() };
        let flow = self.block(body, &Context { handled: cx.handled || rescue.is_some(), ..cx.clone() }).await;
        let mut flow = self.conclude(flow).await;
        if let Some(rescue) = rescue {
            flow = self.rescue(flow, error, rescue, cx).await;
        }
        match always {
            Some(always) => self.clean_up(flow, always, cx).await,
            None => flow,
        }
    }

    /// Cleanup after a block that stopped short may undo its work, so a resume then starts the block again.
    async fn clean_up(
        &mut self,
        mut flow: Flow<SlotValue>,
        always: &'static Block,
        cx: &Context,
    ) -> Flow<SlotValue> {
        let is_gone = |flow: &Flow<SlotValue>| matches!(flow, Err(Halt::Failed(failure)) if failure.cause == Cause::Unreachable);
        // No replay would stop the block at the same place, so the journal must know before the cleanup begins.
        let cut_off = is_gone(&flow) || matches!(flow, Err(Halt::Interrupted | Halt::Stopped));
        if cut_off && !self.participant.as_ref().is_some_and(|participant| participant.past.is_replay_only())
        {
            cx.scope.mark_for_redo();
        }
        let deadline = cx.deadline.filter(|deadline| !deadline.passed());
        let inner = Context { cleanup: true, deadline, ..cx.recovering(&flow) };
        let cleanup = self.block(always, &inner).await;
        let cleanup = self.conclude(cleanup).await;
        if let Err(Halt::Failed(failure)) = &cleanup {
            self.run.note_mistake(failure);
        }
        match &mut flow {
            Err(Halt::Failed(failure)) if !cut_off => failure.redo = cx.scope.serials(),
            _ if cut_off && !is_gone(&cleanup) => self.run.journal.record_redo(&cx.scope),
            _ => {}
        }
        match (flow, cleanup) {
            // The first failure is the one to explain; the second has been shown as its step failed.
            (flow @ Err(Halt::Failed(_)), _) | (flow, Ok(_)) => flow,
            (_, Err(halt)) => Err(halt),
        }
    }

    async fn rescue(
        &mut self,
        flow: Flow<SlotValue>,
        error: Slot,
        rescue: &'static Block,
        cx: &Context,
    ) -> Flow<SlotValue> {
        let inner = Context { scope: cx.scope.inner(), ..cx.recovering(&flow) };
        let interrupted = self.run.interrupt.requested() && !cx.cleanup;
        let mut failure = match flow {
            Err(Halt::Failed(failure)) if failure.cause != Cause::Unreachable && !interrupted => failure,
            other => return other,
        };
        self.run.note_mistake(&failure);
        self.run.emit(Event::Rescuing {
            host: self.host().to_string(),
            message: crate::value::mask_all(&failure.error.message),
        });
        cx.frame.bind(Some(error), SlotValue::ready(failure.describe()));
        self.register_failure(&failure, cx);
        if self.run.journal.is_validating() {
            inner.scope.reads(&cx.scope.origins.so_far());
        }
        let rescued = self.block(rescue, &inner).await;
        match self.conclude(rescued).await {
            Err(Halt::Failed(mut next)) => {
                next.closed_guards.extend(failure.closed_guards);
                next.redo = cx.scope.serials();
                Err(Halt::Failed(next))
            }
            Err(Halt::Stopped) if self.run.journal.is_validating() => Err(Halt::Stopped),
            // The rescue did not finish, so the failure stands.
            Err(Halt::Interrupted | Halt::Stopped) => {
                failure.redo = cx.scope.serials();
                Err(Halt::Failed(failure))
            }
            rescued => {
                match failure.cause {
                    Cause::Play(_) => self.run.uncount_failure(&failure),
                    _ => self.run.tally(self.host(), |tally| tally.rescued += 1),
                }
                rescued
            }
        }
    }
}
