//! Expressions and templates.
//!
//! rollplay walks its own terms over minijinja's values and calls minijinja's filters, so that an
//! error has an exact span and a missing key knows its path.

mod caller_scope;
mod conversion;
mod directory;
mod evaluate;
mod iteration;
pub mod jinja;
mod locals;
mod member;
pub mod operators;
pub mod outside;
pub mod quoting;
mod show;
mod stored;
mod term;

pub use caller_scope::{CallerScope, Names};
pub use conversion::Conversion;
pub use directory::{Directory, SearchPath};
pub use evaluate::{
    Bindings, Evaluated, NoNames, constant_value, evaluate, interpolated, invalid, not_a_condition, truth,
};
pub use iteration::{Items, loop_counter, passes};
pub use locals::{Function, Locals};
pub use member::missing_key_help;
pub use show::{display, materialise, shown};
pub use stored::Stored;
pub use term::{Arguments, Builtin, Call, Clause, Comprehension, Dependencies, Ref, Slot, Term, TermKind};

pub use crate::value::MISSING;
