//! Migrates a record of format 1, which was plain text, knew a step by its label, and left secrets out.

use percent_encoding::percent_decode_str;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::Record;

/// The hash that an entry of format 1 has of a step's arguments or files.
pub fn unkeyed_hash(subject: &impl serde::Serialize) -> String {
    format!("{:.32x}", Sha256::digest(serde_json::to_vec(subject).unwrap_or_default()))
}

pub(super) fn migrate(json: &[u8]) -> serde_json::Result<Record> {
    let mut record = Json::Object(serde_json::from_slice(json)?);
    let text = |name: &str| record[name].as_str().unwrap_or_default().to_owned();
    match (&*text("record"), &*text("kind")) {
        ("run", _) => record["named_by_label"] = true.into(),
        ("entry", "step") => {
            (record["unkeyed"], record["written"]) = (true.into(), record["module"].clone());
            let notices = record.get_mut("notifies").and_then(Json::as_array_mut);
            notices.into_iter().flatten().for_each(label_notice);
        }
        ("entry", "draw") => record["clock"] = true.into(),
        ("entry", "order") => {
            let path = record["id"].as_str().unwrap_or_default().trim_end_matches("#order").to_owned();
            (record["label"], record["path"]) = (last_label(&path).into(), path.into());
        }
        ("entry", "shared") => record["value"] = shared(&record),
        ("notified" | "handled", _) => label_notice(&mut record),
        // The result of `setup` lacked the host's environment.
        ("answered", _) if record.pointer("/answer/fields/env").is_some_and(Json::is_null) => {
            record["answer"]["withheld"] = true.into();
        }
        _ => {}
    }
    serde_json::from_value(record)
}

fn label_notice(notice: &mut Json) {
    if let Some(play) = notice["play"].as_str() {
        notice["label"] = last_label(play).into();
    }
}

fn last_label(path: &str) -> String {
    let segment = path.rsplit('/').next().and_then(|last| last.split('#').next());
    percent_decode_str(segment.unwrap_or_default()).decode_utf8_lossy().into()
}

fn shared(record: &Json) -> Json {
    match record["value"].as_object() {
        None => Json::Null,
        Some(fields) if record["is_result"] == true => {
            let fields = fields.iter().map(|(name, field)| json!([name, {"plain": field}]));
            json!({"result": fields.collect::<Json>()})
        }
        Some(_) => json!({"plain": record["value"]["value"]}),
    }
}
