//! A request that has been sent: its output, its answer, and what can cut it short.

use std::future::pending;
use std::rc::Rc;
use std::time::Duration;

use rollplay_agent::protocol::{Outcome, Transferred};
use tokio::time::Instant;

use super::agent_lane::AgentLane;
use super::output::Lines;
use super::{Completion, Shape};
use crate::diag::Diagnostic;
use crate::journal::{self, Answer};
use crate::run::event::Event;
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::resume::Sent;
use crate::run::shared::{Run, millis};
use crate::run::walk::{Attempt, Deadline, Requirement};
use crate::transport::{Loss, Progress, ProgressReceiver};
use crate::value::{self, StepResult};

/// The agent keeps a `timeout` itself. If it has not answered this much later, it is taken to be hung.
const TIMEOUT_GRACE: Duration = Duration::from_secs(10);

pub struct InFlight {
    pub updates: ProgressReceiver,
    pub shape: Shape,
    pub deadline: Option<Deadline>,
    /// An interrupt does not hold it back.
    pub cleanup: bool,
    pub entry: Option<Sent>,
    /// What must run again if the connection is lost.
    pub requirement: Option<Rc<Requirement>>,
    pub resending: Resending,
    /// False if it went with a condition, and that has turned out so.
    pub runs: bool,
}

/// Who sends a request again after a lost connection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resending {
    Transport,
    /// A `require` must run first. With whether it may be repeated if its outcome is unknown.
    Walker {
        repeatable: bool,
    },
    /// The walker is to do so now.
    Due,
}

impl InFlight {
    pub async fn await_reply(
        &mut self,
        run: &Run,
        agent_lane: &AgentLane,
        completion: &Completion,
    ) -> Flow<Attempt> {
        let mut output = Lines::default();
        let (mut halted, mut reconnected) = (self.cleanup, false);
        let (deadline, started) = (self.deadline, Instant::now());
        let last = loop {
            let hung = async {
                let Some(deadline) = deadline else { return pending().await };
                tokio::time::sleep_until(deadline.at).await;
                tokio::time::sleep_until(deadline.at + TIMEOUT_GRACE).await;
                deadline
            };
            tokio::select! {
                biased;
                () = run.interrupt.request(), if !halted => {
                    agent_lane.link.halt(agent_lane.lane);
                    halted = true;
                }
                progress = self.updates.recv() => match progress {
                    Some(Progress::Output(stream, bytes)) => output.add(stream, &bytes, run, completion),
                    Some(Progress::Transferred(Transferred { bytes, total })) => {
                        run.emit(Event::Transferring { step: Rc::clone(&completion.step), bytes, total });
                    }
                    Some(Progress::Undecided) => agent_lane.link.decide(agent_lane.lane, completion.step.number, self.runs),
                    Some(Progress::Reconnecting(why)) => {
                        run.warn(&agent_lane.destination.host, format!("{}; connecting again", why.lines().next().unwrap_or_default()));
                    }
                    Some(Progress::Reconnected) => {
                        self.requirement.iter().for_each(|requirement| requirement.expire());
                        reconnected = true;
                    }
                    Some(Progress::Done(outcome)) => break Ok(outcome),
                    Some(Progress::Lost(why)) => break Err(why),
                    None => break Err(Loss::Closed),
                },
                deadline = hung => {
                    agent_lane.link.kill(agent_lane.lane);
                    let why = format!("{}, and the host does not answer", deadline.error_message());
                    self.note(run, Answer { failure: Some(why.clone()), ..Answer::default() }, started);
                    return Ok(completion.step_failed(why));
                }
            }
        };
        output.finish(run, completion);
        if let (true, Resending::Walker { repeatable }) =
            (reconnected && !run.interrupt.requested(), self.resending)
            && (matches!(last, Ok(Outcome::NotRun)) || repeatable && matches!(last, Ok(Outcome::Unknown)))
        {
            self.withdraw(run);
            self.resending = Resending::Due;
            return Ok(Attempt { changed: matches!(last, Ok(Outcome::Unknown)), ..Attempt::default() });
        }
        if last.is_err() {
            self.requirement.iter().for_each(|requirement| requirement.expire());
        }
        let (message, help) = match last {
            Ok(Outcome::Finished(mut reply)) => {
                // The agent was given what remained of the time, which is not what the playbook wrote.
                if let (Some(deadline), Some(failure)) =
                    (deadline.filter(|deadline| deadline.passed()), &mut reply.failure)
                {
                    *failure = deadline.error_message();
                }
                // Where a fetched file is on the controller is not for the host to say.
                let has_file = ["checksum", "dest"].iter().any(|name| reply.fields.contains_key(*name));
                if let Some(path) = self.shape.fetched_to.as_ref().filter(|_| has_file) {
                    reply.fields.insert("dest".into(), path.display().to_string().into());
                }
                self.show_warnings(run, &reply.fields, completion);
                let attempt = self.shape.attempt(&mut reply, completion);
                self.note(run, reply.into(), started);
                return Ok(attempt);
            }
            Ok(Outcome::Skipped) if !self.runs => {
                self.withdraw(run);
                return Ok(Attempt::of(StepResult::skipped()));
            }
            Ok(Outcome::NotRun | Outcome::Skipped) => {
                self.withdraw(run);
                if run.interrupt.requested() {
                    return Err(Halt::Interrupted);
                }
                return Ok(completion.step_failed("the agent declined to run it"));
            }
            Ok(Outcome::Unknown) => (
                format!("the agent on {} ended during this step", agent_lane.destination.host),
                "its outcome is unknown, so it was not run again",
            ),
            Err(why) => (
                format!("the connection to {} was lost: {why}", agent_lane.destination.host),
                "this step, and any sent after it, may or may not have run; a resume asks the host",
            ),
        };
        let failure = completion
            .failure(agent_lane.when_lost.clone(), Diagnostic::error("unreachable", message).help(help));
        // The walk may go on from the loss of another host, and a replay must then do the same.
        if agent_lane.when_lost == Cause::Step {
            let answer =
                Answer { failure: Some(failure.error.message.clone()), lost: true, ..Answer::default() };
            self.note(run, answer, started);
        }
        Ok(Attempt::failed(failure))
    }

    fn show_warnings(&self, run: &Run, fields: &rollplay_agent::protocol::Fields, completion: &Completion) {
        if self.shape.module.is_ansible && !completion.is_secret() {
            let mask = if self.shape.secret { value::mask_pieces } else { value::mask_all };
            for warning in super::ansible::warnings(fields) {
                run.warn(&completion.step.host, format!("{}: {}", self.shape.module.name, mask(warning)));
            }
        }
    }

    fn note(&mut self, run: &Run, answer: Answer, started: Instant) {
        if let Some(Sent { serial, .. }) = self.entry.take() {
            let (duration_ms, at) = (millis(started.elapsed()), Some(journal::now()));
            run.journal.answer(serial, Answer { duration_ms, at, ..answer });
        }
    }

    pub fn withdraw(&mut self, run: &Run) {
        if let Some(entry) = self.entry.take() {
            run.journal.withdraw(entry);
        }
    }
}
