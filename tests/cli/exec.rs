//! `rollplay exec`.

use crate::case::Case;
use crate::vault::{PASSWORD, VARIABLES};

fn fleet() -> Case {
    Case::new("").hosts(&["a zone=east", "b zone=west", "c zone=east"])
}

#[test]
fn hosts_with_the_same_answer_are_shown_together() {
    let ran = fleet().rollplay(&["exec", "web", "-m", r#"command("echo {{ host.vars.zone }}") readonly"#]);
    assert_eq!(ran.exits(0).all(), "a, c  ok  (2 hosts)\n  east\nb  ok\n  west\n");
}

#[test]
fn the_shell_gets_the_line_as_it_is() {
    let line =
        "printf '%s\\n' '{{.Names}}' \"a\\\\b\" | cat\necho $((1 + 2)) `echo é`; printf '\\033[2J' >&2";
    let ran = fleet().rollplay(&["exec", "all", "-l", "b", line]);
    assert_eq!(ran.exits(0).all(), "b  changed\n  {{.Names}}\n  a\\b\n  3 é\n  \\u{1b}[2J\n");
}

#[test]
fn a_failure_holds_no_other_host_back() {
    let step = r#"shell("echo {{ host.name }} >>trace; echo out; test {{ host.name }} != a")"#;
    let case = fleet();
    case.rollplay(&["exec", "web", "-f1", "-m", step])
        .exits(1)
        .shows("a  FAILED\n  out\n")
        .shows("b, c  changed");
    assert_eq!(case.read("trace"), "a\nb\nc\n");
    case.rollplay(&["exec", "a", "-m", "debug(host.vars.rack)"]).exits(1).shows("a  FAILED").shows("rack");
    let events = case.rollplay(&["exec", "a", "false", "--json"]).exits(1).events("run_finished");
    assert!(events[0]["resume"].is_null());
    case.rollplay(&["runs"]).shows("No run has been recorded");
}

#[test]
fn a_module_shows_its_result_and_can_be_predicted() {
    let case = fleet();
    case.rollplay(&["exec", "web", "-m", "stat('inventory.ini')"]).exits(0).shows("  exists: true\n");
    let dry = case.rollplay(&["exec", "a", "-CD", "-m", "copy('new', content='text')"]);
    dry.exits(0).shows("a  would change").shows("+text");
    assert_eq!(case.rollplay(&["exec", "a", "-C", "touch new"]).exits(0).all(), "a  would change\n");
    assert!(!case.path("new").exists());
}

#[test]
fn mistakes_are_refused_and_hazards_named() {
    let case = fleet();
    case.rollplay(&["exec", "wbe", "true"]).exits(2).shows("no group or host named `wbe`");
    case.rollplay(&["exec", "web", "-m", "stta('x')"]).exits(2).shows("stat");
    case.rollplay(&["exec", "web", "-m", " "]).exits(2).shows("-m is empty");
    case.rollplay(&["exec", "web"]).exits(2).shows("<LINE>");
    let restart = "service('etcd', state='restarted')";
    case.rollplay(&["exec", "web", "-C", "-m", restart]).shows("quorum");
}

#[test]
fn a_secret_stays_masked() {
    let case = fleet().file("group_vars/all", VARIABLES).file("pass", PASSWORD);
    for step in ["debug(host.vars.token)", r#"shell("echo {{ host.vars.token }}; false")"#] {
        case.rollplay(&["exec", "a", "--vault-password-file=pass", "-m", step]).shows("a  ").hides("hunter2");
    }
}

#[test]
fn output_that_was_cut_says_so() {
    let ran = fleet().rollplay(&["exec", "a", "printf '%09000000d' 1"]);
    assert!(ran.stdout.ends_with("a part of it is left out)\n"), "{}", ran.stderr);
}
