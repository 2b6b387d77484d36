//! The program that rollplay runs on each host.
//!
//! By default this crate is only what the controller needs: the wire protocol and the modules'
//! schemas. The `host` feature adds the code that does the work. Neither is a stable API.

#![cfg_attr(not(feature = "host"), allow(dead_code, reason = "only the modules' code uses their types"))]

pub mod ansible;
pub mod condition;
pub mod custom;
mod encoding;
#[cfg(feature = "host")]
mod host;
pub mod ini;
pub mod modules;
pub mod netrc;
pub mod parallel;
pub mod partial;
pub mod pieces;
pub mod protocol;
pub mod regex;
pub mod schema;
#[cfg(feature = "host")]
pub mod serve;
pub mod sha256;
mod shared;
pub mod stamp;
pub mod yaml;

use schema::{choice, record};
