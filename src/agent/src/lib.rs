//! The program that rollplay runs on each host.
//!
//! By default this crate is only what the controller needs: the wire protocol and the modules'
//! schemas. The `host` feature adds the code that does the work. Neither is a stable API.

pub mod protocol;
pub mod schema;
