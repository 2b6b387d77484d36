//! Compares objects, and shows how they differ.

use serde_json::Value;

use crate::host::kubernetes::describe;
use crate::protocol::Diff;

const BOOKKEEPING: [&str; 5] = ["resourceVersion", "managedFields", "generation", "uid", "creationTimestamp"];
const LAST_APPLIED: &str = "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";

/// `None` if they differ only in what the server and its controllers keep up to date.
pub fn difference(before: Option<&Value>, after: Option<&Value>) -> Option<Diff> {
    let subject = describe(before.or(after)?);
    let [mut before, mut after] = [before, after].map(|object| object.map(comparable));
    if before == after {
        return None;
    }
    hide_secrets(&mut before, &mut after);
    let [before, after] =
        [before, after].map(|object| object.map(|object| format!("{object:#}\n")).unwrap_or_default());
    Some(Diff { subject, before, after })
}

fn comparable(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(fields) = object.as_object_mut() {
        fields.shift_remove("status");
    }
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
    }
    object.sort_all_objects();
    object
}

fn hide_secrets(before: &mut Option<Value>, after: &mut Option<Value>) {
    let old = before.as_ref().map(|object| object["data"].clone()).unwrap_or_default();
    for object in [before, after].into_iter().flatten().filter(|object| object["kind"] == "Secret") {
        for part in ["data", "stringData"] {
            for (key, value) in object.get_mut(part).and_then(Value::as_object_mut).into_iter().flatten() {
                *value = if old[key] == *value { "(hidden)" } else { "(hidden, new)" }.into();
            }
        }
        if let Some(copy) = object.pointer_mut(LAST_APPLIED) {
            *copy = "(hidden)".into();
        }
    }
}
