use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::{Privacy, file};

/// The text of one file, without a byte order mark and with `\n` line ends.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    pub privacy: Privacy,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Arc<Self> {
        Self::with_privacy(name, text, Privacy::Code)
    }

    pub fn with_privacy(name: impl Into<String>, text: &str, privacy: Privacy) -> Arc<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Arc::new(Self { name: name.into(), text, privacy, line_starts })
    }

    /// The error is a whole sentence that names the file.
    pub fn read(path: &Path) -> Result<Arc<Self>, String> {
        Ok(Self::new(path.display().to_string(), &file::read_text(path)?))
    }

    /// Whether it is a file of the library that is built in.
    pub fn is_built_in(&self) -> bool {
        self.name.starts_with("std/")
    }

    /// Clamped to the text and to character boundaries, so any range is safe.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        Span { source: Arc::clone(self), start, end: self.text.ceil_char_boundary(range.end.max(start)) }
    }
}

#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn text(&self) -> &str {
        self.source.text.get(self.start..self.end).unwrap_or_default()
    }

    /// From the start of this span to the end of a later one.
    pub fn to(&self, last: &Self) -> Self {
        self.source.span(self.start..last.end)
    }

    /// The empty span just after this one.
    pub fn at_end(&self) -> Self {
        self.source.span(self.end..self.end)
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.source.line_starts.partition_point(|start| *start <= self.start)
    }

    /// In characters, counted from 1.
    pub fn column(&self) -> usize {
        self.source.text[self.line_start()..self.start].chars().count() + 1
    }

    /// The whole line on which the span starts.
    pub fn line_text(&self) -> &str {
        self.source.text[self.line_start()..].split('\n').next().unwrap_or_default()
    }

    pub(super) fn line_range(&self) -> Range<usize> {
        self.line_start()..self.line_start() + self.line_text().len()
    }

    fn line_start(&self) -> usize {
        self.source.line_starts[self.line() - 1]
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.source.name, self.line(), self.column())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
