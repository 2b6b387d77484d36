//! The Ansible project on disk. Each file is read once, so that a place in it has one identity.

mod comments;
mod role;
pub mod search;
pub mod yaml;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexSet;

pub use self::comments::{Comments, comment, dedented};
pub use self::role::Role;
use super::Converted;
use crate::diag::{Diagnostic, Source, file};
use crate::inventory::{locate, value_in_config};
use crate::value::vault;
use crate::value::yaml::{Node, compose};

pub struct Project {
    pub playbook: PathBuf,
    pub comments: Comments,
    /// Where the playbook's `ansible.cfg` is, or else the playbook.
    pub root: PathBuf,
    /// The text of that `ansible.cfg`.
    config: String,
    roles_paths: Vec<PathBuf>,
    /// The directories of its playbooks and roles, each of which may have modules.
    pub homes: IndexSet<PathBuf>,
    pub collections: IndexSet<String>,
    documents: HashMap<PathBuf, Converted<Node>>,
    roles: HashMap<PathBuf, Rc<Role>>,
}

impl Project {
    pub fn new(playbook: &Path, roles_paths: &[PathBuf]) -> Self {
        let directory = search::identity(&search::directory_of(playbook));
        let here = search::identity(Path::new("."));
        let configured = [here.as_path()].into_iter().chain(directory.ancestors().take(3));
        let configured = configured
            .into_iter()
            .find(|directory| directory.join("ansible.cfg").is_file())
            .map(Path::to_owned);
        let root = configured.unwrap_or_else(|| directory.clone());
        let mut project = Self {
            playbook: directory.join(playbook.file_name().unwrap_or_default()),
            comments: Comments::default(),
            config: file::read_text(&root.join("ansible.cfg")).unwrap_or_default(),
            roles_paths: roles_paths.to_vec(),
            root,
            homes: IndexSet::new(),
            collections: IndexSet::new(),
            documents: HashMap::new(),
            roles: HashMap::new(),
        };
        let usual = "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles";
        project.roles_paths.extend(project.paths("roles_path", usual));
        project
    }

    /// From its `ANSIBLE_` variable, or from `ansible.cfg`.
    pub fn setting(&self, name: &str) -> Option<String> {
        let variable = std::env::var(format!("ANSIBLE_{}", name.to_uppercase())).ok();
        variable.or_else(|| value_in_config(name, &self.config))
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.setting(name).and_then(|text| yaml::flag_in(&text)) == Some(true)
    }

    pub fn paths(&self, setting: &str, usual: &str) -> Vec<PathBuf> {
        let listed = self.setting(setting).unwrap_or_else(|| usual.to_owned());
        let paths = listed.split([':', ',']).map(str::trim).filter(|path| !path.is_empty());
        paths.map(|path| locate(path, &self.root)).collect()
    }

    pub fn module_search(&self) -> crate::ansible::Search {
        let own = self.homes.iter().map(|home| home.join("library"));
        // Those of the collection that the project is.
        let collected = self
            .homes
            .iter()
            .flat_map(|home| home.ancestors().take(4))
            .map(|top| top.join("plugins/modules"));
        let libraries: IndexSet<_> = own.chain(self.paths("library", "")).chain(collected).collect();
        crate::ansible::Search {
            collections: self.collections.iter().cloned().collect(),
            libraries: libraries.into_iter().filter(|library| library.is_dir()).collect(),
            project: Some(self.root.clone()),
        }
    }

    pub fn document(&mut self, path: &Path) -> Converted<Node> {
        let comments = &mut self.comments;
        let read = || {
            let name = search::shown(path);
            if vault::is_encrypted_file(path) {
                return Err(unreadable(format!(
                    "{name} is encrypted; decrypt it, and keep its secrets in variables"
                )));
            }
            let source = Source::new(name, &file::read_text(path).map_err(unreadable)?);
            let root = compose(&source)?.root;
            comments.find_in(&source);
            Ok(root)
        };
        self.documents.entry(search::identity(path)).or_insert_with(read).clone()
    }
}

/// The name of the collection whose top this is.
pub fn collection_at(top: &Path) -> Option<String> {
    let galaxy = compose(&Source::read(&top.join("galaxy.yml")).ok()?).ok()?.root;
    let galaxy = yaml::Keywords::of(&galaxy, "").ok()?;
    Some(format!("{}.{}", galaxy.get("namespace")?.text(), galaxy.get("name")?.text()))
}

fn unreadable(message: String) -> Diagnostic {
    Diagnostic::error("unreadable-file", message)
}
