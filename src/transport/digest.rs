//! Hashes of the controller's files, remembered so that a file sent to many hosts is hashed once.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rollplay_agent::parallel::{SLOW_TO_HASH_BYTES, both};
use rollplay_agent::pieces::Pieces;
use rollplay_agent::sha256::Sha256;
use rollplay_agent::stamp::Stamp;
use sha1::Sha1;
use sha2::Digest;
use tokio::sync::Semaphore;

#[derive(Clone)]
pub struct Digests {
    pub sha256: String,
    pub sha1: String,
    pub crc32: u32,
}

type Entry = Arc<Mutex<Option<(Stamp, Digests)>>>;

static KNOWN: Mutex<BTreeMap<PathBuf, Entry>> = Mutex::new(BTreeMap::new());

/// `None` if it is not a regular file that can be read.
pub async fn file_sha256(path: &Path) -> Option<String> {
    let path = path.to_owned();
    let hash = move || {
        let mut sha256 = Sha256::new();
        let is_read = path.is_file() && read(&path, |piece| sha256.update(piece)).is_ok();
        is_read.then(|| format!("{:x}", sha256.finalize()))
    };
    off_thread(hash).await.ok()?
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub fn of_bytes(bytes: &[u8]) -> Digests {
    Digests {
        sha256: sha256(bytes),
        sha1: format!("{:x}", Sha1::digest(bytes)),
        crc32: crc32fast::hash(bytes),
    }
}

/// Blocks, also while another thread hashes the same file.
pub fn of_file(path: &Path, metadata: &Metadata) -> io::Result<Digests> {
    let entry = KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(path.into()).or_default().clone();
    let mut entry = entry.lock().unwrap_or_else(PoisonError::into_inner);
    let stamp = Stamp::at_any_age(metadata);
    if let Some((_, digests)) = entry.as_ref().filter(|(known, _)| *known == stamp) {
        return Ok(digests.clone());
    }
    let digests = match metadata.len() {
        ..SLOW_TO_HASH_BYTES => of_bytes(&std::fs::read(path)?),
        size => of_large_file(path, size)?,
    };
    Ok(entry.insert((stamp, digests)).1.clone())
}

fn of_large_file(path: &Path, size: u64) -> io::Result<Digests> {
    let (mut sha256, mut sha1, mut crc) = (Sha256::new(), Sha1::new(), crc32fast::Hasher::new());
    let second = |piece: &[u8]| {
        sha256.update(piece);
        crc.update(piece);
    };
    let (first, second) = both(size, || read(path, |piece| sha1.update(piece)), || read(path, second))?;
    first.and(second)?;
    let (sha256, sha1) = (format!("{:x}", sha256.finalize()), format!("{:x}", sha1.finalize()));
    Ok(Digests { sha256, sha1, crc32: crc.finalize() })
}

fn read(path: &Path, mut consume: impl FnMut(&[u8])) -> io::Result<()> {
    let mut pieces = Pieces::open(path)?;
    while let piece @ [_, ..] = pieces.read()? {
        consume(piece);
    }
    Ok(())
}

/// Runs file work on one of a few threads, so that a thousand hosts do not start a thread each.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    static THREADS: Semaphore = Semaphore::const_new(8);
    let _permit = THREADS.acquire().await;
    Ok(tokio::task::spawn_blocking(work).await?)
}
