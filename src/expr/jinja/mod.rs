//! Filters, tests, methods, functions and template files.
//!
//! Callers pass opened values, inside [`crate::value::observe`]. Keyword arguments come last, as one
//! minijinja `Kwargs` value. A result may be undefined, as for `[] | first`, but holds nothing undefined.
//!
//! From the bottom up: `data` and `args`, the filters, methods and tests, `dispatch`, the lookups and functions,
//! and templates. A call against that order goes through [`args::Builtins`] or [`scope::Renderer`].

mod address_predicates;
mod args;
mod callable;
#[cfg(test)]
mod cases;
pub(super) mod data;
mod dispatch;
mod filters;
mod format;
mod functions;
mod interval;
mod lookups;
mod manual;
mod methods;
mod missing;
mod mutable;
pub mod operators;
pub mod outside;
mod pipe;
mod predicates;
mod query;
mod render_limits;
mod scope;
mod spacing;
mod table;
mod template;
mod timestamp;
mod twister;

pub use callable::{Callable, delegation, is_lookup};
pub use dispatch::{apply_filter, call_method, map_keeping_missing, perform_test};
pub use functions::call_function;
pub use lookups::READING_LOOKUPS;
pub use manual::{Entry, entries};
pub use missing::{catches_missing, takes_missing_items};
pub use pipe::capture;
pub use query::{Found, Query};
pub use scope::{NoNames, TemplateScope};
pub use spacing::Spacing;
pub use table::short_name;
pub use template::{
    Binding, Outline, Part, mentioned_names, outline, parse_template, range, render_file, render_inline,
};
pub(super) use timestamp::Timestamp;
pub use timestamp::timestamp;

pub use super::purity::Purity;

pub fn filter_names() -> Vec<&'static str> {
    filters::FILTERS.names()
}

pub fn test_names() -> Vec<&'static str> {
    predicates::TESTS.names()
}

pub fn function_names() -> Vec<&'static str> {
    functions::FUNCTIONS.names()
}
