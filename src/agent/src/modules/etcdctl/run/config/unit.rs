//! What systemd knows about the member's unit.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use super::container::{Container, View};
use super::settings::Launch;
use super::syntax::{self, assignments, is_etcd, words};
use crate::host::files::paths;
use crate::host::{Context, OrFail, Result};

const PROPERTIES: &str = "--property=Id,LoadState,ActiveState,UnitFileState,NeedDaemonReload,SourcePath,\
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
            let running = unit.is("ActiveState", &["active", "activating", "deactivating"]);
            [running, unit.is("UnitFileState", &["enabled", "generated"]), unit.is("LoadState", &["loaded"])]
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

    pub fn exists(&self) -> bool {
        self.is("LoadState", &["loaded", "masked"])
    }

    pub fn is_active(&self) -> bool {
        self.is("ActiveState", &["active"])
    }

    pub fn needs_reload(&self) -> bool {
        self.is("NeedDaemonReload", &["yes"])
    }

    fn is(&self, name: &str, values: &[&str]) -> bool {
        self.property(name).any(|value| values.contains(&value))
    }

    pub fn main_pid(&self) -> Option<u32> {
        self.property("MainPID").next()?.parse().ok()
    }

    /// The file from which Quadlet generates the unit again at every reload.
    pub fn quadlet(&self) -> Option<PathBuf> {
        self.property("SourcePath").find(|path| path.ends_with(".container")).map(PathBuf::from)
    }

    pub fn next_start(&self) -> Result<Launch> {
        let mut variables = self.environment();
        variables.extend(read_variables(&self.own_env_files())?);
        let Some(container) = self.container() else {
            let command = self.command(&variables);
            let is_partial = command.is_empty()
                || self.script().is_some()
                || command.iter().any(|word| word.contains("$(") || word.contains('`'));
            let flags = syntax::flags(command.get(1..).unwrap_or_default());
            return Ok(Launch { variables, flags, view: self.view(), is_partial });
        };
        let is_passed = |name: &str| {
            let mut patterns = container.env.iter();
            patterns
                .any(|given| given.strip_suffix('*').map_or(given == name, |start| name.starts_with(start)))
        };
        variables.retain(|name, _| is_passed(name));
        variables.extend(read_variables(&container.env_files)?);
        variables.extend(assignments(&container.env));
        Ok(Launch {
            variables,
            flags: syntax::flags(&container.command),
            view: container.view,
            is_partial: false,
        })
    }

    pub fn name(&self) -> &str {
        self.property("Id").next().map_or("etcd", |id| id.trim_end_matches(".service"))
    }

    pub fn container(&self) -> Option<Container> {
        let mut variables = self.environment();
        variables.extend(read_variables(&self.own_env_files()).unwrap_or_default());
        Container::parse(&self.start_line(&variables)).or_else(|| {
            // kubespray's /usr/local/bin/etcd is such a script when it runs etcd in docker.
            let text = self.script()?.1.replace("\\\n", " ");
            text.lines().find_map(|line| Container::parse(&words(&syntax::expand(line, &variables))))
        })
    }

    /// The path and text of the script that the unit starts, if it starts one.
    fn script(&self) -> Option<(PathBuf, String)> {
        let path = PathBuf::from(self.start_line(&self.environment()).first()?);
        let (mut file, mut start, mut text) = (File::open(&path).ok()?, [0; 2], String::new());
        file.read_exact(&mut start).ok().filter(|()| start == *b"#!")?;
        file.take(1 << 20).read_to_string(&mut text).ok()?;
        Some((path, text))
    }

    /// Those of its files that have `word` outside a comment.
    pub fn files_naming(&self, word: &str) -> Vec<PathBuf> {
        let names_it = |text: String| {
            let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
            lines.flat_map(|line| line.split([' ', '\t', '=', '"', '\'', '\\'])).any(|found| found == word)
        };
        self.files().into_iter().filter(|file| fs::read_to_string(file).is_ok_and(names_it)).collect()
    }

    /// `None` if the unit does not name it.
    pub fn binary(&self) -> Option<PathBuf> {
        if let Some(container) = self.container() {
            let mut programs = container.entrypoint.into_iter().chain(container.command.into_iter().take(1));
            return Some(programs.find(|program| is_etcd(program)).unwrap_or_else(|| "etcd".into()).into());
        }
        // systemd looks a bare name up, and shows where it found it.
        let found =
            self.property("ExecStart").find_map(|start| start.split_once("path=")?.1.split(" ; ").next());
        let command = self.command(&self.environment());
        found.filter(|path| is_etcd(path)).or(command.first().map(String::as_str)).map(PathBuf::from)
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
        let definition = match self.quadlet() {
            Some(source) => {
                let drop_ins = paths::children(&source.with_added_extension("d")).unwrap_or_default();
                std::iter::once(source).chain(drop_ins).collect()
            }
            None => self.property("FragmentPath").map(PathBuf::from).collect::<Vec<_>>(),
        };
        let script = self.script().map(|(path, _)| path);
        definition
            .into_iter()
            .chain(drop_ins.map(PathBuf::from))
            .chain(script)
            .chain(self.env_files())
            .collect()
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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::super::settings::Settings;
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
        let settings = Settings::merge(&unit.next_start().unwrap()).unwrap();
        assert_eq!(settings.values.keys().collect::<Vec<_>>(), ["data-dir", "debug", "name"]);
        assert_eq!(
            [settings.data_dir(), unit.binary().unwrap()],
            [Path::new("/srv"), Path::new("/bin/etcd")]
        );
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
        let settings = Settings::merge(&unit.next_start().unwrap()).unwrap();
        assert_eq!(settings.get("name"), Some("one"));
        assert_eq!(settings.shadowed, ["name"]);
        assert_eq!(settings.path("ca-file").unwrap(), Path::new("/var/lib/etcd/ca"));
        assert_eq!(unit.binary().unwrap(), Path::new("/opt/bin/etcd"));
    }
}
