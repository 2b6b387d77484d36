//! `rollplay stop`.

use std::process::Stdio;

use crate::case::{Case, PLAYBOOK, Ran};

const TURN: &str = r#"
task turn() {
  shell("echo {{ host.name }}-down >>trace; touch held; until test -e go; do sleep 0.02; done") timeout 1m
  shell("echo {{ host.name }}-up >>trace")
}
"#;

/// Stops the run in its first turn. Gives that run, what it had done, and what a resume added.
fn stopped(playbook: &str, flags: &[&str]) -> (Ran, String, String) {
    let case = Case::new(&format!("{TURN}{playbook}")).hosts(&["a", "b", "c"]);
    let mut command = case.command(&[&["run", PLAYBOOK], flags].concat());
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    case.await_file("held", &mut run);
    case.rollplay(&["stop"]).exits(0).shows("Stopping 2");
    let case = case.file("go", "");
    let ran: Ran = run.wait_with_output().unwrap().into();
    let take = || case.bash("touch trace; sort trace | xargs; rm trace").stdout.trim().to_owned();
    let first = take();
    if ran.code != Some(0) {
        case.run(&["--resume"]).exits(0);
    }
    (ran, first, take())
}

#[test]
fn the_host_under_way_finishes_and_a_resume_does_the_rest() {
    for (body, flags) in [
        ("serial 1\nturn()", &[][..]),
        ("window 1\nturn()", &[]),
        ("turn() throttle 1", &[]),
        ("turn()", &["-f1"]),
    ] {
        let playbook = format!("play 'p' {{\nhosts 'web'\n{body}\n}}\nshell('echo end >>trace')");
        let (ran, first, rest) = stopped(&playbook, flags);
        ran.exits(130)
            .shows("c  stopped  held back by `rollplay stop`")
            .shows("Stopped after")
            .shows("--resume=");
        assert_eq!([first, rest], ["a-down a-up", "b-down b-up c-down c-up end"], "{body}");
    }
}

#[test]
fn a_batch_finishes_through_its_barriers_and_throttles() {
    let body = "serial 2\nturn() throttle 1\nbarrier\nshell(\"echo {{ host.name }}-met >>trace\")";
    let (ran, first, rest) = stopped(&format!("play 'p' {{\nhosts 'web'\n{body}\n}}"), &["-f1", "--json"]);
    assert_eq!(ran.exits(130).events("stopping").len(), 1);
    assert_eq!([first, rest], ["a-down a-met a-up b-down b-met b-up", "c-down c-met c-up"]);
}

#[test]
fn a_barrier_is_not_passed_without_the_hosts_that_were_held_back() {
    let body = "turn() throttle 1\nbarrier\nshell('echo met >>trace')";
    let (_, first, rest) = stopped(&format!("play 'p' {{\nhosts 'web'\n{body}\n}}"), &[]);
    assert_eq!([first, rest], ["a-down a-up", "b-down b-up c-down c-up met met met"]);
}

#[test]
fn no_later_play_starts_but_a_rescue_does() {
    let playbook = r"
do {
  play 'p' {
    hosts 'a'
    turn()
    fail('no')
  }
} rescue {
  play 'undo' {
    hosts 'a'
    shell('echo undone >>trace')
  }
}
play 'next' {
  hosts 'b'
  turn()
}";
    let (ran, first, rest) = stopped(playbook, &[]);
    ran.exits(130);
    assert_eq!([first, rest], ["a-down a-up undone", "b-down b-up"]);
}

#[test]
fn a_run_in_its_last_turn_succeeds() {
    stopped("play 'p' {\nhosts 'a'\nturn()\n}", &[]).0.exits(0);
}

#[test]
fn only_a_run_that_is_going_can_be_stopped() {
    let case = Case::new("fail('no')");
    case.rollplay(&["stop"]).exits(2).shows("no run of this user's is going");
    case.rollplay(&["stop", "../x"]).exits(2).shows("there is no run");
    let id = case.json(&[]).events("run_started")[0]["id"].as_str().unwrap().to_owned();
    case.rollplay(&["stop", &id]).exits(2).shows("is not going");
    // As a `stop` that was killed would leave it.
    let case =
        case.file(&format!(".state/rollplay/runs/{id}.stop"), "").file(PLAYBOOK, "pause(300ms)\ndebug(1)");
    case.run(&["--resume"]).exits(0);
}
