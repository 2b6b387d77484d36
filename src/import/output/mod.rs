//! What the conversion has made so far: `.play` files, their inputs, and the files that go beside them.

mod files;
mod library;
mod statement;
mod wrap;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;

pub use self::files::{Content, Files};
pub use self::library::{Library, identifier, is_identifier, numbered};
pub use self::statement::{Statement, block, paragraphs};
pub use self::wrap::wrap;
use super::jinja::Holds;
use super::project::{Definition, Role, search};

/// The playbook's own file among the libraries.
pub const MAIN: usize = 0;

/// The digest of a variable's definition, and of each that it reads in turn. `None` where it tests for one in vain.
pub type Behind = BTreeMap<String, Option<u64>>;

pub struct Output {
    pub libraries: Vec<Library>,
    pub inputs: IndexMap<String, Input>,
    /// For each variable that cannot be an input, why not.
    pub reasons: HashMap<String, String>,
    pub files: Files,
}

pub struct Input {
    pub kind: &'static str,
    pub default: Option<String>,
    pub holds: Holds,
    pub differences: BTreeSet<String>,
    /// Where this is otherwise, the default does not hold.
    pub behind: Behind,
    /// The library that gives the default.
    pub home: usize,
    pub comments: Vec<String>,
    /// None if it stands for a prompt or for `playbook_dir`.
    pub definition: Option<Rc<Definition>>,
}

impl Output {
    pub fn new(playbook: &Path) -> Self {
        let path = Path::new(playbook.file_name().unwrap_or_default()).with_extension("play");
        Self {
            libraries: vec![Library::new(path, String::new(), None)],
            inputs: IndexMap::new(),
            reasons: HashMap::new(),
            files: Files::default(),
        }
    }

    /// `is_variable` tells the names that the library's own must avoid.
    pub fn library_of(&mut self, role: &Rc<Role>, is_variable: impl Fn(&str) -> bool) -> usize {
        let is_it = |library: &Library| library.role.as_ref().is_some_and(|own| Rc::ptr_eq(own, role));
        self.libraries.iter().position(is_it).unwrap_or_else(|| {
            let path = |name: &str| Path::new("roles").join(search::confined(name)).join("main.play");
            let folder =
                numbered(&role.name, |name| self.libraries.iter().any(|other| other.path == path(name)));
            let plain = identifier(&role.name, "role");
            let alias = if is_variable(&plain) { format!("{plain}_role") } else { plain };
            let is_taken =
                |name: &str| is_variable(name) || self.libraries.iter().any(|other| other.alias == name);
            let library = Library::new(path(&folder), numbered(&alias, is_taken), Some(Rc::clone(role)));
            self.libraries.push(library);
            self.libraries.len() - 1
        })
    }

    /// Whether one library is the other or uses it, at any remove.
    pub fn reaches(&self, from: usize, to: usize) -> bool {
        let mut seen = vec![false; self.libraries.len()];
        let mut open = vec![from];
        while let Some(library) = open.pop() {
            if !std::mem::replace(&mut seen[library], true) {
                open.extend(&self.libraries[library].uses);
            }
        }
        seen[to]
    }

    /// Adds the `.play` files to the others. Gives the playbook's path too.
    pub fn finish(mut self, plays: &[String]) -> (PathBuf, Files) {
        for library in 0..self.libraries.len() {
            if !self.reaches(MAIN, library) {
                self.libraries[MAIN].uses.insert(library);
            }
        }
        for index in 0..self.libraries.len() {
            let text = self.text_of(index, if index == MAIN { plays } else { &[] });
            let path = self.libraries[index].path.clone();
            // What does not parse is left for `check` to point at.
            let text = crate::syntax::format_as_saved(&path.to_string_lossy(), &text).unwrap_or(text);
            self.files.add(path, Content::Text(text));
        }
        (self.libraries.swap_remove(MAIN).path, self.files)
    }
}
