//! Finds and reads `ansible.cfg`.

use std::env;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rollplay_agent::ini::Ini;

use super::directory;
use crate::diag::Diagnostic;
use crate::expr::Directory;

pub(super) const IN_THIS_DIRECTORY: &str = "ansible.cfg";

pub(super) struct ConfigFile {
    pub name: String,
    pub ini: Ini,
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
        let source = directory::read(&file)?;
        let name = source.name.clone();
        let ini = Ini::parse(&source.text)
            .map_err(|why| Diagnostic::error("configuration", format!("cannot read {name}: {why}")))?;
        Ok(Some(Self { name, ini, beside: file.parent().unwrap_or(Path::new("")).into() }))
    }

    fn under_defaults(self, name: &str) -> Option<(String, PathBuf)> {
        Some((value_in("defaults", name, &self.ini)?, self.beside))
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

pub fn value_of(wanted: &str, config: &str) -> Option<String> {
    value_in("defaults", wanted, &Ini::parse(config).ok()?)
}

pub(super) fn value_in(section: &str, wanted: &str, config: &Ini) -> Option<String> {
    let (_, value) = config.section(section)?.filter(|(name, _)| name.eq_ignore_ascii_case(wanted)).last()?;
    // The crate would also start a comment at a `;` inside a word.
    let lines = value?.lines().filter_map(|line| line.split(" ;").next()?.split("\t;").next());
    let value = lines.collect::<Vec<_>>().join("\n");
    let value = Some(value.trim()).filter(|value| !value.starts_with(';')).unwrap_or_default();
    // A quote at one end only belongs to the value, as in `-o ProxyCommand="…"`.
    let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    Some(unquoted.unwrap_or(value).into())
}

pub fn locate(path: &str, beside: &Path) -> PathBuf {
    Directory::Disk(beside.into()).on_disk(path).unwrap_or_default()
}
