//! Reads a whole file that the user named, whatever it turns out to be. Errors are sentences that name it.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

/// For a file that is parsed or becomes a value.
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// How long a named pipe may go without anyone opening its other end.
const WRITER_TIMEOUT: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

/// Pipes are welcome, as in `-i <(program)`. A device that never ends, such as `/dev/zero`, meets the limit.
pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, String> {
    open(path)
        .and_then(|file| read_within(file, limit))
        .map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub fn read_within(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

fn open(path: &Path) -> io::Result<impl Read> {
    // An ordinary open of a named pipe waits for a writer for ever.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let mut first = Vec::new();
    if file.metadata()?.file_type().is_fifo()
        && poll(&mut [PollFd::new(&file, PollFlags::IN)], Some(&WRITER_TIMEOUT))? == 0
        // A writer that is merely slow makes this fail with "would block".
        && matches!((&file).take(1).read_to_end(&mut first), Ok(0))
    {
        return Err(io::Error::other("it is a named pipe that nothing writes to"));
    }
    rustix::fs::fcntl_setfl(&file, OFlags::empty())?;
    Ok(io::Cursor::new(first).chain(file))
}

pub fn refuse_utf16(bytes: &[u8], name: impl Display) -> Result<(), String> {
    match bytes {
        // The last two are ASCII text that was saved without the mark.
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            Err(format!("{name} is saved as UTF-16; save it as UTF-8"))
        }
        _ => Ok(()),
    }
}

pub fn decode(bytes: Vec<u8>, name: impl Display) -> Result<String, String> {
    refuse_utf16(&bytes, &name)?;
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        format!("{name} is not UTF-8 at line {line}; save it as UTF-8")
    })
}

pub fn read_text(path: &Path) -> Result<String, String> {
    decode(read_bytes(path, MAX_FILE_BYTES)?, path.display())
}
