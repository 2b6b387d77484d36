//! Fuzz targets. Each takes any input, panics if a property fails, and says whether the input was valid.
//!
//! cargo-fuzz drives them from tests/fuzz, and `tests` does so briefly from a fixed seed.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a target fails by a panic")]

mod import;
mod inventory;
mod playbook;
mod protocol;
#[cfg(test)]
mod tests;
mod vault;

pub use import::import;
pub use inventory::{inventory, pattern};
pub use playbook::{playbook, template};
pub use protocol::protocol;
pub use vault::vault;
