//! Shows the controller that the agent lives, and notices when the controller does not.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread;

use super::lanes::Lanes;
use super::outbox::Outbox;
use crate::protocol::{FromAgent, HEARTBEAT_INTERVAL};

/// Longer than the controller's timeout. A controller that was only slow connects again.
const MOST_MISSED_HEARTBEATS: u32 = 15;

#[derive(Default)]
pub(super) struct Heartbeat {
    missed_heartbeats: Arc<AtomicU32>,
    is_paused: Arc<AtomicBool>,
    started: AtomicBool,
}

impl Heartbeat {
    /// Any byte counts, as one frame can take long on a slow link.
    pub fn listen_to(&self, input: impl Read) -> impl Read {
        WatchedInput { input, missed_heartbeats: Arc::clone(&self.missed_heartbeats) }
    }

    /// For a wait in which no input is read, so that the silence is not the controller's.
    pub fn while_paused(&self, wait: impl FnOnce()) {
        self.is_paused.store(true, Relaxed);
        wait();
        self.is_paused.store(false, Relaxed);
    }

    /// From the first call on. Two threads, because sending blocks on a link that has gone silent.
    pub fn keep_up(&self, lanes: &Arc<Lanes>, outbox: &Arc<Outbox>) -> io::Result<()> {
        if self.started.swap(true, Relaxed) {
            return Ok(());
        }
        let (lanes, outbox, missed_heartbeats) =
            (Arc::clone(lanes), Arc::clone(outbox), Arc::clone(&self.missed_heartbeats));
        thread::Builder::new().spawn(move || {
            while outbox.send(&FromAgent::Heartbeat).is_ok() {
                thread::sleep(HEARTBEAT_INTERVAL);
            }
        })?;
        let is_paused = Arc::clone(&self.is_paused);
        thread::Builder::new().spawn(move || {
            while missed_heartbeats.fetch_add((!is_paused.load(Relaxed)).into(), Relaxed)
                < MOST_MISSED_HEARTBEATS
            {
                thread::sleep(HEARTBEAT_INTERVAL);
            }
            lanes.shut_down();
            while !lanes.are_idle() {
                thread::sleep(HEARTBEAT_INTERVAL / 20);
            }
            // The main thread is stuck in a read that may never end.
            std::process::exit(1)
        })?;
        Ok(())
    }
}

struct WatchedInput<R> {
    input: R,
    missed_heartbeats: Arc<AtomicU32>,
}

impl<R: Read> Read for WatchedInput<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|_| self.missed_heartbeats.store(0, Relaxed))
    }
}
