//! Runs every `play` example in the README and the language reference.
//!
//! One marked `play check` needs real hosts, and is only checked. A `text` block directly after an
//! example holds all that its `debug` steps show, host by host.

use crate::case::Case;

const HOSTS: [&str; 3] = ["web1", "web2", "web3"];

fn try_examples(page: &str) {
    let parts: Vec<&str> = page.split("```").collect();
    let examples = parts.iter().enumerate().skip(1).step_by(2).filter(|(_, block)| block.starts_with("play"));
    let mut tried = 0;
    for (index, block) in examples {
        let (marks, playbook) = block.split_once('\n').unwrap();
        let case = Case::new(playbook).hosts(&HOSTS);
        tried += 1;
        if marks == "play check" {
            case.check().exits(0);
            continue;
        }
        let ran = case.json(&[]);
        let said: Vec<String> =
            HOSTS.iter().chain(&["localhost"]).flat_map(|host| ran.exits(0).said(host)).collect();
        let follows = parts.get(index + 2).filter(|_| parts[index + 1].trim().is_empty());
        if let Some(expected) = follows.and_then(|block| block.strip_prefix("text\n")) {
            assert_eq!(said.join("\n").trim(), expected.trim(), "{playbook}");
        }
    }
    assert!(tried > 0);
}

#[test]
fn the_readmes_examples_work() {
    try_examples(include_str!("../../README.md"));
}

#[test]
fn the_examples_of_secrets_work() {
    try_examples(include_str!("../../docs/secrets.md"));
}

#[test]
fn the_language_references_examples_work() {
    try_examples(include_str!("../../docs/language.md"));
}
