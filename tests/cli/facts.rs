//! Facts that are gathered late, and values that an inventory gives as YAML does.

use std::os::unix::fs::PermissionsExt;

use crate::case::Case;

/// A Python that notes each start.
const PYTHON: &str = r#"#!/bin/sh
echo >>"$0.started"
echo '["/opt/python", "cpython", true, "3.9.1", 3, 9, 1, "final", 0]'
"#;

fn with_python(playbook: &str) -> Case {
    let case = Case::new(playbook).program_file("python", PYTHON).file("python.started", "");
    let host = format!("a ansible_python_interpreter={}", case.path("python").display());
    case.hosts(&[&host])
}

#[test]
fn slow_facts_are_gathered_only_when_read_and_then_once() {
    let quick =
        with_python("play \"P\" {\n hosts \"a\"\n debug([host.facts.system, host.facts.nope is defined])\n}");
    assert_eq!(quick.json(&[]).exits(0).said("a"), [r#"["Linux",false]"#]);
    assert_eq!(quick.read("python.started"), "");

    let slow = with_python(
        "play \"P\" {\n hosts \"a\"
          let early = host.facts
          debug(early.python.version.minor)
          debug([host.facts.python_version, host.facts.date_time == early.date_time])
        }",
    );
    assert_eq!(slow.json(&[]).exits(0).said("a"), ["9", r#"["3.9.1",true]"#]);
    assert_eq!(slow.read("python.started"), "\n");
}

#[test]
fn the_whole_map_has_the_slow_facts_that_exist() {
    for keys in ["host.facts.keys()", "[name for name in host.facts]", "host.facts | to_json | from_json"] {
        let case = with_python(&format!(
            "play \"P\" {{\n hosts \"a\"\n let all = {keys}\n debug(['python' in all, 'discovered_interpreter_python' in all])\n}}"
        ));
        assert_eq!(case.json(&[]).exits(0).said("a"), ["[true,false]"], "{keys}");
    }
}

#[test]
fn an_inventorys_integer_is_the_bits_of_a_mode() {
    let case =
        Case::new("play \"P\" {\n hosts \"all\"\n copy(host.vars.to, content=\"\", mode=host.vars.mode)\n}");
    let host = format!("a to={}", case.path("made").display());
    let case = case.hosts(&[&host]);
    for (written, bits) in [("0640", 0o640), ("'0750'", 0o750), ("'600'", 0o600), ("493", 0o755)] {
        std::fs::write(case.path("mode.yml"), format!("mode: {written}")).unwrap();
        case.run(&["-e", "@mode.yml"]).exits(0);
        assert_eq!(case.path("made").metadata().unwrap().permissions().mode() & 0o7777, bits, "{written}");
    }
}
