//! Compresses and expands whole files. gzip is built in; the others use the host's own programs.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use super::files::checksum;
use super::{Context, OrFail, Result};
use crate::protocol::CHUNK_BYTES;

/// `unarchive` has no parameter for the format, and a download has no name to tell it by.
const MAGIC: [(&[u8], &str); 4] =
    [(b"\x1f\x8b", "gzip"), (b"BZh", "bzip2"), (b"\xfd7zXZ\0", "xz"), (b"\x28\xb5\x2f\xfd", "zstd")];

/// A private file in `$TMPDIR`, which goes when it is dropped.
pub fn scratch(context: &Context) -> Result<NamedTempFile> {
    scratch_in(&scratch_directory(context))
}

pub fn scratch_directory(context: &Context) -> PathBuf {
    context.var("TMPDIR").filter(|path| !path.is_empty()).unwrap_or("/tmp".into()).into()
}

pub fn scratch_in(directory: &Path) -> Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix("rollplay.")
        .tempfile_in(directory)
        .or_cannot("create a file in", directory)
}

pub fn first_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).or_cannot("read", path)?;
    Ok(start)
}

/// The same input always gives the same output.
pub fn compress(context: &Context, program: &str, path: &Path) -> Result<NamedTempFile> {
    if program != "gzip" {
        return filter(context, program, "-c", path);
    }
    let mut encoder = GzEncoder::new(scratch(context)?, flate2::Compression::default());
    checksum::each_chunk(context, path, &mut |chunk| encoder.write_all(chunk).or_fail("cannot compress"))?;
    encoder.finish().or_fail("cannot compress")
}

/// `None` if the file is not compressed.
pub fn expand(context: &Context, path: &Path) -> Result<Option<NamedTempFile>> {
    let start = first_bytes(path)?;
    match MAGIC.iter().find(|(magic, _)| start.starts_with(magic)) {
        None => Ok(None),
        Some((_, "gzip")) => {
            spool(context, &mut MultiGzDecoder::new(File::open(path).or_cannot("read", path)?)).map(Some)
        }
        Some((_, program)) => filter(context, program, "-dc", path).map(Some),
    }
}

/// Stores what an archive holds.
pub fn spool(context: &Context, reader: &mut dyn Read) -> Result<NamedTempFile> {
    fill(context, scratch(context)?, reader, None, "cannot expand the archive")
}

/// Copies in pieces, so that the step can be stopped. `unreadable` starts the reader's error.
pub fn fill(
    context: &Context,
    mut file: NamedTempFile,
    reader: &mut dyn Read,
    total: Option<u64>,
    unreadable: &str,
) -> Result<NamedTempFile> {
    let (mut piece, mut copied) = (vec![0; CHUNK_BYTES], 0);
    loop {
        context.check()?;
        match reader.read(&mut piece).or_fail(unreadable)? {
            0 => return Ok(file),
            length => {
                file.as_file_mut().write_all(&piece[..length]).or_cannot("write", file.path())?;
                copied += length as u64;
                context.peer.transferred(copied, total.filter(|total| *total >= copied));
            }
        }
    }
}

fn filter(context: &Context, program: &str, flags: &str, input: &Path) -> Result<NamedTempFile> {
    let output = scratch(context)?;
    let shell = context.process("sh").args(["-c", r#"exec "$0" "$1" <"$2" >"$3""#, program, flags]);
    let ran = shell.arg(input).arg(output.path()).run()?;
    match ran.rc {
        0 => Ok(output),
        127 => Err(format!("this format needs the program {program}; install it on the host").into()),
        _ => Err(format!("{program} {}: {}", ran.status(), ran.stderr.text().trim()).into()),
    }
}
