//! YAML and JSON, read as Ansible reads them: by the rules of YAML 1.1.

mod compose;
mod mistakes;
mod node;
mod scalar;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use compose::compose;
pub use node::{Kind, Node, Scalar};

use super::Value;
use crate::diag::{Diagnostic, Source};

/// The value of the one document in `source`; none if it is empty.
pub fn parse(source: &Arc<Source>) -> Result<Value, Diagnostic> {
    compose(source)?.root.to_value(&|scalar| scalar.value.clone())
}
