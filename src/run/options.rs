use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::diag::Diagnostic;
use crate::graph::TagFilter;
use crate::inventory::{ConnectionDefaults, Inventory, Pattern, Variable};
use crate::value::Secrets;

#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct Options {
    pub identity: Identity,
    /// The routine to run in place of the file's statements.
    pub test: Option<usize>,
    pub dry: bool,
    pub diff: bool,
    pub fail_on_change: bool,
    /// From `--yes`.
    pub approves: bool,
    pub verbosity: u8,
    /// How many hosts may work at once. A host that waits for others does not count.
    pub forks: Option<usize>,
    pub limit: Option<Pattern>,
    /// The `-l` of a resume, which holds within `limit`.
    pub narrowed: Option<Pattern>,
    pub tags: TagFilter,
    /// From `-e`.
    pub variables: IndexMap<String, Variable>,
    pub user: Option<String>,
    pub private_key: Option<PathBuf>,
    pub ssh_password: Option<String>,
    pub become_by_default: bool,
    pub become_password: Option<String>,
    /// For what neither the inventory nor the command line says.
    pub configured: ConnectionDefaults,
    /// The Ansible modules that it calls. A simulation has none.
    pub bridge: Arc<super::Bridge>,
    /// What the run's output masks.
    pub secrets: Secrets,
}

impl Options {
    pub fn limits(&self) -> impl Iterator<Item = &Pattern> {
        self.limit.iter().chain(&self.narrowed)
    }

    /// The hosts that `-l` leaves, if it was given.
    pub fn allowed(&self, inventory: &Inventory) -> Result<Option<HashSet<Arc<str>>>, Diagnostic> {
        self.limits().try_fold(None, |allowed: Option<HashSet<_>>, limit| {
            let selected = inventory.select(limit)?.into_iter();
            Ok(Some(selected.filter(|host| allowed.as_ref().is_none_or(|all| all.contains(host))).collect()))
        })
    }
}

/// What a run keeps through all of its attempts. The default is that of a run which starts now.
#[derive(Clone)]
pub struct Identity {
    pub id: String,
    /// In milliseconds since 1970.
    pub started: i64,
}

impl Default for Identity {
    fn default() -> Self {
        let now = jiff::Timestamp::now();
        let salt = (now.subsec_nanosecond().unsigned_abs() ^ std::process::id()) & 0xffff;
        Self { id: format!("{}-{salt:04x}", now.strftime("%Y%m%dT%H%M%SZ")), started: now.as_millisecond() }
    }
}
