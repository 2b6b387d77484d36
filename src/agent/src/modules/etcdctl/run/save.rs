//! Saves a member's stores to files, and verifies snapshots. A file appears whole, or not at all.

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use etcd_client::GetOptions;
use sha2::Digest;

use super::net::Endpoint;
use super::{v2, within};
use crate::host::files::checksum;
use crate::host::{Context, Done, OrFail, Result};
use crate::modules::etcdctl::Answer;
use crate::partial::{PartialFile, parent};
use crate::sha256::Sha256;

/// A snapshot is a bolt database, a whole number of sectors long, followed by its SHA-256.
const HASH_BYTES: usize = 32;
const SECTOR_BYTES: u64 = 512;
const BOLT_MAGIC: u32 = 0xED0C_DAED;
const BOLT_MAGIC_AT: Range<usize> = 16..20;

/// However large the store, a member that is silent for this long has hung.
const SILENCE: Duration = Duration::from_secs(20);

pub async fn snapshot(context: &Context<'_>, endpoint: &Endpoint<'_>, path: &Path) -> Result<Done<Answer>> {
    let mut client = within(SILENCE, endpoint.client()).await?;
    // etcd hands out a snapshot even when it is cut off and stale. A quorum read rules that out.
    let read =
        within(SILENCE, async { Ok(client.get("health", Some(GetOptions::new().with_count_only())).await?) });
    let revision = read.await?.header().map(etcd_client::ResponseHeader::revision);
    if context.dry {
        return Ok(Done::unknown(true));
    }
    let mut partial = stage(path)?;
    let mut stream = within(SILENCE, async { Ok(client.snapshot().await?) }).await?;
    let mut verifier = Verifier::default();
    while let Some(piece) = within(SILENCE, async { Ok(stream.message().await?) }).await? {
        partial.file.write_all(piece.blob()).or_cannot("write", path)?;
        verifier.update(piece.blob());
        context.peer.transferred(verifier.size, verifier.size.checked_add(piece.remaining_bytes()));
    }
    let verified = verifier.finish(path)?;
    partial.persist(path).or_cannot("write", path)?;
    Ok(Done::new(true, Answer { revision, ..verified }))
}

/// The v2 store as the API lists it, which a v3 snapshot leaves out.
pub async fn v2_keys(context: &Context<'_>, endpoint: &Endpoint<'_>, path: &Path) -> Result<Done<Answer>> {
    if context.dry {
        return Ok(Done::unknown(true));
    }
    let tree = v2::json(endpoint, "/v2/keys/?recursive=true&sorted=true&quorum=true").await?;
    let text = format!("{:#}\n", tree["node"]);
    let changed = !fs::read(path).is_ok_and(|existing| existing == text.as_bytes());
    if changed {
        let mut partial = stage(path)?;
        partial.file.write_all(text.as_bytes()).or_cannot("write", path)?;
        partial.persist(path).or_cannot("write", path)?;
    }
    let described = describe(path, text.len() as u64, Sha256::new_with_prefix(&text));
    Ok(Done::new(changed, Answer { count: Some(v2::count_keys(&tree["node"])), ..described }))
}

pub fn verify(context: &Context, path: &Path) -> Result<Answer> {
    let mut verifier = Verifier::default();
    checksum::each_chunk(context, path, &mut |chunk| {
        verifier.update(chunk);
        Ok(())
    })?;
    verifier.finish(path)
}

/// Checks a snapshot as its pieces pass.
#[derive(Default)]
struct Verifier {
    size: u64,
    head: Vec<u8>,
    /// Has had all but `tail`, which may turn out to be the hash.
    hasher: Sha256,
    tail: Vec<u8>,
}

impl Verifier {
    fn update(&mut self, piece: &[u8]) {
        self.size += piece.len() as u64;
        self.head.extend(piece.iter().take(BOLT_MAGIC_AT.end - self.head.len()));
        self.tail.extend_from_slice(piece);
        let database = self.tail.len().saturating_sub(HASH_BYTES);
        self.hasher.update(self.tail.drain(..database).as_slice());
    }

    fn finish(self, path: &Path) -> Result<Answer> {
        let fault = if self.size < SECTOR_BYTES || self.size % SECTOR_BYTES != HASH_BYTES as u64 {
            "it does not end in a hash, so it was cut short, or copied from a data directory"
        } else if self.head.get(BOLT_MAGIC_AT) != Some(&BOLT_MAGIC.to_ne_bytes()) {
            "it is not an etcd database"
        } else if *self.hasher.clone().finalize() != *self.tail {
            "its content does not match its hash"
        } else {
            return Ok(describe(path, self.size, self.hasher.chain_update(self.tail)));
        };
        Err(format!("{} is not a sound snapshot: {fault}", path.display()).into())
    }
}

fn describe(path: &Path, size: u64, hasher: Sha256) -> Answer {
    let sha256 = Some(checksum::hex(&hasher.finalize()));
    Answer { path: Some(path.to_owned()), size: Some(size), sha256, ..Answer::default() }
}

/// A private file beside `path`, under a name that no one would take for a backup.
fn stage(path: &Path) -> Result<PartialFile> {
    if path.is_dir() {
        return Err(format!("{} is a directory; `path` names the file to write", path.display()).into());
    }
    PartialFile::new(parent(path), ".part").or_cannot("write in", parent(path))
}
