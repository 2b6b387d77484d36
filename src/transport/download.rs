//! A fetched file on its way to the controller's disk.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

/// Dropping it removes what has arrived.
pub struct Download {
    path: PathBuf,
    /// `None` before the first piece. After an error the rest is discarded.
    partial: Option<io::Result<NamedTempFile>>,
    whole: bool,
}

impl Download {
    pub fn to(path: PathBuf) -> Self {
        Self { path, partial: None, whole: false }
    }

    pub fn has_begun(&self) -> bool {
        self.partial.is_some()
    }

    pub fn is_whole(&self) -> bool {
        self.whole
    }

    /// An empty piece is the last.
    pub async fn append(&mut self, piece: Vec<u8>) {
        self.whole = piece.is_empty();
        let (partial, path) = (self.partial.take(), self.path.clone());
        let write = move || {
            let mut file = partial.unwrap_or_else(|| create_beside(&path))?;
            file.as_file_mut().write_all(&piece).map(|()| file)
        };
        self.partial = Some(spawn_blocking(write).await.unwrap_or_else(|error| Err(error.into())));
    }

    /// Puts the file in its place.
    pub async fn keep(self) -> Result<(), String> {
        let Self { path, partial, whole } = self;
        let failed = format!("cannot write {} on the controller", path.display());
        let Some(partial) = partial.filter(|_| whole) else {
            return Err(format!("{failed}: the host did not send the whole file"));
        };
        let kept = spawn_blocking(move || persist(partial?, &path)).await;
        kept.unwrap_or_else(|error| Err(error.into())).map_err(|error| format!("{failed}: {error}"))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Readable by its owner alone, as it may be a key or a database.
fn create_beside(path: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    tempfile::Builder::new().prefix(".rollplay-").tempfile_in(folder_of(path))
}

fn persist(file: NamedTempFile, path: &Path) -> io::Result<()> {
    if let Some(old) = path.metadata().ok().filter(fs::Metadata::is_file) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    // Makes the rename durable, on the file systems that can.
    let _ = fs::File::open(folder_of(path)).and_then(|folder| folder.sync_all());
    Ok(())
}
