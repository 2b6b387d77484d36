//! Holds the manual to the product: its `play` examples are checked or run, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::case::Case;

const HOSTS: [&str; 3] = ["web1", "web2", "web3"];
const FENCE: &str = "\n```";
/// Their examples have tests of their own, which know what must stand beside them and what they must raise.
const TESTED_ELSEWHERE: [&str; 2] = ["custom-modules.md", "rules.md"];

fn pages() -> Vec<(PathBuf, String)> {
    let root = env!("CARGO_MANIFEST_DIR");
    let found = |pattern| glob::glob(&format!("{}/{pattern}", glob::Pattern::escape(root))).unwrap();
    let paths = found("*.md").chain(found("docs/**/*.md")).map(Result::unwrap);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

struct Example<'a> {
    playbook: &'a str,
    /// Marked `play check`.
    needs_real_hosts: bool,
    /// A `text` block directly after it, which holds all that its `debug` steps show, host by host.
    shows: Option<&'a str>,
}

fn examples(page: &str) -> Vec<Example<'_>> {
    let parts: Vec<&str> = page.split(FENCE).collect();
    let blocks = parts.iter().enumerate().skip(1).step_by(2).filter(|(_, block)| block.starts_with("play"));
    blocks
        .map(|(index, block)| {
            let (marks, playbook) = block.split_once('\n').unwrap();
            let follows = parts.get(index + 2).filter(|_| parts[index + 1].trim().is_empty());
            let shows = follows.and_then(|block| block.strip_prefix("text\n"));
            Example { playbook, needs_real_hosts: marks == "play check", shows }
        })
        .collect()
}

fn run_examples(page: &str) {
    let mut examples = examples(page);
    examples.retain(|example| !example.needs_real_hosts);
    assert!(!examples.is_empty());
    for Example { playbook, shows, .. } in examples {
        let ran = Case::new(playbook).hosts(&HOSTS).json(&[]);
        let said: Vec<String> =
            HOSTS.iter().chain(&["localhost"]).flat_map(|host| ran.exits(0).said(host)).collect();
        if let Some(expected) = shows {
            assert_eq!(said.join("\n").trim(), expected.trim(), "{playbook}");
        }
    }
}

#[test]
fn the_first_playbook_works() {
    run_examples(include_str!("../../docs/start/getting-started.md"));
}

#[test]
fn the_examples_of_secrets_work() {
    run_examples(include_str!("../../docs/operate/security.md"));
}

#[test]
fn the_language_references_examples_work() {
    run_examples(include_str!("../../docs/write/language.md"));
    run_examples(include_str!("../../docs/write/use-ansible.md"));
}

#[test]
fn every_example_passes_check() {
    let mut case = Case::new("").file("web.yml", "").file("files/app.tar.gz", "");
    for (path, page) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        for (number, example) in examples(&page).iter().enumerate() {
            if !TESTED_ELSEWHERE.contains(&name) {
                case = case.file(&format!("{name}-{number}.play"), example.playbook);
            }
        }
    }
    assert!(case.path("README.md-0.play").exists());
    case.rollplay(&["check", "."]).exits(0);
}

/// What stands outside the page's code blocks.
fn prose(page: &str) -> String {
    page.split(FENCE).step_by(2).collect()
}

/// Whether a heading of the page gets this anchor, by GitHub's rule.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    let prose = prose(&fs::read_to_string(page).unwrap());
    let headings = prose.lines().filter(|line| line.starts_with('#'));
    headings.map(|line| line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-")).any(|heading| {
        heading.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).eq(anchor.chars())
    })
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = vec![];
    for (path, page) in pages() {
        let words: String = prose(&page).split('`').step_by(2).collect();
        let links = words.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || has_anchor(&target, anchor)) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
