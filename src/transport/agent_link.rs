//! The conversation with one running agent. Nothing that it says is taken on trust.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use rollplay_agent::condition::StepNumber;
use rollplay_agent::protocol::{self, FromAgent, HEARTBEAT_INTERVAL, Lane, RequestId, ToAgent};
use tokio::io::AsyncReadExt;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::Instant;

use super::channel::{Channel, Output};
use super::outbox::Outbox;
use super::pending::Pending;
use super::{Link, Loss, Progress, ProgressReceiver, Work};

/// Beats are counted rather than seconds, so that a controller that was itself held up blames nobody.
const MOST_MISSED_HEARTBEATS: u32 = 5;

pub struct AgentLink {
    state: Rc<State>,
    next_id: Cell<RequestId>,
    task: Cell<Option<JoinHandle<()>>>,
    holds_a_lock: Cell<bool>,
}

struct State {
    outbox: Outbox,
    pending: RefCell<BTreeMap<RequestId, Pending>>,
    /// Why nothing more can be sent.
    ended: RefCell<Option<Loss>>,
    missed_heartbeats: Cell<u32>,
    last_answer: Cell<Instant>,
    /// Its share of the limit on open files.
    permit: Cell<Option<OwnedSemaphorePermit>>,
}

impl AgentLink {
    /// `channel` stands just after the greeting.
    pub fn over(channel: Channel) -> Self {
        let Channel { input, output, peer } = channel;
        let (outbox, writer) = Outbox::new(input);
        let (pending, ended, missed_heartbeats, permit) = Default::default();
        let last_answer = Cell::new(Instant::now());
        let state = Rc::new(State { outbox, pending, ended, missed_heartbeats, last_answer, permit });
        let shared = Rc::clone(&state);
        let task = spawn_local(async move {
            // When writing ends there may still be answers to read, so only the reader ends the link.
            let writer = async {
                let _ = writer.await;
                std::future::pending().await
            };
            let read = tokio::select! {
                read = shared.read(output) => read,
                never = writer => never,
                () = shared.send_heartbeats() => {
                    peer.abandon();
                    let silence = (HEARTBEAT_INTERVAL * MOST_MISSED_HEARTBEATS).as_secs();
                    return shared.lose_all(&Loss::Broken(format!("the host was silent for {silence} s")));
                }
            };
            let closed = shared.ended.borrow().clone();
            let reason = match (read, closed) {
                (Err(violation), _) => Loss::ProtocolViolation(violation),
                (Ok(()), Some(closed)) => closed,
                (Ok(()), None) => Loss::Broken(peer.cause_of_end().await),
            };
            shared.lose_all(&reason);
            peer.reap().await;
        });
        Self { state, next_id: Cell::new(0), task: Cell::new(Some(task)), holds_a_lock: Cell::new(false) }
    }

    /// Keeps the place until the link ends.
    pub fn with_permit(self, permit: Option<OwnedSemaphorePermit>) -> Self {
        self.state.permit.set(permit);
        self
    }

    pub fn holds_a_lock(&self) -> bool {
        self.holds_a_lock.get() && self.is_alive()
    }

    /// `None` if closing it would lose something.
    pub fn idle_since(&self) -> Option<Instant> {
        (self.state.pending.borrow().is_empty() && !self.holds_a_lock()).then(|| self.state.last_answer.get())
    }

    /// From now on, what is sent is lost for this reason.
    pub fn refuse_more(&self, reason: Loss) {
        self.state.ended.borrow_mut().get_or_insert(reason);
    }

    pub fn discard_receipts(&self, run: &str) {
        let _ = self.state.outbox.post(&ToAgent::Discard(run.into()));
    }

    /// Kills what is running and waits for the agent to exit, but no longer than `grace`.
    pub async fn close(&self, grace: Duration) {
        self.refuse_more(Loss::Closed);
        let lanes: BTreeSet<Lane> =
            self.state.pending.borrow().values().map(|pending| pending.lane).collect();
        for lane in lanes {
            self.kill(lane);
        }
        self.state.outbox.close();
        if let Some(mut task) = self.task.take()
            && tokio::time::timeout(grace, &mut task).await.is_err()
        {
            task.abort();
            let reason = self.state.ended.borrow().clone();
            self.state.lose_all(&reason.unwrap_or(Loss::Closed));
        }
    }
}

impl Drop for AgentLink {
    fn drop(&mut self) {
        self.state.outbox.close();
    }
}

