//! One module call: its arguments, its journey to an agent, and its result.

mod agent_lane;
mod ansible;
mod arguments;
mod command_line;
mod completion;
mod condition;
mod conditional;
mod connection;
mod controller;
mod dispatch;
mod encrypted;
mod facts;
mod in_flight;
mod intent;
mod inventory;
mod label;
mod output;
mod pause;
mod pipeline;
mod predicted_changes;
mod prepared;
mod reboot;
mod shape;
mod simulated;
mod source;
mod spread;
mod transfer;
mod variables;

use tokio::time::Instant;

pub use self::completion::Completion;
use self::controller::ControllerCall;
pub use self::facts::Gathering;
pub use self::pipeline::Pipeline;
pub use self::predicted_changes::PredictedChanges;
pub use self::shape::Shape;
use super::event::Event;
use super::halt::{Flow, Halt};
use super::walk::{Context, SlotValue, Walker};
use crate::graph::{Node, Step};
use crate::schema;

impl Walker {
    pub async fn module(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        cx: &Context,
    ) -> Flow<SlotValue> {
        if let Some(spread) = &step.spread {
            return Box::pin(self.module_with_spread(node, step, spread, cx)).await;
        }
        self.sync_lockstep(node, cx).await?;
        if !schema::runs_on_controller(step.module) {
            let slot_value = self.host_module(node, step, cx).await;
            self.revise_facts(step.module, slot_value.as_ref().ok(), cx);
            return slot_value;
        }
        // Whatever the controller does must come after the host's earlier steps, and only if they succeeded.
        self.settle().await?;
        self.check_interrupt(cx).await?;
        let completion = self.completion(node, cx).await?;
        let started = self.begin(&completion, node, cx);
        let attempt = async |walker: &mut Self, cx: &Context| {
            walker.controller_module(ControllerCall { node, step, completion: &completion, cx }).await
        };
        let attempt = self.attempts(node, &completion, cx, attempt).await;
        let slot_value = completion.close_or_abandon(&self.run, attempt, started)?;
        if step.module.name == "end" && !cx.doubtful { Err(Halt::Ended) } else { Ok(slot_value) }
    }

    /// Starts a step that nothing is queued before.
    fn begin(&self, completion: &Completion, node: &Node, cx: &Context) -> Instant {
        // Bound now, so that `rescue` sees the result of the step that failed.
        cx.frame.bind(node.binds, SlotValue::promised(&completion.promise));
        self.run.emit(Event::StepStarted { step: completion.step.clone() });
        Instant::now()
    }
}
