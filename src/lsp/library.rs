//! The libraries that a document uses, directly or through others, however broken they are.

use std::collections::HashSet;
use std::sync::Arc;

use super::offer::{Kind, Offer};
use crate::diag::{Source, Span};
use crate::expr::Folder;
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
    pub fn all_used_by(file: &File, folder: &Folder) -> Vec<Self> {
        let (mut libraries, mut folders): (Vec<Self>, Vec<Folder>) = (Vec::new(), Vec::new());
        let mut seen = HashSet::new();
        let mut next = 0;
        while next <= libraries.len() {
            let user = next.checked_sub(1).map(|index| (&libraries[index], &folders[index]));
            let (file, folder) = user.map_or((file, folder), |(library, folder)| (&library.file, folder));
            let mut found = Vec::new();
            for statement in &file.body {
                let StatementKind::Use { path, alias } = &statement.kind else { continue };
                let Ok((source, beside)) = read_library(&path.text, folder) else { continue };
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
                folders.push(beside);
            }
            next += 1;
        }
        libraries
    }

    pub fn holds(&self, span: &Span) -> bool {
        span.source.name == self.source.name
    }

    pub fn offer(&self, name: &str) -> Offer {
        let page = format!("## {}\n\n{}\n", self.source.name, self.file.doc);
        Offer::new(name, Kind::Library, &self.source.name, page).at(&self.source.span(0..0))
    }
}
