//! The tables' documentation, for the manual and the editor.

use super::filters::FILTERS;
use super::functions::FUNCTIONS;
use super::lookups::LOOKUPS;
use super::methods::METHODS;
use super::predicates::TESTS;
use super::table::Table;

pub struct Entry {
    /// Such as `filter` or `string method`.
    pub kind: &'static str,
    /// The subject that it is listed under; empty for functions.
    pub heading: &'static str,
    pub names: &'static [&'static str],
    /// In brackets, or empty if there are none.
    pub parameters: &'static str,
    pub doc: &'static str,
}

/// Every filter, test, function, lookup and method.
pub fn entries() -> Vec<Entry> {
    let methods = METHODS.iter().flat_map(of);
    of(&FILTERS).chain(of(&TESTS)).chain(of(&FUNCTIONS)).chain(of(&LOOKUPS)).chain(methods).collect()
}

fn of<F>(table: &'static Table<F>) -> impl Iterator<Item = Entry> {
    table.entries.iter().map(|(signature, _)| Entry {
        kind: table.noun,
        heading: signature.heading,
        names: &signature.names,
        parameters: signature.text,
        doc: signature.doc,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expr::jinja::filters::text::capitalized;

    const MARKER: &str = "<!-- What follows is generated. To refresh it: ROLLPLAY_UPDATE_DOCS=1 cargo test --lib jinja::manual -->\n";

    fn tables() -> String {
        let mut lines = Vec::new();
        for section in entries().chunk_by(|a, b| a.kind.rsplit(' ').next() == b.kind.rsplit(' ').next()) {
            lines.push(format!("\n## {}s", capitalized(section[0].kind.rsplit(' ').next().unwrap())));
            for group in section.chunk_by(|a, b| a.heading == b.heading) {
                if !group[0].heading.is_empty() {
                    lines.push(format!("\n### {}", group[0].heading));
                }
                let column = if group[0].kind == "test" { "True when" } else { "Gives" };
                lines.push(format!("\n| Name | {column} |\n|---|---|"));
                for Entry { names, parameters, doc, .. } in group {
                    lines.push(format!("| `{}{parameters}` | {doc} |", names.join("`, `")));
                }
            }
        }
        lines.join("\n") + "\n"
    }

    #[test]
    fn the_manual_matches_the_tables() {
        let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/filters.md"))
            .unwrap();
        let (prose, _) = page.split_once(MARKER).unwrap();
        crate::schema::assert_generated("reference/filters.md", &format!("{prose}{MARKER}{}", tables()));
    }

    #[test]
    fn every_signature_parses_and_no_name_is_taken_twice() {
        let mut seen = std::collections::HashSet::new();
        for entry in entries() {
            assert!(entry.names.iter().all(|name| seen.insert((entry.kind, *name))), "{:?}", entry.names);
            let call = format!("f{}", entry.parameters);
            assert!(minijinja::machinery::parse_expr(&call).is_ok(), "{:?}", entry.names);
        }
    }
}
