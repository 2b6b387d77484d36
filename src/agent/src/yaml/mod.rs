//! YAML's scalars, which the controller and `yedit` must read and write alike.

mod plain;
mod quote;

pub use plain::{boolean, float, integer, is_null};
pub use quote::quote;
