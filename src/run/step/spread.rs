//! Arguments that come from a `**map`, or from a `fn` that may fail.

use crate::graph::{FUNCTION_FAILED, Node, Spread, Step};
use crate::run::event::Status;
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::walk::{Attempt, Context, SlotValue, Walker};

impl Walker {
    /// Runs the step as if the maps' entries were written out.
    pub(super) async fn module_with_spread(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        spread: &'static Spread,
        cx: &Context,
    ) -> Flow<SlotValue> {
        let maps = match self.values(&spread.maps, cx).await {
            Ok(maps) => maps,
            Err(halt) => return self.unprepared(node, halt, cx).await,
        };
        let Some((step, entries)) = self.compute(&node.span, cx, |_| spread.write_out(step, &maps)).await?
        else {
            return Ok(self.report_skipped(node, cx, Status::Unknown));
        };
        cx.frame.bind(Some(spread.slot), SlotValue::ready(entries));
        self.module(node, step, cx).await
    }

    /// For a step whose arguments could not be had. What a `fn` refuses is the step's own failure.
    pub(super) async fn unprepared(
        &mut self,
        node: &'static Node,
        halt: Halt,
        cx: &Context,
    ) -> Flow<SlotValue> {
        match halt {
            Halt::Failed(mut failure)
                if failure.cause == Cause::Step && failure.error.code == FUNCTION_FAILED =>
            {
                let completion = self.completion(node, cx).await?;
                let started = self.begin(&completion, node, cx);
                failure.step.clone_from(&completion.step.label);
                completion.close(&self.run, Attempt::failed(*failure), started)
            }
            halt => Err(halt),
        }
    }
}
