//! Appends to a journal. A record is handed to the system at once, so it survives a kill.

use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::{Record, lines};

const BACKGROUND_SYNC: Duration = Duration::from_secs(1);

pub struct Writer {
    output: Box<dyn Write>,
    /// With what keeps its background thread going.
    disk: Option<(File, mpsc::Sender<()>)>,
    /// Once a write has failed nothing more is added, so the journal has no gap.
    fault: Option<String>,
}

impl Writer {
    /// `file` appends.
    pub(super) fn to_file(file: File) -> io::Result<Self> {
        let (background, own, (alive, watch)) = (file.try_clone()?, file.try_clone()?, mpsc::channel());
        std::thread::Builder::new().spawn(move || {
            while watch.recv_timeout(BACKGROUND_SYNC) == Err(RecvTimeoutError::Timeout) {
                // A fault shows again at the next write, or at the next sync that is waited for.
                let _ = background.sync_data();
            }
        })?;
        Ok(Self { disk: Some((own, alive)), ..Self::to(file) })
    }

    pub fn to(output: impl Write + 'static) -> Self {
        Self { output: Box::new(output), disk: None, fault: None }
    }

    pub fn append(&mut self, record: &Record) -> Result<(), String> {
        self.attempt(|writer| writer.output.write_all(&lines::encode(record)))
    }

    pub fn sync(&mut self) -> Result<(), String> {
        self.attempt(|writer| writer.disk.as_ref().map_or(Ok(()), |(file, _)| file.sync_data()))
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<(), String> {
        if self.fault.is_none() {
            self.fault = work(self).err().map(|error| error.to_string());
        }
        self.fault.clone().map_or(Ok(()), Err)
    }
}
