//! Expressions and templates.
//!
//! rollplay walks its own terms over minijinja's values and calls minijinja's filters, so that an
//! error has an exact span and a missing key knows its path.
//!
//! From the bottom up: names and terms, then the built-ins and templates in [`jinja`], then the evaluator.

mod bindings;
mod budget;
mod caller_scope;
mod condition;
mod conversion;
mod derive;
mod directory;
mod error;
mod evaluate;
mod iteration;
pub mod jinja;
mod locals;
mod materialise;
mod member;
mod name;
mod purity;
pub mod quoting;
mod show;
mod stored;
mod term;
mod term_purity;

pub use bindings::{Bindings, Function};
pub use caller_scope::{CallerScope, Names};
pub use condition::{not_a_condition, truth};
pub use directory::{Directory, SearchPath};
pub use error::{Evaluated, invalid};
pub use evaluate::{constant_value, evaluate};
pub use iteration::{Items, loop_counter, passes};
pub use jinja::data::interpolated;
pub use jinja::{NoNames, operators, outside};
pub use locals::Locals;
pub use materialise::materialise;
pub use member::missing_key_help;
pub use name::{Builtin, Ref, Slot};
pub use show::{display, shown};
pub use stored::Stored;
pub use term::{Arguments, Call, Clause, Comprehension, Conversion, Dependencies, Term, TermKind};

pub use crate::value::MISSING;
