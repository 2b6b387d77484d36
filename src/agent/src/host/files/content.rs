use std::io::Write;
use std::path::Path;

use sha2::Digest;

use super::{Incoming, checksum};
use crate::host::{Context, OrFail, Result};
use crate::protocol::{Body, UploadKind};
use crate::sha256::Sha256;

/// What a file is to hold. Its hash is known before its bytes are read.
pub struct Content<'a> {
    pub size: u64,
    pub sha256: String,
    source: Source<'a>,
}

enum Source<'a> {
    Bytes(&'a [u8]),
    /// The CRC shows a change between two reads, at a tenth of a hash's cost.
    File {
        path: &'a Path,
        crc32: u32,
    },
    /// By its index among the request's uploads.
    Controller {
        index: usize,
        sha1: &'a str,
        crc32: u32,
    },
}

impl<'a> Content<'a> {
    pub fn bytes(bytes: &'a [u8]) -> Self {
        let sha256 = checksum::hex(&Sha256::digest(bytes));
        Self { size: bytes.len() as u64, sha256, source: Source::Bytes(bytes) }
    }

    pub fn file(context: &Context, path: &'a Path) -> Result<Self> {
        let mut crc = flate2::Crc::new();
        let (size, sha256) =
            checksum::measure(|consume| checksum::each_chunk(context, path, consume), &mut |chunk| {
                crc.update(chunk);
                Ok(())
            })?;
        Ok(Self { size, sha256, source: Source::File { path, crc32: crc.sum() } })
    }

    pub fn upload(context: &Context<'a>, index: usize) -> Result<Self> {
        let Some(UploadKind::File { size, sha256, body }) =
            context.uploads.get(index).map(|upload| &upload.kind)
        else {
            return Err("the controller sent no file for `src`".into());
        };
        let source = match body {
            Body::Inline(bytes) => Source::Bytes(bytes),
            Body::OnRequest { sha1, crc32 } => Source::Controller { index, sha1, crc32: *crc32 },
        };
        Ok(Self { size: *size, sha256: sha256.clone(), source })
    }

    pub fn sha1(&self, context: &Context, dest: &Path) -> Result<String> {
        if let Source::Controller { sha1, .. } = self.source {
            return Ok(sha1.into());
        }
        let mut hasher = sha1::Sha1::new();
        self.write_to(context, &mut hasher, dest)?;
        Ok(checksum::hex(&hasher.finalize()))
    }

    /// Whether reading it may take long.
    pub(super) fn is_streamed(&self) -> bool {
        !matches!(self.source, Source::Bytes(_))
    }

    /// Its place among the request's uploads, if it has yet to come.
    pub(super) fn upload_index(&self) -> Option<usize> {
        if let Source::Controller { index, .. } = self.source { Some(index) } else { None }
    }

    /// Fails unless exactly the announced bytes came. `dest` is for errors.
    pub fn write_to(&self, context: &Context, sink: &mut impl Write, dest: &Path) -> Result<()> {
        self.write_from(context, &mut Incoming::of(context, [self])?, sink, dest)
    }

    /// The same, for one of several that were asked for together.
    pub(super) fn write_from(
        &self,
        context: &Context,
        incoming: &mut Incoming,
        sink: &mut impl Write,
        dest: &Path,
    ) -> Result<()> {
        let (mut crc, mut size) = (flate2::Crc::new(), 0);
        let mut write = |chunk: &[u8]| {
            crc.update(chunk);
            size += chunk.len() as u64;
            sink.write_all(chunk).or_cannot("write", dest)
        };
        let is_intact = match self.source {
            Source::Bytes(bytes) => return sink.write_all(bytes).or_cannot("write", dest),
            Source::File { path, crc32 } => {
                checksum::each_chunk(context, path, &mut write)?;
                size == self.size && crc.sum() == crc32
            }
            Source::Controller { crc32, .. } => incoming.take(self.size, &mut write)? && crc.sum() == crc32,
        };
        if is_intact {
            return Ok(());
        }
        Err(format!("the source of {} changed while it was read; run the step again", dest.display()).into())
    }
}
