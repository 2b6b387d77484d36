//! Runs a playbook's own module, and holds its answer to its declaration.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{Context, Done, Failure, MAX_CAPTURED_BYTES, OrFail, Output, Result, SentProgram};
use crate::custom::{Behavior, Call, Contract, Promised};
use crate::protocol::{Diff, Fields, Reply};

/// Of what a program printed, in an error.
pub(super) const QUOTED_CHARACTERS: usize = 200;
const QUOTED_LINES: usize = 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Shown {
    subject: Option<String>,
    before: String,
    after: String,
}

pub(super) fn run(context: &Context, args: Fields) -> Result<Reply> {
    let Call { contract, arguments } = serde_json::from_value(args.into()).or_fail("bad arguments")?;
    let only_reads = context.readonly || contract.behavior == Behavior::Reads;
    if context.dry && !only_reads && contract.behavior == Behavior::Changes {
        return Ok(Done::<Fields>::unknown(true).into_reply());
    }
    let program = SentProgram::receive(context, Path::new(&contract.program))?;
    let process = program.process(context)?.env("ROLLPLAY_DRY", if context.dry { "1" } else { "0" });
    let mut output = process.stdin(format!("{}\n", Value::from(arguments))).streamed().attempt()?;
    // A program that gave no usable answer may have done any part of its work.
    let may_have_changed = !only_reads && !context.dry;
    if let Some(failure) = output.cut_short.take() {
        return Err(failure.changed(may_have_changed));
    }
    judge(&contract, &output, context, only_reads).map_err(|why| {
        let message = format!("{} {why}{}", contract.program, last_words(&output));
        Failure::new(message).changed(may_have_changed)
    })
}

/// The error follows the program's name in a sentence.
fn judge(contract: &Contract, output: &Output, context: &Context, only_reads: bool) -> Result<Reply, String> {
    let mut answer = parse(output).map_err(|why| if output.success() { why } else { output.status() })?;
    let failed = take::<bool>(&mut answer, "failed")? == Some(true) || !output.success();
    let message = take::<String>(&mut answer, "msg")?;
    let changed = match take(&mut answer, "changed")? {
        Some(true) if contract.behavior == Behavior::Reads => {
            return Err("is `readonly`, but says `changed`".into());
        }
        None if !failed && !only_reads => return Err("did not say whether it `changed` anything".into()),
        changed => changed == Some(true) && !only_reads,
    };
    let diff = take(&mut answer, "diff")?.filter(|_| context.diff).map(|Shown { subject, before, after }| {
        Diff { subject: subject.unwrap_or_else(|| contract.program.clone()), before, after }
    });
    let failure = failed.then(|| {
        let how = if output.success() { "failed".into() } else { output.status() };
        message.unwrap_or_else(|| format!("{} {how}{}", contract.program, last_words(output)))
    });
    // After a failure, or a change that was only predicted, it cannot know all of its result.
    let is_whole = !(failed || context.dry && changed);
    let fields = match declared(&contract.result, answer, is_whole) {
        // The failure is what the operator needs to hear of.
        Err(_) if failed => Fields::new(),
        fields => fields?,
    };
    let diffs = diff.into_iter().collect();
    Ok(Reply { changed, failure, fields, diffs, ..Reply::default() })
}

fn parse(output: &Output) -> Result<Fields, String> {
    let text = output.stdout.text();
    let start: String = text.trim().chars().take(QUOTED_CHARACTERS).collect();
    match serde_json::from_str(&text) {
        _ if output.stdout.is_truncated() => {
            Err(format!("printed more than the limit of {} MiB", MAX_CAPTURED_BYTES >> 20))
        }
        Ok(Value::Object(answer)) => Ok(answer),
        Ok(_) => Err(format!("must print a JSON object, but printed: {start}")),
        Err(_) if start.is_empty() => Err("must print a JSON object, but printed nothing".into()),
        Err(why) => Err(format!("must print one JSON object and nothing else ({why}), but printed: {start}")),
    }
}

fn take<T: for<'de> Deserialize<'de>>(answer: &mut Fields, name: &str) -> Result<Option<T>, String> {
    let given = answer.shift_remove(name).unwrap_or_default();
    serde_json::from_value(given).map_err(|why| format!("gave a bad `{name}`: {why}"))
}

pub(super) fn declared(result: &[Promised], mut answer: Fields, is_whole: bool) -> Result<Fields, String> {
    if let Some(name) = answer.keys().find(|name| result.iter().all(|field| field.name != **name)) {
        return Err(format!("gave `{name}`, which its declaration does not have"));
    }
    let mut fields = Fields::new();
    for field in result {
        let Promised { name, kind, is_required, default } = field;
        let value = match answer.shift_remove(name) {
            Some(value) if fits(kind, &value) => value,
            Some(Value::Null) | None if !is_whole => continue,
            Some(Value::Null) | None if !is_required => default.clone(),
            Some(value) => return Err(format!("gave {} for `{name}: {kind}`", describe(&value))),
            None => return Err(format!("did not give `{name}: {kind}`")),
        };
        fields.insert(name.clone(), value);
    }
    Ok(fields)
}

fn fits(kind: &str, value: &Value) -> bool {
    match kind {
        "string" | "secret" => value.is_string(),
        "int" => value.is_i64() || value.is_u64(),
        "float" => value.is_number(),
        "bool" => value.is_boolean(),
        "list" => value.is_array(),
        "map" => value.is_object(),
        _ => true,
    }
}

fn describe(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_f64() => "a float",
        Value::Number(_) => "an integer",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}

fn last_words(output: &Output) -> String {
    last_lines(&output.stderr.text())
}

/// To follow a message, on lines of their own.
pub(super) fn last_lines(said: &str) -> String {
    let lines: Vec<_> = said.trim().lines().collect();
    let last = lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n");
    if last.is_empty() { last } else { format!("\n{last}") }
}
