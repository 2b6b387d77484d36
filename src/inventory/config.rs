//! Finds and reads `ansible.cfg`.

use std::env;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::directory;
use crate::diag::{Diagnostic, Source};
use crate::expr::Directory;

pub(super) const IN_THIS_DIRECTORY: &str = "ansible.cfg";

pub(super) struct ConfigFile {
    pub source: Arc<Source>,
    /// Where its paths start.
    pub beside: PathBuf,
}

impl ConfigFile {
    /// The one that Ansible would read.
    pub fn in_force() -> Result<Option<Self>, Diagnostic> {
        let here = (!is_directory_shared()).then(|| IN_THIS_DIRECTORY.into());
        let own = env::home_dir().map(|home| home.join(".ansible.cfg"));
        Self::first_of(here.into_iter().chain(own).chain(["/etc/ansible/ansible.cfg".into()]))
    }

    /// Only the first file that exists counts, and `ANSIBLE_CONFIG` comes before the others.
    fn first_of(files: impl IntoIterator<Item = PathBuf>) -> Result<Option<Self>, Diagnostic> {
        let named = env::var_os("ANSIBLE_CONFIG").map(PathBuf::from);
        let named = named.map(|path| if path.is_dir() { path.join(IN_THIS_DIRECTORY) } else { path });
        let Some(file) = named.into_iter().chain(files).find(|path| path.is_file()) else { return Ok(None) };
        Ok(Some(Self {
            source: directory::read(&file)?,
            beside: file.parent().unwrap_or(Path::new("")).into(),
        }))
    }

    fn under_defaults(self, name: &str) -> Option<(String, PathBuf)> {
        Some((value_of(name, &self.source.text)?.into(), self.beside))
    }
}

/// Settings can name programs, and in a directory such as /tmp anyone could have left them.
pub(super) fn is_directory_shared() -> bool {
    Path::new(".").metadata().is_ok_and(|directory| directory.mode() & 0o002 != 0)
}

/// A value under `[defaults]`, and the directory where its paths start.
pub(super) fn setting(name: &str) -> Result<Option<(String, PathBuf)>, Diagnostic> {
    Ok(ConfigFile::first_of([IN_THIS_DIRECTORY.into()])?.and_then(|file| file.under_defaults(name)))
}

/// The file that the environment or `ansible.cfg` names, if one does.
pub fn configured_vault_password_file() -> Result<Option<PathBuf>, Diagnostic> {
    if let Some(value) = env::var_os("ANSIBLE_VAULT_PASSWORD_FILE").filter(|value| !value.is_empty()) {
        return Ok(Some(locate(&value.to_string_lossy(), Path::new(""))));
    }
    let found = ConfigFile::in_force()?.and_then(|file| file.under_defaults("vault_password_file"));
    Ok(found.filter(|(value, _)| !value.is_empty()).map(|(value, beside)| locate(&value, &beside)))
}

pub fn value_of<'a>(wanted: &str, config: &'a str) -> Option<&'a str> {
    value_in("defaults", wanted, config)
}

pub(super) fn value_in<'a>(section: &str, wanted: &str, config: &'a str) -> Option<&'a str> {
    let heading = format!("[{section}]");
    let lines = config.lines().map(str::trim).skip_while(|line| !line.starts_with(&heading)).skip(1);
    let mut settings =
        lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once(['=', ':']));
    let (_, value) = settings.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))?;
    let value = value.split(" ;").next()?.split("\t;").next()?.trim();
    // A quote at one end only belongs to the value, as in `-o ProxyCommand="…"`.
    let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    Some(unquoted.unwrap_or(value))
}

pub fn locate(path: &str, beside: &Path) -> PathBuf {
    Directory::Disk(beside.into()).on_disk(path).unwrap_or_default()
}
