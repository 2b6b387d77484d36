//! A playbook language and interpreter for changing live clusters over SSH.

pub mod diag;
pub mod expr;
pub mod inventory;
pub mod report;
pub mod run;
pub mod syntax;
pub mod transport;
pub mod value;
