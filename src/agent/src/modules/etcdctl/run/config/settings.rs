//! etcd's settings, merged as etcd merges them.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use super::container::View;
use super::syntax;
use crate::host::{OrFail, Result};

/// What a process is started with.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    pub variables: BTreeMap<String, String>,
    pub flags: BTreeMap<String, String>,
    pub view: View,
    /// A script or the kubelet works some of it out, so the files do not tell it all.
    pub is_partial: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// By flag name. Empty values are left out, as etcd ignores them.
    pub values: BTreeMap<String, String>,
    pub shadowed: Vec<String>,
    pub config_file: Option<PathBuf>,
    view: View,
}

impl Settings {
    /// A flag beats a variable, and a configuration file replaces both.
    pub fn merge(launch: &Launch) -> Result<Self> {
        let mut settings = Self { view: launch.view.clone(), ..Self::default() };
        for (variable, value) in launch.variables.iter().filter(|(_, value)| !value.is_empty()) {
            if let Some(name) = variable.strip_prefix("ETCD_") {
                settings.values.insert(name.to_lowercase().replace('_', "-"), value.clone());
            }
        }
        for (name, value) in launch.flags.clone() {
            if settings.values.insert(name.clone(), value).is_some() {
                settings.shadowed.push(name);
            }
        }
        settings.values.retain(|_, value| !value.is_empty());
        if let Some(path) = settings.path("config-file") {
            let text = fs::read_to_string(&path).or_cannot("read", &path)?;
            settings.values = syntax::yaml(&text).or_cannot("parse", &path)?;
            settings.values.insert("config-file".into(), path.display().to_string());
            settings.config_file = Some(path);
        }
        Ok(settings)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|path| self.view.on_host(path))
    }

    pub fn data_dir(&self) -> PathBuf {
        let default = || self.view.on_host(&format!("{}.etcd", self.get("name").unwrap_or("default")));
        self.path("data-dir").unwrap_or_else(default)
    }

    pub fn wal_dir(&self) -> PathBuf {
        self.path("wal-dir").unwrap_or_else(|| self.data_dir().join("member/wal"))
    }

    pub fn urls(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split(',').map(str::trim).filter(|url| url.starts_with("http"))
    }

    /// The CAs for clients, or with the prefix `peer-` for peers.
    pub fn trusted_cas(&self, prefix: &str) -> Option<PathBuf> {
        self.path(&format!("{prefix}trusted-ca-file")).or_else(|| self.path(&format!("{prefix}ca-file")))
    }

    /// For each setting, those of `files` that name its flag or its variable outside a comment.
    pub fn defined_in(&self, files: &[PathBuf]) -> BTreeMap<String, Vec<PathBuf>> {
        let texts: Vec<_> =
            files.iter().filter_map(|file| Some((file, fs::read_to_string(file).ok()?))).collect();
        let places = |name: &str| match &self.config_file {
            Some(file) => vec![file.clone()],
            None => texts
                .iter()
                .filter(|(_, text)| mentions(text, name))
                .map(|(file, _)| (*file).clone())
                .collect(),
        };
        self.values.keys().map(|name| (name.clone(), places(name))).collect()
    }
}

pub fn variable(name: &str) -> String {
    format!("ETCD_{}", name.to_uppercase().replace('-', "_"))
}

fn mentions(text: &str, name: &str) -> bool {
    let variable = variable(name);
    text.lines()
        .filter(|line| !line.trim_start().starts_with(['#', ';']))
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)))
        .any(|word| word == variable || (word.starts_with('-') && word.trim_start_matches('-') == name))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn merge(variables: &str, arguments: &str) -> Settings {
        let variables = syntax::env_file(variables).into_iter().collect();
        let flags = syntax::flags(&shlex::split(arguments).unwrap());
        let view = View { directory: "/work".into(), mounts: vec![] };
        Settings::merge(&Launch { variables, flags, view, is_partial: false }).unwrap()
    }

    #[test]
    fn a_flag_shadows_its_variable_unless_that_is_empty() {
        let settings =
            merge("ETCD_NAME=a\nETCD_DATA_DIR=\nETCD_CA_FILE=ca\nOTHER=1", "--name b --data-dir=d");
        assert_eq!(settings.shadowed, ["name"]);
        assert_eq!(settings.values.keys().collect::<Vec<_>>(), ["ca-file", "data-dir", "name"]);
        assert_eq!(settings.get("name"), Some("b"));
        assert_eq!(settings.data_dir(), Path::new("/work/d"));
    }

    #[test]
    fn a_configuration_file_replaces_flags_and_variables() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "name: c\n").unwrap();
        let settings =
            merge("ETCD_DEBUG=true", &format!("--data-dir d --config-file {}", file.path().display()));
        assert_eq!(settings.values.keys().collect::<Vec<_>>(), ["config-file", "name"]);
        assert_eq!(settings.data_dir(), Path::new("/work/c.etcd"));
    }

    #[test]
    fn a_mention_is_a_whole_name_outside_comments() {
        assert!(mentions("Environment=\"ETCD_CA_FILE=x\"", "ca-file"));
        assert!(mentions("ARGS=-ca-file x", "ca-file"));
        assert!(!mentions("# ETCD_CA_FILE=x\nETCD_PEER_CA_FILE=x --trusted-ca-file /ca-file", "ca-file"));
    }
}
