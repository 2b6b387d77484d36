//! What the modules that configure repositories and their keys share.

use std::path::Path;

use serde_json::Value;

use crate::host::files::{Attributes, Writer, paths};
use crate::host::{Context, Result, http};
use crate::schema::Mode;

pub const MAX_KEY_BYTES: u64 = 16 << 20;

/// The named fields of a struct, each as its name and its JSON.
macro_rules! settings {
    ($args:expr => $($field:ident)+) => {
        [$((stringify!($field), crate::host::ToWire::to_wire(&$args.$field))),+]
    };
}

pub(crate) use settings;

/// A setting as a file has it, with `truth` for false and true. `None` if it was not given.
pub fn text(value: &Value, truth: [&str; 2], separator: &str) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Bool(flag) => Some(truth[usize::from(*flag)].to_owned()),
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => {
            let items = items.iter().filter_map(Value::as_str).flat_map(|item| item.split(','));
            Some(items.map(str::trim).collect::<Vec<_>>().join(separator))
        }
        other => Some(other.to_string()),
    }
}

/// apt reads its files as a user of its own, so the umask must not hide them.
pub fn readable_writer(mode: Option<&Mode>) -> Result<Writer> {
    let attributes = Attributes::default().with_mode(Some(mode.map_or("0644", |mode| mode.as_str())))?;
    Ok(Writer { attributes, ..Writer::plain() })
}

/// From a URL or a path.
pub fn read_key(context: &Context, source: &str, validate_certs: bool) -> Result<Vec<u8>> {
    let fetched =
        source.contains("://").then(|| http::download(context, source, validate_certs)).transpose()?;
    let path = fetched.as_ref().map_or(Path::new(source), |file| file.path());
    paths::inspect_file(path)?;
    paths::read(path, MAX_KEY_BYTES, "take for a key")
}
