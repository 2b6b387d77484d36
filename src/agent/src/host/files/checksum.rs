//! Reads and hashes files of any size in constant memory.

use std::fmt::Write;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use sha2::Digest;

use crate::host::{Context, OrFail, Result};
use crate::protocol::CHUNK_BYTES;

/// Hands a file to `consume` piece by piece. No piece is empty.
pub fn each_chunk(
    context: &Context,
    path: &Path,
    consume: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut file = File::open(path).or_cannot("read", path)?;
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        context.check()?;
        match file.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            read => consume(&buffer[..read.or_cannot("read", path)?])?,
        }
    }
}

pub fn of_file<D: Digest>(context: &Context, path: &Path) -> Result<String> {
    let mut hasher = D::new();
    each_chunk(context, path, &mut |chunk| {
        hasher.update(chunk);
        Ok(())
    })?;
    Ok(hex(&hasher.finalize()))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}
