//! The way from a walker to the agent that runs its step.

use std::rc::Rc;
use std::sync::Arc;

use rollplay_agent::protocol::Lane;

use crate::diag::{Diagnostic, Span};
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::route::{Destination, route};
use crate::run::walk::{Context, Walker};
use crate::run::world::CONTROLLER;
use crate::transport::{ConnectError, Link, Machine};

/// A lane to one agent.
#[derive(Clone)]
pub struct AgentLane {
    pub link: Rc<dyn Link>,
    pub lane: Lane,
    pub destination: Destination,
    pub is_local: bool,
    pub when_lost: Cause,
}

impl Walker {
    pub(super) fn destination(&self, cx: &Context) -> Destination {
        let host = Arc::clone(cx.target.as_ref().unwrap_or(self.host()));
        let controller = &*host == CONTROLLER && (cx.target.is_some() || self.participant.is_none());
        let variables = cx.ansible.as_ref().map(|ansible| ansible.connection.clone()).unwrap_or_default();
        Destination { host, controller, run_as: cx.run_as.clone(), variables }
    }

    pub async fn open_lane(
        &mut self,
        destination: &Destination,
        span: &'static Span,
        cx: &Context,
    ) -> Flow<Result<AgentLane, (Cause, Diagnostic)>> {
        let run = Rc::clone(&self.run);
        let view = run.world.view(&destination.host);
        let route = self.compute(span, cx, |_| route(&view, destination, &run.options)).await?;
        // Losing another host is an ordinary failure of the step.
        let when_lost = if destination.host == *self.host() { Cause::Unreachable } else { Cause::Step };
        let connected = tokio::select! {
            biased;
            () = run.interrupt.request(), if !cx.cleanup => return Err(Halt::Interrupted),
            connected = run.transport.connect(&route) => connected,
        };
        Ok(match connected {
            Ok(link) => {
                let is_local = route.machine == Machine::Controller;
                Ok(AgentLane {
                    link,
                    lane: run.next_number(),
                    destination: destination.clone(),
                    is_local,
                    when_lost,
                })
            }
            Err(ConnectError::Become(why) | ConnectError::WrongPassword(why)) => {
                Err((Cause::Step, Diagnostic::error("become", why)))
            }
            Err(ConnectError::Unreachable(why)) => Err((
                when_lost,
                Diagnostic::error("unreachable", format!("{} is unreachable: {why}", destination.host)),
            )),
        })
    }
}
