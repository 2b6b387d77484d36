//! Finds the files of tasks and variables that a path names, where Ansible would look.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::Converter;
use super::playbook::is_surely_a_play;
use crate::import::jinja::Converted;
use crate::import::project::search;
use crate::import::project::yaml::{self, refusal};
use crate::value::yaml::{Kind, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    Tasks,
    Variables,
}

impl Converter<'_> {
    /// Where Ansible looks for a file that belongs in a folder of this name, in order.
    pub fn search_path(&self, part: &str) -> Vec<PathBuf> {
        let Some(role) = self.context.roles.last().filter(|_| part == "tasks") else {
            let roles = self.context.roles.iter().rev().map(|role| &role.folder);
            let bases = roles.chain([&self.context.folder, &self.context.playbook_folder]);
            return bases
                .flat_map(|base| {
                    if part == "tasks" {
                        [base.clone(), base.join(part)]
                    } else {
                        [base.join(part), base.clone()]
                    }
                })
                .collect();
        };
        let includers = self.context.files.iter().rev().map(|file| search::folder_of(file));
        [self.context.folder.clone(), role.folder.join(part), role.folder.clone()]
            .into_iter()
            .chain(includers)
            .collect()
    }

    pub fn find(&self, path: &Node, sought: Sought) -> Converted<PathBuf> {
        let found = self
            .search_path(sought.folder())
            .into_iter()
            .map(|folder| folder.join(path.text().trim()))
            .find(|file| file.is_file());
        found.ok_or_else(|| refusal(format!("cannot find the file `{}`", path.text()), path))
    }

    /// Adds the files that the pattern may name, from the first folder that has any.
    pub fn candidates(
        &mut self,
        start: Option<PathBuf>,
        pattern: &str,
        sought: Sought,
        into: &mut IndexMap<String, PathBuf>,
    ) {
        // With nothing to go by, any file at all could be meant.
        let is_blind = pattern.chars().all(|letter| letter == '*');
        for folder in start.map_or_else(|| self.search_path(sought.folder()), |start| vec![start]) {
            let found = search::matching(&folder, pattern, false)
                .into_iter()
                .filter(|(name, _)| !is_blind || self.is_among_items(name) == Some(true));
            let mut found: Vec<_> =
                found.filter(|(_, file)| !self.context.files.contains(&search::identity(file))).collect();
            found.retain(|(_, file)| {
                !pattern.contains('*') || self.project.document(file).is_ok_and(|root| sought.fits(&root))
            });
            let is_here = !found.is_empty();
            for (name, file) in found {
                into.entry(name).or_insert(file);
            }
            if is_here {
                return;
            }
        }
    }

    /// `None` unless the loop around has its items written out.
    pub fn is_among_items(&self, text: &str) -> Option<bool> {
        let items = self.context.items.as_ref()?;
        Some(yaml::scalars(items).iter().any(|item| search::matches(&search::wildcards(item.text()), text)))
    }
}

impl Sought {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Tasks => "tasks",
            Self::Variables => "vars",
        }
    }

    fn fits(self, root: &Node) -> bool {
        match &root.kind {
            Kind::List(items) => self == Self::Tasks && !items.iter().any(is_surely_a_play),
            Kind::Map(_) => self == Self::Variables,
            Kind::Scalar(_) => root.is_null(),
        }
    }
}
