//! Reads a playbook and the libraries that it uses.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diag::{Diagnostic, Source};
use crate::expr::Directory;
use crate::syntax::{self, File, Name, StatementKind};

const MAX_IMPORT_DEPTH: usize = 64;
/// Directories of libraries, with colons between them.
const SEARCH_PATH: &str = "ROLLPLAY_PATH";

/// One parsed file.
pub struct Unit {
    pub source: Arc<Source>,
    pub file: File,
    pub directory: Directory,
    /// The name that each library goes by here, and its place among the units.
    pub imports: Vec<(Name, usize)>,
}

/// Each library comes before the files that use it, so the playbook is last.
pub fn load(source: &Arc<Source>, directory: Directory) -> Result<Vec<Unit>, Vec<Diagnostic>> {
    let mut loader = Loader::default();
    loader.unit(identity(Path::new(&source.name)), source, directory);
    if loader.errors.is_empty() { Ok(loader.units) } else { Err(loader.errors) }
}

#[derive(Default)]
struct Loader {
    units: Vec<Unit>,
    /// `None` for a file that did not parse.
    loaded: HashMap<PathBuf, Option<usize>>,
    /// The files whose imports are being read, with their names.
    open: Vec<(PathBuf, String)>,
    errors: Vec<Diagnostic>,
}

impl Loader {
    fn unit(&mut self, identity: PathBuf, source: &Arc<Source>, directory: Directory) -> Option<usize> {
        self.loaded.insert(identity.clone(), None);
        let file = syntax::parse(source).map_err(|errors| self.errors.extend(errors)).ok()?;
        self.open.push((identity.clone(), source.name.clone()));
        let mut imports = Vec::new();
        for statement in &file.body {
            let StatementKind::Use { path, alias } = &statement.kind else { continue };
            let by_default = || Name { text: default_alias(&path.text), span: path.span.clone() };
            match self.import(&path.text, &directory) {
                Ok(unit) => imports.extend(unit.map(|unit| (alias.clone().unwrap_or_else(by_default), unit))),
                Err(error) => self.errors.push(error.at(&path.span)),
            }
        }
        self.open.pop();
        self.units.push(Unit { source: Arc::clone(source), file, directory, imports });
        self.loaded.insert(identity, Some(self.units.len() - 1));
        Some(self.units.len() - 1)
    }

    fn import(&mut self, written: &str, from: &Directory) -> Result<Option<usize>, Diagnostic> {
        let (directory, path) = locate(written, from);
        let identity =
            directory.on_disk(&path).map_or_else(|| directory.name_of(&path).into(), |file| identity(&file));
        if let Some(start) = self.open.iter().position(|(open, _)| *open == identity) {
            let chain: Vec<&str> = self.open[start..].iter().map(|(_, name)| name.as_str()).collect();
            let message = format!("these files use each other: {} → {}", chain.join(" → "), chain[0]);
            return Err(Diagnostic::error("import-cycle", message)
                .help("move what they share into a file of its own"));
        }
        if let Some(unit) = self.loaded.get(&identity) {
            return Ok(*unit);
        }
        let unreadable = |message| Diagnostic::error("unreadable-file", message);
        if self.open.len() >= MAX_IMPORT_DEPTH {
            return Err(unreadable(format!("libraries use each other more than {MAX_IMPORT_DEPTH} deep")));
        }
        let (source, beside) = read_library(written, from).map_err(unreadable)?;
        Ok(self.unit(identity, &source, beside))
    }
}

/// The text that a `use` names, and the directory that holds it. The error is a whole sentence.
pub fn read_library(written: &str, from: &Directory) -> Result<(Arc<Source>, Directory), String> {
    let (directory, path) = locate(written, from);
    let text = directory.read_regular(&path).map_err(|why| {
        let searched: Vec<_> = search_path(&path, &directory).iter().map(|it| it.name_of("")).collect();
        if searched.is_empty() || directory.exists(&path) {
            return why;
        }
        format!("{why}; nor is it in {SEARCH_PATH}: {}", searched.join(", "))
    })?;
    let source = Source::new(directory.name_of(&path), &text);
    Ok((source, directory.beside(&path)))
}

fn locate(written: &str, from: &Directory) -> (Directory, String) {
    let library = Directory::Embedded(PathBuf::new());
    let (directory, path) = written.strip_prefix("std/").map_or((from, written), |path| (&library, path));
    let ending = if Path::new(path).extension().is_some() { "" } else { ".play" };
    let path = format!("{path}{ending}");
    let mut candidates = [directory.clone()].into_iter().chain(search_path(&path, directory));
    (candidates.find(|directory| directory.exists(&path)).unwrap_or_else(|| directory.clone()), path)
}

/// Empty for the standard library, and for a path that says where it starts.
fn search_path(path: &str, from: &Directory) -> Vec<Directory> {
    let is_anchored = ["/", "./", "../", "~/"].iter().any(|start| path.starts_with(start));
    let value = std::env::var_os(SEARCH_PATH).filter(|_| !is_anchored && matches!(from, Directory::Disk(_)));
    let directories = value.iter().flat_map(std::env::split_paths);
    directories.filter(|directory| !directory.as_os_str().is_empty()).map(Directory::Disk).collect()
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The name of a library whose `use` has no `as`.
pub fn default_alias(path: &str) -> String {
    Path::new(path).file_stem().unwrap_or_default().to_string_lossy().replace('-', "_")
}
