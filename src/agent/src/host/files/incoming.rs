//! The content of uploads, which the controller sends one after the other in one stream.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use super::Content;
use crate::host::{Chunk, Context, Result};

pub struct Incoming<'a> {
    context: &'a Context<'a>,
    /// `None` once the stream has ended.
    chunks: Option<Receiver<Chunk>>,
    chunk: Chunk,
    taken: u64,
    total: u64,
}

impl<'a> Incoming<'a> {
    /// Asks for those of the contents that did not come with the request. They must be read in this order.
    pub fn of<'c>(context: &'a Context, contents: impl IntoIterator<Item = &'c Content<'c>>) -> Result<Self> {
        let awaited =
            contents.into_iter().filter_map(|content| Some((content.upload_index()?, content.size)));
        let (indices, sizes): (Vec<_>, Vec<_>) = awaited.unzip();
        let total = sizes.iter().sum();
        let chunks = (total > 0).then(|| context.peer.request(context, indices)).transpose()?;
        Ok(Self { context, chunks, chunk: Chunk::default(), taken: 0, total })
    }

    /// Hands the next `size` bytes to `consume`. False if the stream is shorter or longer than was announced.
    pub(super) fn take(&mut self, size: u64, consume: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<bool> {
        let end = self.taken + size;
        while self.taken < end {
            let wanted = usize::try_from(end - self.taken).unwrap_or(usize::MAX);
            let at_hand = self.fill()?;
            let piece = at_hand.get(..wanted).unwrap_or(at_hand);
            let length = piece.len();
            if length == 0 {
                return Ok(false);
            }
            consume(piece)?;
            self.chunk.start += length;
            self.taken += length as u64;
            self.context.peer.transferred(self.taken, Some(self.total));
        }
        Ok(self.taken < self.total || self.fill()?.is_empty())
    }

    /// What has arrived and is unread. Empty at the end.
    fn fill(&mut self) -> Result<&[u8]> {
        if let Some(chunks) = self.chunks.as_ref().filter(|_| self.chunk.start == self.chunk.buffer.len()) {
            let received = chunks.recv_timeout(self.context.remaining().unwrap_or(Duration::MAX));
            self.context.check()?;
            self.chunk = received.map_err(|_| self.context.peer.abandon())?;
            self.chunks.take_if(|_| self.chunk.buffer.is_empty());
        }
        Ok(&self.chunk.buffer[self.chunk.start..])
    }
}
