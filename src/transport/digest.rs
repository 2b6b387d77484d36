//! SHA-256 of the controller's files, remembered so that a file sent to many hosts is hashed once.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

/// Differs once a file was written or replaced, even by a tool that restores the modification time.
#[derive(PartialEq, Eq)]
struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            size: file.size(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

type Entry = Arc<Mutex<Option<(Stamp, String)>>>;

static KNOWN: Mutex<BTreeMap<PathBuf, Entry>> = Mutex::new(BTreeMap::new());

/// `None` if it is not a regular file that can be read.
pub async fn file_sha256(path: &Path) -> Option<String> {
    let path = path.to_owned();
    let hash = move || match path.metadata()? {
        metadata if metadata.is_file() => of_file(&path, &metadata).map(Some),
        _ => Ok(None),
    };
    off_thread(hash).await.ok()?.ok()?
}

pub fn of_bytes(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Blocks, also while another thread hashes the same file.
pub fn of_file(path: &Path, metadata: &Metadata) -> io::Result<String> {
    let entry = KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(path.into()).or_default().clone();
    let mut entry = entry.lock().unwrap_or_else(PoisonError::into_inner);
    let stamp = Stamp::of(metadata);
    if let Some((_, sha256)) = entry.as_ref().filter(|(known, _)| *known == stamp) {
        return Ok(sha256.clone());
    }
    let mut hasher = Sha256::new();
    io::copy(&mut io::BufReader::with_capacity(256 << 10, File::open(path)?), &mut hasher)?;
    let sha256 = format!("{:x}", hasher.finalize());
    *entry = Some((stamp, sha256.clone()));
    Ok(sha256)
}

/// Runs file work on one of a few threads, so that a thousand hosts do not start a thread each.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    static THREADS: Semaphore = Semaphore::const_new(8);
    let _turn = THREADS.acquire().await;
    Ok(tokio::task::spawn_blocking(work).await?)
}
