//! A file that is edited as text, whatever bytes it holds.

use std::borrow::Cow;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::{Attributes, Draft, Lock, Writer, Written, paths};
use crate::encoding::Encoding;
use crate::host::{Context, Failure, Result};

/// An edit holds its file in memory.
const MAX_BYTES: u64 = 256 << 20;

/// A byte that is not UTF-8 is edited as this private-use character plus its value.
const RAW_BYTES: u32 = 0x10_FE00;
/// In UTF-8, each of those characters starts with this.
const RAW_LEAD: u8 = 0xF4;

/// Locked from when it is read until it is saved. A symbolic link is followed, and so stays a link.
pub struct Document {
    /// Empty for a file that does not exist.
    pub text: String,
    pub(super) path: PathBuf,
    pub(super) found: Option<Metadata>,
    encoding: Encoding,
    _lock: Lock,
}

impl Document {
    pub fn open(context: &Context, path: &Path) -> Result<Self> {
        Self::open_as(context, path, Encoding::Utf8, true)
    }

    /// Without `follow`, a symbolic link is read through, and a change replaces it.
    pub fn open_as(context: &Context, path: &Path, encoding: Encoding, follow: bool) -> Result<Self> {
        let is_link = paths::require("path", path)?.is_symlink();
        let path = if is_link && follow { paths::resolve(path)? } else { path.into() };
        let lock = Lock::on(context, &path)?;
        let found = paths::inspect_file(&path)?;
        let bytes =
            found.as_ref().map(|_| paths::read(&path, MAX_BYTES, "edit")).transpose()?.unwrap_or_default();
        if is_wide(&bytes) {
            let remedy = "convert it to UTF-8 with `iconv`, or replace it with `copy`";
            return Err(
                format!("cannot edit {}: it is UTF-16 or UTF-32 text; {remedy}", path.display()).into()
            );
        }
        let text = encoding.decode(&bytes).unwrap_or_else(|| decode(bytes));
        Ok(Self { text, path, found, encoding, _lock: lock })
    }

    /// With `create`, makes the directories that it lacks.
    pub fn open_or_create(context: &Context, path: &Path, create: bool, follow: bool) -> Result<Self> {
        if create {
            Attributes::default().make_directories(context, paths::parent(path))?;
        }
        Self::open_as(context, path, Encoding::Utf8, follow)
    }

    /// The failure of a module that was not told to create the file.
    pub fn absence(&self) -> Failure {
        format!("{}; set create=true to create it", paths::missing(&self.path)).into()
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

    /// The lines without their ends, for [`Self::save_lines`].
    pub fn lines(&self) -> Vec<String> {
        self.mark_and_body().1.split_terminator(self.line_end()).map(str::to_owned).collect()
    }

    fn line_end(&self) -> &'static str {
        if self.is_crlf() { "\r\n" } else { "\n" }
    }

    pub fn save_lines(self, context: &Context, writer: &Writer, lines: &[String]) -> Result<Written> {
        let end = self.line_end();
        let ended = lines.iter().flat_map(|line| [line, end]);
        let text: String = std::iter::once(self.mark_and_body().0).chain(ended).collect();
        // A last line that lacks its end is no reason to write.
        let text = if self.lines() == lines { self.text.clone() } else { text };
        self.save(context, writer, &text)
    }

    pub fn save(self, context: &Context, writer: &Writer, text: &str) -> Result<Written> {
        let mut draft = self.draft(context, writer);
        draft.push(text)?;
        draft.save()
    }

    /// For new text that comes in pieces, and so is never in memory as a whole.
    pub fn draft<'a>(&'a self, context: &'a Context, writer: &'a Writer) -> Draft<'a> {
        Draft::new(self, context, writer)
    }

    /// The bytes that the file holds for this text.
    pub(super) fn encode<'t>(&self, text: &'t str) -> Result<Cow<'t, [u8]>, String> {
        Ok(match self.encoding {
            Encoding::Utf8 if !text.as_bytes().contains(&RAW_LEAD) => text.as_bytes().into(),
            Encoding::Utf8 => encode(text).into(),
            other => other.encode(text)?.into(),
        })
    }
}

/// By its byte order mark, or else by the zero beside each ASCII character, of which any script has some.
fn is_wide(bytes: &[u8]) -> bool {
    let (units, odd) = bytes.as_chunks::<2>();
    let has_zeros_at = |side: usize| {
        units.iter().filter(|unit| unit[side] == 0 && unit[1 - side] != 0).count() >= (units.len() / 8).max(2)
    };
    let has_mark = matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 0, 0xFE, 0xFF, ..]);
    has_mark || (odd.is_empty() && bytes.contains(&0) && (has_zeros_at(0) || has_zeros_at(1)))
}

fn raw_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(RAW_BYTES)?.try_into().ok().filter(|byte: &u8| !byte.is_ascii())
}

fn decode(bytes: Vec<u8>) -> String {
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if !text.as_bytes().contains(&RAW_LEAD) => return text,
        Ok(text) => text.into_bytes(),
        Err(invalid) => invalid.into_bytes(),
    };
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
