//! `wait_for_connection`: tries the host until its agent answers.

use std::rc::Rc;
use std::time::Duration;

use rollplay_agent::protocol::{Outcome, Request};
use tokio::time::{Instant, sleep, timeout};

use super::controller::ControllerCall;
use crate::run::halt::Flow;
use crate::run::route::route;
use crate::run::shared::Run;
use crate::run::walk::{Attempt, Walker};
use crate::transport::{ConnectError, Route, Work, outcome_of};

impl Walker {
    pub(super) async fn wait_for_connection(
        &mut self,
        ControllerCall { node, step, completion, cx }: ControllerCall<'_>,
    ) -> Flow<Attempt> {
        let Some(arguments) = self.arguments(node, step, &[], cx).await? else {
            return Ok(Attempt::unknown());
        };
        let [Ok(time_limit), Ok(delay), Ok(pause)] = [("timeout", 600.0), ("delay", 0.0), ("sleep", 1.0)]
            .map(|(name, usual)| Duration::try_from_secs_f64(arguments.number(name).unwrap_or(usual)))
        else {
            return Ok(completion.step_failed("cannot wait for a negative time"));
        };
        let (run, destination, started) = (Rc::clone(&self.run), self.destination(cx), Instant::now());
        let view = run.world.view(&destination.host);
        let route = self.compute(&node.span, cx, |_| route(&view, &destination, &run.options)).await?;
        let dry = run.options.dry;
        if !dry {
            self.wait(sleep(delay), &node.span, cx).await?;
        }

        let mut last = ConnectError::Unreachable("it did not answer".into());
        let tries = async {
            while let Err(error) = ping(&run, &route).await {
                last = error;
                // A new host may get its sudo rules late, but more wrong passwords could lock the account.
                if dry || matches!(last, ConnectError::WrongPassword(_)) {
                    return false;
                }
                sleep(pause.max(Duration::from_millis(50))).await;
            }
            true
        };
        let answered = self.wait(timeout(time_limit, tries), &node.span, cx).await? == Ok(true);
        let elapsed = started.elapsed().as_secs();
        Ok(match last {
            _ if answered => Attempt::giving(false, [("elapsed", elapsed.into())]),
            ConnectError::WrongPassword(why) => completion.step_failed(why),
            _ if dry => Attempt::unknown(),
            why => completion.step_failed(format!("gave up on {} after {elapsed}s: {why}", destination.host)),
        })
    }
}

/// A link can look alive for a while after its host has gone, so the agent must answer too.
async fn ping(run: &Run, route: &Route) -> Result<(), ConnectError> {
    let args = [("path".to_owned(), "/".into())].into_iter().collect();
    ask(run, route, Request { module: "stat".into(), args, ..Request::default() }).await.map(drop)
}

/// Sends a request that is no step, in a lane of its own.
pub(super) async fn ask(run: &Run, route: &Route, request: Request) -> Result<Outcome, ConnectError> {
    let link = run.transport.connect(route).await?;
    let request = Request { lane: run.next_number(), ..request };
    outcome_of(link.send(Work { request, ..Work::default() })).await.map_err(ConnectError::Unreachable)
}
