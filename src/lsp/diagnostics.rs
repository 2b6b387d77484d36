//! What `check` says of a document.

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString};

use super::document::Document;
use super::library::Library;
use crate::diag::{Diagnostic, Severity, Span};
use crate::lint::diagnose;
use crate::syntax::parse_leniently;

pub fn diagnostics(document: &Document) -> Vec<lsp_types::Diagnostic> {
    let mut libraries = None;
    let mut found = Vec::new();
    for mistake in diagnose(&document.source, document.directory.clone()) {
        let mut places = mistake.span.iter().chain(mistake.notes.iter().map(|(span, _)| span));
        let here = match places.find(|span| document.holds(span)) {
            Some(span) => span.clone(),
            // A library's warnings are for when that is open, but its errors stop this file too.
            None if mistake.severity == Severity::Warning => continue,
            None => {
                let libraries = libraries.get_or_insert_with(|| {
                    Library::all_used_by(&parse_leniently(&document.source), &document.directory)
                });
                let is_there =
                    |library: &&Library| mistake.span.as_ref().is_some_and(|span| library.holds(span));
                libraries
                    .iter()
                    .find(is_there)
                    .map_or_else(|| document.source.span(0..0), |library| library.through.clone())
            }
        };
        found.push(diagnostic(document, &mistake, &here));
    }
    found
}

fn diagnostic(document: &Document, mistake: &Diagnostic, here: &Span) -> lsp_types::Diagnostic {
    let elsewhere = mistake.span.as_ref().filter(|span| !document.holds(span));
    let place = elsewhere.map(|span| format!("{span}: ")).unwrap_or_default();
    let help = mistake.help.as_ref().map(|help| format!("\n{help}")).unwrap_or_default();
    let notes = mistake.notes.iter().map(|(span, text)| (span, text));
    let related = elsewhere.map(|span| (span, &mistake.message)).into_iter().chain(notes);
    let related = related.filter_map(|(span, text)| {
        Some(DiagnosticRelatedInformation { location: document.location(span).ok()?, message: text.clone() })
    });
    let is_error = mistake.severity == Severity::Error;
    lsp_types::Diagnostic {
        range: document.range(here),
        severity: Some(if is_error { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        source: Some("rollplay".into()),
        code: Some(NumberOrString::String(mistake.code.into())),
        message: format!("{place}{}{help}", mistake.message),
        related_information: Some(related.collect()),
        ..Default::default()
    }
}
