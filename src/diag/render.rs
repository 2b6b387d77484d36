//! Draws a diagnostic with miette.

use std::fmt::Write;
use std::sync::Arc;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report};

use super::{Diagnostic, Severity, Span};

impl Diagnostic {
    /// The message with its source lines, safe to print on a terminal. Ends in a newline.
    pub fn render(&self, colour: bool) -> String {
        let severity = match self.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
        };
        let mut drawn = MietteDiagnostic::new(printable(&self.message)).with_severity(severity);
        let mut help: Vec<String> = self.help.iter().cloned().collect();
        if let Some(span) = &self.span {
            let at = first_line(span);
            drawn = drawn.with_label(LabeledSpan::new_primary_with_span(None, at));
        }
        for (span, text) in &self.notes {
            // Only a near neighbour shares the snippet; miette would name the file by the first label.
            match &self.span {
                Some(main) if Arc::ptr_eq(&main.source, &span.source) && main.line() == span.line() => {
                    drawn = drawn.and_label(LabeledSpan::at(first_line(span), printable(text)));
                }
                _ => help.push(format!("{text} at {span}")),
            }
        }
        if !help.is_empty() {
            drawn = drawn.with_help(printable(&help.join("\n")));
        }
        let mut report = Report::new(drawn);
        if let Some(Span { source, .. }) = &self.span {
            report =
                report.with_source_code(NamedSource::new(printable(&source.name), blanked(&source.text)));
        }
        let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_context_lines(0);
        let mut text = String::new();
        if handler.render_report(&mut text, report.as_ref()).is_err() {
            return format!("{}\n", printable(&self.message));
        }
        text
    }
}

fn first_line(span: &Span) -> std::ops::Range<usize> {
    span.start..span.start + span.text().find('\n').unwrap_or(span.text().len())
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
