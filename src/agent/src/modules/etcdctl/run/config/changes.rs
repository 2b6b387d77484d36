//! Changes to settings, in each of the notations that hold them. Nothing here touches a file.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::settings::{Launch, variable};
use crate::host::Result;
use crate::modules::etcdctl::Args;
use crate::regex;
use crate::yaml::emit;

/// A value on a command line, with any quotes.
const WORD: &str = r#"(?:\\?"[^"\n]*"|'[^'\n]*'|[^\s"'\\])+"#;

#[derive(Debug, Clone, Default)]
pub struct Changes {
    pub rename: BTreeMap<String, String>,
    pub unset: Vec<String>,
    pub set: BTreeMap<String, String>,
}

impl Changes {
    pub fn of(args: &Args) -> Result<Self> {
        let set = args.settings.iter().map(|(name, value)| (name.clone(), value.0.clone())).collect();
        let changes = Self { rename: args.rename.clone(), unset: args.unset.clone(), set };
        let is_name = |name: &&String| {
            name.starts_with(|c: char| c.is_ascii_lowercase())
                && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        };
        if let Some(name) = changes.old_names().chain(changes.rename.values()).find(|name| !is_name(name)) {
            return Err(format!("`{name}` is not the name of a setting, such as quota-backend-bytes").into());
        }
        // systemd, a shell and docker's --env-file have no quoting in common.
        let is_plain = |value: &str| {
            !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || "_.:/,=@+-[]".contains(c))
        };
        match changes.set.iter().find(|(_, value)| !is_plain(value)) {
            Some((name, value)) => {
                Err(format!("`{name}` cannot be set to {value:?}: use letters, digits and _.:/,=@+-[] only")
                    .into())
            }
            None => Ok(changes),
        }
    }

    /// The settings whose present definitions go or change.
    pub fn old_names(&self) -> impl Iterator<Item = &String> {
        self.rename.keys().chain(self.removed())
    }

    fn removed(&self) -> impl Iterator<Item = &String> {
        self.unset.iter().chain(self.set.keys())
    }

    pub fn apply_to(&self, settings: &mut BTreeMap<String, String>) {
        self.apply_by_key(settings, str::to_owned);
        settings.extend(self.set.clone());
    }

    pub fn apply_to_launch(&self, launch: &mut Launch) {
        self.apply_by_key(&mut launch.variables, variable);
        self.apply_to(&mut launch.flags);
    }

    fn apply_by_key(&self, values: &mut BTreeMap<String, String>, key: fn(&str) -> String) {
        for (old, new) in &self.rename {
            if let Some(value) = values.remove(&key(old)) {
                values.insert(key(new), value);
            }
        }
        for name in self.removed() {
            values.remove(&key(name));
        }
    }

    /// Renames and removes flags and variables, in a unit, an environment file or a script. It adds none.
    pub fn edit_text(&self, mut text: String) -> Result<String> {
        for (old, new) in &self.rename {
            let (before, after) = (variable(old), variable(new));
            // An empty one further down would have the last word.
            text = replace(&text, &format!(r#"^[ \t]*{after}=(""|'')?[ \t]*\r?\n"#), "")?;
            text = replace(&text, &format!(r"\b{before}\b"), &after)?;
            text = replace(&text, &format!(r"(?<![\w-])(--?){old}(?![\w-])"), &format!(r"\g<1>{new}"))?;
        }
        for name in self.removed() {
            let variable = variable(name);
            let assignment =
                format!(r#"(?:"{variable}=[^"\n]*"|'{variable}=[^'\n]*'|{variable}=(?:{WORD})?)"#);
            let forms = [
                format!(r"^[ \t]*(?:export[ \t]+)?{variable}=.*\n?"),
                // A bare `Environment=` would clear the variables above it.
                format!(r"^[ \t]*Environment=[ \t]*{assignment}[ \t]*\r?(?:\n|\Z)"),
                format!(r"(?<!\S)(?:-e|--env)[ \t=]+(?:{assignment}|{variable}\b)"),
                format!(r"(?<=[ \t=]){assignment}"),
                format!(
                    r"(?<![\w-])--?{name}(?:=(?:{WORD})?|[ \t]+(?![-$]){WORD}|[ \t]+\$\{{\w+\}}|(?![\w-]))"
                ),
            ];
            text = replace(&text, &forms.join("|"), "")?;
        }
        Ok(text)
    }

    /// A whole `--config-file`.
    pub fn edit_yaml(&self, mut text: String) -> Result<String> {
        // The rest of a key's line, and any block below it.
        let entry = |name: &str| format!(r"^{name}:.*(?:\n[ \t-].*)*\n?");
        for (old, new) in &self.rename {
            text = replace(&text, &entry(new), "")?;
            text = if is_list(new) {
                replace(
                    &text,
                    &format!(r"^{old}:[ \t]*\[?(.*?)\]?[ \t]*(?:#.*?)?(\r?)$"),
                    &format!(r"{new}: [\1]\2"),
                )?
            } else {
                replace(&text, &format!("^{old}:"), &format!("{new}:"))?
            };
        }
        for name in self.removed() {
            text = replace(&text, &entry(name), "")?;
        }
        let lines = self.set.iter().map(|(name, value)| format!("{name}: {}", yaml_value(name, value)));
        Ok(append(text, lines))
    }

    /// A container of a Pod's manifest.
    pub fn edit_container(&self, container: &Value) -> Result<Value> {
        let mut container = container.clone();
        let mut last_with_flags = None;
        for field in ["command", "args"] {
            let Some(Value::Array(words)) = container.get_mut(field) else { continue };
            if words.iter().filter_map(Value::as_str).any(|word| word.starts_with("--")) {
                last_with_flags = Some(field);
            }
            *words = self.edit_words(words)?;
        }
        if let Some(Value::Array(entries)) = container.get_mut("env") {
            entries.retain(|entry| !self.removed().any(|name| entry["name"] == variable(name)));
            for name in entries.iter_mut().filter_map(|entry| entry.get_mut("name")) {
                if let Some((_, new)) = self.rename.iter().find(|(old, _)| *name == variable(old)) {
                    *name = variable(new).into();
                }
            }
        }
        for (name, value) in &self.set {
            let (field, item) = match last_with_flags {
                Some(field) => (field, json!(format!("--{name}={value}"))),
                None => ("env", json!({"name": variable(name), "value": value})),
            };
            let fields = container.as_object_mut().ok_or("the container is no map")?;
            fields.entry(field).or_insert(json!([])).as_array_mut().ok_or("`env` is no list")?.push(item);
        }
        Ok(container)
    }

    fn edit_words(&self, words: &[Value]) -> Result<Vec<Value>> {
        let (mut kept, mut words) = (Vec::new(), words.iter().peekable());
        while let Some(word) = words.next() {
            let Some(text) = word.as_str() else {
                kept.push(word.clone());
                continue;
            };
            let flag = text.strip_prefix('-').map(|flag| flag.trim_start_matches('-'));
            if !flag.is_some_and(|flag| self.removed().any(|name| flag.split('=').next() == Some(name))) {
                kept.push(self.edit_text(text.into())?.into());
            } else if !text.contains('=') {
                words.next_if(|value| !value.as_str().is_some_and(|value| value.starts_with('-')));
            }
        }
        Ok(kept)
    }
}

pub fn replace(text: &str, pattern: &str, replacement: &str) -> Result<String> {
    Ok(regex::substitute(&regex::compile(&format!("(?m){pattern}"))?, text, replacement, 0)?.0)
}

/// Adds lines, with the line ends that the text has.
pub fn append(mut text: String, lines: impl Iterator<Item = String>) -> String {
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    for line in lines {
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { end };
        text.extend([gap, &line, end]);
    }
    text
}

fn is_list(name: &str) -> bool {
    ["log-outputs", "cipher-suites"].contains(&name)
}

/// etcd takes no number for a string in YAML, and no string for a number.
fn yaml_value(name: &str, value: &str) -> String {
    let is_text = ["auto-compaction-retention", "name", "initial-cluster-token"].contains(&name);
    let typed =
        value.parse::<i64>().map(Value::from).ok().or_else(|| value.parse::<bool>().map(Value::from).ok());
    let value = if is_list(name) {
        value.split(',').collect()
    } else {
        typed.filter(|_| !is_text).unwrap_or(value.into())
    };
    emit::inline(&value, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes() -> Changes {
        let pair = |name: &str, value: &str| (name.to_owned(), value.to_owned());
        Changes {
            rename: [pair("ca-file", "trusted-ca-file"), pair("log-output", "log-outputs")].into(),
            unset: vec!["debug".into()],
            set: [pair("auto-compaction-retention", "24")].into(),
        }
    }

    #[test]
    fn flags_and_variables_are_renamed_and_removed_wherever_they_stand() {
        for (before, after) in [
            ("ETCD_CA_FILE=a\r\nETCD_TRUSTED_CA_FILE=\"\"\r\nETCD_DEBUG=1\r\n", "ETCD_TRUSTED_CA_FILE=a\r\n"),
            ("ARGS=\"-ca-file a --peer-ca-file=b --debug\"", "ARGS=\"-trusted-ca-file a --peer-ca-file=b \""),
            ("ExecStart=etcd --debug $MORE --auto-compaction-retention '1'", "ExecStart=etcd  $MORE "),
            ("Environment=A=1\nEnvironment=\"ETCD_DEBUG=true\"\n", "Environment=A=1\n"),
            ("Environment=ETCD_DEBUG=1 ETCD_DEBUGGER=1", "Environment= ETCD_DEBUGGER=1"),
            ("run -e ETCD_DEBUG=1 --env=ETCD_DEBUG -e A image", "run   -e A image"),
        ] {
            assert_eq!(changes().edit_text(before.into()).unwrap(), after);
        }
    }

    #[test]
    fn yaml_gets_the_types_that_etcd_wants() {
        let before = "debug:\n  - x\nlog-output: stdout # why\nauto-compaction-retention: 24\nname: a";
        let after = "log-outputs: [stdout]\nname: a\nauto-compaction-retention: '24'\n";
        assert_eq!(changes().edit_yaml(before.into()).unwrap(), after);
    }

    #[test]
    fn a_pod_gets_new_settings_in_the_form_of_its_others() {
        let flags =
            json!({"command": ["etcd", "--debug", "true", "--ca-file=a", "--auto-compaction-retention=1"]});
        let edited = json!({"command": ["etcd", "--trusted-ca-file=a", "--auto-compaction-retention=24"]});
        assert_eq!(changes().edit_container(&flags).unwrap(), edited);

        let entry = |name, value| json!({"name": name, "value": value});
        let variables =
            json!({"command": ["etcd"], "env": [entry("ETCD_DEBUG", "1"), entry("ETCD_CA_FILE", "a")]});
        let edited = [entry("ETCD_TRUSTED_CA_FILE", "a"), entry("ETCD_AUTO_COMPACTION_RETENTION", "24")];
        assert_eq!(changes().edit_container(&variables).unwrap()["env"], json!(edited));
    }
}
