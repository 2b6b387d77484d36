//! The Ansible project on disk. Each file is read once, so that a place in it has one identity.

mod comments;
mod definition;
mod inventory;
mod role;
pub mod search;
pub mod yaml;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use self::comments::{Comments, comment, quoted};
pub use self::definition::{Definition, Definitions};
pub use self::role::Role;
use super::Converted;
use crate::diag::{Diagnostic, Source, file};
use crate::graph::Place;
use crate::value::vault;
use crate::value::yaml::{Node, compose};

pub struct Project {
    pub playbook: PathBuf,
    pub comments: Comments,
    /// The words that stand before a `:` or `=` in the inventories near the playbook.
    pub inventory_names: HashSet<String>,
    roles_paths: Vec<PathBuf>,
    /// Where the playbook's `ansible.cfg` is, or else the playbook.
    root: PathBuf,
    documents: HashMap<PathBuf, Converted<Node>>,
    definitions: HashMap<Place, Definitions>,
    roles: HashMap<PathBuf, Rc<Role>>,
}

impl Project {
    pub fn new(playbook: &Path, roles_paths: &[PathBuf]) -> Self {
        let folder = search::folder_of(playbook);
        let absolute = search::identity(&folder);
        let configured = [Path::new(".")].into_iter().chain(absolute.ancestors().take(3));
        let root = configured.into_iter().find(|folder| folder.join("ansible.cfg").is_file());
        let root = root.unwrap_or(&folder).to_owned();
        let mut roles_paths = roles_paths.to_vec();
        roles_paths.extend(inventory::configured(&root, "roles_path", ':'));
        Self {
            playbook: playbook.to_owned(),
            comments: Comments::default(),
            inventory_names: inventory::names(&[&folder, &root]),
            roles_paths,
            root,
            documents: HashMap::new(),
            definitions: HashMap::new(),
            roles: HashMap::new(),
        }
    }

    pub fn document(&mut self, path: &Path) -> Converted<Node> {
        let comments = &mut self.comments;
        let read = || {
            let name = search::shown(path);
            if vault::is_encrypted_file(path) {
                return Err(unreadable(format!(
                    "{name} is encrypted; move it to group_vars, or pass it with `-e @`"
                )));
            }
            let source = Source::new(name, &file::read_text(path).map_err(unreadable)?);
            let root = compose(&source)?.root;
            comments.find_in(&source);
            Ok(root)
        };
        self.documents.entry(search::identity(path)).or_insert_with(read).clone()
    }

    /// From the top of the project, if it lies there.
    pub fn name_of(&self, file: &Path) -> String {
        match search::identity(file).strip_prefix(search::identity(&self.root)) {
            Ok(inside) => inside.display().to_string(),
            Err(_) => search::shown(file),
        }
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.documents.contains_key(&search::identity(path))
    }
}

pub fn unreadable(message: String) -> Diagnostic {
    Diagnostic::error("unreadable-file", message)
}
