//! YAML's scalars, which the controller and the agent must read and write alike, and the agent's parser.

pub(crate) mod emit;
mod plain;
#[cfg(feature = "host")]
pub(crate) mod tree;

pub use emit::reads_as_other_type;
pub use plain::{boolean, float, integer, is_null};
