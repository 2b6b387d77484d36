//! A request that has been sent: its output, its answer, and what can cut it short.

use std::future::pending;
use std::path::PathBuf;
use std::time::Duration;

use rollplay_agent::protocol::{Outcome, Reply, Stream};
use tokio::time::Instant;

use super::Ending;
use super::line::Line;
use crate::diag::Diagnostic;
use crate::journal::{Answer, Serial};
use crate::run::event::Event;
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::resume::{Sent, answer_of};
use crate::run::shared::{Run, millis};
use crate::run::walk::{Attempt, Deadline};
use crate::schema::{Effect, Module};
use crate::transport::{Loss, Progress, Ticket};
use crate::value::{self, Secret, StepResult, Unknown, Value};

/// The agent keeps a `timeout` itself. If it has not answered this much later, it is taken to be hung.
const TIMEOUT_GRACE: Duration = Duration::from_secs(10);

/// Output with no line end is shown in pieces of about this many bytes.
const LONGEST_LINE: usize = 64 << 10;

pub struct Flight {
    pub ticket: Ticket,
    pub shape: Shape,
    pub deadline: Option<Deadline>,
    /// An interrupt does not hold it back.
    pub cleanup: bool,
    pub entry: Option<Sent>,
}

/// How to make a result of the reply.
pub struct Shape {
    pub module: &'static Module,
    pub secret: bool,
    pub predicted: bool,
    pub fetched_to: Option<PathBuf>,
}

impl Flight {
    pub async fn land(&mut self, run: &Run, line: &Line, ending: &Ending) -> Flow<Attempt> {
        let mut output = Lines::default();
        let mut halted = self.cleanup;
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
                    line.link.halt(line.lane);
                    halted = true;
                }
                progress = self.ticket.recv() => match progress {
                    Some(Progress::Output(stream, bytes)) => output.add(stream, &bytes, run, ending),
                    Some(Progress::Reconnecting(why)) => {
                        run.warn(&line.destination.host, format!("{}; connecting again", why.lines().next().unwrap_or_default()));
                    }
                    Some(Progress::Done(outcome)) => break Ok(outcome),
                    Some(Progress::Lost(why)) => break Err(why),
                    None => break Err(Loss::Closed),
                },
                deadline = hung => {
                    line.link.kill(line.lane);
                    let why = format!("{}, and the host does not answer", deadline.complaint());
                    self.note(run, Answer { failure: Some(why.clone()), ..Answer::default() }, started);
                    return Ok(ending.step_failed(why));
                }
            }
        };
        output.finish(run, ending);
        let (message, help) = match last {
            Ok(Outcome::Finished(mut reply)) => {
                // The agent was given what remained of the time, which is not what the playbook wrote.
                if let (Some(deadline), Some(failure)) =
                    (deadline.filter(|deadline| deadline.passed()), &mut reply.failure)
                {
                    *failure = deadline.complaint();
                }
                // Where a fetched file is on the controller is not for the host to say.
                let has_file = ["checksum", "dest"].iter().any(|name| reply.fields.contains_key(*name));
                if let Some(path) = self.shape.fetched_to.as_ref().filter(|_| has_file) {
                    reply.fields.insert("dest".into(), path.display().to_string().into());
                }
                let withheld = self.note(run, answer_of(&reply, self.shape.secret), started);
                return Ok(Attempt { withheld, ..self.shape.attempt(reply, ending) });
            }
            Ok(Outcome::NotRun) => {
                self.withdraw(run);
                if run.interrupt.requested() {
                    return Err(Halt::Interrupted);
                }
                return Ok(ending.step_failed("the agent declined to run it"));
            }
            Ok(Outcome::Unknown) => (
                format!("the agent on {} ended during this step", line.destination.host),
                "how far the command came is not known, so it was not run again",
            ),
            Err(why) => (
                format!("the connection to {} was lost: {why}", line.destination.host),
                "this step, and any sent after it, may or may not have run; a resume asks the host",
            ),
        };
        let failure =
            ending.failure(line.when_lost.clone(), Diagnostic::error("unreachable", message).help(help));
        // The walk may go on from the loss of another host, and a replay must then do the same.
        if line.when_lost == Cause::Step {
            let answer =
                Answer { failure: Some(failure.error.message.clone()), lost: true, ..Answer::default() };
            self.note(run, answer, started);
        }
        Ok(Attempt::failed(failure))
    }

    /// Writes the answer in the journal, and gives it back if it is not whole.
    fn note(&mut self, run: &Run, mut answer: Answer, started: Instant) -> Option<Box<(Serial, Answer)>> {
        let serial = self.entry.take()?.serial;
        answer.duration_ms = millis(started.elapsed());
        // What an agent holds ends with its attempt.
        answer.withheld |= matches!(self.shape.module.effect, Effect::Holds);
        let partial = answer.withheld.then(|| Box::new((serial, answer.clone())));
        run.ledger.answer(serial, answer);
        partial
    }

    pub fn withdraw(&mut self, run: &Run) {
        if let Some(entry) = self.entry.take() {
            run.ledger.withdraw(entry);
        }
    }
}

impl Shape {
    pub fn attempt(&self, reply: Reply, ending: &Ending) -> Attempt {
        if self.predicted && reply.unknown && !reply.changed && reply.failure.is_none() {
            return Attempt::unknown();
        }
        let field =
            |json| if self.secret { Secret::wrap(value::from_json(json)) } else { value::from_json(json) };
        let mut result =
            StepResult { changed: reply.changed, withheld: reply.withheld, ..StepResult::default() };
        let flags = ["changed", "skipped", "failed"];
        result.fields.extend(
            reply
                .fields
                .iter()
                .filter(|(name, _)| !flags.contains(&name.as_str()))
                .map(|(name, json)| (name.clone(), field(json))),
        );
        if self.predicted && (reply.unknown || reply.changed) {
            for declared in self.module.result {
                let known = result.fields.entry(declared.name.into()).or_insert_with(|| Unknown.into());
                if reply.unknown {
                    *known = Value::from(Unknown);
                }
            }
        }
        let failure = reply
            .failure
            .map(|why| if self.secret { value::mask_pieces(&why) } else { why })
            .map(|why| ending.failure(Cause::Step, Diagnostic::error("step-failed", why)).into());
        Attempt { failure, diffs: reply.diffs, ..Attempt::of(result) }
    }
}

/// Cuts a command's output into lines, so that a secret is never split across two events.
#[derive(Default)]
struct Lines {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Lines {
    fn add(&mut self, stream: Stream, bytes: &[u8], run: &Run, ending: &Ending) {
        let open = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            open.extend(part);
            if open.ends_with(b"\n") || open.len() >= LONGEST_LINE {
                show(stream, &std::mem::take(open), run, ending);
            }
        }
    }

    fn finish(self, run: &Run, ending: &Ending) {
        for (stream, rest) in [(Stream::Stdout, self.stdout), (Stream::Stderr, self.stderr)] {
            if !rest.is_empty() {
                show(stream, &rest, run, ending);
            }
        }
    }
}

fn show(stream: Stream, line: &[u8], run: &Run, ending: &Ending) {
    let line = value::mask(String::from_utf8_lossy(line).trim_end_matches(['\n', '\r']));
    run.emit(Event::Output { step: ending.step.clone(), stream, line });
}
