use super::{Context, Result};
use crate::protocol::Stream;

/// The controller, as one request sees it.
pub trait Peer: Sync {
    /// Shows a command's output as it comes.
    fn output(&self, stream: Stream, bytes: &[u8]);

    /// Sends the next piece of a download. An empty one ends it.
    fn download(&self, chunk: &[u8]) -> Result<()>;

    /// Asks for the content of an upload, and hands each piece to `consume`.
    fn upload(
        &self,
        context: &Context,
        index: usize,
        consume: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()>;
}
