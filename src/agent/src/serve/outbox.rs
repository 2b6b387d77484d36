//! The way to the controller. Frames from different lanes never mix.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::protocol::{self, FromAgent};

/// Each write wakes sshd, ssh and the controller, which costs more than most steps do.
const LONGEST_HOLD: Duration = Duration::from_millis(10);
const MOST_BUFFERED_BYTES: usize = 32 << 10;

pub(super) struct Outbox {
    state: Mutex<State>,
    has_buffered: Condvar,
}

struct State {
    output: File,
    buffered: Vec<u8>,
}

impl State {
    fn flush(&mut self) -> io::Result<()> {
        let written = self.output.write_all(&self.buffered);
        self.buffered.clear();
        written
    }
}

impl Outbox {
    pub fn new(output: File) -> io::Result<Arc<Self>> {
        let state = Mutex::new(State { output, buffered: Vec::new() });
        let outbox = Arc::new(Self { state, has_buffered: Condvar::new() });
        let flusher = Arc::clone(&outbox);
        thread::Builder::new().spawn(move || {
            loop {
                drop(flusher.has_buffered.wait_while(flusher.lock(), |state| state.buffered.is_empty()));
                thread::sleep(LONGEST_HOLD);
                // A fault shows again at the next write.
                let _ = flusher.flush();
            }
        })?;
        Ok(outbox)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn flush(&self) -> io::Result<()> {
        self.lock().flush()
    }

    pub fn write(&self, frame: &[u8]) -> io::Result<()> {
        let mut state = self.lock();
        if state.buffered.is_empty() {
            return state.output.write_all(frame);
        }
        state.buffered.extend(frame);
        state.flush()
    }

    /// Lets the frame wait a moment for the next one.
    pub fn hold(&self, frame: &[u8]) -> io::Result<()> {
        let mut state = self.lock();
        if state.buffered.len() + frame.len() > MOST_BUFFERED_BYTES {
            drop(state);
            return self.write(frame);
        }
        if state.buffered.is_empty() {
            self.has_buffered.notify_one();
        }
        state.buffered.extend(frame);
        Ok(())
    }

    pub fn send(&self, message: &FromAgent) -> io::Result<()> {
        self.write(&protocol::encode(message).map_err(io::Error::other)?)
    }
}
