//! The language's own words, from the tables of docs/write/language.md and docs/write/use-ansible.md.

use std::fmt::Write;

use crate::expr::Builtin;
use crate::syntax::{all_words, first_word};

const LANGUAGE: &str = concat!(
    include_str!("../../docs/write/language.md"),
    "\n",
    include_str!("../../docs/write/use-ansible.md")
);

/// The heading of a table's first column, and what its rows are.
const TABLES: [(&str, &str); 5] = [
    ("Statement", "statement"),
    ("Setting", "play setting"),
    ("Modifier", "modifier"),
    ("Name", "built-in name"),
    ("Form", "value"),
];

pub fn keywords() -> impl Iterator<Item = &'static str> {
    all_words().chain(Builtin::ALL.map(Builtin::name))
}

pub fn keyword(word: &str) -> Option<String> {
    let word = first_word(keywords().find(|known| *known == word || first_word(known) == word)?);
    let mut page = String::new();
    for table in LANGUAGE.split("\n\n") {
        let mut rows =
            table.lines().filter_map(|row| row.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | "));
        let heading = rows.next().map(|(heading, _)| heading);
        let Some((_, kind)) = TABLES.iter().find(|(known, _)| Some(*known) == heading) else { continue };
        for (forms, meaning) in rows.filter(|(forms, _)| shows(forms, word)) {
            let gap = if page.is_empty() { "" } else { "\n" };
            let _ = writeln!(page, "{gap}## {forms} ({kind})\n\n{meaning}");
        }
    }
    (!page.is_empty()).then_some(page)
}

/// Whether the word starts one of the quoted forms, or follows a block in one.
fn shows(forms: &str, word: &str) -> bool {
    let quoted = forms.split('`').skip(1).step_by(2);
    quoted.flat_map(|form| form.split("} ")).any(|part| first_word(part) == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_language_page_explains_every_word() {
        assert_eq!(keywords().filter(|word| keyword(word).is_none()).collect::<Vec<_>>(), [""; 0]);
    }
}
