//! Writes frames to an agent. Requests and halts overtake file content.

use std::io;

use rollplay_agent::protocol::{BorrowedMessage, PADDING_BYTE, RequestId, ToAgent, encode};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::Content;
use super::channel::Input;
use super::concatenation::Concatenation;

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

    pub fn send_padding(&self) {
        let _ = self.urgent.send(Some(vec![PADDING_BYTE]));
    }

    /// Ends the agent's stdin, after all that was posted.
    pub fn close(&self) {
        let _ = self.urgent.send(None);
    }

    /// Sends these as one stream. It ends early at a file that cannot be read, which the agent notices.
    pub async fn upload(self, id: RequestId, contents: Vec<Content>) -> Result<(), String> {
        let sent = self.send_all(Concatenation::of(contents), id).await;
        let _ = self.send_frame(chunk(id, &[])).await;
        sent
    }

    async fn send_all(&self, mut stream: Concatenation, id: RequestId) -> Result<(), String> {
        loop {
            let frame;
            (stream, frame) = spawn_blocking(move || {
                let frame = stream.next(|piece| chunk(id, piece));
                (stream, frame)
            })
            .await
            .map_err(|error| error.to_string())?;
            let Some(frame) = frame? else { return Ok(()) };
            self.send_frame(frame).await?;
        }
    }

    async fn send_frame(&self, frame: Result<Vec<u8>, String>) -> Result<(), String> {
        self.content.send(frame?).await.map_err(|_| "the connection was closed".into())
    }
}

fn chunk(id: RequestId, piece: &[u8]) -> Result<Vec<u8>, String> {
    encode(&BorrowedMessage::Chunk(id, piece)).map_err(|error| error.to_string())
}
