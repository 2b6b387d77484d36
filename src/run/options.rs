use std::path::PathBuf;

use indexmap::IndexMap;

use crate::graph::TagFilter;
use crate::inventory::{Pattern, Variable};

#[derive(Clone, Default)]
pub struct Options {
    pub identity: Identity,
    pub dry: bool,
    pub diff: bool,
    pub verbosity: u8,
    /// How many hosts may work at once. A host that waits for others does not count.
    pub forks: Option<usize>,
    pub limit: Option<Pattern>,
    pub tags: TagFilter,
    /// From `-e`.
    pub variables: IndexMap<String, Variable>,
    pub user: Option<String>,
    pub private_key: Option<PathBuf>,
    pub ssh_password: Option<String>,
    pub become_by_default: bool,
    pub become_password: Option<String>,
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
