//! `require`: the calls that run directly before each attempt of a step or a region.

use std::rc::Rc;

use super::{Attempt, Context, Walker};
use crate::graph::Node;
use crate::run::halt::{Flow, Halt};

impl Walker {
    /// Gives the attempt as failed if one of them fails. `cx` is that of the attempt.
    pub(super) async fn requirements(&mut self, node: &'static Node, cx: &Context) -> Flow<Option<Attempt>> {
        if node.modifiers.requires.is_empty() {
            return Ok(None);
        }
        // Node 0 comes before any that the attempt itself holds.
        let cx = Context {
            target: None,
            trail: cx.trail.enter("require"),
            changes: Rc::default(),
            ..cx.round(0, 0, ())
        };
        for required in &node.modifiers.requires {
            let flow = Box::pin(self.node(required, &cx)).await;
            match self.conclude(flow).await {
                Ok(_) => {}
                // The step has not run, so there is no result for `failed_when` to overrule.
                Err(Halt::Failed(failure)) => {
                    return Ok(Some(Attempt { judged: true, ..Attempt::failed(*failure) }));
                }
                Err(halt) => return Err(halt),
            }
        }
        Ok(None)
    }
}
