//! The steps that only a test has, and the check of a mock's result.

use rollplay_agent::protocol::Fields;
use serde_json::Value as Json;

use super::{Field, Module, Type, to_wire};
use crate::diag::{Diagnostic, did_you_mean};
use crate::value::{self, Value};

pub mod playbook {
    rollplay_agent::module! {
        /// In a test: runs a playbook once on the simulated hosts, which keep the state that it leaves.
        ///
        /// A playbook that fails does not fail this step.
        name: "playbook",
        effect: Changes,
        params: {
            /// The playbook, from the test's directory.
            path: String,
            /// As with `-e`.
            inputs: Option<rollplay_agent::protocol::Fields>,
            /// As with `-l`.
            limit: Option<String>,
            /// As with `--tags`.
            tags: Option<Vec<String>>,
            /// As with `--check`.
            check: bool = false,
        },
        result: {
            /// The run's.
            exit_code: u64,
            /// The hosts that changed.
            changed: Vec<String>,
            /// The hosts that failed or were lost.
            failed: Vec<String>,
            /// The hosts that are down at the end.
            down: Vec<String>,
            /// For each host, the steps that ran there: their `label`, `module`, `args` and `status`.
            steps: rollplay_agent::protocol::Fields,
            /// For each host, what mocks have `set`.
            state: rollplay_agent::protocol::Fields,
            /// What `debug` and `summary` showed, a line each.
            output: String,
            /// Why it failed or was refused, a line each.
            error: String,
            /// `run`; and in an invariant's `ended` also `resume` or `rerun`.
            start: String,
        },
    }
}

pub mod explore {
    rollplay_agent::module! {
        /// In a test: runs a playbook once for every fault at every step, and fails if an invariant breaks.
        ///
        /// Each run starts from the simulated hosts' present state, which stays as it is.
        name: "explore",
        effect: Changes,
        params: {
            /// The playbook, from the test's directory.
            path: String,
            /// As with `-e`.
            inputs: Option<rollplay_agent::protocol::Fields>,
            /// As with `-l`.
            limit: Option<String>,
            /// As with `--tags`.
            tags: Option<Vec<String>>,
            /// After each run that does not succeed, run the playbook again from its start.
            rerun: bool = false,
        },
        result: {
            /// How many runs it made.
            runs: u64,
        },
    }
}

pub mod declare {
    rollplay_agent::module! {
        /// What a `mock` or an `invariant` inside a test is compiled to.
        name: "declare",
        effect: Read,
        params: {
            /// Its number among the routines.
            routine: u64,
            /// The values of the test's names.
            captured: serde_json::Value,
        },
        result: {},
    }
}

static CHANGED: Field =
    Field { name: "changed", aliases: &[], doc: "", kind: Type::Bool, required: false, default: None };

pub fn declares(module: &Module) -> bool {
    std::ptr::eq(module, &raw const declare::SCHEMA)
}

pub fn runs_playbook(module: &Module) -> bool {
    [&playbook::SCHEMA, &explore::SCHEMA].into_iter().any(|known| std::ptr::eq(known, module))
}

fn bad_mock(message: String) -> Diagnostic {
    Diagnostic::error("bad-mock", message)
}

pub fn result_field(module: &'static Module, name: &str) -> Result<&'static Field, Diagnostic> {
    let fields = || module.result.iter().chain([&CHANGED]);
    let undeclared = || (module.is_ansible && name != "failed").then(|| super::undeclared::field(name));
    fields().find(|field| field.name == name).or_else(undeclared).ok_or_else(|| {
        let names: Vec<_> = fields().map(|field| field.name).collect();
        let help = match name {
            "failed" => "to fail the step, call `fail(\"why\")`".into(),
            _ => did_you_mean(name, &names).unwrap_or_else(|| format!("it has {}", names.join(", "))),
        };
        bad_mock(format!("the result of `{}` has no field `{name}`", module.name)).help(help)
    })
}

pub fn to_result(field: &Field, value: &Value) -> Result<Json, Diagnostic> {
    partial(field.kind, value).map_err(|why| bad_mock(format!("the mock's `{}`: {why}", field.name)))
}

/// A mock may leave fields out at any depth, and give `none` for one.
fn partial(kind: Type, value: &Value) -> Result<Json, String> {
    match (kind, value::entries(value), value::items(value)) {
        _ if value.is_none() => Ok(Json::Null),
        (Type::Record(fields), Some(entries), _) => {
            let entry = |(key, item): (Value, Value)| {
                let name = key.to_string();
                let field = fields.iter().find(|field| field.name == name);
                let field = field.ok_or_else(|| format!("there is no field `{name}`"))?;
                Ok((name, partial(field.kind, &item).map_err(|why| format!("`{key}`: {why}"))?))
            };
            entries.into_iter().map(entry).collect()
        }
        (Type::List(kind), _, Some(items)) => items.iter().map(|item| partial(*kind, item)).collect(),
        (Type::List(_), ..) => Err(format!("expected a list, found {}", value::describe(value))),
        (Type::Int | Type::Float, ..) if value.as_str().is_some() => {
            Err("expected a number, found a string".into())
        }
        (Type::Path | Type::Mode, ..) => to_wire(Type::String, value),
        _ => to_wire(kind, value),
    }
}

/// `None` if the mock gives no answer.
pub fn result(module: &'static Module, value: &Value) -> Result<Option<Fields>, Diagnostic> {
    if value.is_none() || value::StepResult::of(value).is_some() {
        return Ok(None);
    }
    let entries = value::entries(value).ok_or_else(|| {
        bad_mock(format!(
            "a mock of `{}` yields a map of its result, not {}",
            module.name,
            value::describe(value)
        ))
    })?;
    let field = |(key, item): (Value, Value)| {
        Ok((key.to_string(), to_result(result_field(module, &key.to_string())?, &item)?))
    };
    entries.into_iter().map(field).collect::<Result<_, _>>().map(Some)
}
