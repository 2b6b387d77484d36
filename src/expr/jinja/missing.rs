//! The built-ins that accept a missing value.

use super::table::short_name;
use crate::value::Value;

/// Whether the filter or test takes a missing value for an answer.
pub fn catches_missing(name: &str) -> bool {
    matches!(name, "default" | "d" | "defined" | "undefined")
}

/// Whether the filter, with this first argument, drops or replaces each item that is missing.
pub fn takes_missing_items(filter: &str, first: &Value) -> bool {
    matches!(
        (short_name(filter), first.as_str()),
        ("select", Some("defined")) | ("reject", Some("undefined")) | ("map", Some("default" | "d"))
    )
}
