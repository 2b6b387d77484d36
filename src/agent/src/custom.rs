//! What the agent is told of a module that a playbook brings along. Its program is the request's upload.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::protocol::Fields;

/// The request's `module`. No module of the agent's own can have this name.
pub const MODULE: &str = "(custom)";

/// The request's `args`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    pub contract: Contract,
    /// Every parameter, with defaults filled in.
    pub arguments: Fields,
}

/// The agent judges the answer, since later steps are sent ahead and must not run after a bad one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Contract {
    /// As the playbook wrote its path.
    pub program: String,
    #[serde(rename = "conduct")]
    pub behavior: Behavior,
    pub result: Vec<Promised>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Behavior {
    /// It cannot be run in a dry run.
    Changes,
    /// It heeds `ROLLPLAY_DRY`.
    Predicts,
    Reads,
}

/// A field of the result.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Promised {
    pub name: String,
    /// The type's name in a playbook.
    pub kind: String,
    pub is_required: bool,
    pub default: Value,
}
