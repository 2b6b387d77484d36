//! Shows the controller that the agent lives, and notices when the controller does not.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread;

use super::lanes::Lanes;
use super::outbox::Outbox;
use crate::protocol::{FromAgent, PULSE_INTERVAL};

/// Longer than the controller's patience. A controller that was only slow connects again.
const MOST_SILENT_BEATS: u32 = 15;

#[derive(Default)]
pub(super) struct Pulse {
    silent_beats: Arc<AtomicU32>,
    is_deaf: Arc<AtomicBool>,
    started: AtomicBool,
}

impl Pulse {
    /// Any byte counts, as one frame can take long on a slow link.
    pub fn listen_to(&self, input: impl Read) -> impl Read {
        Heard { input, silent_beats: Arc::clone(&self.silent_beats) }
    }

    /// For a wait in which no input is read, so that the silence is not the controller's.
    pub fn while_deaf(&self, wait: impl FnOnce()) {
        self.is_deaf.store(true, Relaxed);
        wait();
        self.is_deaf.store(false, Relaxed);
    }

    /// From the first call on. Two threads, because sending blocks on a link that has gone silent.
    pub fn keep_up(&self, lanes: &Arc<Lanes>, outbox: &Arc<Outbox>) -> io::Result<()> {
        if self.started.swap(true, Relaxed) {
            return Ok(());
        }
        let (lanes, outbox, silent_beats) =
            (Arc::clone(lanes), Arc::clone(outbox), Arc::clone(&self.silent_beats));
        thread::Builder::new().spawn(move || {
            while outbox.send(&FromAgent::Pulse).is_ok() {
                thread::sleep(PULSE_INTERVAL);
            }
        })?;
        let is_deaf = Arc::clone(&self.is_deaf);
        thread::Builder::new().spawn(move || {
            while silent_beats.fetch_add((!is_deaf.load(Relaxed)).into(), Relaxed) < MOST_SILENT_BEATS {
                thread::sleep(PULSE_INTERVAL);
            }
            lanes.shut_down();
            while !lanes.are_idle() {
                thread::sleep(PULSE_INTERVAL / 20);
            }
            // The main thread is stuck in a read that may never end.
            std::process::exit(1)
        })?;
        Ok(())
    }
}

struct Heard<R> {
    input: R,
    silent_beats: Arc<AtomicU32>,
}

impl<R: Read> Read for Heard<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|_| self.silent_beats.store(0, Relaxed))
    }
}
