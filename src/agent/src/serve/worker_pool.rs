//! The threads that work on lanes. One that has finished waits for the next lane, as starting another is slow.

use std::io;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};

use crate::protocol::Lane;

/// Modules recurse into regular expressions and nested arguments. Untouched stack costs no memory.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct WorkerPool<F> {
    work: F,
    /// `None` once it is dismissed.
    idle: Mutex<Option<Vec<Sender<Lane>>>>,
}

impl<F: Fn(Lane) + Sync> WorkerPool<F> {
    pub fn new(work: F) -> Self {
        Self { work, idle: Mutex::new(Some(Vec::new())) }
    }

    fn idle(&self) -> MutexGuard<'_, Option<Vec<Sender<Lane>>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn assign<'scope>(&'scope self, lane: Lane, scope: &'scope Scope<'scope, '_>) -> io::Result<()> {
        let idle = self.idle().as_mut().and_then(Vec::pop);
        if idle.is_none_or(|worker| worker.send(lane).is_err()) {
            let lanes = std::iter::once(lane).chain(std::iter::from_fn(|| self.await_lane()));
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || lanes.for_each(&self.work))?;
        }
        Ok(())
    }

    fn await_lane(&self) -> Option<Lane> {
        let (sender, next) = mpsc::channel();
        self.idle().as_mut()?.push(sender);
        next.recv().ok()
    }

    /// Each thread ends when its lane is idle.
    pub fn shut_down(&self) {
        self.idle().take();
    }
}
