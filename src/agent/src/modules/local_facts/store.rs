//! The stored form: one file `NAME.json` for each name, holding `{"version": 1, "values": {…}}`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::host::files::paths;
use crate::host::{OrFail, Result};

const VERSION: u64 = 1;
const MAX_BYTES: u64 = 1 << 20;

pub type Values = BTreeMap<String, Value>;

pub fn encode(values: &Values) -> Result<String> {
    let text = format!("{:#}\n", json!({"version": VERSION, "values": values}));
    if text.len() as u64 > MAX_BYTES {
        return Err("the values take more than 1 MiB. Keep so much in a file of its own".into());
    }
    Ok(text)
}

pub fn decode(bytes: &[u8]) -> Result<Values> {
    let stored: Value = serde_json::from_slice(bytes).or_fail("it is not JSON")?;
    match (stored["version"].as_u64(), stored["values"].as_object()) {
        (Some(VERSION), Some(values)) => Ok(values.clone().into_iter().collect()),
        (Some(version), _) if version > VERSION => {
            Err(format!("its format is version {version}, which needs a newer rollplay").into())
        }
        _ => Err(format!("it lacks `\"version\": {VERSION}` or the map `values`").into()),
    }
}

/// By name. One bad file must not cost a host all its facts, so its value is the error's text.
pub fn read_all(directory: &Path) -> Values {
    let read = |path: &Path| {
        paths::inspect_file(path)?;
        decode(&paths::read(path, MAX_BYTES, "read")?).or_cannot("read", path)
    };
    let entry = |path: &Path| {
        let name = path.file_name()?.to_str()?.strip_suffix(".json")?;
        Some((name.to_owned(), read(path).map_or_else(|why| why.message.into(), |values| json!(values))))
    };
    paths::children(directory).unwrap_or_default().iter().filter_map(|path| entry(path)).collect()
}
