//! Files that `copy` decrypts on their way to a host. Their text never touches the controller's disk.

use std::path::{Path, PathBuf};

use rollplay_agent::protocol::UploadKind;

use crate::diag::file;
use crate::transport::{Work, off_thread};
use crate::value::{Secret, vault};

/// Such a file cannot stream. Its text is a quarter of its size.
const MAX_ENCRYPTED_BYTES: usize = 128 << 20;

/// Whether the file, or any file in the directory, is encrypted. What cannot be read is left to the upload.
pub async fn any_in(source: PathBuf) -> bool {
    let search = move || {
        let mut entries = walkdir::WalkDir::new(source).follow_links(true).into_iter().flatten();
        entries.any(|entry| vault::is_encrypted_file(entry.path()))
    };
    off_thread(search).await.unwrap_or(false)
}

/// Puts each encrypted file's text in its place, among uploads that were attached from `source`.
pub fn decrypt(work: &mut Work, source: &Path) -> Result<(), String> {
    for (upload, content) in work.request.uploads.iter_mut().zip(&mut work.contents) {
        let path = if upload.path.is_empty() { source.into() } else { source.join(&upload.path) };
        if matches!(upload.kind, UploadKind::Directory) || !vault::is_encrypted_file(&path) {
            continue;
        }
        let text = file::decode(file::read_bytes(&path, MAX_ENCRYPTED_BYTES)?, path.display())?;
        let plain = vault::decrypt(&text, &path.display().to_string()).map_err(|error| error.to_string())?;
        if let Ok(text) = str::from_utf8(&plain) {
            Secret::admit_those_in(&Secret::wrap(text.into()));
        }
        let mut alone = Work::default();
        alone.attach_bytes(plain);
        if let Some((described, bytes)) = alone.request.uploads.pop().zip(alone.contents.pop()) {
            (upload.kind, *content) = (described.kind, bytes);
        }
    }
    Ok(())
}
