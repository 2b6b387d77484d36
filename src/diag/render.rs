//! Draws a diagnostic with miette.

use std::fmt::Write;
use std::ops::Range;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents,
    Report, SourceCode, SourceSpan, SpanContents,
};

use super::{Diagnostic, Severity, Span};

/// How many bytes of a very long line are shown on each side of the place.
const REACH: usize = 160;

impl Diagnostic {
    /// The message with its source line, safe to print on a terminal. Ends in a newline.
    pub fn render(&self, colour: bool) -> String {
        let severity = match self.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
        };
        let mut drawn = MietteDiagnostic::new(printable(&self.message)).with_severity(severity);
        let excerpt = self.span.as_ref().map(Excerpt::around);
        if let Some(excerpt) = &excerpt {
            drawn = drawn.with_label(LabeledSpan::new_primary_with_span(None, excerpt.underlined()));
        }
        let help: Vec<String> = self.advice().collect();
        if !help.is_empty() {
            drawn = drawn.with_help(printable(&help.join("\n")));
        }
        let report = match excerpt {
            Some(excerpt) => Report::new(drawn).with_source_code(excerpt),
            None => Report::new(drawn),
        };
        let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
        let mut text = String::new();
        if handler.render_report(&mut text, report.as_ref()).is_err() {
            return format!("{}\n", printable(&self.message));
        }
        text
    }
}

/// One line and none of its neighbours, which in an inventory may hold passwords.
struct Excerpt {
    place: Span,
    /// Of the text, in the source.
    range: Range<usize>,
    text: String,
}

impl Excerpt {
    fn around(place: &Span) -> Self {
        let line = place.line_range();
        let near = line.start.max(place.start.saturating_sub(REACH))..line.end.min(place.start + REACH);
        let shown = place.source.span(near);
        // The space gives a place at the end of the line something to point at.
        Self { place: place.clone(), range: shown.start..shown.end, text: blanked(&shown.redacted()) + " " }
    }

    fn underlined(&self) -> Range<usize> {
        let start = self.place.start - self.range.start;
        let end = self.place.end.min(self.range.end) - self.range.start;
        start..self.text.ceil_char_boundary(end.max(start + 1))
    }
}

impl SourceCode for Excerpt {
    /// miette asks without context for the heading's column, and with context for the text.
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        before: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (name, whole) = (printable(&self.place.source.name), (0..self.text.len()).into());
        let column = if before == 0 { self.place.column() - 1 } else { 0 };
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            self.text.as_bytes(),
            whole,
            self.place.line() - 1,
            column,
            1,
        )))
    }
}

fn drives_terminal(character: char) -> bool {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// Keeps every byte offset, so that spans still fit.
fn blanked(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if drives_terminal(character) {
            out.extend(std::iter::repeat_n('?', character.len_utf8()));
        } else {
            out.push(character);
        }
    }
    out
}

/// Spells out control characters other than newline and tab, so that text cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if drives_terminal(character) {
            let _ = write!(out, "{}", character.escape_default());
        } else {
            out.push(character);
        }
    }
    out
}
