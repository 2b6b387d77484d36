//! A file that is edited as text, whatever bytes it holds.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::{Content, Lock, Writer, Written, paths};
use crate::host::{Context, Result};

/// An edit holds its file in memory a few times over.
const MAX_BYTES: u64 = 256 << 20;

/// A byte that is not UTF-8 is edited as this private-use character plus its value.
const RAW_BYTES: u32 = 0x10_FE00;

/// Locked from when it is read until it is saved. A symbolic link is followed, and so stays a link.
pub struct Document {
    /// Empty for a file that does not exist.
    pub text: String,
    path: PathBuf,
    found: Option<Metadata>,
    _lock: Lock,
}

impl Document {
    pub fn open(context: &Context, path: &Path) -> Result<Self> {
        let path =
            if paths::require("path", path)?.is_symlink() { paths::resolve(path)? } else { path.into() };
        let lock = Lock::on(context, &path)?;
        let found = paths::inspect_file(&path)?;
        let bytes = found.as_ref().map(|_| paths::read(&path, MAX_BYTES, "edit")).transpose()?;
        Ok(Self { text: decode(&bytes.unwrap_or_default()), path, found, _lock: lock })
    }

    pub fn exists(&self) -> bool {
        self.found.is_some()
    }

    /// The byte order mark, if there is one, and the text after it.
    pub fn mark_and_body(&self) -> (&str, &str) {
        self.text.split_at(self.text.len() - self.text.trim_start_matches('\u{feff}').len())
    }

    /// Whether the file has line ends, and all of them are CRLF.
    pub fn is_crlf(&self) -> bool {
        self.text.contains("\r\n") && self.text.matches('\n').count() == self.text.matches("\r\n").count()
    }

    pub fn save(self, context: &Context, writer: &Writer, text: &str) -> Result<Written> {
        match &self.found {
            Some(found) if text == self.text => writer.keep(context, &self.path, found),
            found => {
                writer.replace(context, &self.path, found.as_ref(), &Content::bytes(&encode(text)), None)
            }
        }
    }
}

fn raw_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(RAW_BYTES)?.try_into().ok().filter(|byte: &u8| !byte.is_ascii())
}

fn decode(bytes: &[u8]) -> String {
    let stand_in = |&byte: &u8| char::from_u32(RAW_BYTES + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            // The file's own use of a stand-in must come back as it was too.
            match raw_byte(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(stand_in)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match raw_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}
