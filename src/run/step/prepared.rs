use rollplay_agent::ansible;
use rollplay_agent::custom::{self, Behavior, Call};
use rollplay_agent::protocol::Fields;

use super::Shape;
use super::arguments::Arguments;
use super::transfer::Payload;
use crate::graph::{Custom, Node, Step};
use crate::run::halt::Flow;
use crate::run::route::Destination;
use crate::run::walk::{Context, Walker};
use crate::schema::{self, Field, Transfer, Type};
use crate::syntax::Keyword;

/// A call that is ready to be sent, as often as it takes.
pub struct Prepared {
    pub node: &'static Node,
    pub step: &'static Step,
    pub arguments: Arguments,
    pub payload: Payload,
    pub destination: Destination,
    /// From `check_mode`, where that differs from the run's.
    pub dry: Option<bool>,
}

impl Prepared {
    pub fn only_reads(&self) -> bool {
        let module = self.step.module;
        self.node.modifiers.has(Keyword::Readonly)
            || self.dry.is_some()
            || schema::only_reads(
                module,
                module.params.first().and_then(|first| self.arguments.text(first.name)),
            )
    }

    pub fn shape(&self, dry: bool) -> Shape {
        Shape {
            module: self.step.module,
            secret: self.arguments.secret,
            predicted: self.dry.unwrap_or(dry) && !self.node.modifiers.has(Keyword::Readonly),
            fetched_to: if let Payload::Download(path) = &self.payload { Some(path.clone()) } else { None },
        }
    }

    /// Whether a change may be made again, when nobody knows how far it came.
    pub fn is_idempotent(&self) -> bool {
        let is_guarded =
            ["creates", "removes"].iter().any(|guard| self.arguments.fields.contains_key(*guard));
        // HTTP promises of the other methods that twice is the same as once.
        let posts = self.step.module.name == "uri"
            && (self.arguments.text("method"))
                .is_some_and(|method| ["POST", "PATCH"].contains(&&*method.to_uppercase()));
        match &self.step.custom {
            // To predict, it has to look before it acts.
            Some(custom) => custom.contract.behavior == Behavior::Predicts,
            None => is_guarded || !(schema::runs_user_code(self.step.module) || posts),
        }
    }

    /// The request's `module` and `args`.
    pub fn addressed(&self) -> (String, Fields) {
        let given = self.arguments.fields.clone();
        let Some(custom) = &self.step.custom else { return (self.step.module.name.into(), given) };
        let arguments = custom.defaults.clone().into_iter().chain(given).collect();
        let call = Call { contract: custom.contract.clone(), arguments };
        let Payload::Ansible(packed, python) = &self.payload else {
            return (custom::MODULE.into(), to_fields(&call));
        };
        let call = ansible::Call { call, entry: packed.entry.clone(), python: python.clone() };
        (ansible::MODULE.into(), to_fields(&call))
    }
}

pub(super) fn to_fields(args: &impl serde::Serialize) -> Fields {
    if let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(args) {
        fields
    } else {
        Fields::new()
    }
}

impl Walker {
    /// `None` if a dry run cannot tell what would be sent.
    pub(super) async fn prepare(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        destination: Destination,
        cx: &Context,
    ) -> Flow<Option<Prepared>> {
        let unsent: &[&str] = if step.module.transfer == Transfer::Render { &["vars"] } else { &[] };
        let Some(mut arguments) = self.arguments(node, step, unsent, cx).await? else {
            return Ok(None);
        };
        let Some(payload) = self.payload(node, step, &mut arguments, &destination, cx).await? else {
            return Ok(None);
        };
        arguments.secret |= cx.secret || cx.env_is_secret && schema::runs_user_code(step.module);
        if let Some(custom) = &step.custom {
            arguments.secret |= cx.env_is_secret || handles_secret(custom, &arguments);
        }
        let dry = cx
            .ansible
            .as_ref()
            .and_then(|ansible| ansible.check_mode)
            .filter(|dry| *dry != self.run.options.dry);
        if step.module.is_ansible {
            super::ansible::mask_credentials(&arguments.fields);
        }
        Ok(Some(Prepared { node, step, arguments, payload, destination, dry }))
    }
}

/// Unlike a built-in module or one of Ansible's, a custom one is not known to keep a credential out of its answer.
fn handles_secret(custom: &Custom, arguments: &Arguments) -> bool {
    let is_secret = |field: &&Field| matches!(field.kind, Type::Secret);
    let is_given = |field: &Field| arguments.fields.contains_key(field.name);
    !custom.module.is_ansible && custom.module.params.iter().filter(is_secret).any(is_given)
        || custom.module.result.iter().any(|field| is_secret(&field))
}
