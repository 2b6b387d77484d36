//! The playbook that a test runs, with its hosts and inputs.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::setup::Setup;
use crate::diag::{Diagnostic, Source, Span, did_you_mean};
use crate::graph::{Program, TagFilter};
use crate::inventory::{Inventory, Pattern, Variable};
use crate::run::{Identity, Options};
use crate::value::{self, Value};

#[derive(Clone)]
pub struct Subject {
    pub program: &'static Program,
    pub inventory: Inventory,
    pub options: Options,
}

impl Subject {
    /// With the time and the name of the run that starts from there.
    pub fn options_at(&self, setup: &Setup) -> Options {
        let identity =
            Identity { id: format!("test-{}", setup.runs + 1), started: setup.start_time() / 1000 };
        Options { identity, ..self.options.clone() }
    }
}

/// From the arguments of `playbook` or `explore`.
pub fn options(
    program: &Program,
    inventory: &Inventory,
    arguments: &IndexMap<&str, Value>,
) -> Result<Options, Diagnostic> {
    let given = |name| arguments.get(name).filter(|value| !value.is_none());
    let mut options = Options { dry: given("check").is_some_and(Value::is_true), ..Options::default() };
    for (name, value) in given("inputs").and_then(value::entries).unwrap_or_default() {
        let name = name.to_string();
        if program.input_named(&name).is_none() && !inventory.knows_variable(&name) {
            let inputs = program.inputs.iter().map(|input| &input.parameter.name);
            let error =
                Diagnostic::error("unknown-input", format!("{} has no input `{name}`", program.main.name));
            return Err(error.maybe_help(did_you_mean(&name, inputs)));
        }
        options.variables.insert(name, Variable::data(value));
    }
    options.limit = given("limit").map(|limit| Pattern::parse_limit(&limit.to_string())).transpose()?;
    let tags = given("tags").map(|tags| value::items(tags).unwrap_or_else(|| vec![tags.clone()]));
    options.tags =
        TagFilter { only: tags.into_iter().flatten().map(|tag| tag.to_string()).collect(), skip: vec![] };
    Ok(options)
}

/// Where a test's hosts come from. They are read anew beside each playbook, whose `group_vars` count.
#[derive(Clone)]
pub enum HostSource {
    Files(Vec<String>),
    /// In the JSON of an inventory file.
    Written(String, Span),
}

impl HostSource {
    /// A group is a list of hosts, a map from each host to its variables, or as in a YAML inventory.
    pub fn written(groups: &Value, span: &Span) -> Result<Self, Diagnostic> {
        let Json::Object(groups) = value::to_json(groups) else {
            let message = format!(
                "`inventory` takes a map of groups or a file's path, not {}",
                value::describe(groups)
            );
            return Err(Diagnostic::error("type", message).at(span));
        };
        let keyed = |names: &mut Json| {
            if let Json::Array(listed) = names {
                *names = listed
                    .iter()
                    .map(|name| (name.as_str().map_or_else(|| name.to_string(), Into::into), Json::Null))
                    .collect();
            }
        };
        let group = |(name, body): (String, Json)| {
            let is_whole = body
                .as_object()
                .is_some_and(|body| body.keys().all(|key| ["hosts", "vars", "children"].contains(&&**key)));
            let mut body = if is_whole { body } else { json!({"hosts": body}) };
            body.as_object_mut()
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key != "vars")
                .for_each(|(_, names)| keyed(names));
            (name, body)
        };
        Ok(Self::Written(groups.into_iter().map(group).collect::<Json>().to_string(), span.clone()))
    }

    pub fn load(&self, playbook_directory: Option<&Path>) -> Result<Inventory, Diagnostic> {
        match self {
            Self::Files(sources) => match Inventory::first_script(sources) {
                Some(script) => {
                    let message =
                        format!("the inventory {} is a program, and a test runs none", script.display());
                    Err(Diagnostic::error("usage", message)
                        .help("save its hosts with `rollplay inventory --list`, and name that file"))
                }
                None => Inventory::load(sources, playbook_directory),
            },
            Self::Written(text, span) => {
                Inventory::parse(&Source::new("the test's inventory", text), playbook_directory).map_err(
                    |error| {
                        let is_inline = error.span.as_ref().is_some_and(|at| at.source.text == *text);
                        if is_inline { error.at(span) } else { error }
                    },
                )
            }
        }
    }
}
