//! Filters, tests, methods, functions and template files.
//!
//! Callers pass opened values, inside [`crate::value::observe`]. Keyword arguments come last, as one
//! minijinja `Kwargs` value. A result may be undefined, as for `[] | first`, but holds nothing undefined.

mod args;
mod callable;
#[cfg(test)]
mod cases;
pub(super) mod data;
mod filters;
mod functions;
mod interval;
mod lookups;
mod manual;
mod methods;
mod mutable;
mod pipe;
mod predicates;
mod table;
mod template;
mod timestamp;
mod twister;

use std::sync::Arc;

pub use callable::{Callable, catches_missing, delegation, is_lookup, takes_missing_items};
pub use lookups::{Found, Query, READING_LOOKUPS};
pub use manual::{Entry, entries};
pub use pipe::capture;
pub use table::{Purity, short_name};
pub use template::{
    Binding, Outline, Part, Spacing, mentioned_names, outline, parse_template, range, render_file,
    render_inline,
};
pub use timestamp::timestamp;
pub(super) use timestamp::{Timestamp, on_timestamps};

use self::args::Args;
use self::table::Signature;
use super::Directory;
use crate::diag::Diagnostic;
use crate::value::{self, Blocked, LazyMap, Value};

/// The caller's names, and where its relative paths start.
#[derive(Clone)]
pub struct TemplateScope {
    pub names: Arc<dyn LazyMap>,
    pub directory: Directory,
}

pub fn filter_names() -> Vec<&'static str> {
    filters::FILTERS.names()
}

pub fn test_names() -> Vec<&'static str> {
    predicates::TESTS.names()
}

pub fn function_names() -> Vec<&'static str> {
    functions::FUNCTIONS.names()
}

/// The first argument is the subject.
impl TemplateScope {
    pub fn is_ansible(&self) -> bool {
        matches!(self.directory, Directory::Searched(..))
    }
}

pub fn apply_filter(name: &str, args: &[Value]) -> Result<Value, String> {
    let (subject, args) = args.split_first().ok_or("a filter needs a value")?;
    let result = run(name, filters::FILTERS.find(name)?, subject, args)?;
    derived(name, subject, result)
}

/// `map`, with an undefined item for each that is missing. Only for a filter that [`takes_missing_items`].
pub fn map_keeping_missing(args: &[Value]) -> Result<Value, String> {
    let (subject, args) = args.split_first().ok_or("a filter needs a value")?;
    let (signature, _) = filters::FILTERS.find("map")?;
    let mapped = Args::bind(signature, subject, args).and_then(|args| filters::select::map(&args, true));
    mapped.inspect(|items| value::remember_derived(subject, items)).map_err(|why| format!("`map`: {why}"))
}

fn derived(name: &str, subject: &Value, result: Value) -> Result<Value, String> {
    let result = data::bounded(result).map_err(|why| format!("`{name}`: {why}"))?;
    value::remember_derived(subject, &result);
    Ok(result)
}

/// The first argument is the subject.
pub fn perform_test(name: &str, args: &[Value]) -> Result<bool, String> {
    let (subject, args) = args.split_first().ok_or("a test needs a value")?;
    run(name, predicates::TESTS.find(name)?, subject, args)
}

pub fn call_method(receiver: &Value, name: &str, args: &[Value]) -> Result<Value, String> {
    derived(name, receiver, run(name, methods::find_method(receiver, name)?, receiver, args)?)
}

pub fn call_function(name: &str, args: &[Value], scope: &TemplateScope) -> Result<Value, Blocked> {
    let (signature, function) = functions::FUNCTIONS.find(name).map_err(failure)?;
    let result = Args::bind(signature, &Value::UNDEFINED, args)
        .map_err(failure)
        .and_then(|args| function(&args, scope));
    result.and_then(|value| data::bounded(value).map_err(failure)).map_err(|blocked| match blocked {
        Blocked::Error(mut error) if error.span.is_none() => {
            error.message = format!("`{name}`: {error}");
            error.into()
        }
        placed => placed,
    })
}

type Builtin<T> = (Signature, fn(&Args) -> Result<T, String>);

fn run<T>(name: &str, (signature, code): &Builtin<T>, subject: &Value, args: &[Value]) -> Result<T, String> {
    Args::bind(signature, subject, args)
        .and_then(|args| code(&args))
        .map_err(|why| format!("`{name}`: {why}"))
}

pub(super) fn failure(message: String) -> Blocked {
    Diagnostic::error("evaluation", message).into()
}
