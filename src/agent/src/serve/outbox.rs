use std::fs::File;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use crate::protocol::{self, FromAgent};

/// The way to the controller. Frames from different lanes never mix.
pub(super) struct Outbox(Mutex<File>);

impl Outbox {
    pub fn new(output: File) -> Self {
        Self(Mutex::new(output))
    }

    pub fn write(&self, frame: &[u8]) -> io::Result<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(frame)
    }

    pub fn send(&self, message: &FromAgent) -> io::Result<()> {
        self.write(&protocol::encode(message).map_err(io::Error::other)?)
    }
}
