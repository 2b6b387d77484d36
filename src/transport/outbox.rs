//! Writes frames to an agent. Requests and halts overtake file content.

use std::io;
use std::path::PathBuf;
use std::rc::Rc;

use rollplay_agent::pieces::Pieces;
use rollplay_agent::protocol::{CHUNK_BYTES, Lent, NUDGE, RequestId, ToAgent, encode};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::Content;
use super::attach::unreadable;
use super::channel::Input;

/// Frames that are ready together go out in one write of about this size at most.
const BATCH_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub struct Outbox {
    /// `None` ends the agent's stdin.
    urgent: mpsc::UnboundedSender<Option<Vec<u8>>>,
    content: mpsc::Sender<Vec<u8>>,
}

impl Outbox {
    /// The future does the writing, until the outbox is closed or a write fails.
    pub fn new(mut input: Input) -> (Self, impl Future<Output = io::Result<()>>) {
        let (urgent, mut urgent_frames) = mpsc::unbounded_channel::<Option<Vec<u8>>>();
        let (content, mut content_frames) = mpsc::channel(1);
        let writer = async move {
            let mut open = true;
            while open {
                let frame = tokio::select! {
                    biased;
                    frame = urgent_frames.recv() => frame.flatten(),
                    frame = content_frames.recv() => frame,
                };
                let Some(mut batch) = frame else { break };
                while open && batch.len() < BATCH_BYTES {
                    match urgent_frames.try_recv() {
                        Ok(Some(frame)) => batch.extend(frame),
                        Ok(None) => open = false,
                        Err(_) => break,
                    }
                }
                input.write_all(&batch).await?;
            }
            Ok(())
        };
        (Self { urgent, content }, writer)
    }

    /// Fails only if the message is too long. A broken link is the reader's to notice.
    pub fn post(&self, message: &ToAgent) -> Result<(), String> {
        let _ = self.urgent.send(Some(encode(message).map_err(|error| error.to_string())?));
        Ok(())
    }

    pub fn nudge(&self) {
        let _ = self.urgent.send(Some(vec![NUDGE]));
    }

    /// Ends the agent's stdin, after all that was posted.
    pub fn close(&self) {
        let _ = self.urgent.send(None);
    }

    /// Sends one upload. Content that cannot be read ends early, which the agent notices by its hash.
    pub async fn upload(self, id: RequestId, content: Rc<Content>) -> Result<(), String> {
        let sent = match &*content {
            Content::None => Ok(()),
            Content::Bytes(bytes) => self.send_bytes(id, bytes).await.map_err(|error| error.to_string()),
            Content::File(path) => self.send_file(id, path.clone()).await.map_err(unreadable(path)),
        };
        let _ = self.send_chunk(chunk(id, &[])).await;
        sent
    }

    async fn send_bytes(&self, id: RequestId, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.chunks(CHUNK_BYTES) {
            self.send_chunk(chunk(id, piece)).await?;
        }
        Ok(())
    }

    async fn send_file(&self, id: RequestId, path: PathBuf) -> io::Result<()> {
        let mut pieces = spawn_blocking(move || Pieces::open(&path)).await??;
        loop {
            let frame;
            (pieces, frame) = spawn_blocking(move || {
                let frame = pieces.read().map(|piece| (!piece.is_empty()).then(|| chunk(id, piece)));
                (pieces, frame)
            })
            .await?;
            let Some(frame) = frame? else { return Ok(()) };
            self.send_chunk(frame).await?;
        }
    }

    async fn send_chunk(&self, frame: io::Result<Vec<u8>>) -> io::Result<()> {
        self.content.send(frame?).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

fn chunk(id: RequestId, piece: &[u8]) -> io::Result<Vec<u8>> {
    encode(&Lent::Chunk(id, piece)).map_err(io::Error::other)
}
