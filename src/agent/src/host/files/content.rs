use std::io::Write;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::checksum;
use crate::host::{Context, OrFail, Result};
use crate::protocol::UploadKind;

/// What a file is to hold. Its hash is known before its bytes are read.
pub struct Content<'a> {
    pub size: u64,
    pub sha256: String,
    source: Source<'a>,
}

enum Source<'a> {
    Bytes(&'a [u8]),
    File(&'a Path),
    /// An index into the request's uploads.
    Controller(usize),
}

impl<'a> Content<'a> {
    pub fn bytes(bytes: &'a [u8]) -> Self {
        let sha256 = checksum::hex(&Sha256::digest(bytes));
        Self { size: bytes.len() as u64, sha256, source: Source::Bytes(bytes) }
    }

    pub fn file(context: &Context, path: &'a Path) -> Result<Self> {
        let (size, sha256) =
            checksum::measure(|consume| checksum::each_chunk(context, path, consume), &mut |_| Ok(()))?;
        Ok(Self { size, sha256, source: Source::File(path) })
    }

    pub fn upload(context: &Context<'a>, index: usize) -> Result<Self> {
        let Some(UploadKind::File { size, sha256, inline }) =
            context.uploads.get(index).map(|upload| &upload.kind)
        else {
            return Err("the controller sent no file for `src`".into());
        };
        let source = inline.as_ref().map_or(Source::Controller(index), |bytes| Source::Bytes(bytes));
        Ok(Self { size: *size, sha256: sha256.clone(), source })
    }

    /// Its SHA-1, for which it is read.
    pub fn sha1(&self, context: &Context, dest: &Path) -> Result<String> {
        let mut hasher = sha1::Sha1::new();
        self.write_to(context, &mut hasher, dest)?;
        Ok(checksum::hex(&hasher.finalize()))
    }

    /// Whether reading it may take long.
    pub fn is_streamed(&self) -> bool {
        !matches!(self.source, Source::Bytes(_))
    }

    /// Fails unless exactly the announced bytes came. `dest` is for errors.
    pub fn write_to(&self, context: &Context, sink: &mut impl Write, dest: &Path) -> Result<()> {
        let (size, sha256) = checksum::measure(
            |consume| match self.source {
                Source::Bytes(bytes) => consume(bytes),
                Source::File(path) => checksum::each_chunk(context, path, consume),
                Source::Controller(index) => context.peer.upload(context, index, consume),
            },
            &mut |chunk| sink.write_all(chunk).or_cannot("write", dest),
        )?;
        if size == self.size && sha256 == self.sha256 {
            return Ok(());
        }
        Err(format!("the source of {} changed while it was read; run the step again", dest.display()).into())
    }
}
