//! One module call: its arguments, its journey to an agent, and its result.

mod ansible;
mod arguments;
mod command_line;
mod condition;
mod conditional;
mod connection;
mod controller;
mod dispatch;
mod encrypted;
mod ending;
mod facts;
mod flight;
mod intent;
mod inventory;
mod label;
mod line;
mod output;
mod pause;
mod pipeline;
mod prepared;
mod reboot;
mod shape;
mod simulated;
mod source;
mod spread;
mod transfer;
mod unmade;
mod variables;

use tokio::time::Instant;

use self::controller::Errand;
pub use self::ending::Ending;
pub use self::facts::Gathering;
pub use self::pipeline::Pipeline;
pub use self::shape::Shape;
pub use self::unmade::Unmade;
use super::event::Event;
use super::halt::{Flow, Halt};
use super::walk::{Context, Held, Walker};
use crate::graph::{Node, Step};
use crate::schema;

impl Walker {
    pub async fn module(&mut self, node: &'static Node, step: &'static Step, cx: &Context) -> Flow<Held> {
        if let Some(spread) = &step.spread {
            return Box::pin(self.module_with_spread(node, step, spread, cx)).await;
        }
        self.keep_step(node, cx).await?;
        if !schema::runs_on_controller(step.module) {
            let held = self.host_module(node, step, cx).await;
            self.revise_facts(step.module, held.as_ref().ok(), cx);
            return held;
        }
        // Whatever the controller does must come after the host's earlier steps, and only if they succeeded.
        self.settle().await?;
        self.heed_interrupt(cx).await?;
        let ending = self.ending(node, cx).await?;
        let started = self.begin(&ending, node, cx);
        let attempt = async |walker: &mut Self, cx: &Context| {
            walker.controller_module(Errand { node, step, ending: &ending, cx }).await
        };
        let attempt = self.attempts(node, &ending, cx, attempt).await;
        let held = ending.close_or_abandon(&self.run, attempt, started)?;
        if step.module.name == "end" && !cx.doubtful { Err(Halt::Ended) } else { Ok(held) }
    }

    /// Starts a step that nothing is queued before.
    fn begin(&self, ending: &Ending, node: &Node, cx: &Context) -> Instant {
        // Bound now, so that `rescue` sees the result of the step that failed.
        cx.frame.bind(node.binds, Held::promised(&ending.promise));
        self.run.emit(Event::StepStarted { step: ending.step.clone() });
        Instant::now()
    }
}
