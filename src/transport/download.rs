//! A fetched file on its way to the controller's disk.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rollplay_agent::modules::SizeLimit;
use rollplay_agent::partial::{PartialFile, parent};
use rollplay_agent::protocol::Request;
use tokio::task::spawn_blocking;

/// Dropping it removes what has arrived.
pub struct Download {
    path: PathBuf,
    limit: SizeLimit,
    received: u64,
    /// `None` before the first piece. After an error the rest is discarded.
    partial: Option<Result<PartialFile, String>>,
    whole: bool,
}

impl Download {
    /// `None` in a dry run, which writes nothing whatever the host sends.
    pub fn to(path: PathBuf, request: &Request) -> Option<Self> {
        let limit = SizeLimit(request.args.get("max_size").and_then(serde_json::Value::as_u64));
        (!request.dry).then_some(Self { path, limit, received: 0, partial: None, whole: false })
    }

    pub fn has_begun(&self) -> bool {
        self.partial.is_some()
    }

    pub fn is_whole(&self) -> bool {
        self.whole
    }

    /// An empty piece is the last. Only the first piece that cannot be stored gives an error.
    pub async fn append(&mut self, piece: Vec<u8>) -> Result<(), String> {
        self.whole = piece.is_empty();
        self.received = self.received.saturating_add(piece.len() as u64);
        if matches!(self.partial, Some(Err(_))) {
            return Ok(());
        }
        let partial = self.partial.take().and_then(Result::ok);
        let write = move |path: &Path| {
            let mut partial = partial.map_or_else(|| create_beside(path), Ok)?;
            partial.file.write_all(&piece).map(|()| partial)
        };
        let written = match self.limit.check(self.received) {
            Ok(()) => on_disk(&self.path, write).await,
            Err(excess) => Err(excess),
        };
        self.partial.insert(written).as_ref().map(|_| ()).map_err(Clone::clone)
    }

    /// Puts the file in its place.
    pub async fn keep(self) -> Result<(), String> {
        match self.partial.transpose()?.filter(|_| self.whole) {
            Some(partial) => on_disk(&self.path, |path| persist(partial, path)).await,
            None => Err(unwritable(&self.path, "the host did not send the whole file")),
        }
    }
}

async fn on_disk<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> Result<T, String> {
    let owned = path.to_owned();
    let done = spawn_blocking(move || work(&owned)).await.unwrap_or_else(|error| Err(error.into()));
    done.map_err(|error| unwritable(path, &error.to_string()))
}

fn unwritable(path: &Path, reason: &str) -> String {
    format!("cannot write {} on the controller: {reason}", path.display())
}

fn create_beside(path: &Path) -> io::Result<PartialFile> {
    fs::create_dir_all(parent(path))?;
    PartialFile::new(parent(path), "")
}

/// A new file stays private, as it may be a key or a database.
fn persist(mut partial: PartialFile, path: &Path) -> io::Result<()> {
    if let Some(old) = path.metadata().ok().filter(fs::Metadata::is_file) {
        partial.file.set_permissions(old.permissions())?;
    }
    partial.persist(path)
}
