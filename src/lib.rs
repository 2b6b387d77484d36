//! A playbook language and interpreter for changing live clusters over SSH.
//!
//! docs/develop/architecture.md says how the modules fit together.

mod ansible;
mod cli;
mod diag;
mod expr;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod graph;
mod import;
mod inventory;
mod journal;
mod lint;
mod lsp;
mod manual;
mod report;
mod run;
mod schema;
mod simulate;
mod syntax;
mod transport;
mod value;

pub use cli::main;
