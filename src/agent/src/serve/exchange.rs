//! Runs a lane's requests and answers each of them, whatever the module does.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::crash;
use super::lanes::{Lanes, Turn};
use super::outbox::Outbox;
use super::receipts::{self, Claim};
use crate::condition::Condition;
use crate::host::{self, Chunk, Context, Failure, KillSwitch, OrFail, Peer, Result};
use crate::protocol::{
    self, FrameError, FromAgent, Lane, Outcome, Receipt, Reply, Request, RequestId, Stream,
    TRANSFER_PROGRESS_INTERVAL, Transferred,
};

/// Returns when the lane is idle.
pub(super) fn work(lanes: &Lanes, outbox: &Outbox, lane: Lane) {
    let mut holds_a_change = false;
    while let Some(turn) = lanes.next(lane) {
        let answered = match turn {
            Turn::Refuse(id, receipt) => {
                let outcome = refuse(lanes, lane, receipt.as_ref());
                outbox.send(&FromAgent::Done(id, outcome)).is_ok()
            }
            Turn::Run(id, mut request, kill) => {
                // A command may take the host down, and the unsynced receipts of earlier changes with it.
                if request.receipt.as_ref().is_some_and(|receipt| !receipt.repeatable)
                    && mem::take(&mut holds_a_change)
                {
                    let _ = outbox.flush();
                }
                let (abandoned, last_progress) = (AtomicBool::new(false), Mutex::new(Instant::now()));
                let exchange = Exchange { lanes, outbox, lane, id, abandoned, last_progress };
                let outcome = kill
                    .or_fail("cannot start the step")
                    .and_then(|kill| exchange.run(&mut request, &kill))
                    .unwrap_or_else(|failure| Outcome::Finished(failure.into()));
                holds_a_change |= matches!(&outcome, Outcome::Finished(reply) if reply.changed);
                encode(id, outcome).is_ok_and(|(frame, outcome)| {
                    lanes.keep(request.keep, &outcome);
                    if outcome.halts(&request) {
                        lanes.halt(lane);
                    }
                    if lanes.has_queued(lane) { outbox.hold(&frame) } else { outbox.write(&frame) }.is_ok()
                })
            }
        };
        if !answered {
            lanes.shut_down();
        }
    }
}

/// The answer to a request that this agent does not run, though another may have.
fn refuse(lanes: &Lanes, lane: Lane, receipt: Option<&Receipt>) -> Outcome {
    match receipt.filter(|receipt| receipt.age_ms.is_some()) {
        None => Outcome::NotRun,
        Some(receipt) if lanes.is_halted(lane) => receipts::query(receipt),
        // This agent has lost its controller. To inquire would keep the next one from running the step.
        Some(_) => Outcome::Unknown,
    }
}

/// The frame, and the outcome that it holds. A reply that is too large sheds its diffs, and then fails.
fn encode(id: RequestId, mut outcome: Outcome) -> Result<(Vec<u8>, Outcome), FrameError> {
    let attempt = |outcome| protocol::encode(&Answer::Done(id, &outcome)).map(|frame| (frame, outcome));
    let Outcome::Finished(reply) = &mut outcome else { return attempt(outcome) };
    let diff_bytes: usize = reply.diffs.iter().map(|diff| diff.before.len() + diff.after.len()).sum();
    if diff_bytes > protocol::MAX_FRAME_BYTES / 2 {
        reply.drop_diff_contents();
    }
    let changed = reply.changed;
    attempt(outcome).or_else(|error| {
        attempt(Outcome::Finished(
            Failure::new(format!("cannot send the result: {error}")).changed(changed).into(),
        ))
    })
}

/// The same on the wire as [`FromAgent::Done`].
#[derive(serde::Serialize)]
enum Answer<'a> {
    Done(RequestId, &'a Outcome),
}

struct Exchange<'a> {
    lanes: &'a Lanes,
    outbox: &'a Outbox,
    lane: Lane,
    id: RequestId,
    /// The controller went away during an upload, so the failure is not the step's own.
    abandoned: AtomicBool,
    last_progress: Mutex<Instant>,
}

