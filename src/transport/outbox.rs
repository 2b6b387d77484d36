//! Writes frames to an agent. Requests and halts overtake file content.

use std::io;
use std::rc::Rc;

use rollplay_agent::protocol::{CHUNK_BYTES, NUDGE, RequestId, ToAgent, encode};
use tokio::fs::File;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;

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
            Content::Bytes(bytes) => self.stream(id, &bytes[..]).await.map_err(|error| error.to_string()),
            Content::File(path) => {
                async { self.stream(id, File::open(path).await?).await }.await.map_err(unreadable(path))
            }
        };
        let _ = self.chunk(id, vec![]).await;
        sent
    }

    async fn stream(&self, id: RequestId, mut source: impl AsyncRead + Unpin) -> io::Result<()> {
        loop {
            let mut piece = Vec::with_capacity(CHUNK_BYTES);
            if source.read_buf(&mut piece).await? == 0 {
                return Ok(());
            }
            self.chunk(id, piece).await?;
        }
    }

    async fn chunk(&self, id: RequestId, piece: Vec<u8>) -> io::Result<()> {
        let frame = encode(&ToAgent::Chunk(id, piece)).map_err(io::Error::other)?;
        self.content.send(frame).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}
