//! Sparse files in a pax archive, in the three forms that GNU tar writes. The tar crate knows only the older GNU one.

use std::collections::VecDeque;
use std::io::{self, Read};

const BLOCK_BYTES: usize = 512;

/// Bounds the memory that an archive's own map can take.
const MAX_NUMBERS: usize = 4 << 20;

/// What an entry's extended header says of its holes.
#[derive(Default)]
pub struct Layout {
    /// The entry's own name is a stand-in, such as `GNUSparseFile.0/disk`.
    pub name: Option<Vec<u8>>,
    size: Option<u64>,
    /// The offset and the length of each run of data, in turn.
    numbers: Vec<u64>,
    /// Form 1.0, which has the numbers before the data.
    map_is_in_data: bool,
}

impl Layout {
    pub fn of(entry: &mut tar::Entry<impl Read>) -> io::Result<Self> {
        let mut layout = Self::default();
        for record in entry.pax_extensions()?.into_iter().flatten().flatten() {
            let value = record.value_bytes();
            match record.key_bytes().strip_prefix(b"GNU.sparse.") {
                Some(b"name") => layout.name = Some(value.into()),
                Some(b"size" | b"realsize") => layout.size = Some(number(value)?),
                Some(b"offset" | b"numbytes" | b"map") => {
                    for part in value.split(|byte| *byte == b',') {
                        layout.numbers.push(number(part)?);
                    }
                }
                Some(b"major") if number(value)? > 1 => return Err(damaged("is of an unknown version")),
                Some(b"major") => layout.map_is_in_data = number(value)? == 1,
                _ => {}
            }
        }
        Ok(layout)
    }

    /// The file's content, with zeros for its holes.
    pub fn expand<'a>(mut self, stored: &'a mut dyn Read) -> io::Result<Box<dyn Read + 'a>> {
        if self.map_is_in_data {
            self.numbers = read_map(stored)?;
        }
        let size = match self.size {
            Some(size) => size,
            None if self.numbers.is_empty() => return Ok(Box::new(stored)),
            None => return Err(damaged("has no size")),
        };
        let (pairs, []) = self.numbers.as_chunks() else { return Err(damaged("is incomplete")) };
        let (mut runs, mut end) = (VecDeque::new(), 0_u64);
        for [offset, length] in pairs.iter().chain([&[size, 0]]) {
            let hole =
                offset.checked_sub(end).ok_or_else(|| damaged("overlaps, or passes the file's end"))?;
            runs.push_back([hole, *length]);
            end = offset.saturating_add(*length);
        }
        Ok(Box::new(Expanded { stored, runs }))
    }
}

/// A count of runs and then their numbers, a line each, padded to a whole block.
fn read_map(stored: &mut dyn Read) -> io::Result<Vec<u64>> {
    let (mut numbers, mut digits, mut block) = (Vec::new(), Vec::new(), [0; BLOCK_BYTES]);
    loop {
        stored.read_exact(&mut block)?;
        for byte in block {
            if byte == b'\n' {
                numbers.push(number(&std::mem::take(&mut digits))?);
            } else {
                digits.push(byte);
            }
            if numbers.first().is_some_and(|runs| runs.checked_mul(2) == Some(numbers.len() as u64 - 1)) {
                return Ok(numbers.split_off(1));
            }
        }
        if numbers.len() > MAX_NUMBERS || digits.len() > BLOCK_BYTES {
            return Err(damaged("is too long"));
        }
    }
}

fn number(digits: &[u8]) -> io::Result<u64> {
    String::from_utf8_lossy(digits).parse().map_err(|_| damaged("holds something other than numbers"))
}

fn damaged(how: &str) -> io::Error {
    io::Error::other(format!("the map of a sparse file {how}"))
}

struct Expanded<'a> {
    stored: &'a mut dyn Read,
    /// What is left of each hole, and of the data after it.
    runs: VecDeque<[u64; 2]>,
}

impl Read for Expanded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.runs.pop_front_if(|run| *run == [0, 0]).is_some() {}
        let Some([hole, data]) = self.runs.front_mut() else { return Ok(0) };
        let (left, source): (_, &mut dyn Read) =
            if *hole > 0 { (hole, &mut io::repeat(0)) } else { (data, &mut *self.stored) };
        let length = source.take(*left).read(buffer)?;
        if length == 0 && !buffer.is_empty() {
            return Err(damaged("names more data than the archive holds"));
        }
        *left -= length as u64;
        Ok(length)
    }
}
