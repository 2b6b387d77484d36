use std::path::PathBuf;

use indexmap::IndexMap;

use crate::graph::TagFilter;
use crate::inventory::{Pattern, Variable};

#[derive(Default)]
pub struct Options {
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
    pub become_by_default: bool,
    pub become_password: Option<String>,
}
