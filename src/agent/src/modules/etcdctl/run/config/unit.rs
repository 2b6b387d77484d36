//! What systemd knows about the member's unit.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::settings::Settings;
use super::syntax;
use crate::host::{Context, OrFail, Result};

const PROPERTIES: &str =
    "--property=MainPID,ExecStart,Environment,EnvironmentFiles,WorkingDirectory,FragmentPath,DropInPaths";
const USUAL_ENV_FILES: [&str; 2] = ["/etc/default/etcd", "/etc/etcd/etcd.conf"];

/// The output of `systemctl show`. It is empty on a host without systemd.
pub struct Unit(String);

impl Unit {
    pub fn load(context: &Context, name: &str) -> Self {
        let show = context.process("systemctl").args(["show", PROPERTIES, "--", name]);
        Self(
            show.timeout(Duration::from_secs(10))
                .run()
                .map(|output| output.stdout.text())
                .unwrap_or_default(),
        )
    }

    /// What the running member was started with, which the files may no longer say.
    pub fn running(&self) -> Option<Settings> {
        let process = Path::new("/proc").join(self.property("MainPID").next()?);
        let words = |file| -> Option<Vec<String>> {
            let bytes = fs::read(process.join(file)).ok()?;
            Some(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
        };
        let command = words("cmdline")?;
        let (_, arguments) = command.split_first().filter(|(program, _)| is_etcd(program))?;
        Settings::merge(&assignments(&words("environ")?), arguments, &self.directory()).ok()
    }

    pub fn next_start(&self) -> Result<Settings> {
        let mut variables = self.environment();
        for file in self.env_files() {
            let bytes = fs::read(&file).or_cannot("read", &file)?;
            variables.extend(syntax::env_file(&String::from_utf8_lossy(&bytes)));
        }
        let command = self.command(&variables);
        Settings::merge(&variables, command.get(1..).unwrap_or_default(), &self.directory())
    }

    pub fn binary(&self) -> PathBuf {
        self.command(&self.environment()).first().map_or("/usr/bin/etcd", String::as_str).into()
    }

    /// Those that exist, the one with the last word last.
    pub fn env_files(&self) -> Vec<PathBuf> {
        // systemd before 240 or so prints this property under its singular name.
        let named = self.property("EnvironmentFiles").chain(self.property("EnvironmentFile"));
        let mut files: Vec<_> = named.filter_map(|line| line.split(" (ignore_errors=").next()).collect();
        // No unit, or one that leaves reading the file to a wrapper or a container.
        if files.is_empty() && self.command(&BTreeMap::new()).is_empty() {
            files = USUAL_ENV_FILES.into();
        }
        files.into_iter().map(PathBuf::from).filter(|file| file.exists()).collect()
    }

    /// Every file that may hold a setting.
    pub fn files(&self) -> Vec<PathBuf> {
        let drop_ins = self.property("DropInPaths").flat_map(str::split_whitespace);
        self.property("FragmentPath").chain(drop_ins).map(PathBuf::from).chain(self.env_files()).collect()
    }

    fn property<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let values = self.0.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix('='));
        values.filter(|value| !value.is_empty())
    }

    fn directory(&self) -> PathBuf {
        self.property("WorkingDirectory").next().unwrap_or("/").trim_start_matches(['!', '-']).into()
    }

    fn environment(&self) -> BTreeMap<String, String> {
        assignments(&self.property("Environment").flat_map(words).collect::<Vec<_>>())
    }

    /// The etcd program and its arguments, even from inside `sh -c "…"`. Empty if the unit runs another.
    fn command(&self, variables: &BTreeMap<String, String>) -> Vec<String> {
        let line =
            self.property("ExecStart").find_map(|start| start.split_once("argv[]=")?.1.split(" ; ").next());
        let all = words(&syntax::expand(line.unwrap_or_default(), variables));
        let from_etcd = all.into_iter().enumerate();
        from_etcd
            .skip_while(|(index, word)| !(is_etcd(word) && (*index == 0 || word.contains("bin/"))))
            .map(|(_, word)| word)
            .collect()
    }
}

fn is_etcd(program: &str) -> bool {
    Path::new(program).file_name().is_some_and(|name| name == "etcd")
}

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect())
}

fn assignments(words: &[String]) -> BTreeMap<String, String> {
    words
        .iter()
        .filter_map(|word| word.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_found_inside_a_shell_command() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "ETCD_NAME=\"one\"\n").unwrap();
        let unit = Unit(format!(
            "ExecStart={{ path=/bin/bash ; argv[]=/bin/bash -c GOMAXPROCS=$(nproc) /opt/bin/etcd \
             --name=\"${{ETCD_NAME}}\" $MORE ; ignore_errors=no }}\n\
             Environment=ETCD_NAME=none \"MORE=--ca-file ca\"\n\
             EnvironmentFiles={} (ignore_errors=yes)\nWorkingDirectory=/var/lib/etcd\n",
            file.path().display()
        ));
        let settings = unit.next_start().unwrap();
        assert_eq!(settings.get("name"), Some("one"));
        assert_eq!(settings.shadowed, ["name"]);
        assert_eq!(settings.path("ca-file").unwrap(), Path::new("/var/lib/etcd/ca"));
        assert_eq!(unit.binary(), Path::new("/opt/bin/etcd"));
    }
}
