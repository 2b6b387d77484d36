//! Turns an Ansible playbook, with all that it includes, into `.play` files that have `use ansible`.
//!
//! `project` finds and reads the YAML. `convert` makes a syntax tree of each playbook and file of tasks, with
//! `jinja` for expressions and `action` for module calls, and `output` prints the trees. Variables, templates and
//! other files are copied as they are.

mod action;
mod convert;
mod jinja;
mod output;
mod project;
mod summary;

use std::path::{Path, PathBuf};

use self::action::Catalogue;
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
    let mut project = project::Project::new(playbook, roles_paths);
    let mut catalogue = Catalogue::default();
    let imported = convert::convert(&mut project, &mut catalogue)?;
    // Ansible is slow to start, so it is asked once, about all the modules that the first pass lacked.
    if catalogue.ask_ansible(&project.module_search()) {
        return convert::convert(&mut project, &mut catalogue);
    }
    Ok(imported)
}
