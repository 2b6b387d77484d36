//! YAML's scalars, which the controller and the agent must read and write alike, and the agent's parser.

mod plain;
mod quote;
#[cfg(feature = "host")]
pub(crate) mod tree;

pub use plain::{boolean, float, integer, is_null};
pub use quote::{quote, reads_as_other_type};
