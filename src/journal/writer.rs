//! Appends to a journal. A record is handed to the system at once, so it survives a kill.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use tempfile::TempPath;

use super::{Record, RunKey, lines};

const BACKGROUND_SYNC: Duration = Duration::from_secs(1);

pub struct Writer {
    pub key: RunKey,
    output: Option<Box<dyn Write>>,
    disk: Option<Disk>,
    /// Once a write has failed nothing more is added, so the journal has no gap.
    fault: Option<String>,
}

struct Disk {
    file: File,
    key_path: PathBuf,
    key_is_synced: bool,
    migration: Option<Migration>,
    /// Keeps the background thread going.
    _alive: mpsc::Sender<()>,
}

/// The journal is a copy in today's format, which has yet to replace its original.
pub(super) struct Migration {
    pub copy: TempPath,
    pub original: PathBuf,
    /// Holds the original's lock.
    pub _file: File,
}

impl Writer {
    /// `file` appends.
    pub(super) fn to_file(
        file: File,
        (key, key_path): (RunKey, PathBuf),
        migration: Option<Migration>,
    ) -> io::Result<Self> {
        let (background, own, (alive, watch)) = (file.try_clone()?, file.try_clone()?, mpsc::channel());
        std::thread::Builder::new().spawn(move || {
            while watch.recv_timeout(BACKGROUND_SYNC) == Err(RecvTimeoutError::Timeout) {
                // An error shows again at the next write, or at the next sync that is waited for.
                let _ = background.sync_data();
            }
        })?;
        let disk = Disk { file: own, key_path, key_is_synced: false, migration, _alive: alive };
        Ok(Self { disk: Some(disk), ..Self::to(file, key) })
    }

    pub fn to(output: impl Write + 'static, key: RunKey) -> Self {
        Self { output: Some(Box::new(output)), ..Self::discarding(key) }
    }

    pub fn discarding(key: RunKey) -> Self {
        Self { key, output: None, disk: None, fault: None }
    }

    pub fn append(&mut self, record: &Record) -> Result<(), String> {
        self.attempt(|writer| {
            let Some(output) = &mut writer.output else { return Ok(()) };
            output.write_all(&lines::encode(record, &writer.key).map_err(io::Error::other)?)
        })
    }

    pub fn sync(&mut self) -> Result<(), String> {
        self.on_disk(|disk| {
            if !std::mem::replace(&mut disk.key_is_synced, true) {
                File::open(&disk.key_path)?.sync_all()?;
            }
            disk.file.sync_data()
        })
    }

    /// Until this, a migrated journal is untouched, so the release that wrote it can finish a run that this one refuses.
    pub fn complete_migration(&mut self) -> Result<(), String> {
        if self.disk.as_ref().is_some_and(|disk| disk.migration.is_some()) {
            self.sync()?;
        }
        self.on_disk(|disk| {
            disk.migration
                .take()
                .map_or(Ok(()), |migration| Ok(migration.copy.persist(migration.original)?))
        })
    }

    /// Puts the journal on disk, and deletes its key. Only the outline can be read from then on.
    pub fn finalize(&mut self) -> Result<(), String> {
        let synced = self.on_disk(|disk| disk.file.sync_data());
        match self.disk.as_ref().map(|disk| fs::remove_file(&disk.key_path)) {
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => {
                Err(format!("its key cannot be deleted: {error}"))
            }
            _ => synced,
        }
    }

    fn on_disk(&mut self, work: impl FnOnce(&mut Disk) -> io::Result<()>) -> Result<(), String> {
        self.attempt(|writer| writer.disk.as_mut().map_or(Ok(()), work))
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<(), String> {
        if self.fault.is_none() {
            self.fault = work(self).err().map(|error| error.to_string());
        }
        self.fault.clone().map_or(Ok(()), Err)
    }
}
