//! From a module's name to its file, through the redirects in each collection's `runtime.yml`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use walkdir::WalkDir;

use super::{Error, Installation, Source};
use crate::{diag, value};

pub(super) const BUILTIN: &str = "ansible.builtin";
const LEGACY: &str = "ansible.legacy";
const MOST_REDIRECTS: usize = 16;

/// Each collection's `plugin_routing`, once it has been read.
pub(super) type Tables = RefCell<HashMap<String, Json>>;

#[derive(Clone)]
pub(super) struct Located {
    pub source: Source,
    /// As Python imports it.
    pub import_name: String,
    pub path: PathBuf,
    /// Part of its work is done by a plugin on the controller.
    pub has_action: bool,
}

impl Located {
    /// A module that is in no collection.
    pub fn file(path: &Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        Self {
            source: Source::File(path.into()),
            import_name: format!("{LEGACY}.{}", stem.replace('.', "_")),
            has_action: beside_library(path, "action_plugins").join(format!("{stem}.py")).is_file(),
            path: path.into(),
        }
    }

    pub fn is_legacy(&self) -> bool {
        split_name(&self.import_name).is_some_and(|(collection, _)| collection == LEGACY)
    }

    /// The Python file of such a module holds only its documentation.
    pub fn is_powershell(&self) -> bool {
        let has_python = || {
            self.path.extension().is_some_and(|it| it == "py")
                && self.read().is_ok_and(|text| is_python_module(&text))
        };
        self.path.with_extension("ps1").is_file() && !has_python()
    }

    /// With its files on the host, which is the default, `assemble`'s plugin only calls the module. So
    /// do those of two collections, which otherwise only upload a file that the module would not find.
    pub fn needs_action_plugin(&self) -> bool {
        let is_within =
            |collection| self.import_name.starts_with(&format!("ansible_collections.{collection}."));
        let only_calls = ["kubernetes.core", "amazon.aws"].into_iter().any(is_within);
        self.has_action && self.import_name != rollplay_agent::ansible::ASSEMBLE && !only_calls
    }

    pub fn name(&self) -> String {
        match &self.source {
            Source::Named(name) => name.clone(),
            Source::File(path) => path.display().to_string(),
        }
    }

    pub fn read(&self) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&read(&self.path)?).into_owned())
    }

    pub fn require_python(&self) -> Result<(), Error> {
        if is_python_module(&self.read()?) {
            return Ok(());
        }
        Err(Error::Failed(format!(
            "`{}` is not a Python module that imports Ansible's `module_utils`",
            self.name()
        )))
    }
}

fn is_python_module(text: &str) -> bool {
    super::imports::imports(text, LEGACY).iter().any(|import| import.name.contains("module_utils"))
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| Error::Failed(format!("cannot read {}: {error}", path.display())))
}

/// The directory of this name beside the `library/` that a module's file is in.
pub(super) fn beside_library(module: &Path, name: &str) -> PathBuf {
    let library = module.ancestors().take(3).find(|directory| directory.ends_with("library"));
    library.or(module.parent()).unwrap_or(module).join("..").join(name)
}

/// A library may keep its modules in directories, and with any extension.
pub(super) fn in_libraries(name: &str, libraries: &[PathBuf]) -> Option<PathBuf> {
    const NOT_MODULES: [&str; 9] = ["pyc", "yml", "yaml", "md", "txt", "rst", "ini", "bak", "swp"];
    let name = name.strip_prefix("ansible.legacy.").unwrap_or(name);
    let is_module = |path: &PathBuf| {
        path.file_stem().is_some_and(|stem| stem == name)
            && path.is_file()
            && path.extension().is_none_or(|extension| NOT_MODULES.iter().all(|other| extension != *other))
    };
    libraries.iter().find_map(|library| {
        let files =
            WalkDir::new(library).max_depth(2).follow_links(true).sort_by_file_name().into_iter().flatten();
        let modules = files.map(walkdir::DirEntry::into_path).filter(is_module);
        modules.min_by_key(|path| path.extension().is_none_or(|extension| extension != "py"))
    })
}

/// Whether it is a short name, or one with its namespace and collection.
pub fn is_module_name(name: &str) -> bool {
    let is_word =
        |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
    name.split('.').all(is_word) && name.split('.').count() != 2
}

