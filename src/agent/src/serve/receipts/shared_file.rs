//! The file behind a receipt's name. Steps that run one after the other share one, through hard links, since making
//! a file takes a disk longer than most steps take.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::directory;

/// Whoever asks for one reply reads the whole file.
const MOST_BYTES: usize = 256 << 10;

/// Unlocked, and every step that is linked to one has its reply there.
static IDLE: Mutex<Vec<SharedFile>> = Mutex::new(Vec::new());

/// Locked for as long as a step has it.
pub struct SharedFile {
    pub file: File,
    /// One of its names.
    path: PathBuf,
    /// How much more it may take.
    room: usize,
}

fn idle() -> MutexGuard<'static, Vec<SharedFile>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl SharedFile {
    /// Makes the name, which nobody sees before the file is locked.
    pub fn begin(path: &Path) -> Result<Self, ErrorKind> {
        let earlier = idle().pop().filter(|earlier| earlier.path.parent() == path.parent());
        if let Some(earlier) = earlier.filter(|earlier| earlier.file.try_lock().is_ok())
            && fs::hard_link(&earlier.path, path).is_ok()
        {
            return Ok(earlier);
        }
        let _turn = directory::lock(path);
        let file = File::options().append(true).create_new(true).mode(0o600).open(path);
        let file = file.map_err(|error| error.kind())?;
        let _ = file.lock();
        Ok(Self { file, path: path.into(), room: MOST_BYTES })
    }

    /// Of a step that was cut short. It is used for no further one.
    pub fn taken_over(file: File, path: &Path) -> Self {
        Self { file, path: path.into(), room: 0 }
    }

    pub fn end(mut self, reply: &[u8]) {
        self.room = self.room.saturating_sub(reply.len());
        if self.file.write_all(reply).is_ok() && self.room > 0 && self.file.unlock().is_ok() {
            idle().push(self);
        }
    }
}
