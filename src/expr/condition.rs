//! A condition must be a boolean.

use super::error::Evaluated;
use crate::diag::{Diagnostic, Span};
use crate::value::{self, Secret, Unknown, Value};

/// `None` if a dry run cannot tell.
pub fn truth(value: &Value, span: &Span) -> Evaluated<Option<bool>> {
    match Secret::opened(value) {
        plain if Unknown::is(plain) => Ok(None),
        plain if plain.kind() == minijinja::value::ValueKind::Bool => Ok(Some(plain.is_true())),
        plain => Err(not_a_condition(value::describe(plain), span).into()),
    }
}

pub fn not_a_condition(found: &str, span: &Span) -> Diagnostic {
    let help = if span.text().contains("{{") {
        "write the condition without quotes and `{{ }}`"
    } else {
        "compare it, as in `x != \"\"` or `x | length > 0`, or convert it with `| bool`"
    };
    Diagnostic::error("condition", format!("a condition must be a boolean, but this is {found}"))
        .at(span)
        .help(help)
}
