//! The second half of `reboot`: gives the command, and waits for another boot than the first half saw.
//!
//! The command is sent only to that boot, so neither a reconnection nor a resume can reboot a host twice.

use std::rc::Rc;
use std::time::Duration;

use rollplay_agent::modules::BOOT_ID_COMMAND;
use rollplay_agent::protocol::{Outcome, Reply, Request};
use tokio::time::{Instant, sleep, timeout};

use super::Completion;
use super::connection::ask;
use super::prepared::Prepared;
use crate::diag::Diagnostic;
use crate::run::halt::{Cause, Flow};
use crate::run::route::route;
use crate::run::shared::Run;
use crate::run::walk::{Attempt, Context, Walker};
use crate::transport::{ConnectError, Machine, Route};
use crate::value::{Secret, StepResult};

const PAUSE: Duration = Duration::from_millis(500);
const OLD_BOOT: &str = "ROLLPLAY_OLD_BOOT";

impl Walker {
    pub(super) async fn reboot(
        &mut self,
        call: &Prepared,
        completion: &Completion,
        cx: &Context,
    ) -> Flow<Attempt> {
        let (run, span, host) = (Rc::clone(&self.run), &call.node.span, &call.destination.host);
        let view = run.world.view(host);
        let route = self.compute(span, cx, |_| route(&view, &call.destination, &run.options)).await?;
        if route.machine == Machine::Controller {
            return Ok(completion.step_failed("this would reboot the controller, and end the run with it"));
        }
        let first = self.send_and_wait(call, completion, cx).await?;
        let Some(mut result) = StepResult::of(&first.value).cloned() else { return Ok(first) };
        if first.failure.is_some() || run.options.dry {
            return Ok(first);
        }
        let text = |name: &str| {
            let field = result.fields.get(name)?;
            Secret::opened(field).as_str().map(str::to_owned)
        };
        let known = text("boot_id").zip(text("command"));
        let when_lost = if host == self.host() { Cause::Unreachable } else { Cause::Step };
        let wait = async |walker: &mut Self| {
            let Some((old_boot, command)) = known else {
                return Ok(completion.step_failed("the journal does not say which boot this step was to end"));
            };
            let env = cx.env.iter().map(|(name, value)| (name.clone(), value.clone()));
            let env = env.chain([(OLD_BOOT.to_owned(), old_boot.clone())]).collect();
            let (reboot, started) = (Reboot { run: &run, route: &route, call, env }, Instant::now());
            Ok(match walker.wait(reboot.reboot_and_wait(&old_boot, &command), span, cx).await? {
                Ok(()) => Attempt::giving(false, [("elapsed", started.elapsed().as_secs().into())]),
                Err(RebootError::Refused(why)) => completion.step_failed(why),
                Err(RebootError::Unreachable(why)) => {
                    let message = format!("{host} did not come back from its reboot: {why}");
                    let error = Diagnostic::error("unreachable", message).help("a resume waits for it again");
                    Attempt::failed(completion.failure(when_lost, error))
                }
            })
        };
        let second = self.journaled((call.node, call.step.module), false, completion, cx, wait).await?;
        let Some(waited) = StepResult::of(&second.value).filter(|_| second.failure.is_none()) else {
            return Ok(second);
        };
        result.fields.extend(waited.fields.clone());
        result.fields.insert("rebooted".into(), true.into());
        Ok(Attempt { value: result.into(), replayed: first.replayed && second.replayed, ..first })
    }
}

enum RebootError {
    /// The host answers, but not as it should.
    Refused(String),
    Unreachable(String),
}

struct Reboot<'a> {
    run: &'a Run,
    route: &'a Route,
    call: &'a Prepared,
    env: Vec<(String, String)>,
}

