//! What is queued and running in each lane.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::condition::{Condition, Keep, Results, StepNumber};
use crate::host::{Chunk, KillSwitch};
use crate::protocol::{Lane, Outcome, Receipt, Request, RequestId};

/// How far an upload may run ahead of the disk, in chunks. Past it, the agent stops reading its input.
const CHUNKS_AHEAD: usize = 8;

#[derive(Default)]
pub(super) struct Lanes(Mutex<State>);

#[derive(Default)]
struct State {
    /// Each of these has a thread.
    busy: HashMap<Lane, Busy>,
    closed: HashSet<Lane>,
    shutting_down: bool,
    results: Results,
}

#[derive(Default)]
struct Busy {
    queue: VecDeque<(RequestId, Request)>,
    /// Its requests share one, since none runs after a kill.
    kill: Option<Arc<KillSwitch>>,
    upload: Option<(RequestId, SyncSender<Chunk>)>,
    undecided: Option<(StepNumber, SyncSender<bool>)>,
}

pub(super) enum Turn {
    Run(RequestId, Box<Request>, io::Result<Arc<KillSwitch>>),
    Refuse(RequestId, Option<Receipt>),
}

impl Lanes {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says whether the lane was idle, and so needs a thread.
    pub fn enqueue(&self, id: RequestId, request: Request) -> bool {
        let mut state = self.lock();
        let was_idle = !state.busy.contains_key(&request.lane);
        state.busy.entry(request.lane).or_default().queue.push_back((id, request));
        was_idle
    }

    /// What the lane's thread does next. After `None` the lane is idle, and the thread must end.
    pub fn next(&self, lane: Lane) -> Option<Turn> {
        let mut state = self.lock();
        let closed = state.shutting_down || state.closed.contains(&lane);
        let busy = state.busy.get_mut(&lane)?;
        let Some((id, request)) = busy.queue.pop_front() else {
            state.busy.remove(&lane);
            return None;
        };
        busy.upload = None;
        if closed {
            return Some(Turn::Refuse(id, request.receipt));
        }
        let kill = busy.kill.clone().map_or_else(|| KillSwitch::new().map(Arc::new), Ok);
        busy.kill = kill.as_ref().ok().cloned();
        Some(Turn::Run(id, Box::new(request), kill))
    }

    pub fn is_halted(&self, lane: Lane) -> bool {
        self.lock().closed.contains(&lane)
    }

    pub fn has_queued(&self, lane: Lane) -> bool {
        self.lock().busy.get(&lane).is_some_and(|busy| !busy.queue.is_empty())
    }

    /// Where the request's chunks will arrive. It disconnects when no more can come.
    pub fn expect_chunks(&self, lane: Lane, id: RequestId) -> Receiver<Chunk> {
        let (sender, receiver) = mpsc::sync_channel(CHUNKS_AHEAD);
        let mut state = self.lock();
        if !state.shutting_down
            && let Some(busy) = state.busy.get_mut(&lane)
        {
            busy.upload = Some((id, sender));
        }
        receiver
    }

    /// A chunk that nobody waits for belongs to a request that failed, and is dropped.
    pub fn deliver(&self, id: RequestId, chunk: Chunk) {
        let waiting =
            self.lock().busy.values().find_map(|busy| busy.upload.clone().filter(|upload| upload.0 == id));
        if let Some((_, sender)) = waiting {
            let _ = sender.send(chunk);
        }
    }

    pub fn keep(&self, keep: Option<Keep>, outcome: &Outcome) {
        self.lock().results.keep(keep, outcome);
    }

    pub fn decide(&self, condition: &Condition) -> Option<bool> {
        self.lock().results.decide(condition)
    }

    /// Where the controller's decision will arrive. It disconnects when the lane is halted.
    pub fn expect_decision(&self, lane: Lane, step: StepNumber) -> Receiver<bool> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let mut state = self.lock();
        if !state.shutting_down
            && !state.closed.contains(&lane)
            && let Some(busy) = state.busy.get_mut(&lane)
        {
            busy.undecided = Some((step, sender));
        }
        receiver
    }

    /// One that nobody waits for answers an earlier agent, and is dropped.
    pub fn deliver_decision(&self, lane: Lane, step: StepNumber, runs: bool) {
        if let Some(busy) = self.lock().busy.get_mut(&lane)
            && let Some((_, sender)) = busy.undecided.take_if(|(waiting, _)| *waiting == step)
        {
            let _ = sender.send(runs);
        }
    }

    pub fn halt(&self, lane: Lane) {
        let mut state = self.lock();
        state.closed.insert(lane);
        if let Some(busy) = state.busy.get_mut(&lane) {
            busy.undecided = None;
        }
    }

    pub fn kill(&self, lane: Lane) {
        self.halt(lane);
        if let Some(busy) = self.lock().busy.get_mut(&lane) {
            if let Some(kill) = &busy.kill {
                kill.throw();
            }
            busy.upload = None;
        }
    }

    pub fn are_idle(&self) -> bool {
        self.lock().busy.is_empty()
    }

    /// The controller is gone: nothing more starts, and no upload can finish.
    pub fn shut_down(&self) {
        let mut state = self.lock();
        state.shutting_down = true;
        for busy in state.busy.values_mut() {
            (busy.upload, busy.undecided) = (None, None);
        }
    }
}
