//! Evaluates a call's arguments and puts them in the form that the agent reads.

use rollplay_agent::protocol::Fields;

use super::command_line;
use crate::expr::{Bindings, Evaluated, evaluate, invalid, materialise};
use crate::graph::{Argument, ArgumentValue, Node, Step};
use crate::run::halt::Flow;
use crate::run::walk::{Context, Walker};
use crate::schema::{self, Type};
use crate::value::{Secret, Value, observe, open};

#[derive(Default)]
pub struct Arguments {
    pub fields: Fields,
    /// One of them is secret, and so is whatever the step gives.
    pub secret: bool,
}

impl Arguments {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.as_str()
    }

    /// A list whose items may each hold several names, between commas.
    pub fn names(&self, name: &str) -> Option<Vec<String>> {
        let items = self.fields.get(name)?.as_array()?.iter().filter_map(|item| item.as_str());
        let names = items.flat_map(|item| item.split(',')).map(str::trim).filter(|name| !name.is_empty());
        Some(names.map(str::to_owned).collect())
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.fields.get(name)?.as_f64()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.fields.get(name)?.as_bool()
    }
}

impl Walker {
    /// Leaves out those named in `except`. `None` if a dry run cannot tell one of them.
    pub(super) async fn arguments(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        except: &[&str],
        cx: &Context,
    ) -> Flow<Option<Arguments>> {
        let mut arguments = Arguments::default();
        for argument in step.arguments.iter().filter(|argument| !except.contains(&argument.parameter.name)) {
            if !self.pipeline.is_settled() && argument.value.terms().iter().any(|term| term.is_impure()) {
                self.settle().await?;
            }
            let Some((wire, secret)) =
                self.compute(&argument.span, cx, |names| convert(argument, names)).await?
            else {
                return Ok(None);
            };
            arguments.secret |= secret;
            arguments.fields.extend(wire.map(|wire| (argument.parameter.name.to_owned(), wire)));
        }
        let given = |name: &str| (!except.contains(&name)).then(|| arguments.fields.contains_key(name));
        let broken = schema::broken_rules(step.module, given, |name| arguments.text(name));
        match broken.first() {
            Some(why) => self.compute(&node.span, cx, |_| Err(invalid(&why.message, &node.span))).await,
            None => Ok(Some(arguments)),
        }
    }
}

/// The wire form, unless the argument is left out, and whether it makes the step secret.
fn convert(
    argument: &Argument,
    names: &dyn Bindings,
) -> Evaluated<Option<(Option<serde_json::Value>, bool)>> {
    let parameter = argument.parameter;
    let values = argument
        .value
        .terms()
        .into_iter()
        .map(|term| materialise(&evaluate(term, names)?))
        .collect::<Evaluated<Vec<Value>>>()?;
    let is_credential = matches!(parameter.kind, Type::Secret);
    for value in &values {
        // The host may quote an argument in an error.
        Secret::admit_those_in(&if is_credential { Secret::wrap(value.clone()) } else { value.clone() });
    }
    let (wire, observed) = observe(|| {
        let values: Vec<Value> = values.iter().map(open).collect();
        match (&argument.value, values.as_slice()) {
            (ArgumentValue::Line(pieces), _) if matches!(parameter.kind, Type::Script) => {
                command_line::script(pieces, &values).map(Some)
            }
            (ArgumentValue::Line(pieces), _) => command_line::words(pieces, &values).map(Some),
            (_, [value]) if schema::leaves_out(parameter, value) => Ok(None),
            // An inventory's `0644` has become 420 by now. `check` refuses an integer that a playbook writes.
            (_, [bits]) if matches!(parameter.kind, Type::Mode) && bits.is_integer() => {
                let mode = bits.as_usize().map_or_else(|| bits.to_string(), |bits| format!("{bits:04o}"));
                schema::to_wire(parameter.kind, &mode.into()).map(Some)
            }
            (_, values) => values.first().map(|value| schema::to_wire(parameter.kind, value)).transpose(),
        }
    });
    let secret = observed.secret && !is_credential;
    let wire = observed
        .settle(wire.map_err(|why| invalid(format!("`{}`: {why}", parameter.name), &argument.span)))?;
    Ok(wire.map(|wire| (wire, secret)))
}