impl Link for AgentLink {
    fn send(&self, work: Work) -> ProgressReceiver {
        if let Some(reason) = &*self.state.ended.borrow() {
            let (sender, updates) = mpsc::unbounded_channel();
            let _ = sender.send(Progress::Lost(reason.clone()));
            return updates;
        }
        self.holds_a_lock.update(|holds| holds || work.request.holder.is_some());
        let id = self.next_id.replace(self.next_id.get() + 1);
        let (pending, updates) = Pending::send(id, work, &self.state.outbox);
        self.state.pending.borrow_mut().insert(id, pending);
        updates
    }

    fn halt(&self, lane: Lane) {
        let _ = self.state.outbox.post(&ToAgent::Halt(lane));
    }

    fn kill(&self, lane: Lane) {
        let _ = self.state.outbox.post(&ToAgent::Kill(lane));
    }

    fn decide(&self, lane: Lane, step: StepNumber, runs: bool) {
        let _ = self.state.outbox.post(&ToAgent::Decide(lane, step, runs));
    }

    fn is_alive(&self) -> bool {
        self.state.ended.borrow().is_none()
    }
}

impl State {
    async fn send_heartbeats(&self) {
        // The agent begins its own heartbeat at the first beat.
        while self.missed_heartbeats.replace(self.missed_heartbeats.get() + 1) <= MOST_MISSED_HEARTBEATS {
            tokio::time::sleep(HEARTBEAT_INTERVAL).await;
            let _ = self.outbox.post(&ToAgent::Heartbeat);
        }
    }

    /// Until the agent's output ends, or it breaks the protocol.
    async fn read(&self, mut output: Output) -> Result<(), String> {
        loop {
            let mut header = [0; 4];
            if output.read_exact(&mut header).await.is_err() {
                return Ok(());
            }
            let length = protocol::body_length(header).map_err(|error| error.to_string())?;
            // Memory follows what arrives, not what the header claims.
            let mut body = Vec::with_capacity(length.min(2 * protocol::CHUNK_BYTES));
            while body.len() < length {
                let rest = (length - body.len()) as u64;
                if (&mut output).take(rest).read_buf(&mut body).await.unwrap_or(0) == 0 {
                    return Ok(());
                }
                // Any byte counts, as one frame can take long on a slow link.
                self.missed_heartbeats.set(0);
            }
            let message = protocol::decode(&body).map_err(|error| error.to_string())?;
            let is_answer = matches!(message, FromAgent::Done(..));
            self.handle(message).await?;
            if is_answer && output.buffer().is_empty() && !self.pending.borrow().is_empty() {
                self.outbox.send_padding();
            }
        }
    }

    async fn handle(&self, message: FromAgent) -> Result<(), &'static str> {
        match message {
            FromAgent::Heartbeat => {}
            FromAgent::Output(id, stream, bytes) => self.request(id)?.output(stream, bytes),
            FromAgent::Need(id, indices) => self.request(id)?.serve(&indices, &self.outbox)?,
            FromAgent::Undecided(id) => self.request(id)?.ask()?,
            FromAgent::Transferred(id, transferred) => self.request(id)?.transferred(transferred),
            FromAgent::Chunk(id, piece) => {
                let download = self.request(id)?.download.take().filter(|download| !download.is_whole());
                let mut download = download.ok_or("it sent a file that was not asked for")?;
                // Reading waits for the disk, which holds the agent back.
                if let Err(reason) = download.append(piece).await {
                    self.request(id)?.abandon(reason, &self.outbox);
                }
                self.request(id)?.download = Some(download);
            }
            FromAgent::Done(id, outcome) => {
                let pending = self.pending.borrow_mut().remove(&id).ok_or(UNKNOWN_REQUEST)?;
                self.last_answer.set(Instant::now());
                pending.finish(outcome, &self.outbox).await;
            }
        }
        Ok(())
    }

    fn request(&self, id: RequestId) -> Result<RefMut<'_, Pending>, &'static str> {
        RefMut::filter_map(self.pending.borrow_mut(), |pending| pending.get_mut(&id)).or(Err(UNKNOWN_REQUEST))
    }

    fn lose_all(&self, reason: &Loss) {
        self.ended.replace(Some(reason.clone()));
        self.permit.take();
        self.pending.take().into_values().for_each(|pending| pending.lose(reason.clone()));
    }
}

const UNKNOWN_REQUEST: &str = "it spoke of a request that is not open";
