//! Turns an Ansible playbook, with all that it includes, into `.play` files.
//!
//! `project` finds and reads the YAML, `convert` walks it in the order in which it would run, and `output` holds
//! what will be written. `jinja` translates expressions and templates, and `action` one module call.

mod action;
mod convert;
mod jinja;
mod output;
mod project;
mod summary;

use std::path::{Path, PathBuf};

use self::jinja::Converted;
pub use self::output::Files;
pub use self::summary::Summary;

pub struct Imported {
    /// The playbook's path among the files.
    pub playbook: PathBuf,
    pub files: Files,
    pub summary: Summary,
}

/// Writes nothing. The error is a playbook that cannot be read at all.
pub fn import(playbook: &Path, roles_paths: &[PathBuf]) -> Converted<Imported> {
    convert::convert(&mut project::Project::new(playbook, roles_paths))
}
