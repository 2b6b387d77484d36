use std::sync::mpsc::Receiver;

use super::{Context, Failure, Result};
use crate::protocol::Stream;

/// The controller, as one request sees it.
pub trait Peer: Sync {
    /// Shows a command's output as it comes.
    fn output(&self, stream: Stream, bytes: &[u8]);

    /// Shows how far a transfer has come. It is cheap: call it for every piece.
    fn transferred(&self, bytes: u64, total: Option<u64>);

    /// Sends the next piece of a download. An empty one ends it.
    fn download(&self, chunk: &[u8]) -> Result<()>;

    /// Asks for the content of these uploads. An empty chunk ends it.
    fn request(&self, context: &Context, indices: Vec<usize>) -> Result<Receiver<Chunk>>;

    /// The failure for when those chunks stop coming.
    fn abandon(&self) -> Failure;
}

/// A piece of an upload, which may still lie in the frame that brought it.
#[derive(Default)]
pub struct Chunk {
    pub buffer: Vec<u8>,
    pub start: usize,
}
