//! What is known of a built-in by its name and the form of its arguments, before their values are known.

use minijinja::value::Kwargs;

use super::table::{Signature, short_name};
use super::{dispatch, filters, functions, lookups, methods, predicates};
use crate::expr::purity::Purity;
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

impl Callable<'_> {
    fn signature(self, name: &str) -> Result<&'static Signature, String> {
        match self {
            Self::Filter => filters::FILTERS.find(name).map(|(signature, _)| signature),
            Self::Test => predicates::TESTS.find(name).map(|(signature, _)| signature),
            Self::Function => functions::FUNCTIONS.find(name).map(|(signature, _)| signature),
            Self::Lookup => lookups::LOOKUPS.find(name).map(|(signature, _)| signature),
            Self::Method(receiver) => methods::find_method(receiver, name).map(|(signature, _)| signature),
        }
    }

    /// The type that its row declares; empty if there is none.
    pub fn gives(self, name: &str) -> &'static str {
        self.signature(name).map_or("", |signature| signature.gives)
    }

    pub fn purity(self, name: &str) -> Purity {
        self.signature(name).map_or(Purity::Pure, |signature| signature.purity)
    }

    /// Why no call with such arguments could work. `positional` does not count the subject.
    pub fn misuse(self, name: &str, positional: usize, keywords: &[&str]) -> Option<String> {
        let mut arguments = vec![Value::from(()); positional];
        if !keywords.is_empty() {
            let named = keywords.iter().map(|keyword| (*keyword, Value::from(())));
            arguments.push(named.collect::<Kwargs>().into());
        }
        let bind = |signature| {
            dispatch::bind(signature, &Value::UNDEFINED, &arguments).map_err(|why| format!("`{name}`: {why}"))
        };
        self.signature(name).and_then(bind).err()
    }
}

/// What a filter calls for each item, and which of its arguments names that. The subject is argument 0.
pub fn delegation(filter: &str) -> Option<(Callable<'static>, usize)> {
    match short_name(filter) {
        "map" => Some((Callable::Filter, 1)),
        "select" | "reject" => Some((Callable::Test, 1)),
        "selectattr" | "rejectattr" => Some((Callable::Test, 2)),
        _ => None,
    }
}

/// Whether the function's first argument names a lookup.
pub fn is_lookup(function: &str) -> bool {
    matches!(function, "lookup" | "query" | "q")
}
