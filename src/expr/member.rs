//! Reads `a.b` and `a[b]`, and explains what is missing.

use std::cell::Cell;

use minijinja::value::ValueKind;

use super::error::Evaluated;
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::value::{self, Lazy, MISSING, Secret, StepResult, Unknown, Value};

const MOST_KEYS_LISTED: usize = 16;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// For the subject of `default` or `is defined`. To explain a missing key takes far longer than to miss it.
pub(super) fn unexplained<T>(compute: impl FnOnce() -> T) -> T {
    let outer = IS_GUARDED.replace(true);
    let output = compute();
    IS_GUARDED.set(outer);
    output
}

pub(super) fn member(subject: &Value, key: &Value, subject_span: &Span, span: &Span) -> Evaluated {
    if Unknown::is(subject) || Unknown::is(key) {
        return Ok(Unknown.into());
    }
    let secret = Secret::of(subject).is_some() || Secret::of(key).is_some();
    let plain = Secret::opened(subject);
    let plain_key = Secret::opened(key);
    if let Some(error) = StepResult::of(plain).and_then(|result| result.unreadable(plain_key)) {
        return Err(error.at(span).into());
    }
    let found = match (Lazy::of(plain), plain_key.as_str()) {
        (Some(lazy), Some(name)) => lazy.0.get(name)?,
        _ => plain.get_item(plain_key).ok().filter(|found| !found.is_undefined()),
    };
    match found {
        Some(found) if secret => Ok(Secret::wrap(found)),
        Some(found) => Ok(found),
        None if IS_GUARDED.get() && !StepResult::of(subject).is_some_and(|result| result.withheld) => {
            Err(Diagnostic::error(MISSING, String::new()).at(span).into())
        }
        None => Err(missing(subject, key, subject_span.text()).at(span).into()),
    }
}

fn missing(subject: &Value, key: &Value, path: &str) -> Diagnostic {
    let error = |message: String| Diagnostic::error(MISSING, message);
    if StepResult::of(subject).is_some_and(|result| result.skipped) {
        return error(format!("`{path}` has no `{key}`, because its step was skipped"))
            .help(format!("test `{path}.skipped` first, or guard the read with `| default(…)`"));
    }
    if StepResult::of(subject).is_some_and(|result| result.withheld) {
        return StepResult::not_kept(&format!("`{path}.{key}`"));
    }
    match (subject.kind(), subject.len()) {
        (ValueKind::Map, _) => {
            let keys: Vec<String> =
                subject.try_iter().into_iter().flatten().map(|key| key.to_string()).collect();
            // Under `use ansible`, a bare name is such a read.
            if key.as_str() == Some(path) {
                return error(format!("the variable `{path}` is undefined"))
                    .maybe_help(did_you_mean(path, &keys));
            }
            error(format!("`{path}` has no key `{key}`"))
                .maybe_help(missing_key_help(&key.to_string(), &keys))
        }
        (_, Some(length)) if key.is_integer() => {
            error(format!("`{path}` has no item {key}; its length is {length}"))
        }
        _ => error(format!("`{path}` is {}, which has no `{key}`", value::describe(subject))),
    }
}

pub fn missing_key_help(key: &str, keys: &[String]) -> Option<String> {
    let listed =
        || (1..=MOST_KEYS_LISTED).contains(&keys.len()).then(|| format!("it has {}", keys.join(", ")));
    did_you_mean(key, keys).or_else(listed)
}
