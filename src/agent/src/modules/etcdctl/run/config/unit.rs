//! What systemd knows about the member's unit.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::container::{Container, View};
use super::settings::Settings;
use super::syntax;
use crate::host::{Context, OrFail, Result};
use crate::shared::ordering::Gather;

const PROPERTIES: &str = "--property=Id,LoadState,ActiveState,UnitFileState,\
    MainPID,ExecStart,Environment,EnvironmentFiles,WorkingDirectory,FragmentPath,DropInPaths";
const USUAL_ENV_FILES: [&str; 2] = ["/etc/default/etcd", "/etc/etcd/etcd.conf"];

/// The output of `systemctl show`. It is empty on a host without systemd.
pub struct Unit(String);

impl Unit {
    pub fn load(context: &Context, name: &str) -> Self {
        if name != "etcd" {
            return Self::show(context, &[name]);
        }
        // Every action starts here, and starting systemctl is most of the cost.
        let names = [name, "etcd_container"];
        let [package, container] = match Self::show(context, &names).0.split("\n\n").collect::<Vec<_>>()[..] {
            [first, second] => [first, second].map(|shown| Self(shown.into())),
            // systemd is missing or hangs, and would not answer a second time either.
            [""] => return Self(String::new()),
            // A command line may hold a blank line too.
            _ => names.map(|name| Self::show(context, &[name])),
        };
        package.or_container(container)
    }

    /// A host whose member is a container often has the package too, for `etcdctl`.
    fn or_container(self, container: Self) -> Self {
        let claim = |unit: &Self| {
            let is = |name, values: &[&str]| unit.property(name).any(|value| values.contains(&value));
            let running = is("ActiveState", &["active", "activating", "deactivating"]);
            [running, is("UnitFileState", &["enabled"]), is("LoadState", &["loaded"])]
        };
        if claim(&container).contains(&true) && claim(&container) >= claim(&self) { container } else { self }
    }

    fn show(context: &Context, names: &[&str]) -> Self {
        let show = context.process("systemctl").args(["show", PROPERTIES, "--"]).args(names);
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
        Settings::merge(&assignments(&words("environ")?), arguments, self.view()).ok()
    }

    pub fn next_start(&self) -> Result<Settings> {
        let mut variables = self.environment();
        variables.extend(read_variables(&self.own_env_files())?);
        let Some(container) = self.container() else {
            let command = self.command(&variables);
            return Settings::merge(&variables, command.get(1..).unwrap_or_default(), self.view());
        };
        let is_passed = |name: &str| {
            let mut patterns = container.env.iter();
            patterns
                .any(|given| given.strip_suffix('*').map_or(given == name, |start| name.starts_with(start)))
        };
        variables.retain(|name, _| is_passed(name));
        variables.extend(read_variables(&container.env_files)?);
        variables.extend(assignments(&container.env));
        Settings::merge(&variables, &container.command, container.view)
    }

    pub fn name(&self) -> &str {
        self.property("Id").next().map_or("etcd", |id| id.trim_end_matches(".service"))
    }

    pub fn container(&self) -> Option<Container> {
        let mut variables = self.environment();
        variables.extend(read_variables(&self.own_env_files()).unwrap_or_default());
        Container::parse(&self.start_line(&variables))
    }

    /// Those of its files that have `word` outside a comment.
    pub fn files_naming(&self, word: &str) -> Vec<PathBuf> {
        let names_it = |text: String| {
            let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
            lines.flat_map(|line| line.split([' ', '\t', '=', '"', '\'', '\\'])).any(|found| found == word)
        };
        self.files().into_iter().filter(|file| fs::read_to_string(file).is_ok_and(names_it)).collect()
    }

    pub fn binary(&self) -> PathBuf {
        if let Some(container) = self.container() {
            let mut programs = container.entrypoint.into_iter().chain(container.command.into_iter().take(1));
            return programs.find(|program| is_etcd(program)).unwrap_or_else(|| "etcd".into()).into();
        }
        self.command(&self.environment()).first().map_or("/usr/bin/etcd", String::as_str).into()
    }

