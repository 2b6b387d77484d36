//! Names the likely cause of YAML that does not parse.

use std::sync::Arc;

use granit_parser::{ErrorKind, ScanError};

use crate::diag::{Diagnostic, Source, Span};

pub const QUOTE_HELP: &str = "put quotes around a value that starts with `{{` or holds `: `";

pub fn invalid(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("yaml", message).at(span)
}

/// Text from a web page can have one after a key, which turns the key and its value into one string.
pub fn no_break_space(text: &Span) -> Option<Diagnostic> {
    let (key, _) = text.text().split_once(":\u{a0}").filter(|(key, _)| !key.contains(' '))?;
    let at = text.start + key.len() + 1;
    let message = "this is a no-break space (U+00A0); replace it with a plain one";
    Some(invalid(message, &text.source.span(at..at + 1)))
}

pub fn syntax_error(source: &Arc<Source>, error: &ScanError) -> Diagnostic {
    let at = error.marker().byte_offset().unwrap_or_default();
    let span = source.span(at..at + 1);
    let line = span.line_text();
    let indent = &line[..line.len() - line.trim_start().len()];
    let help = if indent.contains(|blank| blank != ' ') {
        Some("indent with plain spaces; YAML allows no tabs there")
    } else if source.text.contains(":\u{a0}") {
        Some("a colon in this file has a no-break space (U+00A0) after it; replace it with a plain one")
    } else if line.starts_with("```") {
        Some("remove the Markdown fence")
    } else if source.text.lines().any(|line| line.trim_start().starts_with("//")) {
        Some("`//` starts no comment here; write `#`")
    } else if line.contains("{{") || line.matches(": ").count() > 1 {
        Some(QUOTE_HELP)
    } else if matches!(error.kind(), ErrorKind::UnknownAnchor) {
        Some("put quotes around a value that starts with `*`")
    } else {
        None
    };
    invalid(format!("this is not valid YAML: {}", error.info()), &span).maybe_help(help.map(Into::into))
}
