//! Reads a file of any size in constant memory.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::protocol::CHUNK_BYTES;

/// On AMD's Zen 3 and 4, the kernel copies four times slower into a buffer that starts a few bytes
/// into a page, which is where malloc puts a large one.
const ALIGNMENT: usize = 64;

pub struct Pieces {
    file: File,
    /// Only its spare capacity is used, so a small file touches little of it.
    buffer: Vec<u8>,
}

impl Pieces {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { file: File::open(path)?, buffer: Vec::with_capacity(CHUNK_BYTES + ALIGNMENT) })
    }

    /// At most [`CHUNK_BYTES`], and none at the end.
    pub fn read(&mut self) -> io::Result<&[u8]> {
        let spare = self.buffer.spare_capacity_mut();
        let start = spare.as_ptr().align_offset(ALIGNMENT).min(ALIGNMENT);
        let (piece, _) = rustix::io::read(&self.file, &mut spare[start..start + CHUNK_BYTES])?;
        Ok(piece)
    }
}
