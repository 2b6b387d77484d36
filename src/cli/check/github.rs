//! Workflow commands, which GitHub Actions shows as annotations on the lines of a pull request.

use std::fmt::Write;

use crate::diag::{Diagnostic, Severity, printable};

pub fn annotation(diagnostic: &Diagnostic) -> String {
    let mut line = String::from(match diagnostic.severity {
        Severity::Error => "::error ",
        Severity::Warning => "::warning ",
    });
    if let Some(span) = &diagnostic.span {
        let (file, end) = (span.source.name.trim_start_matches("./"), span.at_end());
        let _ = write!(line, "file={},line={},endLine={},", property(file), span.line(), end.line());
        // GitHub takes columns only within one line.
        if span.line() == end.line() {
            let _ = write!(line, "col={},endColumn={},", span.column(), end.column());
        }
    }
    let message =
        [diagnostic.message.clone()].into_iter().chain(diagnostic.advice()).collect::<Vec<_>>().join("\n");
    let _ = writeln!(line, "title={}::{}", property(diagnostic.code), data(&message));
    line
}

/// A line end would let the rest be read as a command of its own.
fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
