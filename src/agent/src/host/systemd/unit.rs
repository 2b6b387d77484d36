use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::host::Result;

const ADMINISTRATORS_UNITS: &str = "/etc/systemd/system";

/// A unit as it was at one moment.
#[derive(Debug)]
pub struct Unit {
    name: String,
    /// What `systemctl show` printed.
    pub properties: BTreeMap<String, String>,
    /// What `systemctl is-enabled` printed.
    pub file_state: String,
}

impl Unit {
    pub(super) fn parse(name: &str, shown: &str) -> Self {
        let mut properties = BTreeMap::<String, String>::new();
        let mut last = "";
        for line in shown.lines() {
            let pair = line.split_once('=').filter(|(key, _)| is_property(key));
            // A property repeats when it is a list, and an `Exec` line may span several lines.
            let (key, value) = pair.unwrap_or((last, line));
            properties
                .entry(key.to_owned())
                .and_modify(|earlier| earlier.extend(["\n", value]))
                .or_insert_with(|| value.to_owned());
            last = key;
        }
        let name = if name.ends_with('@') { format!("{name}.service") } else { name.to_owned() };
        Self { name, properties, file_state: String::new() }
    }

    /// Empty if there is no such property.
    pub fn property(&self, key: &str) -> &str {
        self.properties.get(key).map_or("", String::as_str)
    }

    /// The unit's own full name, even if it was asked for by an alias.
    pub fn id(&self) -> &str {
        self.properties.get("Id").unwrap_or(&self.name)
    }

    pub fn is_template(&self) -> bool {
        is_template(&self.name)
    }

    /// A unit whose file was deleted exists for as long as it runs.
    pub fn exists(&self) -> bool {
        !self.file_state.is_empty()
            || !matches!(self.property("LoadState"), "" | "not-found")
            || !self.is_down()
    }

    pub fn state(&self) -> &str {
        self.properties.get("ActiveState").map_or("inactive", String::as_str)
    }

    pub fn is_active(&self) -> bool {
        matches!(self.state(), "active" | "reloading" | "refreshing")
    }

    pub fn is_down(&self) -> bool {
        matches!(self.state(), "inactive" | "failed")
    }

    /// Its process has ended, and systemd is waiting to start another.
    pub fn awaits_restart(&self) -> bool {
        self.property("SubState").contains("auto-restart")
    }

    pub fn is_starting(&self) -> bool {
        self.state() == "activating" && !self.awaits_restart()
    }

    pub fn is_enabled(&self) -> bool {
        self.file_state.starts_with("enabled")
    }

    /// Whether it has one of the links that `systemctl enable` makes.
    pub fn has_boot_link(&self) -> bool {
        let directories = std::fs::read_dir(ADMINISTRATORS_UNITS).into_iter().flatten().flatten();
        directories.map(|entry| entry.path().join(self.id())).any(|link| link.is_symlink())
    }

    /// Where its mask is, or would be.
    pub fn mask_path(&self) -> PathBuf {
        Path::new(ADMINISTRATORS_UNITS).join(self.id())
    }

    pub fn is_masked(&self) -> bool {
        self.file_state.starts_with("masked")
    }
}

fn is_property(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_uppercase())
        && key.chars().all(|it| it.is_ascii_alphanumeric())
}

pub(super) fn is_template(name: &str) -> bool {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).ends_with('@')
}

/// `systemctl` would take a pattern for many units, a path for a mount, and a bare number for a job.
pub(super) fn check_name(name: &str) -> Result<()> {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || ":-_.\\@".contains(it);
    if name.chars().all(|it| it.is_ascii_digit()) || !name.chars().all(is_allowed) {
        return Err(format!("{name:?} is not the name of one unit, such as `etcd` or `fstrim.timer`").into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_and_continued_properties_keep_every_line() {
        let shown = "ExecStart={ argv[]=sh -c a=1\nb=2 ; }\nListen=:80\nListen=:443\nId=ssh.service\nUser=\n";
        let unit = Unit::parse("sshd", shown);
        assert_eq!(unit.property("ExecStart"), "{ argv[]=sh -c a=1\nb=2 ; }");
        assert_eq!(unit.property("Listen"), ":80\n:443");
        assert_eq!((unit.id(), unit.properties.len()), ("ssh.service", 4));
    }

    #[test]
    fn a_name_stands_for_one_unit() {
        for name in ["etcd", "getty@tty1.service", "-.mount", "a\\x2db.mount"] {
            assert!(check_name(name).is_ok(), "{name}");
        }
        for name in ["", "1", "etcd*", "a b", "a\nb", "/dev/sda", "--root=/"] {
            assert!(check_name(name).is_err(), "{name}");
        }
    }

    #[test]
    fn only_a_name_without_an_instance_is_a_template() {
        let found =
            ["getty@", "getty@.service", "getty@tty1", "getty@tty1.service", "getty"].map(is_template);
        assert_eq!(found, [true, true, false, false, false]);
    }
}
