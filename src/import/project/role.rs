//! Finds a role and reads its dependencies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::yaml::{Keywords, refusal};
use super::{Project, search};
use crate::import::jinja::{Converted, mistake};
use crate::value::yaml::Node;

pub struct Role {
    /// As it was first named, without directories or a collection.
    pub name: String,
    pub directory: PathBuf,
    pub dependencies: Vec<Node>,
    pub allows_duplicates: bool,
}

impl Role {
    /// Such as `tasks/main.yml` for `tasks` and `main`. It may be a directory.
    pub fn file(&self, part: &str, name: &str) -> Option<PathBuf> {
        entry_point(&self.directory.join(part), name)
    }
}

impl Project {
    /// `beside` is the directory of the playbook that is being read, and `dependent` the role that names this one.
    pub fn role(
        &mut self,
        written: &str,
        at: &Node,
        beside: &Path,
        dependent: Option<&Role>,
    ) -> Converted<Rc<Role>> {
        if written.is_empty() {
            return Err(refusal("this names no role", at));
        }
        let mut places = self.role_places(beside);
        places.extend(
            dependent
                .map(|role| search::directory_of(&role.directory))
                .into_iter()
                .chain([beside.to_owned()]),
        );
        // A collection names its own roles `namespace.collection.role`.
        let short = written.splitn(3, '.').nth(2).filter(|_| !written.contains('/'));
        places.extend(self.collection_roles(written));
        let mut paths = [written]
            .into_iter()
            .chain(short)
            .flat_map(|name| places.iter().map(move |place| place.join(name)));
        let Some(directory) =
            paths.find(|directory| directory.is_dir()).map(|directory| search::identity(&directory))
        else {
            let message = format!(
                "cannot find the role `{written}`; install it, or name its directory with `--roles-path`"
            );
            return Err(mistake(message).at(&at.span));
        };
        if let Some(role) = self.roles.get(&directory) {
            return Ok(Rc::clone(role));
        }
        let last = Path::new(short.filter(|short| directory.ends_with(short)).unwrap_or(written)).file_name();
        let name = last.or(directory.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        let role = Rc::new(self.read_role(name, &directory)?);
        self.roles.insert(directory, Rc::clone(&role));
        Ok(role)
    }

    fn role_places(&self, beside: &Path) -> Vec<PathBuf> {
        let usual = [search::directory_of(&self.playbook).join("roles"), self.root.join("roles")];
        [&[beside.join("roles")], &self.roles_paths[..], &usual].concat()
    }

    pub fn role_names(&self, pattern: &str, beside: &Path) -> BTreeSet<String> {
        let depth = pattern.split('/').count();
        let under = |place: PathBuf| {
            let roles = search::walk(&place, depth)
                .filter(|directory| ["tasks", "meta"].iter().any(|part| directory.join(part).is_dir()));
            roles.filter_map(move |directory| Some(directory.strip_prefix(&place).ok()?.to_str()?.to_owned()))
        };
        self.role_places(beside)
            .into_iter()
            .flat_map(under)
            .filter(|name| !name.is_empty() && search::matches(pattern, name))
            .collect()
    }

    /// Where installed collections keep a role of this name.
    fn collection_roles(&self, written: &str) -> Vec<PathBuf> {
        let named = written.rsplit_once('.').map(|(collection, _)| collection);
        let collections = named.into_iter().chain(self.collections.iter().map(String::as_str));
        let mut tops =
            self.paths("collections_path", "~/.ansible/collections:/usr/share/ansible/collections");
        tops.insert(0, search::directory_of(&self.playbook).join("collections"));
        let inside = |collection: &str| format!("ansible_collections/{}/roles", collection.replace('.', "/"));
        let installed =
            collections.flat_map(|collection| tops.iter().map(move |top| top.join(inside(collection))));
        // The playbook may be part of the collection.
        let own = self.playbook.ancestors().take(5).filter(|top| top.join("galaxy.yml").is_file());
        installed.chain(own.map(|top| top.join("roles"))).collect()
    }

    fn read_role(&mut self, name: String, directory: &Path) -> Converted<Role> {
        let meta =
            entry_point(&directory.join("meta"), "main").map(|file| self.document(&file)).transpose()?;
        let meta = meta
            .filter(|meta| !meta.is_null())
            .map(|meta| Keywords::of(&meta, "a role's meta"))
            .transpose()?;
        let collections = meta.iter().flat_map(|meta| meta.list("collections"));
        self.collections.extend(collections.map(|collection| collection.text().to_owned()));
        Ok(Role {
            name,
            directory: directory.to_owned(),
            dependencies: meta.as_ref().map(|meta| meta.list("dependencies")).unwrap_or_default(),
            allows_duplicates: meta.is_some_and(|meta| meta.flag("allow_duplicates") == Some(true)),
        })
    }
}

fn entry_point(directory: &Path, name: &str) -> Option<PathBuf> {
    [".yml", ".yaml", ".json", ""]
        .iter()
        .map(|ending| directory.join(format!("{name}{ending}")))
        .find(|path| path.exists())
}