impl Exchange<'_> {
    fn run(&self, request: &mut Request, kill: &KillSwitch) -> Result<Outcome> {
        if let Some(condition) = &request.condition
            && let Some(outcome) = self.hold_back(condition, request.receipt.as_ref())
        {
            return Ok(outcome);
        }
        let args = mem::take(&mut request.args);
        let context = Context::new(request, self, kill);
        let run = || {
            crash::attribute_panics(self.id, &request.module, || {
                host::dispatch(&context, &request.module, args)
            })
            .unwrap_or_else(Reply::from)
        };
        let Some(receipt) = &request.receipt else { return Ok(Outcome::Finished(run())) };
        Ok(match receipts::claim(receipt, |pause| context.sleep(pause))? {
            Claim::Settled(outcome) => outcome,
            Claim::Granted(blank) => {
                let mut reply = run();
                // The try that was cut short may have made the change, and handlers must still hear of it.
                reply.changed |= blank.is_repeat && !request.readonly;
                if !kill.is_thrown() && !self.abandoned.load(Ordering::Relaxed) {
                    blank.fill(&reply);
                }
                Outcome::Finished(reply)
            }
        })
    }

    /// What becomes of a request that its condition keeps from running.
    fn hold_back(&self, condition: &Condition, receipt: Option<&Receipt>) -> Option<Outcome> {
        // Results may have been read again since an earlier agent was given it. What that one decided stands.
        let resent = receipt.filter(|receipt| receipt.age_ms.is_some());
        if resent.is_some_and(receipts::exists_for) {
            return None;
        }
        let ask = || {
            let decision = self.lanes.expect_decision(self.lane, condition.step);
            self.send(&FromAgent::Undecided(self.id)).ok()?;
            decision.recv().ok()
        };
        match self.lanes.decide(condition).or_else(ask) {
            Some(true) => None,
            Some(false) if resent.is_some_and(|receipt| !receipts::remembers(receipt)) => {
                Some(Outcome::Unknown)
            }
            Some(false) => Some(Outcome::Skipped),
            None => Some(refuse(self.lanes, self.lane, receipt)),
        }
    }

    fn send(&self, message: &FromAgent) -> Result<()> {
        self.outbox.send(message).or_fail("cannot reach the controller")
    }
}

impl Peer for Exchange<'_> {
    fn output(&self, stream: Stream, bytes: &[u8]) {
        // A command runs to its end even when nobody is left to watch it.
        let _ = self.send(&FromAgent::Output(self.id, stream, bytes.to_vec()));
    }

    fn download(&self, chunk: &[u8]) -> Result<()> {
        self.send(&FromAgent::Chunk(self.id, chunk.to_vec()))
    }

    fn request(&self, context: &Context, indices: Vec<usize>) -> Result<Receiver<Chunk>> {
        let chunks = self.lanes.expect_chunks(self.lane, self.id);
        context.check()?;
        self.send(&FromAgent::Need(self.id, indices)).map_err(|_| self.abandon())?;
        Ok(chunks)
    }

    fn abandon(&self) -> Failure {
        self.abandoned.store(true, Ordering::Relaxed);
        "the controller went away before the upload was complete".into()
    }

    fn transferred(&self, bytes: u64, total: Option<u64>) {
        let mut last = self.last_progress.lock().unwrap_or_else(PoisonError::into_inner);
        if last.elapsed() >= TRANSFER_PROGRESS_INTERVAL {
            *last = Instant::now();
            let _ = self.send(&FromAgent::Transferred(self.id, Transferred { bytes, total }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_oversized_reply_becomes_a_failure() {
        let mut reply = Reply { changed: true, ..Reply::default() };
        reply.fields.insert("text".into(), "x".repeat(protocol::MAX_FRAME_BYTES).into());
        let (frame, outcome) = encode(7, Outcome::Finished(reply)).unwrap();
        let Ok(FromAgent::Done(7, Outcome::Finished(reply))) = protocol::decode(&frame[4..]) else {
            panic!("not a reply");
        };
        assert!(outcome.halts(&Request::default()) && reply.changed);
        assert!(reply.failure.unwrap().contains("over the limit"));
    }
}
