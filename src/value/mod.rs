//! Run-time values: minijinja's, plus the kinds that only rollplay has.

mod compare;
mod credentials;
mod declared;
mod duration;
mod lazy;
mod markers;
mod masking;
mod memo;
mod observe;
mod record;
mod secret;
mod secrets;
mod step_result;
mod table;
mod truncated;
pub mod unmocked;
pub mod vault;
mod version;
pub mod yaml;

pub use compare::{compare, equal};
pub use credentials::{PrivateKeys, mask_credentials};
pub use declared::{Declared, Provenance};
pub use duration::Duration;
pub use lazy::{Blocked, Lazy, LazyMap};
pub use markers::{Job, Omit, Unknown};
pub use masking::{mask, mask_all, mask_pieces, mask_written, masked_json, remember_derived};
pub use memo::{Extent, Memo};
pub use minijinja::Value;
use minijinja::value::ValueKind;
pub use observe::{is_provisional, observe, open, without_effects};
pub use record::{MISSING, RecordField, RecordType, read_entries, within};
pub use secret::Secret;
pub use secrets::Secrets;
pub use step_result::{FLAGS, ResultFields, StepResult};
pub use table::from_table;
pub use unmocked::{UNMOCKED, UNMOCKED_FIELD};
pub use version::Version;

/// The type's name with its article, for messages.
pub fn describe(value: &Value) -> &'static str {
    match value.kind() {
        ValueKind::Undefined | ValueKind::Invalid => "an undefined value",
        ValueKind::None => "none",
        ValueKind::Bool => "a boolean",
        ValueKind::Number if value.is_integer() => "an integer",
        ValueKind::Number => "a float",
        ValueKind::String | ValueKind::Bytes => "a string",
        ValueKind::Seq | ValueKind::Iterable => "a list",
        ValueKind::Map => "a map",
        _ if Duration::of(value).is_some() => "a duration",
        _ if Version::of(value).is_some() => "a version",
        _ if Secret::of(value).is_some() => "a secret",
        _ if vault::VaultValue::of(value).is_some() => "an encrypted value",
        _ if Job::of(value).is_some() => "a job",
        _ if Omit::is(value) => "omit",
        _ => "an opaque value",
    }
}

pub fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

/// A list's items, or `None` for anything else.
pub fn items(value: &Value) -> Option<Vec<Value>> {
    is_list(value).then(|| value.try_iter().map(Iterator::collect).unwrap_or_default())
}

/// A map's keys and values in order, or `None` for anything else.
pub fn entries(value: &Value) -> Option<Vec<(Value, Value)>> {
    let map = value.as_object().filter(|_| value.kind() == ValueKind::Map)?;
    Some(map.try_iter_pairs()?.collect())
}

pub fn from_json(json: &serde_json::Value) -> Value {
    Value::from(minijinja::value::Serde(json))
}

/// Durations and versions become their text. A secret that was not opened stays masked.
pub fn to_json(value: &Value) -> serde_json::Value {
    if let Some(items) = items(value) {
        return items.iter().map(to_json).collect();
    }
    if let Some(entries) = entries(value) {
        return entries.iter().map(|(key, value)| (key.to_string(), to_json(value))).collect();
    }
    match value.kind() {
        ValueKind::Undefined | ValueKind::None => serde_json::Value::Null,
        ValueKind::Bool | ValueKind::Number => {
            serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into())
        }
        _ => value.to_string().into(),
    }
}
