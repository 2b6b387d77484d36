//! The controller's side of a call of a custom module.

use rollplay_agent::custom::{self, Call};
use rollplay_agent::protocol::Fields;

use super::arguments::Arguments;
use super::dispatch::Prepared;
use crate::graph::Custom;
use crate::schema::{Field, Type};

/// Unlike a built-in module, it is not known to keep a credential out of its answer.
pub(super) fn handles_secret(custom: &Custom, arguments: &Arguments) -> bool {
    let is_secret = |field: &&Field| matches!(field.kind, Type::Secret);
    custom.module.params.iter().filter(is_secret).any(|field| arguments.fields.contains_key(field.name))
        || custom.module.result.iter().any(|field| is_secret(&field))
}

impl Prepared {
    /// The request's `module` and `args`.
    pub(super) fn addressed(&self) -> (String, Fields) {
        let given = self.arguments.fields.clone();
        let Some(custom) = &self.step.custom else { return (self.step.module.name.into(), given) };
        let arguments = custom.defaults.clone().into_iter().chain(given).collect();
        match serde_json::to_value(Call { contract: custom.contract.clone(), arguments }) {
            Ok(serde_json::Value::Object(call)) => (custom::MODULE.into(), call),
            _ => (custom::MODULE.into(), Fields::new()),
        }
    }
}
