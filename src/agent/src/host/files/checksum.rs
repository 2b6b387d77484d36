//! Reads and hashes files of any size in constant memory.

use std::io::ErrorKind;
use std::path::Path;

use sha2::Digest;

use crate::host::{Context, OrFail, Result};
use crate::pieces::Pieces;
use crate::sha256::Sha256;

type Consumer<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Hands a file to `consume` piece by piece. No piece is empty.
pub fn each_chunk(context: &Context, path: &Path, consume: Consumer) -> Result<()> {
    let mut pieces = Pieces::open(path).or_cannot("read", path)?;
    loop {
        context.check()?;
        match pieces.read() {
            Ok([]) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            read => consume(read.or_cannot("read", path)?)?,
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
    let halves = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    halves.filter_map(|half| char::from_digit(half.into(), 16)).collect()
}
