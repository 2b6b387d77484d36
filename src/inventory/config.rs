//! The few settings that are taken from `ansible.cfg`.

use std::env;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::folder;
use crate::diag::Diagnostic;
use crate::expr::Folder;

const IN_THIS_FOLDER: &str = "ansible.cfg";

/// A value under `[defaults]`, and the folder where its paths start.
pub(super) fn setting(name: &str) -> Result<Option<(String, PathBuf)>, Diagnostic> {
    setting_among(name, [IN_THIS_FOLDER.into()])
}

/// The file that the environment or `ansible.cfg` names, if one does.
pub fn configured_vault_password_file() -> Result<Option<PathBuf>, Diagnostic> {
    if let Some(value) = env::var_os("ANSIBLE_VAULT_PASSWORD_FILE").filter(|value| !value.is_empty()) {
        return Ok(Some(locate(&value.to_string_lossy(), Path::new(""))));
    }
    // The file may be a program, and in a folder such as /tmp anyone could have left the setting.
    let is_shared = Path::new(".").metadata().is_ok_and(|folder| folder.mode() & 0o002 != 0);
    let here = (!is_shared).then(|| IN_THIS_FOLDER.into());
    let own = env::home_dir().map(|home| home.join(".ansible.cfg"));
    let found = setting_among("vault_password_file", here.into_iter().chain(own))?;
    Ok(found.filter(|(value, _)| !value.is_empty()).map(|(value, beside)| locate(&value, &beside)))
}

/// Only the first file that exists counts, and `ANSIBLE_CONFIG` comes before the others.
fn setting_among(
    name: &str,
    files: impl IntoIterator<Item = PathBuf>,
) -> Result<Option<(String, PathBuf)>, Diagnostic> {
    let named = env::var_os("ANSIBLE_CONFIG").map(PathBuf::from);
    let named = named.map(|path| if path.is_dir() { path.join(IN_THIS_FOLDER) } else { path });
    let Some(file) = named.into_iter().chain(files).find(|path| path.is_file()) else { return Ok(None) };
    let beside = file.parent().unwrap_or(Path::new(""));
    Ok(value_of(name, &folder::read(&file)?.text).map(|value| (value.into(), beside.into())))
}

pub fn value_of<'a>(wanted: &str, config: &'a str) -> Option<&'a str> {
    let lines = config.lines().map(str::trim).skip_while(|line| !line.starts_with("[defaults]")).skip(1);
    let mut settings =
        lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once(['=', ':']));
    let (_, value) = settings.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))?;
    let value = value.split(" ;").next()?.split("\t;").next()?;
    Some(value.trim().trim_matches(['"', '\'']))
}

pub fn locate(path: &str, beside: &Path) -> PathBuf {
    Folder::Disk(beside.into()).on_disk(path).unwrap_or_default()
}
