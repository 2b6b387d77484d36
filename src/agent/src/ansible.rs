//! What the agent is told of an Ansible module. The request's upload is a bundle: [`pack`]ed files, in gzip.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use crate::custom;

/// The request's `module`.
pub const MODULE: &str = "(ansible)";

/// The `module` of a request that only fails if the host has no Python. Its `args` are a [`Python`].
pub const PROBE: &str = "(python)";

/// The bundle's file that the host's Python is started with.
pub const RUNNER: &str = "runner.py";

/// The one module that runs here although it has an action plugin.
pub const ASSEMBLE: &str = "ansible.modules.assemble";

/// The request's `args`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    pub call: custom::Call,
    pub entry: Entry,
    pub python: Python,
}

/// A module in its bundle.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub import_name: String,
    pub ansible_version: String,
    pub bundle_size: TreeSize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Python {
    /// A command line. Without one, the agent looks for an interpreter.
    pub interpreter: Option<String>,
}

/// Enough to notice that a cached bundle was cut short, or cleaned up in part.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeSize {
    pub files: u64,
    pub bytes: u64,
}

/// By relative path.
pub type Files = BTreeMap<String, Vec<u8>>;

impl TreeSize {
    pub fn of(files: &Files) -> Self {
        Self { files: files.len() as u64, bytes: files.values().map(|content| content.len() as u64).sum() }
    }
}

pub fn pack(files: &Files) -> Vec<u8> {
    let entries: Vec<_> = files.iter().map(|(path, content)| (path, Bytes::new(content))).collect();
    rmp_serde::to_vec(&entries).unwrap_or_default()
}

pub fn unpack(packed: &[u8]) -> Result<Vec<(String, ByteBuf)>, rmp_serde::decode::Error> {
    rmp_serde::from_slice(packed)
}
