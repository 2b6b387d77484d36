//! Files whose paths start at the playbook whatever names them: kept passwords, and what the inventory looks up.

use std::path::Path;

use super::Converter;
use super::local_files::{copies_of, pattern_of};
use crate::import::jinja::{self, Expression, Piece, Search};
use crate::import::output::MAIN;
use crate::import::project::search;

impl Converter<'_> {
    /// Gives the term of a `password` lookup. Where that finds no file it makes a new password, so it must not miss.
    pub fn keep_passwords(&mut self, term: Expression) -> Expression {
        let (start, path) = self.anchored(term.clone());
        let pattern = pattern_of(&path);
        if pattern.starts_with(['/', '~']) {
            return term;
        }
        let is_computed = start.is_none() && pattern.starts_with('*');
        let folder = self.context.playbook_folder.clone();
        if is_computed || !self.copy_beside_playbook(&folder, &pattern) {
            self.differs(
                "a password's file is looked for from this playbook, and a missing one is made anew: bring them along",
            );
        }
        if is_computed || start.is_some() || self.variables.library() == MAIN {
            return term;
        }
        let folder = Piece::Value(self.playbook_dir());
        Expression::interpolation(vec![folder, Piece::Text("/".into()), Piece::Value(term)])
    }

    /// `group_vars` and `host_vars` come along as they are, with the files that their lookups name.
    pub fn copy_inventory_variables(&mut self) {
        let folder = search::folder_of(&self.project.playbook);
        for name in ["group_vars", "host_vars"] {
            self.copy_folder(&folder.join(name), MAIN);
            for file in search::yaml_files_under(&folder.join(name)) {
                let paths = self.project.document(&file).map(|root| jinja::local_paths(&root));
                for (kind, path) in paths.unwrap_or_default() {
                    let pattern = pattern_of(&path);
                    if !self.copy_beside_playbook(&folder, &pattern) && kind != Search::Passwords {
                        self.copy_beside_playbook(&folder.join(kind.folder()), &pattern);
                    }
                }
            }
        }
    }

    /// Tells whether it found any. Options may follow the path.
    fn copy_beside_playbook(&mut self, folder: &Path, term: &str) -> bool {
        let pattern = term.split(' ').next().unwrap_or_default();
        if pattern.is_empty() || pattern.starts_with(['/', '~', '*']) || pattern.contains("..") {
            return false;
        }
        let found = search::matching(folder, pattern, false);
        for (name, original) in &found {
            for (path, content) in copies_of(original, &search::confined(name)) {
                self.output.files.add(path, content);
            }
        }
        !found.is_empty()
    }
}
