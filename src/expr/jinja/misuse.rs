//! Judges a call of a built-in by its name and the form of its arguments, before their values are known.

use minijinja::value::Kwargs;

use super::args::Args;
use super::{filters, functions, lookups, methods, predicates};
use crate::value::Value;

#[derive(Clone, Copy)]
pub enum Callable<'a> {
    Filter,
    Test,
    Function,
    Lookup,
    /// Of a value like this one.
    Method(&'a Value),
}

/// `positional` does not count the subject.
pub fn misuse(callable: Callable, name: &str, positional: usize, keywords: &[&str]) -> Option<String> {
    let signature = match callable {
        Callable::Filter => filters::FILTERS.find(name).map(|(signature, _)| signature),
        Callable::Test => predicates::TESTS.find(name).map(|(signature, _)| signature),
        Callable::Function => functions::FUNCTIONS.find(name).map(|(signature, _)| signature),
        Callable::Lookup => lookups::LOOKUPS.find(name).map(|(signature, _)| signature),
        Callable::Method(receiver) => methods::find_method(receiver, name).map(|(signature, _)| signature),
    };
    let mut arguments = vec![Value::from(()); positional];
    if !keywords.is_empty() {
        arguments.push(keywords.iter().map(|keyword| (*keyword, Value::from(()))).collect::<Kwargs>().into());
    }
    let bind = |signature| {
        Args::bind(signature, &Value::UNDEFINED, &arguments).map_err(|why| format!("`{name}`: {why}"))
    };
    signature.and_then(bind).err()
}
