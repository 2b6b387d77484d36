//! Finds the host's Python, as Ansible does.

use std::path::{Path, PathBuf};

use crate::ansible::Python;
use crate::host::{Context, Result, platform};

#[derive(Clone, PartialEq, Eq)]
pub(super) struct CommandLine {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

pub(super) fn command_line(context: &Context, wanted: &Python) -> Result<CommandLine> {
    let Some(line) = &wanted.interpreter else {
        let path = std::env::var("PATH").unwrap_or_default();
        let program = platform::PYTHONS.iter().find_map(|name| find(name, &path)).ok_or(
            "the host has no Python 3, which Ansible modules need; \
             install it first, as with `package(\"python3\")`, or set `ansible_python_interpreter`",
        )?;
        return Ok(CommandLine { program, arguments: vec![] });
    };
    let mut words = shlex::split(line).unwrap_or_default().into_iter();
    let program = words.next().and_then(|name| find(&name, &context.var("PATH").unwrap_or_default()));
    let missing = || format!("the host has no `{line}`, which is set as the Python for Ansible modules");
    Ok(CommandLine { program: program.ok_or_else(missing)?, arguments: words.collect() })
}

fn find(name: &str, path: &str) -> Option<PathBuf> {
    if name.contains('/') {
        let home = std::env::home_dir().zip(name.strip_prefix("~/")).map(|(home, rest)| home.join(rest));
        return Some(home.unwrap_or_else(|| Path::new(name).into())).filter(|file| file.is_file());
    }
    std::env::split_paths(path).map(|directory| directory.join(name)).find(|file| file.is_file())
}
