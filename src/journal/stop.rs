//! How `rollplay stop` reaches a run: by a file beside its journal, which the run deletes as its answer.
//!
//! The file counts only while it is locked, so one that was left behind cannot stop a later attempt.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Store;
use super::store::is_locked;

pub struct StopRequest(PathBuf);

impl StopRequest {
    /// How often each side looks at the file.
    pub const POLL: Duration = Duration::from_millis(100);

    pub fn of(store: &Store, run: &str) -> Self {
        Self(store.0.join(format!("{run}.stop")))
    }

    /// Whether the run took the request in time.
    pub fn send(&self, timeout: Duration) -> io::Result<bool> {
        let (file, sent) = (File::create(&self.0)?, Instant::now());
        file.lock()?;
        while self.0.exists() && sent.elapsed() < timeout {
            std::thread::sleep(Self::POLL);
        }
        // Only one side can delete it.
        Ok(fs::remove_file(&self.0).is_err_and(|error| error.kind() == io::ErrorKind::NotFound))
    }

    /// Whether there was one.
    pub fn take(&self) -> bool {
        is_locked(&self.0) && fs::remove_file(&self.0).is_ok()
    }
}
