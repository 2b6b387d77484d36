//! Reads uploads one after the other, so that small files share a chunk.

use std::path::PathBuf;
use std::sync::Arc;

use rollplay_agent::pieces::Pieces;
use rollplay_agent::protocol::CHUNK_BYTES;

use super::Content;
use super::attach::unreadable;

pub struct Concatenation {
    waiting: std::vec::IntoIter<Content>,
    open: Option<Open>,
}

enum Open {
    /// With how many of them have been read.
    Bytes(Arc<[u8]>, usize),
    File(Pieces, PathBuf),
}

impl Concatenation {
    pub fn of(contents: Vec<Content>) -> Self {
        Self { waiting: contents.into_iter(), open: None }
    }

    /// Hands the next chunk to `consume`, unless all has been read. Blocks.
    pub fn next<T>(&mut self, consume: impl FnOnce(&[u8]) -> T) -> Result<Option<T>, String> {
        let mut gathered = Vec::new();
        while gathered.len() < CHUNK_BYTES {
            let piece = match &mut self.open {
                Some(Open::File(pieces, path)) => pieces.read().map_err(unreadable(path))?,
                Some(Open::Bytes(bytes, read)) => {
                    let piece = bytes[*read..].chunks(CHUNK_BYTES).next().unwrap_or_default();
                    *read += piece.len();
                    piece
                }
                None => &[],
            };
            if gathered.is_empty() && piece.len() == CHUNK_BYTES {
                return Ok(Some(consume(piece)));
            }
            gathered.extend_from_slice(piece);
            if piece.is_empty() {
                self.open = match self.waiting.next() {
                    Some(Content::File(path)) => {
                        Some(Open::File(Pieces::open(&path).map_err(unreadable(&path))?, path))
                    }
                    Some(Content::Bytes(bytes)) => Some(Open::Bytes(bytes, 0)),
                    Some(Content::None) => None,
                    None => break,
                };
            }
        }
        Ok((!gathered.is_empty()).then(|| consume(&gathered)))
    }
}
