//! Lanes, halts, kills, timeouts and the end of the connection.

use std::fs::{self, File};
use std::io::Read;

use rollplay_agent::protocol::{Outcome, PADDING_BYTE, ToAgent};
use serde_json::json;

use crate::builder::Answer;
use crate::host::Host;

/// Starts a step that runs until `open_gate`.
fn start_gated(host: &mut Host, lane: u64) -> u64 {
    host.fifo("gate");
    let id = host.shell("echo started; read line < gate").streamed().lane(lane).send();
    assert_eq!(host.output(), "started\n");
    id
}

fn open_gate(host: &Host) {
    fs::write(host.path("gate"), "go\n").unwrap();
}

#[test]
fn a_lane_runs_in_order() {
    let mut host = Host::new();
    let ids: Vec<_> = (0..50).map(|n| host.shell(&format!("echo {n} >> log")).send()).collect();
    for id in ids {
        Answer::from(host.outcome(id)).succeeded(true);
    }
    assert!(host.read("log").lines().map(|line| line.parse::<i32>().unwrap()).eq(0..50));
}

#[test]
fn an_answer_does_not_wait_for_the_step_behind_it() {
    let mut host = Host::new();
    let first = start_gated(&mut host, 1);
    host.fifo("second gate");
    let second = host.shell("read line < 'second gate'").lane(1).send();
    host.send_bytes(&[PADDING_BYTE, PADDING_BYTE]);
    host.shell("true").lane(2).changes();
    open_gate(&host);
    Answer::from(host.outcome(first)).succeeded(true);
    fs::write(host.path("second gate"), "go\n").unwrap();
    Answer::from(host.outcome(second)).succeeded(true);
}

#[test]
fn lanes_run_side_by_side() {
    let mut host = Host::new();
    let waiting = start_gated(&mut host, 1);
    host.shell("true").lane(2).changes();
    open_gate(&host);
    Answer::from(host.outcome(waiting)).succeeded(true);
}

#[test]
fn a_failure_closes_its_own_lane_for_good() {
    let mut host = Host::new();
    host.shell("exit 3").fails("status 3");
    host.shell("true").changes();

    let failing = host.shell("exit 1").lane(1).send();
    let ahead = host.shell("touch ran").lane(1).send();
    Answer::from(host.outcome(failing)).failed("status 1");
    assert!(matches!(host.outcome(ahead), Outcome::NotRun));
    let later = host.shell("touch ran").lane(1).send();
    assert!(matches!(host.outcome(later), Outcome::NotRun));
    assert!(!host.exists("ran"));
    host.shell("true").lane(2).changes();
}

#[test]
fn a_halt_lets_the_running_request_finish() {
    let mut host = Host::new();
    let running = start_gated(&mut host, 1);
    let ahead = host.shell("touch ran").lane(1).send();
    host.send(&ToAgent::Halt(1));
    // Frames are read in order, so this reply shows that the halt has arrived.
    host.shell("true").lane(2).changes();
    open_gate(&host);
    Answer::from(host.outcome(running)).succeeded(true);
    assert!(matches!(host.outcome(ahead), Outcome::NotRun));
}

#[test]
fn a_kill_ends_the_whole_group_even_if_it_ignores_term() {
    let mut host = Host::new();
    host.fifo("held");
    let id = host.shell("trap '' TERM; (echo started; sleep 600) 3> held & wait").streamed().send();
    let mut held = File::open(host.path("held")).unwrap();
    assert_eq!(host.output(), "started\n");
    host.send(&ToAgent::Kill(0));
    Answer::from(host.outcome(id)).failed("interrupted").has(json!({"rc": -9, "stdout": "started"}));
    // The pipe ends only when the last process that holds it does.
    assert_eq!(held.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_killed_command_may_clean_up() {
    let mut host = Host::new();
    let script = "trap 'touch cleaned; exit 0' TERM; echo started; while :; do :; done";
    let id = host.shell(script).streamed().send();
    assert_eq!(host.output(), "started\n");
    host.send(&ToAgent::Kill(0));
    Answer::from(host.outcome(id)).failed("interrupted");
    assert!(host.exists("cleaned"));
}

#[test]
fn a_timeout_says_so() {
    let mut host = Host::new();
    host.shell("sleep 600").with(|request| request.timeout_ms = Some(50)).fails("timed out after 50ms");
    host.shell("true").with(|request| request.timeout_ms = Some(u64::MAX)).changes();
}

#[test]
fn at_the_end_of_input_what_runs_finishes_and_the_agent_exits() {
    let mut host = Host::new();
    let running = start_gated(&mut host, 1);
    host.hang_up();
    open_gate(&host);
    Answer::from(host.outcome(running)).succeeded(true);
    assert!(host.exit_status().success());
}

#[test]
fn a_broken_frame_ends_the_agent() {
    for frame in [&b"\xff\xff\xff\xff"[..], b"\0\0\0\x01\xc1", b"\0\0\0\x09short", b"\0"] {
        let mut host = Host::new();
        host.send_bytes(frame);
        host.hang_up();
        assert_eq!(host.exit_status().code(), Some(1));
    }
}

#[test]
fn a_bad_request_is_a_failure() {
    let mut host = Host::new();
    host.call("teleport", json!({})).fails("the agent has no module `teleport`");
    host.call("stat", json!({})).fails("missing field `path`");
    host.call("stat", json!({"path": "x", "folow": true})).fails("unknown field `folow`");
    host.call("stat", json!({"path": "a\0b"})).fails("cannot look at");
}
