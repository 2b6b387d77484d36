//! Finds the inventory when the command line names none.

use std::env;
use std::path::Path;

use super::config;
use crate::diag::Diagnostic;

/// The sources to load; none if there is no inventory.
pub fn discover() -> Result<Vec<String>, Diagnostic> {
    if let Some(value) = env::var_os("ROLLPLAY_INVENTORY").filter(|value| !value.is_empty()) {
        return Ok(sources(&value.to_string_lossy(), Path::new("")));
    }
    let usual = ["inventory", "inventory.ini", "inventory.yml", "inventory.yaml"];
    if let Some(name) = usual.into_iter().find(|name| Path::new(name).exists()) {
        return Ok(vec![name.into()]);
    }
    if let Some(value) = env::var_os("ANSIBLE_INVENTORY").filter(|value| !value.is_empty()) {
        return Ok(sources(&value.to_string_lossy(), Path::new("")));
    }
    Ok(config::setting("inventory")?.map(|(value, beside)| sources(&value, &beside)).unwrap_or_default())
}

/// Paths between commas; or, with a comma at the end and no such path, a list of hosts as for `-i`.
fn sources(value: &str, beside: &Path) -> Vec<String> {
    let locate = |path| config::locate(path, beside);
    let paths: Vec<_> = value.split(',').map(str::trim).filter(|path| !path.is_empty()).map(locate).collect();
    if value.ends_with(',') && !paths.iter().any(|path| path.exists()) {
        return vec![value.into()];
    }
    paths.iter().map(|path| path.to_string_lossy().into()).collect()
}
