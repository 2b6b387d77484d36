//! The lists of words outside the pest grammar agree with it.

use std::collections::BTreeSet;

use crate::expr::Builtin;
use crate::syntax::{Keyword, STATEMENT_WORDS};
use crate::value::Declared;

const PEST: &str = include_str!("../../../grammar/rollplay.pest");
const VIM: &str = include_str!("../../../grammar/editors/vim/syntax/rollplay.vim");
const TEXTMATE: &str = include_str!("../../../grammar/editors/rollplay.tmLanguage.json");

type Words = BTreeSet<&'static str>;

/// The quoted words of each rule whose name starts so.
fn grammar(start: &str) -> Words {
    let rules = PEST.match_indices(&format!("\n{start}")).map(|(at, _)| at).collect::<Vec<_>>();
    let bodies = rules.into_iter().map(|at| PEST[at..].split('}').next().unwrap());
    let quoted = bodies.flat_map(|body| body.split('"').skip(1).step_by(2));
    quoted.filter(|text| text.starts_with(char::is_alphabetic)).collect()
}

fn split(words: impl IntoIterator<Item = &'static str>) -> Words {
    words.into_iter().flat_map(|word| word.split(' ')).collect()
}

/// The words of the pattern's longest list of alternatives.
fn alternatives(pattern: &str) -> BTreeSet<&str> {
    let list =
        pattern.split(['(', ')']).max_by_key(|group| group.split('|').filter(|word| word.len() > 1).count());
    list.unwrap().trim_start_matches("?:").split('|').flat_map(|word| word.split(r"\s+")).collect()
}

fn modifiers() -> Words {
    grammar("modifier_")
}

fn settings() -> Words {
    &grammar("setting_") - &modifiers()
}

fn statements() -> Words {
    &grammar("kw_") - &split(["as", "in", "is"])
}

#[test]
fn the_trees_keywords_are_the_grammars() {
    let words = |keywords: &[Keyword]| split(keywords.iter().map(|keyword| keyword.word()));
    assert_eq!(words(Keyword::MODIFIERS), modifiers());
    assert_eq!(words(Keyword::SETTINGS), settings());
    assert_eq!(split(STATEMENT_WORDS), statements());
    assert_eq!(words(Keyword::ANSIBLE), grammar("ansible_"));
    let flags = Keyword::all().filter(|keyword| !keyword.takes_value()).map(Keyword::word);
    assert_eq!(
        split(flags),
        &(&grammar("modifier_flag") | &grammar("setting_flag")) | &grammar("ansible_flag")
    );
}

#[test]
fn the_editors_highlight_the_grammars_words() {
    let constants = &grammar("boolean") | &grammar("none");
    let groups = [
        ("Statement", statements()),
        ("Setting", settings()),
        ("Modifier", modifiers()),
        ("Ansible", grammar("ansible_")),
        ("Program", &grammar("module_") - &modifiers()),
        ("Operator", &(&grammar("reserved") - &constants) - &statements()),
        ("Constant", constants),
        ("Builtin", split(Builtin::ALL.map(Builtin::name))),
        ("Type", split(Declared::ALL.map(|(name, _)| name))),
    ];
    let textmate: serde_json::Value = serde_json::from_str(TEXTMATE).unwrap();
    for (group, words) in groups {
        let vim = VIM.lines().find_map(|line| line.strip_prefix(&format!("syntax match rollplay{group} ")));
        assert_eq!(alternatives(vim.unwrap()), words, "{group} for Vim");
        let pattern = textmate["repository"][group.to_lowercase()]["match"].as_str().unwrap();
        assert_eq!(alternatives(pattern), words, "{group} for TextMate");
    }
}
