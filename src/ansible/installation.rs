//! Asks the `ansible` on the PATH where its parts are.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Error;
use super::routing::Tables;
use crate::inventory::{locate, value_in_config};

const DEFAULT_MODULE_UTILS: &str = "~/.ansible/plugins/module_utils:/usr/share/ansible/plugins/module_utils";

pub struct Installation {
    /// Of ansible-core.
    pub version: String,
    /// The Python that it runs under.
    pub python: Option<String>,
    /// The directory of the Python package `ansible`.
    pub(super) package: PathBuf,
    pub(super) libraries: Vec<PathBuf>,
    pub(super) module_utils: Vec<PathBuf>,
    /// Each is an `ansible_collections` directory. The first that has a collection wins.
    pub(super) collection_roots: Vec<PathBuf>,
    pub(super) tables: Tables,
}

impl Installation {
    /// Ansible reads its configuration as if it were started in `directory`. The playbook's `collections/` and
    /// `module_utils/` come first.
    pub fn find(directory: &Path, playbook_directory: &Path) -> Result<Self, Error> {
        let report = output_of(Command::new("ansible").arg("--version").current_dir(directory))?;
        let line =
            |key: &str| report.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(" = "));
        let package = PathBuf::from(line("ansible python module location").ok_or_else(|| {
            Error::Failed("`ansible --version` does not say where Ansible's Python package is".into())
        })?);
        let python = line("python version")
            .and_then(|text| Some(format!("/{}", text.rsplit_once(" (/")?.1.strip_suffix(')')?)));
        let configured = env::split_paths(line("ansible collection location").unwrap_or_default());
        let roots = [playbook_directory.join("collections")].into_iter().chain(configured);
        let roots = roots
            .chain(package.parent().map(Path::to_owned))
            .chain(python.iter().flat_map(|it| import_path(it)));
        let inside = |root: PathBuf| {
            if root.ends_with("ansible_collections") { root } else { root.join("ansible_collections") }
        };
        // A list as Python prints it.
        let libraries =
            line("configured module search path").unwrap_or_default().split('\'').skip(1).step_by(2);
        let version =
            report.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
        Ok(Self {
            version: version.unwrap_or_default().trim_end_matches(']').into(),
            libraries: libraries.map(PathBuf::from).collect(),
            module_utils: [
                vec![playbook_directory.join("module_utils")],
                configured_module_utils(line("config file")),
            ]
            .concat(),
            collection_roots: roots.map(inside).filter(|root| root.is_dir()).collect(),
            python,
            package,
            tables: Tables::default(),
        })
    }
}

/// Ansible also finds the collections that pip or a system package installed for its Python.
fn import_path(python: &str) -> Vec<PathBuf> {
    let listed = output_of(Command::new(python).args(["-c", "import sys; print(*sys.path, sep='\\n')"]));
    listed.unwrap_or_default().lines().map(PathBuf::from).filter(|path| path.is_absolute()).collect()
}

fn configured_module_utils(config_file: Option<&str>) -> Vec<PathBuf> {
    let in_file = || {
        let file = Path::new(config_file?);
        Some((value_in_config("module_utils", &std::fs::read_to_string(file).ok()?)?, file.parent()?))
    };
    let in_environment = env::var("ANSIBLE_MODULE_UTILS").ok().map(|paths| (paths, Path::new("")));
    let (paths, beside) =
        in_environment.or_else(in_file).unwrap_or((DEFAULT_MODULE_UTILS.into(), Path::new("")));
    paths.split(':').map(|path| locate(path, beside)).collect()
}

pub(super) fn output_of(command: &mut Command) -> Result<String, Error> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::NoAnsible,
        _ => Error::Failed(format!("cannot run {program}: {error}")),
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let last = said.trim().lines().next_back().unwrap_or_default();
        return Err(Error::Failed(format!("{program} failed ({}): {last}", output.status)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
