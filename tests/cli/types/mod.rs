//! The errors of `check` that need types, templates, files or an inventory: what it flags and what it leaves alone.

mod arguments;
mod inventory;
mod local_files;
mod shapes;

use std::fmt::Write;

use serde_json::Value as Json;

use crate::case::{Case, PLAYBOOK};

/// What `check` finds, but for the warnings of its rules.
fn findings(case: &Case, flags: &[&str]) -> Vec<Json> {
    let ran = case.rollplay(&[&["check", PLAYBOOK, "--format", "json"], flags].concat());
    let mut all: Vec<Json> = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.all()));
    all.retain(|found| {
        found["severity"] == "error" || found["code"] == "missing-input" || found["code"] == "unknown-group"
    });
    all
}

fn place(location: &Json) -> String {
    format!("{}:{}:{}", location["file"].as_str().unwrap(), location["line"], location["column"])
}

/// Each playbook, then its findings, of which it must have some.
fn flagged_in(playbooks: &[&str], case: impl Fn(&str) -> Case, flags: &[&str]) -> String {
    let mut out = String::new();
    for playbook in playbooks {
        let _ = writeln!(out, "{playbook}");
        let all = findings(&case(playbook), flags);
        assert!(!all.is_empty(), "nothing is found in:\n{playbook}");
        for found in all {
            let [severity, code, message] =
                ["severity", "code", "message"].map(|key| found[key].as_str().unwrap());
            let _ = writeln!(out, "  => {} {severity}[{code}] {message}", place(&found["location"]));
            for note in found["notes"].as_array().unwrap() {
                let _ = writeln!(
                    out,
                    "     {} at {}",
                    note["message"].as_str().unwrap(),
                    place(&note["location"])
                );
            }
            if let Some(help) = found["help"].as_str() {
                let _ = writeln!(out, "     {help}");
            }
        }
        out.push('\n');
    }
    out
}

fn flagged(playbooks: &[&str]) -> String {
    flagged_in(playbooks, |playbook| Case::new(playbook).hosts(&["a"]), &[])
}

/// `run` checks first, so one that ends well shows both that nothing is flagged and that nothing should be.
fn run_well_in(playbooks: &[&str], case: impl Fn(&str) -> Case) {
    let refused = playbooks.iter().filter_map(|playbook| {
        let ran = case(playbook).run(&[]);
        (ran.code != Some(0)).then(|| format!("{playbook}\n{}", ran.all()))
    });
    let refused: Vec<String> = refused.collect();
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}

fn run_well(playbooks: &[&str]) {
    run_well_in(playbooks, |playbook| Case::new(playbook).hosts(&["a"]));
}
