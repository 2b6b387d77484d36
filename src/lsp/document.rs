//! An open text, and the protocol's names for places: URIs, and columns in UTF-16 units.

use std::path::Path;
use std::sync::Arc;

use lsp_types::{Location, Position, Range, Url};

use super::stdlib_copy;
use crate::diag::{Source, Span};
use crate::expr::Directory;

pub struct Document {
    pub uri: Url,
    pub version: i32,
    /// As the editor has it.
    pub text: String,
    pub source: Arc<Source>,
    /// Absolute, so that only the standard library's files have relative names.
    pub directory: Directory,
}

impl Document {
    pub fn new(uri: Url, text: String, version: i32) -> Self {
        let unsaved = || std::env::current_dir().unwrap_or_else(|_| "/".into()).join("untitled");
        let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file").unwrap_or_else(unsaved);
        let directory = Directory::Disk(path.parent().unwrap_or(&path).into());
        let source = Source::new(path.display().to_string(), &text);
        Self { uri, version, text, source, directory }
    }

    pub fn holds(&self, span: &Span) -> bool {
        span.source.name == self.source.name
    }

    /// A position past the end of its line, or of the text, is that end.
    pub fn offset(&self, position: Position) -> usize {
        let (line, text) = (position.line as usize, &self.source.text);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let mut units = (position.character as usize).saturating_sub(self.hidden_units(line));
        let passed = text[start..].chars().take_while(|character| {
            let fits = *character != '\n' && units >= character.len_utf16();
            units = units.saturating_sub(character.len_utf16());
            fits
        });
        start + passed.map(char::len_utf8).sum::<usize>()
    }

    pub fn range(&self, span: &Span) -> Range {
        let [start, end] = [span.start, span.end].map(|offset| {
            let place = span.source.span(offset..offset);
            let before = place.line_text().chars().take(place.column() - 1);
            let line = place.line() - 1;
            let hidden = if self.holds(span) { self.hidden_units(line) } else { 0 };
            let [line, character] = [line, before.map(char::len_utf16).sum::<usize>() + hidden]
                .map(|number| u32::try_from(number).unwrap_or(u32::MAX));
            Position { line, character }
        });
        Range { start, end }
    }

    /// Of a span in any file. The error is a whole sentence.
    pub fn location(&self, span: &Span) -> Result<Location, String> {
        let path = Path::new(&span.source.name);
        let uri = match path.strip_prefix("std") {
            _ if self.holds(span) => Ok(self.uri.clone()),
            Ok(embedded) => Url::from_file_path(stdlib_copy::directory()?.join(embedded)),
            Err(_) => Url::from_file_path(path.canonicalize().unwrap_or_else(|_| path.into())),
        };
        let uri = uri.map_err(|()| format!("{} is not an absolute path", path.display()))?;
        Ok(Location { uri, range: self.range(span) })
    }

    /// The editor counts a byte order mark, which the source has dropped.
    fn hidden_units(&self, line: usize) -> usize {
        usize::from(line == 0 && self.text.starts_with('\u{feff}'))
    }
}
