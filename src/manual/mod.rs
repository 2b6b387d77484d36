//! What each name means, as Markdown: for `rollplay doc`, the editor and the generated pages in docs/.

mod keyword;
mod library;

pub use keyword::{keyword, keywords};
pub use library::{Declaration, file, in_standard_library, standard_libraries, standard_names};

use crate::expr::jinja::Entry;

/// A filter, test, function, lookup or method, under one of its names.
pub fn builtin(name: &str, entry: &Entry) -> String {
    let subject =
        if entry.heading.is_empty() { String::new() } else { format!("; {}", entry.heading.to_lowercase()) };
    format!("## {name}{} ({}{subject})\n\n{}\n", entry.parameters, entry.kind, entry.doc)
}

/// The first sentence, on one line.
pub fn summary(doc: &str) -> String {
    let paragraph = doc.trim().split("\n\n").next().unwrap_or_default().replace('\n', " ");
    paragraph.split_inclusive(". ").next().unwrap_or_default().trim().to_owned()
}
