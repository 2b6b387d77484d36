//! Files of variables that no password opens. They stop only what needs the hosts that they are for.

use super::vars_directory::VarsDirectory;
use super::{Inventory, LOCALHOST, Pattern};
use crate::diag::{Diagnostic, Severity};

impl Inventory {
    pub fn has_locked_files(&self) -> bool {
        self.vars_directories.iter().flat_map(VarsDirectory::all).any(|files| !files.locked.is_empty())
    }

    /// Fails if a locked file could hold any of the host's variables.
    pub fn unlocked_for(&self, host: &str) -> Result<(), Diagnostic> {
        let Some(host) = self.host(host).filter(|_| self.fails_on_locked) else { return Ok(()) };
        let groups = self.groups_of(&host);
        for directory in self.vars_directories.iter() {
            let names = groups.iter().map(|group| &**group).chain(["all"]);
            let files = names.map(|group| directory.groups.get(group)).chain([directory.hosts.get(&*host)]);
            if let Some(error) = files.flatten().find_map(|files| files.locked.first()) {
                return Err(error.clone());
            }
        }
        Ok(())
    }

    /// For the start of a run. A limit that is wrong is left for others to report.
    pub fn unlocked_within(&self, limit: Option<&Pattern>) -> Result<(), Diagnostic> {
        let hosts = limit.map_or_else(|| self.host_names(), |limit| self.select(limit).unwrap_or_default());
        hosts.iter().map(|host| &**host).chain([LOCALHOST]).try_for_each(|host| self.unlocked_for(host))
    }

    /// For `check`: goes on as if locked files were empty, and warns of each.
    pub fn overlook_locks(&mut self) {
        let locked = self.files_in_use().into_iter().flat_map(|files| files.locked.iter().cloned());
        let warnings: Vec<_> = locked.map(unchecked).collect();
        self.warnings.extend(warnings);
        self.fails_on_locked = false;
    }
}

/// The warning that takes the place of a locked file's error.
pub fn unchecked(mut locked: Diagnostic) -> Diagnostic {
    locked.severity = Severity::Warning;
    locked.help("what it holds was not checked")
}
