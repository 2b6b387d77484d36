//! A document's new text, written out as it is made.

use std::io::Write;

use super::preview::{self, MAX_DIFF_BYTES};
use super::staged::Staged;
use super::{Document, Writer, Written};
use crate::host::{Context, OrFail, Result};
use crate::protocol::CHUNK_BYTES;

pub struct Draft<'a> {
    document: &'a Document,
    context: &'a Context<'a>,
    writer: &'a Writer,
    /// While all that was pushed is how the old text starts, its length. Until then nothing is written.
    unchanged: Option<usize>,
    /// Holds all of a text that is small enough for a diff.
    buffer: Vec<u8>,
    size: u64,
    staged: Option<Staged>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(document: &'a Document, context: &'a Context, writer: &'a Writer) -> Self {
        Self { document, context, writer, unchanged: Some(0), buffer: Vec::new(), size: 0, staged: None }
    }

    pub fn push(&mut self, text: &str) -> Result<()> {
        if let Some(length) = &mut self.unchanged
            && self.document.text[*length..].starts_with(text)
        {
            *length += text.len();
            return Ok(());
        }
        self.catch_up()?;
        self.write(text)
    }

    /// Whether what was pushed is other than the old text.
    pub fn differs(&self) -> bool {
        self.unchanged != Some(self.document.text.len())
    }

    pub fn save(mut self) -> Result<Written> {
        let (Document { path, found, .. }, context) = (self.document, self.context);
        if let Some(found) = found.as_ref().filter(|_| !self.differs()) {
            return self.writer.keep(context, path, found);
        }
        self.catch_up()?;
        let shown = context.diff.then(|| match self.size {
            ..=MAX_DIFF_BYTES => preview::of_bytes(&self.buffer),
            size => preview::too_large(size, "new"),
        });
        self.flush()?;
        self.writer.replace(context, path, found.as_ref(), self.staged, shown)
    }

    fn catch_up(&mut self) -> Result<()> {
        let old = &self.document.text;
        self.unchanged.take().map_or(Ok(()), |length| self.write(&old[..length]))
    }

    fn write(&mut self, mut text: &str) -> Result<()> {
        while !text.is_empty() {
            let piece;
            (piece, text) = text.split_at(text.floor_char_boundary(CHUNK_BYTES));
            let bytes = self.document.encode(piece).or_cannot("write", &self.document.path)?;
            self.buffer.extend_from_slice(&bytes);
            self.size += bytes.len() as u64;
            if self.size > MAX_DIFF_BYTES && self.buffer.len() >= CHUNK_BYTES {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let path = &self.document.path;
        self.context.check()?;
        if self.staged.is_none() && !self.context.dry {
            self.staged = Some(self.writer.stage(path)?);
        }
        if let Some(staged) = &mut self.staged {
            staged.partial.file.write_all(&self.buffer).or_cannot("write", path)?;
        }
        self.buffer.clear();
        Ok(())
    }
}
