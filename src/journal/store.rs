//! The directory of journals, and beside it that of their keys.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rollplay_agent::protocol::RECEIPT_LIFE;

use super::history::HEADLESS;
use super::lines::Reader;
use super::writer::Migration;
use super::{End, Header, History, Record, RunKey, VERSION, Writer, random_key};
use crate::diag::Diagnostic;

const EXTENSION: &str = "journal";
const KEYS: &str = "keys";
const MOST_FINISHED: usize = 100;
/// Holds the last record, unless that quotes a very long error.
const TAIL_BYTES: u64 = 16 << 10;

pub struct Store(pub(super) PathBuf);

/// What a journal's first and last lines say.
pub struct Summary {
    pub path: PathBuf,
    pub header: Header,
    pub end: Option<End>,
}

impl Store {
    pub fn locate() -> Result<Self, Diagnostic> {
        let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let state = absolute("XDG_STATE_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/state")));
        state.map(|state| Self(state.join("rollplay/runs"))).ok_or_else(|| {
            Diagnostic::error("journal", "there is no directory for journals")
                .help("set XDG_STATE_HOME or HOME")
        })
    }

    /// Newest first. What cannot be read is left out; asking for it by name says why.
    pub fn runs(&self) -> Vec<Summary> {
        let mut runs: Vec<_> = self.paths().filter_map(|path| Summary::of(path).ok()).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.header.started));
        runs
    }

    pub fn named(&self, id: &str) -> Result<Summary, Diagnostic> {
        let path = self.paths().find(|path| path.file_stem().is_some_and(|name| name == id));
        let path = path.ok_or_else(|| {
            Diagnostic::error("unknown-run", format!("there is no run `{id}` in {}", self.0.display()))
                .help("`rollplay runs` lists them")
        })?;
        Summary::of(path.clone()).map_err(|why| unreadable(&path, &why))
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let paths = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
    }

    pub fn create(&self, header: &Header) -> Result<Writer, Diagnostic> {
        let path = self.0.join(format!("{}.{EXTENSION}", header.id));
        let open = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
            let file = File::options().append(true).create_new(true).mode(0o600).open(&path)?;
            // Some network file systems have no locks, and that is no reason not to run.
            let _ = file.lock();
            let key = create_key(&path).inspect_err(|_| _ = fs::remove_file(&path))?;
            Writer::to_file(file, key, None)
        };
        let created = open().map_err(|error| error.to_string()).and_then(|mut writer| {
            writer.append(&Record::Run(header.clone())).inspect_err(|_| remove(&path))?;
            Ok(writer)
        });
        created.map_err(|why| {
            Diagnostic::error("journal", format!("cannot write the journal {}: {why}", path.display())).help(
                "no change is made without a journal; make room there, or point XDG_STATE_HOME elsewhere",
            )
        })
    }

    /// Removes what has been idle for as long as receipts last, and all but the newest finished runs.
    pub fn prune(&self, runs: &[Summary]) {
        let idle = |path: &Path| path.metadata().ok()?.modified().ok()?.elapsed().ok();
        let old = self.paths().filter(|path| idle(path) > Some(RECEIPT_LIFE));
        let surplus = runs.iter().filter(|run| run.is_finished()).skip(MOST_FINISHED);
        for path in old.chain(surplus.map(|run| run.path.clone())).filter(|path| !is_locked(path)) {
            remove(&path);
        }
        // A kill may have come between a run's end and the deletion of its key, and a user may delete a journal.
        let keys = fs::read_dir(self.0.with_file_name(KEYS)).into_iter().flatten().flatten();
        for key in keys.map(|entry| entry.path()) {
            let journal = self.0.join(key.file_name().unwrap_or_default()).with_extension(EXTENSION);
            if !journal.exists() || runs.iter().any(|run| run.path == journal && run.is_finished()) {
                let _ = fs::remove_file(key);
            }
        }
    }
}

impl Summary {
    fn of(path: PathBuf) -> Result<Self, String> {
        let (first, tail) = ends(&path).map_err(|error| error.to_string())?;
        let mut reader = Reader::new(None);
        let Some(Record::Run(header)) = reader.decode(&first).transpose()? else {
            return Err(HEADLESS.into());
        };
        let last =
            tail.split_inclusive(|byte| *byte == b'\n').next_back().and_then(|line| reader.decode(line));
        Ok(Self { path, header, end: if let Some(Ok(Record::Ended(end))) = last { Some(end) } else { None } })
    }

