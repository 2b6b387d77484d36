//! How an evaluation fails.

use crate::diag::{Diagnostic, Span};
use crate::value::{Blocked, Value};

pub type Evaluated<T = Value> = Result<T, Blocked>;

pub fn invalid(message: impl Into<String>, span: &Span) -> Blocked {
    Diagnostic::error("evaluation", message).at(span).into()
}

/// An error with no place. The evaluator gives it that of the term.
pub fn failure(message: String) -> Blocked {
    Diagnostic::error("evaluation", message).into()
}
