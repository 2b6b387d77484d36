//! Filters, tests, lookups and template statements give the values that Ansible gives.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::differential::ansible;
use crate::harness::Output;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/expr/jinja/cases");

/// Each writes a line for each case: a list of its value in JSON, or an empty list after an error.
const FOR_ANSIBLE: &str = r#"
- hosts: localhost
  gather_facts: false
  tasks:
    - debug:
        msg: "{{ query('vars', item) | to_json }}"
      loop: "{{ cases }}"
      register: tried
      ignore_errors: true
    - copy:
        dest: ansible.txt
        content: "{% for one in tried.results %}{{ '[]' if one.failed else one.msg }}\n{% endfor %}"
"#;
const FOR_ROLLPLAY: &str = r#"
let lines = for name in host.vars.cases {
  do { yield [host.vars[name]] | to_json } rescue { yield "[]" }
}
copy("rollplay.txt", content=lines | join("\n"))
"#;

/// Each case, and whether the table says that Ansible differs.
fn cases(table: &str) -> Vec<(&str, bool)> {
    let mut cases = Vec::new();
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with("  differs: ") {
            let (case, _) = cases.pop().unwrap();
            cases.push((case, true));
        } else if !line.starts_with(' ') {
            cases.push((line, false));
        }
    }
    cases
}

/// Both programs read the cases as variables of one inventory.
fn prepare(directory: &Path, cases: &[(&str, bool)]) {
    Output::of(Command::new("cp").arg("-r").arg(format!("{CASES}/.")).arg(directory)).exits(0);
    let mut variables: Value =
        serde_json::from_slice(&fs::read(directory.join("names.json")).unwrap()).unwrap();
    let names: Vec<_> = (0..cases.len()).map(|index| format!("case_{index}")).collect();
    for (name, (case, _)) in names.iter().zip(cases) {
        variables[name] =
            if case.starts_with("{%") { json!(case) } else { json!(format!("{{{{ {case} }}}}")) };
    }
    variables["cases"] = json!(names);
    fs::write(directory.join("cases.json"), json!({"all": {"vars": variables}}).to_string()).unwrap();
    fs::write(directory.join("site.yml"), FOR_ANSIBLE).unwrap();
    fs::write(directory.join("site.play"), FOR_ROLLPLAY).unwrap();
}

#[test]
fn the_table_of_expressions_has_ansibles_values() {
    let table = fs::read_to_string(format!("{CASES}/against_ansible.txt")).unwrap();
    let (cases, directory) = (cases(&table), tempfile::tempdir().unwrap());
    prepare(directory.path(), &cases);
    let answers = |command: &mut Command, file: &str| {
        command.args(["-i", "inventory.ini", "-i", "cases.json"]);
        command.current_dir(&directory).env("XDG_STATE_HOME", directory.path());
        Output::of(command).exits(0);
        let text = fs::read_to_string(directory.path().join(file)).unwrap();
        let answers: Vec<_> = text.lines().map(str::to_owned).collect();
        assert_eq!(answers.len(), cases.len(), "{file}");
        answers
    };
    let theirs = answers(ansible::command("ansible-playbook").arg("site.yml"), "ansible.txt");
    let ours =
        answers(Command::new(env!("CARGO_BIN_EXE_rollplay")).args(["run", "site.play"]), "rollplay.txt");

    let mut wrong = Vec::new();
    for (((case, differs), theirs), ours) in cases.iter().zip(&theirs).zip(&ours) {
        if (theirs != ours) != *differs {
            let note = if *differs { " (marked as differing)" } else { "" };
            wrong.push(format!("{case}{note}\n  Ansible:  {theirs}\n  rollplay: {ours}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    // Two programs that fail at everything would agree too.
    let errors = table.lines().filter(|line| line.starts_with("  !")).count();
    assert_eq!(ours.iter().filter(|answer| *answer == "[]").count(), errors);
}
