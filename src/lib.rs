//! A playbook language and interpreter for changing live clusters over SSH.

mod cli;
pub mod diag;
pub mod expr;
pub mod graph;
pub mod inventory;
pub mod report;
pub mod run;
pub mod schema;
pub mod syntax;
pub mod transport;
pub mod value;

pub use cli::main;
