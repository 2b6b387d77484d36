//! Finds the inventory when the command line names none.

use std::env;
use std::path::{Path, PathBuf};

use super::folder;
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
    let named = env::var_os("ANSIBLE_CONFIG").map(PathBuf::from);
    let named = named.map(|path| if path.is_dir() { path.join("ansible.cfg") } else { path });
    let Some(config) = named.into_iter().chain(["ansible.cfg".into()]).find(|path| path.is_file()) else {
        return Ok(vec![]);
    };
    let beside = config.parent().unwrap_or(Path::new(""));
    Ok(configured(&folder::read(&config)?.text).map(|value| sources(value, beside)).unwrap_or_default())
}

/// The value of `inventory` under `[defaults]` in an `ansible.cfg`.
fn configured(config: &str) -> Option<&str> {
    let lines = config.lines().map(str::trim).skip_while(|line| !line.starts_with("[defaults]")).skip(1);
    let mut settings =
        lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once(['=', ':']));
    let (_, value) = settings.find(|(name, _)| name.trim().eq_ignore_ascii_case("inventory"))?;
    let value = value.split(" ;").next()?.split("\t;").next()?;
    Some(value.trim().trim_matches(['"', '\'']))
}

/// Paths between commas; or, with a comma at the end and no such path, a list of hosts as for `-i`.
fn sources(value: &str, beside: &Path) -> Vec<String> {
    let locate = |path: &str| match path.strip_prefix("~/").zip(env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => beside.join(path),
    };
    let paths: Vec<_> = value.split(',').map(str::trim).filter(|path| !path.is_empty()).map(locate).collect();
    if value.ends_with(',') && !paths.iter().any(|path| path.exists()) {
        return vec![value.into()];
    }
    paths.iter().map(|path| path.to_string_lossy().into()).collect()
}
