//! What the conversion has made: `.play` files, and the files that go beside them.
//!
//! The result has the project's own layout, so that relative paths hold. Each file is known by where it would lie
//! in the project; at the end, the directory that holds them all becomes the top.

mod files;
mod names;
pub mod tree;
mod wrap;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

pub use self::files::{Content, Files};
pub use self::names::{identifier, is_identifier, numbered, relative};
use self::tree::{Block, Kind, Statement, text_of};
use super::project::search::directory_of;

/// One `.play` file.
#[derive(Default)]
pub struct Document {
    pub path: PathBuf,
    /// Each library's path, with its name here.
    uses: IndexMap<PathBuf, String>,
    pub inputs: Block,
    pub body: Block,
}

#[derive(Default)]
pub struct Output {
    pub documents: Vec<Document>,
    pub copies: BTreeMap<PathBuf, Content>,
    /// Each role that lies outside the project, with where it goes.
    pub moved: Vec<(PathBuf, PathBuf)>,
}

impl Document {
    pub fn at(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    /// Gives its name here.
    pub fn library(&mut self, path: &Path, wanted: &str) -> String {
        let alias =
            numbered(&identifier(wanted, "tasks"), |name| self.uses.values().any(|other| other == name));
        self.uses.entry(path.to_owned()).or_insert(alias).clone()
    }

    pub fn path_to(&self, other: &Path) -> String {
        // Only the standard library's are relative.
        if other.is_relative() {
            other.display().to_string()
        } else {
            relative(&directory_of(&self.path), other)
        }
    }

    fn text(&self) -> String {
        let uses = self
            .uses
            .iter()
            .map(|(path, alias)| Kind::Use { path: self.path_to(path), alias: alias.clone() });
        let head: Block = [Kind::UseAnsible].into_iter().chain(uses).map(Statement::from).collect();
        let sections = [&head, &self.inputs, &self.body].map(|section| text_of(section));
        let text =
            sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n")
                + "\n";
        // What does not parse is left for `check` to point at.
        crate::syntax::format_as_saved(&self.path.to_string_lossy(), &text).unwrap_or(text)
    }
}

impl Output {
    /// Where a file of the project goes.
    pub fn place(&self, original: &Path) -> PathBuf {
        let moved = self.moved.iter().filter_map(|(from, to)| Some((original.strip_prefix(from).ok()?, to)));
        let nearest = moved.min_by_key(|(inside, _)| inside.as_os_str().len());
        nearest.map_or_else(|| original.to_owned(), |(inside, to)| to.join(inside).components().collect())
    }

    /// The playbook is always at the top. Where it lay deeper in its project, one there calls it.
    pub fn finish(mut self, mut playbook: Document) -> (PathBuf, Files) {
        let home = directory_of(&playbook.path);
        let paths = || self.documents.iter().map(|document| &document.path).chain(self.copies.keys());
        let top = home
            .ancestors()
            .find(|top| paths().all(|path| path.starts_with(top)))
            .unwrap_or(&home)
            .to_owned();
        let name = PathBuf::from(playbook.path.file_name().unwrap_or_default());
        if top != home {
            let mut caller = Document::at(top.join(&name));
            caller.body = vec![Statement::call(
                &format!("{}.main", caller.library(&playbook.path, "playbook")),
                vec![],
            )];
            playbook.body =
                vec![Kind::Routine { word: "flow", name: "main".into(), body: playbook.body }.into()];
            self.documents.push(caller);
            // They count only beside the playbook that is run.
            for part in ["group_vars", "host_vars"] {
                let inside = self.copies.extract_if(.., |path, _| path.starts_with(home.join(part)));
                let moved: Vec<_> = inside
                    .filter_map(|(path, content)| Some((top.join(path.strip_prefix(&home).ok()?), content)))
                    .collect();
                self.copies.extend(moved);
            }
        }
        let texts = self
            .documents
            .iter()
            .chain([&playbook])
            .map(|document| (document.path.clone(), Content::Text(document.text())));
        let mut files = Files::default();
        for (path, content) in self.copies.into_iter().chain(texts) {
            files.add(path.strip_prefix(&top).unwrap_or(&path).to_owned(), content);
        }
        (name, files)
    }
}
