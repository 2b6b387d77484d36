//! Processes that are running, as /proc shows them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::container::View;
use super::settings::Launch;
use super::syntax;
use crate::host::files::paths;

pub struct Process {
    pub pid: u32,
    pub flags: BTreeMap<String, String>,
}

impl Process {
    /// Every process of this program, but for etcd's proxies.
    pub fn all(program: &str) -> Vec<Self> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| Self::of(entry.file_name().to_str()?.parse().ok()?, program)).collect()
    }

    pub fn of(pid: u32, program: &str) -> Option<Self> {
        let command = words(pid, "cmdline")?;
        let (_, arguments) =
            command.split_first().filter(|(first, _)| Path::new(first).ends_with(program))?;
        let has_subcommand = arguments.first().is_some_and(|first| !first.starts_with('-'));
        (!has_subcommand).then(|| Self { pid, flags: syntax::flags(arguments) })
    }

    /// `None` without the right to read its environment.
    pub fn launch(&self, view: &View) -> Option<Launch> {
        let variables = syntax::assignments(&words(self.pid, "environ")?);
        Some(Launch { variables, flags: self.flags.clone(), view: view.clone(), is_partial: false })
    }

    /// Whether it has a file in this directory open. Paths would differ inside a container.
    pub fn has_open_file_in(&self, directory: &Path) -> bool {
        let files = |directory: &Path| -> Vec<_> {
            let entries = fs::read_dir(directory).into_iter().flatten().flatten();
            entries.filter_map(|entry| fs::metadata(entry.path()).ok()).collect()
        };
        let held = files(directory);
        files(&in_proc(self.pid, "fd"))
            .iter()
            .any(|open| held.iter().any(|file| paths::same_file(file, open)))
    }

    pub fn unit(&self) -> Option<String> {
        let groups = fs::read_to_string(in_proc(self.pid, "cgroup")).ok()?;
        groups.lines().find_map(|line| line.rsplit('/').next()?.strip_suffix(".service")).map(Into::into)
    }

    pub fn binary(&self) -> Option<PathBuf> {
        let link = fs::read_link(in_proc(self.pid, "exe")).ok()?;
        Some(link.to_str()?.trim_end_matches(" (deleted)").into())
    }
}

fn in_proc(pid: u32, name: &str) -> PathBuf {
    format!("/proc/{pid}/{name}").into()
}

fn words(pid: u32, name: &str) -> Option<Vec<String>> {
    let bytes = fs::read(in_proc(pid, name)).ok()?;
    Some(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
}
