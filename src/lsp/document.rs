//! An open text, and the protocol's names for places: URIs, and columns in UTF-16 units.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::{Value as Json, json};

use super::stdlib_copy;
use crate::diag::{Source, Span};
use crate::expr::Directory;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Document {
    pub uri: String,
    pub version: Option<i64>,
    /// As the editor has it.
    pub text: String,
    pub source: Arc<Source>,
    /// Absolute, so that only the standard library's files have relative names.
    pub directory: Directory,
}

impl Document {
    pub fn new(uri: &str, text: &str, version: Option<i64>) -> Self {
        let unsaved = || std::env::current_dir().unwrap_or_else(|_| "/".into()).join("untitled");
        let path = path_of(uri).unwrap_or_else(unsaved);
        let directory = Directory::Disk(path.parent().unwrap_or(&path).into());
        let source = Source::new(path.display().to_string(), text);
        Self { uri: uri.into(), version, text: text.into(), source, directory }
    }

    pub fn holds(&self, span: &Span) -> bool {
        span.source.name == self.source.name
    }

    /// A position past the end of its line, or of the text, is that end.
    pub fn offset(&self, position: &Json) -> Option<usize> {
        let number = |key| usize::try_from(position.get(key)?.as_u64()?).ok();
        let (line, text) = (number("line")?, &self.source.text);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let mut units = number("character")?.saturating_sub(self.hidden_units(line));
        let passed = text[start..].chars().take_while(|character| {
            let fits = *character != '\n' && units >= character.len_utf16();
            units = units.saturating_sub(character.len_utf16());
            fits
        });
        Some(start + passed.map(char::len_utf8).sum::<usize>())
    }

    pub fn range(&self, span: &Span) -> Json {
        let [start, end] = [span.start, span.end].map(|offset| {
            let place = span.source.span(offset..offset);
            let before = place.line_text().chars().take(place.column() - 1);
            let line = place.line() - 1;
            let hidden = if self.holds(span) { self.hidden_units(line) } else { 0 };
            json!({"line": line, "character": before.map(char::len_utf16).sum::<usize>() + hidden})
        });
        json!({"start": start, "end": end})
    }

    /// Of a span in any file. The error is a whole sentence.
    pub fn location(&self, span: &Span) -> Result<Json, String> {
        let path = Path::new(&span.source.name);
        let uri = match path.strip_prefix("std") {
            _ if self.holds(span) => self.uri.clone(),
            Ok(embedded) => uri_of(&stdlib_copy::directory()?.join(embedded)),
            Err(_) => uri_of(&path.canonicalize().unwrap_or_else(|_| path.into())),
        };
        Ok(json!({"uri": uri, "range": self.range(span)}))
    }

    /// The editor counts a byte order mark, which the source has dropped.
    fn hidden_units(&self, line: usize) -> usize {
        usize::from(line == 0 && self.text.starts_with('\u{feff}'))
    }
}

fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let path = rest.strip_prefix("//").map_or(Some(rest), |rest| Some(&rest[rest.find('/')?..]))?;
    Some(PathBuf::from(OsStr::from_bytes(&percent_decode_str(path).collect::<Vec<u8>>())))
        .filter(|path| path.is_absolute())
}

fn uri_of(path: &Path) -> String {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED))
}
