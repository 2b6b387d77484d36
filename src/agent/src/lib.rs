//! The program that rollplay runs on each host.
//!
//! By default this crate is only what the controller needs: the wire protocol and the modules'
//! schemas. The `host` feature adds the code that does the work. Neither is a stable API.

// Serde's attributes take paths as text, where the declaring macros cannot write `$crate`.
extern crate self as rollplay_agent;

pub mod custom;
pub mod encoding;
#[cfg(feature = "host")]
pub mod host;
pub mod modules;
pub mod partial;
pub mod protocol;
pub mod regex;
pub mod schema;
#[cfg(feature = "host")]
pub mod serve;
pub mod yaml;
