//! Makes a reply of what an Ansible module printed.

use serde_json::{Value, json};

use super::interpreter::Ended;
use crate::custom::Contract;
use crate::host::custom::{QUOTED_CHARACTERS, declared, last_lines};
use crate::host::{Context, MAX_CAPTURED_BYTES, Output, Result};
use crate::protocol::{Diff, Reply};

/// In what ansible-core 2.19 and later print, it marks an object of Ansible's own.
const TYPE_KEY: &str = "__ansible_type";

pub(super) fn reply(contract: &Contract, ended: Ended, context: &Context) -> Result<Reply> {
    let name = &contract.program;
    let mut fields = ended.result.ok_or_else(|| {
        if ended.stdout.len() >= MAX_CAPTURED_BYTES {
            return format!("{name} printed more than the limit of {} MiB", MAX_CAPTURED_BYTES >> 20);
        }
        let status = Output { rc: ended.rc, ..Output::default() }.status();
        let printed: String = ended.stdout.chars().take(QUOTED_CHARACTERS).collect();
        format!("{name} {status} and gave no result{}", last_lines(&format!("{printed}\n{}", ended.stderr)))
    })?;
    // The first repeats the arguments.
    fields.retain(|key, _| key != "invocation" && key != "exception" && !key.starts_with("_ansible_"));
    fields.values_mut().for_each(simplify);
    let changed = fields.shift_remove("changed").is_some_and(|it| is_true(&it)) && !context.readonly;
    let has_bad_status = fields.get("rc").is_some_and(|rc| *rc != 0 && *rc != "0");
    let failed = fields.shift_remove("failed").map_or(has_bad_status, |it| is_true(&it));
    let failure = failed.then(|| match fields.get("msg").map(text).filter(|message| !message.is_empty()) {
        Some(message) => message,
        None => format!("{name} failed{}", last_lines(&fields.get("stderr").map(text).unwrap_or_default())),
    });
    for stream in ["stdout", "stderr"] {
        if let Some(lines) = fields.get(stream).and_then(Value::as_str).map(|text| text.lines().collect()) {
            fields.entry(format!("{stream}_lines")).or_insert(lines);
        }
    }
    let diffs = match fields.get("diff").filter(|_| changed) {
        Some(Value::Array(each)) => each.iter().flat_map(|diff| diffs(diff, name)).collect(),
        Some(diff) => diffs(diff, name),
        None => vec![],
    };
    let is_whole = !(failed || context.dry && changed || fields.get("skipped").is_some_and(is_true));
    let promised = contract
        .result
        .iter()
        .filter_map(|field| Some((field.name.clone(), fields.get(&field.name)?.clone())));
    match declared(&contract.result, promised.collect(), is_whole) {
        Ok(promised) => fields.extend(promised),
        Err(why) if !failed => return Err(format!("{name} {why}").into()),
        Err(_) => {}
    }
    Ok(Reply { changed, failure, fields, diffs, ..Reply::default() })
}

/// Gives warnings, deprecations and tagged values the plain form that a playbook sees under Ansible.
fn simplify(value: &mut Value) {
    let plain = match value.get(TYPE_KEY).and_then(Value::as_str) {
        Some("WarningSummary") => Some(value["event"]["msg"].clone()),
        Some("DeprecationSummary") => {
            Some(json!({"msg": value["event"]["msg"], "version": value["version"]}))
        }
        Some(_) => value.get("value").or(value.get("iso8601")).cloned(),
        None => None,
    };
    if let Some(plain) = plain {
        *value = plain;
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(simplify),
        Value::Object(entries) => entries.values_mut().for_each(simplify),
        _ => {}
    }
}

pub(super) fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(word) => {
            !["", "0", "f", "false", "n", "no", "off"].contains(&word.to_ascii_lowercase().as_str())
        }
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => {
            let mut sorted = other.clone();
            sorted.sort_all_objects();
            format!("{sorted:#}\n")
        }
    }
}

/// A module gives two sides, or a text that is `prepared`, or both.
fn diffs(diff: &Value, module: &str) -> Vec<Diff> {
    let subject = diff["after_header"].as_str().or(diff["before_header"].as_str()).unwrap_or(module);
    let sides = [(text(&diff["before"]), text(&diff["after"])), (String::new(), text(&diff["prepared"]))];
    sides.map(|(before, after)| Diff { subject: subject.into(), before, after }).into()
}