    /// Those that exist, the one with the last word last.
    pub fn env_files(&self) -> Vec<PathBuf> {
        let passed = self.container().map(|container| container.env_files).unwrap_or_default();
        let own = self.own_env_files().into_iter().filter(|file| !passed.contains(file));
        own.chain(passed.iter().filter(|file| file.exists()).cloned()).collect()
    }

    fn own_env_files(&self) -> Vec<PathBuf> {
        // systemd before 240 or so prints this property under its singular name.
        let named = self.property("EnvironmentFiles").chain(self.property("EnvironmentFile"));
        let mut files: Vec<_> = named.filter_map(|line| line.split(" (ignore_errors=").next()).collect();
        // No unit, or one that leaves reading the file to a wrapper.
        let unset = BTreeMap::new();
        if files.is_empty()
            && self.command(&unset).is_empty()
            && Container::parse(&self.start_line(&unset)).is_none()
        {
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

    fn view(&self) -> View {
        let directory =
            self.property("WorkingDirectory").next().unwrap_or("/").trim_start_matches(['!', '-']);
        View { directory: directory.into(), mounts: Vec::new() }
    }

    fn environment(&self) -> BTreeMap<String, String> {
        assignments(&self.property("Environment").flat_map(words).collect::<Vec<_>>())
    }

    fn start_line(&self, variables: &BTreeMap<String, String>) -> Vec<String> {
        let line =
            self.property("ExecStart").find_map(|start| start.split_once("argv[]=")?.1.split(" ; ").next());
        words(&syntax::expand(line.unwrap_or_default(), variables))
    }

    /// The etcd program and its arguments, even from inside `sh -c "…"`. Empty if the unit runs another.
    fn command(&self, variables: &BTreeMap<String, String>) -> Vec<String> {
        let from_etcd = self.start_line(variables).into_iter().enumerate();
        from_etcd
            .skip_while(|(index, word)| !(is_etcd(word) && (*index == 0 || word.contains("bin/"))))
            .map(|(_, word)| word)
            .collect()
    }
}

fn read_variables(files: &[PathBuf]) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for file in files {
        let bytes = fs::read(file).or_cannot("read", file)?;
        variables.extend(syntax::env_file(&String::from_utf8_lossy(&bytes)));
    }
    Ok(variables)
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
        .gather()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_gets_only_the_variables_that_are_passed_to_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "ETCD_DATA_DIR=/data\n# r:5/etcd:3\nIMAGE=r:5/etcd:3.4\n").unwrap();
        let unit = Unit(format!(
            "ExecStart={{ argv[]=/bin/docker run -v /srv:/data --env-file {} -e ETCD_NAME $IMAGE /bin/etcd --debug ; }}\n\
             Environment=ETCD_NAME=one ETCD_PROXY=on IMAGE=r:5/etcd:3.4\n",
            file.path().display()
        ));
        let settings = unit.next_start().unwrap();
        assert_eq!(settings.values.keys().collect::<Vec<_>>(), ["data-dir", "debug", "name"]);
        assert_eq!([settings.data_dir(), unit.binary()], [Path::new("/srv"), Path::new("/bin/etcd")]);
        assert_eq!(unit.files_naming("r:5/etcd:3.4"), [file.path()]);
        assert!(unit.files_naming("r:5/etcd:3").is_empty());
    }

    #[test]
    fn the_unit_that_runs_wins_and_then_the_one_that_is_enabled() {
        let (idle, enabled) = ("LoadState=loaded", "LoadState=loaded\nUnitFileState=enabled");
        for (package, container, expected) in [
            ("", "", "etcd"),
            (idle, "LoadState=masked", "etcd"),
            (enabled, idle, "etcd"),
            ("ActiveState=active", enabled, "etcd"),
            (idle, idle, "etcd_container"),
            (enabled, "ActiveState=activating", "etcd_container"),
        ] {
            let container = Unit(format!("Id=etcd_container.service\n{container}"));
            assert_eq!(Unit(package.into()).or_container(container).name(), expected, "{package}");
        }
    }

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
