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
    value_of(&compose(source)?.root)
}

/// A list with the value of each document.
pub fn parse_all(source: &Arc<Source>) -> Result<Value, Diagnostic> {
    compose::compose_all(source)?.iter().map(value_of).collect()
}

fn value_of(root: &Node) -> Result<Value, Diagnostic> {
    // The text may come from a host, which must not have things decrypted for it.
    if root.any_scalar(&Scalar::is_vault_encrypted) {
        return Err(mistakes::invalid("a `!vault` value is read only in a file of variables", &root.span));
    }
    Ok(root.to_value(&|scalar| scalar.value.clone()))
}