/// `namespace.collection`, and the rest.
pub(super) fn split_name(name: &str) -> Option<(&str, &str)> {
    let (at, _) = name.match_indices('.').nth(1)?;
    Some((&name[..at], &name[at + 1..]))
}

impl Installation {
    /// A short name is looked for in `collections`, in `libraries`, and then where Ansible is configured to.
    pub(super) fn locate(
        &self,
        name: &str,
        collections: &[String],
        libraries: &[PathBuf],
    ) -> Result<Located, Error> {
        if !is_module_name(name) {
            return Err(Error::NoSuchModule(name.into()));
        }
        let (short, collections) = match split_name(name) {
            Some((LEGACY, short)) => (short, &[][..]),
            Some(_) => return self.follow(name, name),
            None => (name, collections),
        };
        let mut listed = collections.iter().filter(|collection| *collection != LEGACY);
        let found = listed.find_map(|collection| self.follow(&format!("{collection}.{short}"), name).ok());
        let own = || in_libraries(short, libraries).map(|path| Located::file(&path));
        let configured = || {
            let path = in_libraries(short, &self.libraries)?;
            Some(Located { source: Source::Named(short.into()), ..Located::file(&path) })
        };
        found
            .or_else(own)
            .or_else(configured)
            .map_or_else(|| self.follow(&format!("{BUILTIN}.{short}"), name), Ok)
    }

    fn follow(&self, full_name: &str, written: &str) -> Result<Located, Error> {
        let mut name = full_name.to_owned();
        for _ in 0..MOST_REDIRECTS {
            let Some((collection, short)) = split_name(&name) else { break };
            let directory = self.collection(collection, written)?;
            let (plugins, package) = match collection {
                BUILTIN => (directory.clone(), "ansible".to_owned()),
                _ => (directory.join("plugins"), format!("ansible_collections.{collection}.plugins")),
            };
            let stem = short.replace('.', "/");
            let file = ["py", "ps1"].map(|extension| plugins.join(format!("modules/{stem}.{extension}")));
            let file = file.into_iter().find(|file| file.is_file());
            // The built-in table is long, and redirects only what has no file.
            let route = if collection == BUILTIN && file.is_some() {
                Json::Null
            } else {
                self.route(collection, "modules", short)
            };
            if let Some(tombstone) = route.get("tombstone") {
                let why = tombstone["warning_text"].as_str().unwrap_or_default();
                return Err(Error::Failed(
                    format!("Ansible's module `{name}` has been removed. {why}").trim_end().into(),
                ));
            }
            if let Some(target) = route["redirect"].as_str() {
                name = target.into();
                continue;
            }
            let Some(path) = file else { break };
            return Ok(Located {
                import_name: format!("{package}.modules.{short}"),
                has_action: directory.join(format!("plugins/action/{stem}.py")).is_file()
                    || route.get("action_plugin").is_some(),
                source: Source::Named(name),
                path,
            });
        }
        Err(Error::NoSuchModule(written.into()))
    }

    /// Its directory.
    pub(super) fn collection(&self, collection: &str, needed_by: &str) -> Result<PathBuf, Error> {
        if collection == BUILTIN {
            return Ok(self.package.clone());
        }
        let mut places = self.collection_roots.iter().map(|root| root.join(collection.replace('.', "/")));
        places
            .find(|place| place.is_dir())
            .ok_or_else(|| Error::NoCollection { collection: collection.into(), needed_by: needed_by.into() })
    }

    /// What the collection's `plugin_routing` says of a plugin, or null.
    pub(super) fn route(&self, collection: &str, kind: &str, name: &str) -> Json {
        let read = || {
            let file =
                if collection == BUILTIN { "config/ansible_builtin_runtime.yml" } else { "meta/runtime.yml" };
            let source = diag::Source::read(&self.collection(collection, name).ok()?.join(file)).ok()?;
            Some(value::to_json(&value::yaml::parse(&source).ok()?.get_attr("plugin_routing").ok()?))
        };
        let mut tables = self.tables.borrow_mut();
        let table: &Json = tables.entry(collection.into()).or_insert_with(|| read().unwrap_or_default());
        table[kind][name].clone()
    }
}
