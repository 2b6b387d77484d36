//! Computes a value from operands that may be secret or unknown.

use super::error::{Evaluated, failure};
use super::jinja::data;
use crate::value::{Omit, Value, observe, open};

/// Computes from opened operands; the result is secret or unknown if one of them was.
pub fn derive(operands: &[Value], operation: impl FnOnce(&[Value]) -> Result<Value, String>) -> Evaluated {
    if operands.iter().all(|operand| operand.as_object().is_none()) {
        return operation(operands).map_err(failure);
    }
    let (output, observed) = observe(|| operation(&operands.iter().map(open).collect::<Vec<_>>()));
    observed.conclude(output.map_err(failure))
}

pub fn map_of(entries: Vec<(Value, Value)>) -> Evaluated {
    let (keys, items): (Vec<_>, Vec<_>) = entries.into_iter().filter(|(_, item)| !Omit::is(item)).unzip();
    // Items stay wrapped one by one, so that one secret does not hide its neighbours.
    derive(&keys, |keys| data::bounded(Value::from_pairs(keys.iter().cloned().zip(items))))
}