    pub fn is_finished(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.exit_code == 0)
    }

    pub fn is_running(&self) -> bool {
        is_locked(&self.path)
    }

    /// Only its outline, once the key is gone.
    pub fn history(&self) -> Result<History, Diagnostic> {
        let file = File::open(&self.path).map_err(|error| error.to_string());
        let read =
            file.and_then(|file| History::read(BufReader::new(file), read_key(&self.path).ok().as_ref()));
        read.map(|(history, _)| history).map_err(|why| unreadable(&self.path, &why))
    }

    /// For another attempt, which then has the journal to itself.
    pub fn reopen(&self) -> Result<(History, Writer), Diagnostic> {
        let failed = |error: io::Error| unreadable(&self.path, &error.to_string());
        let file = File::options().read(true).append(true).open(&self.path).map_err(failed)?;
        // Someone who only looks holds it for a moment.
        let busy = |_| {
            let busy = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
            std::thread::sleep(Duration::from_millis(if busy { 20 } else { 0 }));
            busy
        };
        if (0..10).all(busy) {
            return Err(Diagnostic::error("resume", format!("the run {} is still going", self.header.id)));
        }
        if self.header.version < VERSION {
            return self.migrate(file).map_err(|why| unreadable(&self.path, &why));
        }
        let key = read_key(&self.path).map_err(|error| {
            let place = key_path(&self.path);
            Diagnostic::error("journal", format!("cannot read the run's key {}: {error}", place.display()))
                .help("the journal is encrypted with it; restore the key, or start a fresh run")
        })?;
        let (history, length) =
            History::read(BufReader::new(&file), Some(&key)).map_err(|why| unreadable(&self.path, &why))?;
        file.set_len(length).map_err(failed)?;
        Ok((history, Writer::to_file(file, (key, key_path(&self.path)), None).map_err(failed)?))
    }

    /// Copies the journal into today's format, under a new key.
    fn migrate(&self, original: File) -> Result<(History, Writer), String> {
        let mut records = Vec::new();
        Reader::new(None).read(BufReader::new(&original), |record| {
            records.push(record);
            Ok(())
        })?;
        let open = || {
            let directory = self.path.parent().unwrap_or(&self.path);
            let (file, copy) = tempfile::Builder::new().append(true).tempfile_in(directory)?.into_parts();
            let _ = file.lock();
            let migration = Migration { copy, original: self.path.clone(), _file: original };
            Writer::to_file(file, create_key(&self.path)?, Some(migration))
        };
        let mut writer = open().map_err(|error| format!("it cannot be migrated: {error}"))?;
        let mut history = History::new(Header { version: VERSION, ..self.header.clone() });
        writer.append(&Record::Run(history.header.clone()))?;
        for record in records.into_iter().skip(1) {
            writer.append(&record)?;
            history.apply(record);
        }
        Ok((history, writer))
    }
}

fn key_path(journal: &Path) -> PathBuf {
    let keys = journal.parent().unwrap_or(journal).with_file_name(KEYS);
    keys.join(journal.file_name().unwrap_or_default()).with_extension("key")
}

fn create_key(journal: &Path) -> io::Result<(RunKey, PathBuf)> {
    let (path, bytes) = (key_path(journal), random_key().map_err(io::Error::other)?);
    DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(&path))?;
    let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&path)?;
    file.write_all(format!("{}\n", hex::encode(bytes)).as_bytes())?;
    Ok((RunKey::new(&bytes), path))
}

fn read_key(journal: &Path) -> io::Result<RunKey> {
    let mut bytes = [0; 32];
    hex::decode_to_slice(fs::read_to_string(key_path(journal))?.trim(), &mut bytes)
        .map_err(|_| io::Error::other("it is damaged"))?;
    Ok(RunKey::new(&bytes))
}

fn remove(journal: &Path) {
    let _ = (fs::remove_file(key_path(journal)), fs::remove_file(journal));
}

fn ends(path: &Path) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let (mut file, mut first, mut tail) = (File::open(path)?, Vec::new(), Vec::new());
    BufReader::new(&file).read_until(b'\n', &mut first)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.read_to_end(&mut tail)?;
    Ok((first, tail))
}

pub(super) fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn unreadable(path: &Path, why: &str) -> Diagnostic {
    Diagnostic::error("journal", format!("cannot read the journal {}: {why}", path.display()))
}
