//! Why a walk stops short.

use std::rc::Rc;
use std::sync::Arc;

use super::play::ClosedGuard;
use crate::diag::{Diagnostic, Span};
use crate::journal::Serial;
use crate::value::{self, StepResult, Value};

pub type Flow<T> = Result<T, Halt>;

#[derive(Clone)]
pub enum Halt {
    Failed(Box<Failure>),
    /// Held back, because the play's `max_fail` is exceeded, or at the end of what a walk may retrace.
    Stopped,
    Interrupted,
    /// By `end()`.
    Ended,
}

#[derive(Clone)]
pub struct Failure {
    pub cause: Cause,
    pub error: Diagnostic,
    pub host: Arc<str>,
    /// The label of the step that failed.
    pub step: String,
    pub result: StepResult,
    /// The throttles that stay closed until this failure is rescued or counted.
    pub closed_guards: Vec<Rc<ClosedGuard>>,
    /// The journal's entries that a resume is to do again, if this failure is what stops the run.
    pub redo: Vec<Serial>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Cause {
    Step,
    /// A mistake in the playbook or its values, which `ignore_errors` and `failed_when` do not cover.
    Evaluation,
    /// The walker's own host is gone. Only `always` runs after this.
    Unreachable,
    /// A play exceeded its `max_fail`. These hosts' failures are counted, each with whether it was unreachable.
    Play(Vec<(Arc<str>, bool)>),
}

/// The calls that lead to a place, innermost first.
pub struct Caller {
    pub name: &'static str,
    pub span: &'static Span,
    pub outer: Option<Rc<Caller>>,
}

/// All that a failure needs to say where it happened.
#[derive(Clone)]
pub struct FailureSite {
    pub host: Arc<str>,
    pub span: &'static Span,
    pub callers: Option<Rc<Caller>>,
    /// Under `secret` even the source line is withheld, as it holds the arguments.
    pub secret: bool,
}

impl FailureSite {
    pub fn failure(&self, cause: Cause, mut error: Diagnostic, step: &str) -> Failure {
        let span = error.span.take().unwrap_or_else(|| self.span.clone());
        if !Arc::ptr_eq(&span.source, &self.span.source) {
            error = error.note(self.span, "needed by the statement");
        }
        if self.secret {
            error.message = "a `secret` step failed, so the reason is withheld".into();
            error.help = None;
            error = error.note(&span, "the step is");
        } else {
            error.message = value::mask(&error.message);
            error.help = error.help.as_deref().map(value::mask);
            error.span = Some(span);
        }
        for caller in std::iter::successors(self.callers.as_deref(), |caller| caller.outer.as_deref()) {
            error = error.note(caller.span, format!("in `{}`, called", caller.name));
        }
        let mut result = StepResult { failed: true, ..StepResult::default() };
        result.fields.insert("msg".into(), error.message.as_str().into());
        Failure {
            cause,
            error,
            host: Arc::clone(&self.host),
            step: step.to_owned(),
            result,
            closed_guards: vec![],
            redo: vec![],
        }
    }
}

impl Failure {
    /// The failure is that of a connection, and says nothing of how the step went.
    pub fn is_loss(&self) -> bool {
        self.error.code == "unreachable"
    }

    /// What `rescue` sees as `error`.
    pub fn describe(&self) -> Value {
        let hosts: Value = match &self.cause {
            Cause::Play(hosts) => hosts.iter().map(|(host, _)| host).collect(),
            _ => [&self.host].into_iter().collect(),
        };
        Value::from_pairs([
            ("message", self.error.message.as_str().into()),
            ("host", Value::from(&self.host)),
            ("hosts", hosts),
            ("step", self.step.as_str().into()),
            ("result", self.result.clone().into()),
        ])
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.into())
    }
}
