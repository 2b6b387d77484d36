use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Serialize, Serializer};

use super::Span;
use super::suggest::{closest, question};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

/// What is wrong, where, and what to do next. Boxed, so that a `Result` stays small.
#[derive(Debug, Clone)]
pub struct Diagnostic(Box<Details>);

#[derive(Debug, Clone)]
pub struct Details {
    pub severity: Severity,
    /// A stable name for the kind of mistake, such as `unknown-name`.
    pub code: &'static str,
    pub message: String,
    pub span: Option<Span>,
    /// Other places that explain it, such as an earlier binding or the calls that led here.
    pub notes: Vec<(Span, String)>,
    pub help: Option<String>,
    /// The known name that a misspelt one is closest to.
    pub suggestion: Option<String>,
}

impl Diagnostic {
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            severity: Severity::Error,
            code,
            message,
            span: None,
            notes: vec![],
            help: None,
            suggestion: None,
        }))
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        let mut warning = Self::error(code, message);
        warning.severity = Severity::Warning;
        warning
    }

    #[must_use]
    pub fn at(mut self, span: &Span) -> Self {
        self.message = span.unquoted(std::mem::take(&mut self.message));
        self.span = Some(span.clone());
        self
    }

    #[must_use]
    pub fn note(mut self, span: &Span, text: impl Into<String>) -> Self {
        self.notes.push((span.clone(), text.into()));
        self
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    #[must_use]
    pub fn maybe_help(mut self, help: Option<String>) -> Self {
        self.help = help.or(self.help.take());
        self
    }

    /// Keeps the candidate that `name` is closest to, if one is close, and makes it the help.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(mut self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        self.suggestion = closest(name, candidates).map(|closest| closest.as_ref().to_owned());
        let help = self.suggestion.as_deref().map(question);
        self.maybe_help(help)
    }

    /// The help and the notes, as lines of text.
    pub fn advice(&self) -> impl Iterator<Item = String> {
        self.help.iter().cloned().chain(self.notes.iter().map(|(span, text)| format!("{text} at {span}")))
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let notes =
            self.notes.iter().map(|(span, text)| serde_json::json!({"message": text, "location": span}));
        serde_json::json!({
            "severity": self.severity,
            "code": self.code,
            "message": self.message,
            "location": self.span,
            "notes": notes.collect::<Vec<_>>(),
            "help": self.help,
        })
        .serialize(serializer)
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let end = self.at_end();
        serde_json::json!({
            "file": self.source.name,
            "line": self.line(),
            "column": self.column(),
            "end_line": end.line(),
            "end_column": end.column(),
        })
        .serialize(serializer)
    }
}
