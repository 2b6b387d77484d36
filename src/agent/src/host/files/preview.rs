//! Files as a diff shows them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha2::Digest;

use super::checksum;
use crate::protocol::Diff;
use crate::sha256::Sha256;

/// Of larger content, a diff gives only the size.
pub(super) const MAX_DIFF_BYTES: u64 = 1 << 20;

pub(super) fn of_bytes(bytes: &[u8]) -> String {
    if bytes.len() as u64 > MAX_DIFF_BYTES {
        too_large(bytes.len() as u64, "new")
    } else if bytes.contains(&0) {
        format!("(binary, {} bytes, SHA-256 {})\n", bytes.len(), checksum::hex(&Sha256::digest(bytes)))
    } else {
        escape_invalid(bytes)
    }
}

pub(super) fn of_file(path: &Path, size: u64) -> String {
    if size > MAX_DIFF_BYTES {
        return too_large(size, "old");
    }
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_DIFF_BYTES).read_to_end(&mut bytes)) {
        Ok(_) => of_bytes(&bytes),
        Err(error) => format!("(cannot be read: {error})\n"),
    }
}

pub(super) fn too_large(size: u64, age: &str) -> String {
    format!("({size} bytes of {age} content, too large to show)\n")
}

/// Shows bytes that are not UTF-8 as `\xNN`, so that a change to one is seen.
fn escape_invalid(bytes: &[u8]) -> String {
    bytes
        .utf8_chunks()
        .flat_map(|chunk| [chunk.valid().into(), chunk.invalid().escape_ascii().to_string()])
        .collect()
}

/// A change in what kind of thing is at a path.
pub fn state_diff(path: &Path, before: &str, after: &str) -> Diff {
    let [before, after] = [before, after].map(|state| format!("state: {state}\n"));
    Diff { subject: path.display().to_string(), before, after }
}
