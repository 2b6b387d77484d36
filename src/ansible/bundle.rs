//! Gathers what a host needs to run modules: their files, the `module_utils` that they import, and the runner.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use rollplay_agent::ansible::{self as wire, Files, TreeSize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::imports::imports;
use super::routing::{BUILTIN, Located, beside_library, read, split_name};
use super::{Error, Installation, Source};

const CORE_UTILS: &str = "ansible.module_utils.";

/// A module, with what it imports from outside ansible-core.
pub struct ModuleFiles {
    /// As Python imports it.
    pub import_name: String,
    files: Files,
}

/// An archive for hosts, and the numbers of the modules in it.
pub struct Bundle {
    pub gzip: Vec<u8>,
    pub size: TreeSize,
    pub modules: Vec<usize>,
}

impl ModuleFiles {
    pub fn sha256(&self) -> String {
        format!("{:x}", Sha256::digest(wire::pack(&self.files)))
    }

    pub fn may_set_facts(&self) -> bool {
        self.files.values().any(|content| String::from_utf8_lossy(content).contains("ansible_facts"))
    }
}

impl Installation {
    pub fn module_files(&self, source: &Source) -> Result<ModuleFiles, Error> {
        let module = match source {
            Source::Named(name) => self.locate(name, &[], &[])?,
            Source::File(path) => Located::file(path),
        };
        let refused = |why: &str| Err(Error::Failed(format!("`{}` {why}", module.name())));
        if module.is_powershell() {
            return refused("is written in PowerShell, for Windows");
        }
        if module.needs_action_plugin() {
            return refused("needs its action plugin, which runs only inside Ansible");
        }
        module.require_python()?;
        let own =
            matches!(module.source, Source::File(_)).then(|| beside_library(&module.path, "module_utils"));
        let mut closure = Closure {
            ansible: self,
            module: module.name(),
            module_utils: own.into_iter().chain(self.module_utils.iter().cloned()).collect(),
            seen: HashSet::new(),
            files: Files::new(),
        };
        closure.add(&module.import_name, false, read(&module.path)?)?;
        Ok(ModuleFiles { files: closure.files, import_name: module.import_name })
    }

    /// All of it, since its parts load each other by computed names.
    fn core_files(&self) -> Result<Files, Error> {
        let mut files = Files::from([
            (wire::RUNNER.into(), include_bytes!("runner.py").into()),
            ("ansible/__init__.py".into(), format!("__version__ = {:?}\n", self.version).into()),
        ]);
        for entry in WalkDir::new(self.package.join("module_utils")).follow_links(true) {
            let path = entry.map_err(|error| Error::Failed(error.to_string()))?.into_path();
            if let (Some("py"), Ok(inside)) =
                (path.extension().and_then(|it| it.to_str()), path.strip_prefix(&self.package))
            {
                files.insert(format!("ansible/{}", inside.display()), read(&path)?);
            }
        }
        Ok(files)
    }
}

/// Modules share a bundle, and so an interpreter, unless they bring different files of one name.
pub fn bundles(ansible: &Installation, modules: &[ModuleFiles]) -> Result<Vec<Bundle>, Error> {
    let mut groups: Vec<(Files, Vec<usize>)> = Vec::new();
    for (number, ModuleFiles { files, .. }) in modules.iter().enumerate() {
        let agrees =
            |held: &Files| files.iter().all(|(path, content)| held.get(path).is_none_or(|it| it == content));
        match groups.iter_mut().find(|(held, _)| agrees(held)) {
            Some((held, numbers)) => {
                held.extend(files.clone());
                numbers.push(number);
            }
            None => groups.push((files.clone(), vec![number])),
        }
    }
    let core = ansible.core_files()?;
    let bundle = |(own, modules): (Files, Vec<usize>)| {
        let files = with_packages(core.clone().into_iter().chain(own).collect());
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let gzip = encoder.write_all(&wire::pack(&files)).and_then(|()| encoder.finish());
        Ok(Bundle {
            gzip: gzip.map_err(|error| Error::Failed(error.to_string()))?,
            size: TreeSize::of(&files),
            modules,
        })
    };
    groups.into_iter().map(bundle).collect()
}

