//! The arguments that a mock sees, and the reply of a simulated step.

use std::collections::BTreeSet;

use rollplay_agent::protocol::{Fields, Reply};
use serde_json::{Value as Json, json};

use super::fault::assumption;
use super::log::Request;
use crate::schema::{self, Field, Module, Type};
use crate::transport::Origin;
use crate::value::unmocked::{self, Unmocked};
use crate::value::{self, Duration, UNMOCKED_FIELD, Value};

/// Every parameter has a value: the one given, its default, or none.
pub fn arguments(Request { origin, content, .. }: &Request) -> Value {
    let default = |text: &str| {
        let seconds = || text.parse::<Duration>().map(|length| length.seconds().into());
        serde_json::from_str(text).or_else(|_| seconds()).unwrap_or(Json::Null)
    };
    let parameters = origin.module.params.iter().map(|field| {
        let given = origin.arguments.get(field.name).map(value::from_json);
        (field.name, given.or_else(|| Some(value::from_json(&default(field.default?)))).unwrap_or(().into()))
    });
    let is_undeclared = |name: &str| origin.module.params.iter().all(|field| field.name != name);
    let others = origin.arguments.iter().filter(|(name, _)| origin.module.takes_any && is_undeclared(name));
    let parameters = parameters.chain(others.map(|(name, given)| (name.as_str(), value::from_json(given))));
    Value::from_pairs(parameters.chain(content.as_ref().map(|text| ("content", Value::from(text)))))
}

/// The fields that this call can give.
fn fields_of(origin: &Origin) -> impl Iterator<Item = &'static Field> {
    let module: &'static Module = origin.module;
    let chosen = module.params.first().and_then(|first| origin.arguments.get(first.name)?.as_str());
    let action = module.actions.iter().find(|action| Some(action.name) == chosen);
    module.result.iter().filter(move |field| action.is_none_or(|action| action.result.contains(&field.name)))
}

/// What follows from the step's success alone.
fn implied(origin: &Origin) -> Json {
    match (origin.module.name, origin.arguments.get("status_code").and_then(Json::as_array)) {
        ("uri", None) => json!({"status": 200}),
        ("uri", Some(codes)) if codes.len() == 1 => json!({"status": codes[0]}),
        ("reboot", _) => json!({"boot_id": "old", "command": "reboot"}),
        _ if schema::runs_user_code(origin.module) => json!({"rc": 0}),
        _ => Json::Null,
    }
}

/// `given` is a mock's answer. It may leave out an optional field, which is then absent, as on a real host.
pub fn success(
    origin: &Origin,
    given: Option<Fields>,
    negated: &BTreeSet<String>,
    varies_changed: bool,
) -> Reply {
    let (is_mocked, mut fields) = (given.is_some(), given.unwrap_or_default());
    let assumed = |name| negated.is_empty() || !negated.contains(&assumption(origin.span, name));
    let mut gaps = Unmocked {
        module: origin.module,
        step: origin.span.clone(),
        missing: vec![],
        assumed: vec![],
        lacks_any: origin.module.is_ansible && !is_mocked,
    };
    let changed = match fields.shift_remove("changed") {
        Some(changed) => changed == true,
        None if origin.changes && varies_changed && !is_mocked => {
            gaps.assumed.push("changed");
            assumed("changed")
        }
        None => origin.changes,
    };
    let implied = implied(origin);
    for field in fields_of(origin) {
        let lines = field.name.strip_suffix("_lines").and_then(|whole| fields.get(whole)?.as_str());
        let known = lines.map(|text| text.lines().collect()).or(implied.get(field.name).cloned());
        match (known, field.kind) {
            _ if fields.contains_key(field.name) => {}
            (Some(known), _) => _ = fields.insert(field.name.into(), known),
            _ if is_mocked && !field.required => {}
            (None, Type::Bool) => {
                gaps.assumed.push(field.name);
                fields.insert(field.name.into(), assumed(field.name).into());
            }
            (None, _) => gaps.missing.push(field),
        }
    }
    let code = fields
        .get("rc")
        .and_then(Json::as_i64)
        .filter(|code| *code != 0 && schema::runs_user_code(origin.module));
    if gaps.lacks_any || !(gaps.missing.is_empty() && gaps.assumed.is_empty()) {
        fields.insert(UNMOCKED_FIELD.into(), unmocked::register(gaps).into());
    }
    let failure = code.map(|code| format!("the command exited with status {code}"));
    Reply { changed, fields, failure, ..Reply::default() }
}

/// A command still has its output, and most other modules give nothing.
pub fn failure(origin: &Origin, why: &str) -> Reply {
    let fields = match origin.module.name {
        "uri" => json!({"status": -1}),
        _ if schema::runs_user_code(origin.module) && origin.module.name != "reboot" => {
            json!({"rc": 1, "stdout": "", "stdout_lines": [], "stderr": why, "stderr_lines": [why]})
        }
        _ => Json::Null,
    };
    Reply {
        failure: Some(why.into()),
        fields: fields.as_object().cloned().unwrap_or_default(),
        ..Reply::default()
    }
}

/// The answer of a probe whose host is down. A health check says no, and any other fails.
pub fn refusal(origin: &Origin, why: &str) -> Result<Fields, String> {
    let verdict =
        origin.module.verdicts.iter().find(|it| fields_of(origin).any(|field| field.name == it.passed));
    let verdict = verdict.ok_or(why)?;
    Ok([(verdict.passed.into(), false.into()), (verdict.reason.into(), why.into())].into_iter().collect())
}
