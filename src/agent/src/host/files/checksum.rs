//! Reads and hashes files of any size in constant memory.

use std::fmt::Write;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::host::{Context, OrFail, Result};
use crate::protocol::CHUNK_BYTES;

type Consumer<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Hands a file to `consume` piece by piece. No piece is empty.
pub fn each_chunk(context: &Context, path: &Path, consume: Consumer) -> Result<()> {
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

/// Passes what `produce` yields on to `consume`, and gives its size and SHA-256.
pub fn measure(produce: impl FnOnce(Consumer) -> Result<()>, consume: Consumer) -> Result<(u64, String)> {
    let (mut size, mut hasher) = (0, Sha256::new());
    produce(&mut |chunk| {
        size += chunk.len() as u64;
        hasher.update(chunk);
        consume(chunk)
    })?;
    Ok((size, hex(&hasher.finalize())))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}
