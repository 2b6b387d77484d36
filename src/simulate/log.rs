//! What happened in a simulated run, in order.

use std::sync::Arc;

use super::fault::Kind;
use crate::diag::Span;
use crate::transport::Origin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Running,
    Ok,
    Changed,
    Failed,
    Ignored,
    Lost,
    /// Not a step: a `rescue` begins, or the run ends or starts again.
    Event,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Ok => "ok",
            Self::Changed => "changed",
            Self::Failed => "failed",
            Self::Ignored => "ignored",
            Self::Lost => "lost",
            Self::Event => "",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub host: String,
    pub label: String,
    pub status: Status,
    pub span: Option<Span>,
    /// Why it failed, or what became of the host.
    pub note: String,
    pub(super) fault: Option<Kind>,
    pub(super) request: Option<Request>,
}

/// A step that reached a host.
#[derive(Debug, Clone)]
pub struct Request {
    pub origin: Arc<Origin>,
    /// Among that host's, from 1.
    pub number: usize,
    pub attempt: usize,
    /// It brings back a service that is down.
    pub brings_up: bool,
    /// It only reads, and since the step before it began there have been only reads that succeeded.
    pub follows_reads: bool,
    /// The text that it uploads.
    pub content: Option<Arc<str>>,
}

impl Entry {
    pub(super) fn event(host: &str, label: impl Into<String>) -> Self {
        let (host, label) = (host.into(), label.into());
        Self {
            host,
            label,
            status: Status::Event,
            span: None,
            note: String::new(),
            fault: None,
            request: None,
        }
    }

    pub fn fault(&self) -> Option<&'static str> {
        self.fault.map(Kind::describe)
    }

    /// Unless the step's label says more. That of a `secret` step holds its arguments.
    pub fn source_line(&self) -> Option<&str> {
        let is_secret = self.request.as_ref().is_some_and(|request| request.origin.is_secret);
        let span = self.span.as_ref().filter(|span| !is_secret && !span.text().contains('\n'))?;
        Some(span.line_text().trim()).filter(|line| !line.contains(" as \""))
    }
}
