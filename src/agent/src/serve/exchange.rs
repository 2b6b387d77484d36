//! Runs a lane's requests and answers each of them, whatever the module does.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::crash;
use super::lanes::{Lanes, Turn};
use super::outbox::Outbox;
use super::receipts::{self, Claim};
use crate::host::{self, Context, Failure, KillSwitch, OrFail, Peer, Result};
use crate::protocol::{self, FrameError, FromAgent, Lane, Outcome, Reply, Request, RequestId, Stream};

/// Returns when the lane is idle.
pub(super) fn work(lanes: &Lanes, outbox: &Outbox, lane: Lane) {
    let mut holds_a_change = false;
    while let Some(turn) = lanes.next(lane) {
        let answered = match turn {
            Turn::Refuse(id, receipt) => {
                let outcome = receipt.as_ref().map_or(Outcome::NotRun, receipts::inquire);
                outbox.send(&FromAgent::Done(id, outcome)).is_ok()
            }
            Turn::Run(id, mut request, kill) => {
                // A command may take the host down, and the unsynced receipts of earlier changes with it.
                if request.receipt.as_ref().is_some_and(|receipt| !receipt.repeatable)
                    && mem::take(&mut holds_a_change)
                {
                    let _ = outbox.flush();
                }
                let exchange = Exchange { lanes, outbox, lane, id, abandoned: AtomicBool::new(false) };
                let outcome =
                    kill.or_fail("cannot start the step").and_then(|kill| exchange.run(&mut request, &kill));
                match outcome.unwrap_or_else(|failure| Outcome::Finished(failure.into())) {
                    Outcome::Finished(reply) => {
                        holds_a_change |= reply.changed;
                        encode(id, reply).is_ok_and(|(frame, failed)| {
                            if failed && !request.tolerate_failure {
                                lanes.halt(lane);
                            }
                            if lanes.has_queued(lane) { outbox.hold(&frame) } else { outbox.write(&frame) }
                                .is_ok()
                        })
                    }
                    outcome => {
                        lanes.halt(lane);
                        outbox.send(&FromAgent::Done(id, outcome)).is_ok()
                    }
                }
            }
        };
        if !answered {
            lanes.shut_down();
        }
    }
}

/// The reply's frame, and whether it is a failure. What is too large sheds its diffs, and then fails.
fn encode(id: RequestId, mut reply: Reply) -> Result<(Vec<u8>, bool), FrameError> {
    let attempt = |reply: Reply| {
        let failed = reply.failure.is_some();
        protocol::encode(&FromAgent::Done(id, Outcome::Finished(reply))).map(|frame| (frame, failed))
    };
    let diff_bytes: usize = reply.diffs.iter().map(|diff| diff.before.len() + diff.after.len()).sum();
    if diff_bytes > protocol::MAX_FRAME_BYTES / 2 {
        reply.shed_diffs();
    }
    let changed = reply.changed;
    attempt(reply).or_else(|error| {
        attempt(Failure::new(format!("cannot send the result: {error}")).changed(changed).into())
    })
}

struct Exchange<'a> {
    lanes: &'a Lanes,
    outbox: &'a Outbox,
    lane: Lane,
    id: RequestId,
    /// The controller went away during an upload, so the failure is not the step's own.
    abandoned: AtomicBool,
}

impl Exchange<'_> {
    fn run(&self, request: &mut Request, kill: &KillSwitch) -> Result<Outcome> {
        let args = mem::take(&mut request.args);
        let context = Context::new(request, self, kill);
        let run = || {
            crash::blaming(self.id, &request.module, || host::dispatch(&context, &request.module, args))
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

    fn abandon(&self) -> Failure {
        self.abandoned.store(true, Ordering::Relaxed);
        "the controller went away before the upload was complete".into()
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

    fn upload(
        &self,
        context: &Context,
        index: usize,
        consume: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let chunks = self.lanes.expect_chunks(self.lane, self.id);
        context.check()?;
        self.send(&FromAgent::Need(self.id, index)).map_err(|_| self.abandon())?;
        loop {
            let received = chunks.recv_timeout(context.remaining().unwrap_or(Duration::MAX));
            context.check()?;
            match received {
                Ok(chunk) if chunk.buffer.is_empty() => return Ok(()),
                Ok(chunk) => consume(&chunk.buffer[chunk.start..])?,
                Err(_) => return Err(self.abandon()),
            }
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
        let (frame, failed) = encode(7, reply).unwrap();
        let Ok(FromAgent::Done(7, Outcome::Finished(reply))) = protocol::decode(&frame[4..]) else {
            panic!("not a reply");
        };
        assert!(failed && reply.changed);
        assert!(reply.failure.unwrap().contains("over the limit"));
    }
}
