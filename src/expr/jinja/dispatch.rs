//! Calls a filter, a test or a method by its name.

use super::args::{Args, Builtins};
use super::data::{self, Outcome};
use super::filters::{FILTERS, select};
use super::methods::find_method;
use super::predicates::TESTS;
use super::table::Signature;
use crate::value::{self, Value};

const BUILTINS: Builtins = Builtins {
    apply_filter,
    perform_test,
    call_method,
    require_filter: |name| FILTERS.find(name).map(drop),
    require_test: |name| TESTS.find(name).map(drop),
};

/// Keyword arguments come as a last `Kwargs` value.
pub fn bind(signature: &Signature, subject: &Value, args: &[Value]) -> Outcome<Args> {
    Args::bind(signature, subject, args, &BUILTINS)
}

/// The first argument is the subject.
pub fn apply_filter(name: &str, args: &[Value]) -> Result<Value, String> {
    let (subject, args) = args.split_first().ok_or("a filter needs a value")?;
    let result = run(name, FILTERS.find(name)?, subject, args)?;
    data::derived(name, subject, result)
}

/// `map`, with an undefined item for each that is missing. Only for a filter that [`takes_missing_items`].
pub fn map_keeping_missing(args: &[Value]) -> Result<Value, String> {
    let (subject, args) = args.split_first().ok_or("a filter needs a value")?;
    let (signature, _) = FILTERS.find("map")?;
    let mapped = bind(signature, subject, args).and_then(|args| select::map(&args, true));
    mapped.inspect(|items| value::remember_derived(subject, items)).map_err(|why| format!("`map`: {why}"))
}

/// The first argument is the subject.
pub fn perform_test(name: &str, args: &[Value]) -> Result<bool, String> {
    let (subject, args) = args.split_first().ok_or("a test needs a value")?;
    run(name, TESTS.find(name)?, subject, args)
}

pub fn call_method(receiver: &Value, name: &str, args: &[Value]) -> Result<Value, String> {
    data::derived(name, receiver, run(name, find_method(receiver, name)?, receiver, args)?)
}

type Builtin<T> = (Signature, fn(&Args) -> Result<T, String>);

fn run<T>(name: &str, (signature, code): &Builtin<T>, subject: &Value, args: &[Value]) -> Result<T, String> {
    bind(signature, subject, args).and_then(|args| code(&args)).map_err(|why| format!("`{name}`: {why}"))
}