/// Without an `__init__.py`, a directory would lose to a package of that name on the host.
fn with_packages(mut files: Files) -> Files {
    let directories =
        files.keys().flat_map(|path| path.match_indices('/').map(|(at, _)| path[..at].to_owned()));
    for directory in directories.collect::<HashSet<_>>() {
        files.entry(format!("{directory}/__init__.py")).or_default();
    }
    files
}

struct Closure<'a> {
    ansible: &'a Installation,
    /// For errors.
    module: String,
    /// The directories that add to `ansible.module_utils`.
    module_utils: Vec<PathBuf>,
    seen: HashSet<String>,
    files: Files,
}

impl Closure<'_> {
    fn add(&mut self, name: &str, is_package: bool, content: Vec<u8>) -> Result<(), Error> {
        let package =
            if is_package { name } else { name.rsplit_once('.').map_or("", |(package, _)| package) };
        let found = imports(&String::from_utf8_lossy(&content), package);
        self.files.insert(name.replace('.', "/") + if is_package { "/__init__.py" } else { ".py" }, content);
        for import in found {
            let name = import.name.as_str();
            if let Some((collection, _)) = collection_utils(name).filter(|_| import.is_required) {
                self.ansible.collection(collection, &self.module)?;
            }
            // Python imports each package on the way.
            for step in name.match_indices('.').map(|(at, _)| &name[..at]).chain([name]) {
                if self.seen.insert(step.into()) {
                    self.follow(step)?;
                }
            }
        }
        Ok(())
    }

    fn follow(&mut self, name: &str) -> Result<(), Error> {
        let (collection, rest, directories) = match (name.strip_prefix(CORE_UTILS), collection_utils(name)) {
            (Some(rest), _) => (BUILTIN, rest, self.module_utils.clone()),
            (_, Some((BUILTIN, rest))) if !rest.is_empty() => {
                return self.alias(name, &format!("{CORE_UTILS}{rest}"));
            }
            (_, Some((collection, rest))) => {
                let directory =
                    self.ansible.collection(collection, name).map(|it| it.join("plugins/module_utils"));
                (collection, rest, directory.into_iter().collect())
            }
            _ => return Ok(()),
        };
        if let Some((path, is_package)) =
            directories.iter().find_map(|directory| python_file(directory, rest))
        {
            return self.add(name, is_package, read(&path)?);
        }
        let top = rest.split('.').next().unwrap_or_default();
        if collection == BUILTIN && python_file(&self.ansible.package.join("module_utils"), top).is_some() {
            return Ok(());
        }
        match self.ansible.route(collection, "module_utils", rest)["redirect"].as_str() {
            Some(target) if target.starts_with("ansible_collections.") => self.alias(name, target),
            Some(target) if let Some((collection, rest)) = split_name(target) => {
                self.alias(name, &format!("ansible_collections.{collection}.plugins.module_utils.{rest}"))
            }
            _ => Ok(()),
        }
    }

    fn alias(&mut self, name: &str, target: &str) -> Result<(), Error> {
        self.add(
            name,
            true,
            format!("import sys\nimport {target}\nsys.modules[__name__] = sys.modules[{target:?}]\n").into(),
        )
    }
}

/// For an import from a collection's `module_utils`: the collection, and the name inside that directory.
fn collection_utils(name: &str) -> Option<(&str, &str)> {
    let (collection, inside) = split_name(name.strip_prefix("ansible_collections.")?)?;
    let rest = inside.strip_prefix("plugins.module_utils")?;
    Some((collection, if rest.is_empty() { rest } else { rest.strip_prefix('.')? }))
}

/// With whether it is a package's.
fn python_file(directory: &Path, name: &str) -> Option<(PathBuf, bool)> {
    let stem = directory.join(name.replace('.', "/").trim_start_matches('/'));
    let candidates = [(stem.join("__init__.py"), true), (stem.with_extension("py"), false)];
    candidates.into_iter().find(|(path, _)| path.is_file())
}
