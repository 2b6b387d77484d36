//! Describes a file, a tree or some bytes of the controller's as a request's uploads.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rollplay_agent::protocol::{Body, CHUNK_BYTES, Upload, UploadKind};

use super::digest::{self, Digests};
use super::{Content, Work};

/// What travels inside one request saves a round trip, but is sent even if the host has it already.
const INLINE_BUDGET: usize = 4 * CHUNK_BYTES;

impl Work {
    /// Attaches a file, or a directory with all that is in it. Symbolic links are followed.
    pub async fn attach_path(&mut self, path: &Path) -> Result<(), String> {
        let root = path.to_owned();
        let walk = move || {
            let mut tree = Tree { entries: vec![], inline_budget: INLINE_BUDGET, ancestors: vec![] };
            tree.add(&root, "").map(|()| tree.entries)
        };
        let entries = digest::off_thread(walk).await.map_err(unreadable(path))??;
        for (upload, content) in entries {
            self.attach(upload, content);
        }
        Ok(())
    }

    pub fn attach_bytes(&mut self, bytes: Vec<u8>) {
        let (kind, content) = describe_bytes(bytes);
        self.attach(Upload { path: String::new(), mode: 0o644, kind }, content);
    }

    fn attach(&mut self, upload: Upload, content: Content) {
        self.request.uploads.push(upload);
        self.contents.push(content);
    }
}

fn describe_bytes(bytes: Vec<u8>) -> (UploadKind, Content) {
    let size = bytes.len() as u64;
    if bytes.len() < CHUNK_BYTES {
        (UploadKind::File { size, sha256: digest::sha256(&bytes), body: Body::Inline(bytes) }, Content::None)
    } else {
        (on_request(size, digest::of_bytes(&bytes)), Content::Bytes(bytes.into()))
    }
}

fn on_request(size: u64, Digests { sha256, sha1, crc32 }: Digests) -> UploadKind {
    UploadKind::File { size, sha256, body: Body::OnRequest { sha1, crc32 } }
}

pub(super) fn unreadable(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot read {} on the controller: {error}", path.display())
}

struct Tree {
    entries: Vec<(Upload, Content)>,
    inline_budget: usize,
    /// Device and inode of each directory being walked, to catch a link that leads back up.
    ancestors: Vec<(u64, u64)>,
}

impl Tree {
    fn add(&mut self, path: &Path, relative: &str) -> Result<(), String> {
        let metadata = path.metadata().map_err(|error| match fs::read_link(path) {
            Ok(target) => format!("{} links to {}: {error}", path.display(), target.display()),
            Err(_) => unreadable(path)(error),
        })?;
        let (kind, content) = if metadata.is_dir() {
            (UploadKind::Directory, Content::None)
        } else if metadata.is_file() {
            self.describe_file(path, &metadata).map_err(unreadable(path))?
        } else {
            return Err(format!("{} is neither a regular file nor a directory", path.display()));
        };
        self.entries.push((Upload { path: relative.into(), mode: metadata.mode() & 0o7777, kind }, content));
        if metadata.is_dir() { self.add_children(path, relative, &metadata) } else { Ok(()) }
    }

    fn add_children(&mut self, directory: &Path, relative: &str, metadata: &Metadata) -> Result<(), String> {
        let identity = (metadata.dev(), metadata.ino());
        if self.ancestors.contains(&identity) {
            return Err(format!("{} links to a directory that contains it", directory.display()));
        }
        self.ancestors.push(identity);
        let mut names = fs::read_dir(directory)
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>())
            .map_err(unreadable(directory))?;
        names.sort();
        for name in names {
            let path = directory.join(&name);
            let name = name.to_str().ok_or_else(|| format!("the name of {} is not UTF-8", path.display()))?;
            self.add(&path, &if relative.is_empty() { name.into() } else { format!("{relative}/{name}") })?;
        }
        self.ancestors.pop();
        Ok(())
    }

    fn describe_file(&mut self, path: &Path, metadata: &Metadata) -> io::Result<(UploadKind, Content)> {
        if metadata.len() < CHUNK_BYTES.min(self.inline_budget) as u64 {
            let bytes = fs::read(path)?;
            self.inline_budget = self.inline_budget.saturating_sub(bytes.len());
            return Ok(describe_bytes(bytes));
        }
        Ok((on_request(metadata.len(), digest::of_file(path, metadata)?), Content::File(path.into())))
    }
}