impl Reboot<'_> {
    async fn reboot_and_wait(&self, old_boot: &str, command: &str) -> Result<(), RebootError> {
        let arguments = &self.call.arguments;
        let boot_id = arguments.text("boot_time_command").unwrap_or(BOOT_ID_COMMAND);
        let mut is_commanded = false;
        let delays = self.length("pre_reboot_delay", 0).saturating_add(self.length("post_reboot_delay", 0));
        self.keep_trying(delays, async |last| {
            let Some(reply) = self.shell(boot_id, last).await? else { return Ok(false) };
            let boot = reply.fields.get("stdout").and_then(|it| it.as_str()).unwrap_or_default();
            if reply.failure.is_none() && !boot.is_empty() && boot != old_boot {
                return Ok(true);
            }
            *last = RebootError::Refused("the host has not rebooted within `reboot_timeout`".into());
            if !std::mem::replace(&mut is_commanded, true) {
                let script = format!("[ \"$(\n{boot_id}\n)\" = \"${OLD_BOOT}\" ] || exit 0\n{command}");
                // The reboot itself may end the command with a signal, or take the connection first.
                let is_refusal = |reply: &Reply| {
                    reply
                        .fields
                        .get("rc")
                        .and_then(serde_json::Value::as_i64)
                        .is_some_and(|rc| (1..128).contains(&rc))
                };
                if let Some(reply) = self.shell(&script, last).await?.filter(is_refusal) {
                    return Err(RebootError::Refused(error_message("the command to reboot", &reply)));
                }
                sleep(self.length("post_reboot_delay", 0)).await;
            }
            Ok(false)
        })
        .await?;
        let Some(test) = arguments.text("test_command") else { return Ok(()) };
        self.keep_trying(Duration::ZERO, async |last| {
            let Some(reply) = self.shell(test, last).await? else { return Ok(false) };
            *last = RebootError::Refused(error_message("the host has rebooted, but `test_command`", &reply));
            Ok(reply.failure.is_none())
        })
        .await
    }

    /// Until a try is true. Each try notes its setback, and the last is the error once the time is up.
    async fn keep_trying(
        &self,
        grace: Duration,
        mut attempt: impl AsyncFnMut(&mut RebootError) -> Result<bool, RebootError>,
    ) -> Result<(), RebootError> {
        let mut last = RebootError::Unreachable("it did not answer".into());
        let tries = async {
            while !attempt(&mut last).await? {
                sleep(PAUSE).await;
            }
            Ok(())
        };
        let outcome = timeout(grace.saturating_add(self.length("reboot_timeout", 600)), tries).await;
        outcome.unwrap_or(Err(last))
    }

    /// `None` if the host is away.
    async fn shell(&self, script: &str, last: &mut RebootError) -> Result<Option<Reply>, RebootError> {
        let args = [("cmd".to_owned(), script.into())].into_iter().collect();
        let request = Request { module: "shell".into(), args, env: self.env.clone(), ..Request::default() };
        // The time may run out during this try, and it is then the host's silence that counts.
        let earlier = std::mem::replace(last, RebootError::Unreachable("it did not answer".into()));
        match timeout(self.length("connect_timeout", 60), ask(self.run, self.route, request)).await {
            Ok(Ok(Outcome::Finished(reply))) => {
                *last = earlier;
                return Ok(Some(reply));
            }
            Ok(Err(ConnectError::WrongPassword(why))) => return Err(RebootError::Refused(why)),
            Ok(Err(why)) => *last = RebootError::Unreachable(why.to_string()),
            _ => {}
        }
        Ok(None)
    }

    fn length(&self, name: &str, usual_seconds: u64) -> Duration {
        let seconds = self.call.arguments.number(name);
        seconds
            .and_then(|it| Duration::try_from_secs_f64(it).ok())
            .unwrap_or(Duration::from_secs(usual_seconds))
    }
}

fn error_message(subject: &str, reply: &Reply) -> String {
    let said = reply.fields.get("stderr").and_then(|it| it.as_str()).unwrap_or_default();
    let why = reply.failure.as_deref().unwrap_or_default();
    format!("{subject} failed: {}", if why.contains(said) { why } else { said })
}
