//! The libraries that a document uses, directly or through others, however broken they are.

use std::collections::HashSet;
use std::sync::Arc;

use super::candidate::{Candidate, Kind};
use crate::diag::{Source, Span};
use crate::expr::Directory;
use crate::graph::{default_alias, read_library};
use crate::syntax::{File, StatementKind, parse_leniently};

pub struct Library {
    /// Its name in the document; `None` if only another library uses it.
    pub alias: Option<String>,
    pub source: Arc<Source>,
    pub file: File,
    /// The path of the document's `use` that leads to it.
    pub through: Span,
}

impl Library {
    /// Those that the file names come first.
    pub fn all_used_by(file: &File, directory: &Directory) -> Vec<Self> {
        let (mut libraries, mut directories): (Vec<Self>, Vec<Directory>) = (Vec::new(), Vec::new());
        let mut seen = HashSet::new();
        let mut next = 0;
        while next <= libraries.len() {
            let user = next.checked_sub(1).map(|index| (&libraries[index], &directories[index]));
            let (file, directory) =
                user.map_or((file, directory), |(library, directory)| (&library.file, directory));
            let mut found = Vec::new();
            for statement in &file.body {
                let StatementKind::Use { path, alias } = &statement.kind else { continue };
                let Ok((source, beside)) = read_library(&path.text, directory) else { continue };
                let is_new = seen
                    .insert(std::fs::canonicalize(&source.name).unwrap_or_else(|_| (&source.name).into()));
                if is_new || user.is_none() {
                    let name =
                        alias.as_ref().map_or_else(|| default_alias(&path.text), |alias| alias.text.clone());
                    let through = user.map_or(&path.span, |(library, _)| &library.through).clone();
                    let file = parse_leniently(&source);
                    found.push((
                        Self { alias: user.is_none().then_some(name), source, file, through },
                        beside,
                    ));
                }
            }
            for (library, beside) in found {
                libraries.push(library);
                directories.push(beside);
            }
            next += 1;
        }
        libraries
    }

    pub fn holds(&self, span: &Span) -> bool {
        span.source.name == self.source.name
    }

    pub fn candidate(&self, name: &str) -> Candidate {
        let page = format!("## {}\n\n{}\n", self.source.name, self.file.doc);
        Candidate::new(name, Kind::Library, &self.source.name, page).at(&self.source.span(0..0))
    }
}
