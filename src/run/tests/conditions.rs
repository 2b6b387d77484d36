//! A `when` on a result that is still pending.

use super::{Case, Cut, Event, Kill, Outcome, Testbed, play};
use crate::run::event::Status;

const RESULTS: &str = "let good = command('good')
let bad = command('bad fail') ignore_errors
let quiet = command('quiet') changed_when false
let gone = command('gone') when not good.changed
let wanted = 1";

/// With a second each way and instant commands, the time taken counts the round trips.
fn run(body: &str) -> Outcome {
    Case { latency: 1, ..play("a", &format!("{RESULTS}\n{body}")) }.run()
}

fn trace(run: &Outcome) -> Vec<String> {
    let told = run.events.iter().filter_map(|event| match event {
        Event::StepStarted { step } => Some(step.id.clone()),
        Event::StepFinished { step, status, .. } => Some(format!("{} {status:?}", step.id)),
        _ => None,
    });
    told.chain(run.work.iter().map(|work| work.name.clone())).chain(run.failures()).collect()
}

/// Gives the round trips, and checks that the run is the one that waiting for the results gives.
#[track_caller]
fn round_trips(step: &str) -> u64 {
    let [ahead, waiting] = ["", "set fence = 1\n"].map(|fence| run(&format!("{fence}{step}\ncommand('x')")));
    assert_eq!((ahead.code, trace(&ahead)), (waiting.code, trace(&waiting)), "{step}");
    ahead.took / 2
}

#[test]
fn a_flag_or_a_comparison_costs_no_round_trip() {
    for condition in [
        "good.changed",
        "not good.changed",
        "quiet.changed",
        "bad.failed and good is changed",
        "bad is succeeded",
        "gone.skipped",
        "good.rc == 0",
        "bad.rc != 0",
        "bad.rc == wanted",
        "bad.rc > 1 or good.rc <= -1",
        "bad.rc in [0, 2]",
        "good.stdout == host.name",
        "good.stdout not in ['b', '']",
        "not gone.skipped and gone.rc == 0",
        "gone.rc is defined",
    ] {
        assert_eq!(round_trips(&format!("command('x') when {condition}")), 1, "{condition}");
    }
}

#[test]
fn any_other_condition_costs_one_and_means_the_same() {
    for condition in [
        "'a' in good.stdout",
        "good.stdout | length > 0",
        "bad.rc | int == 1",
        "good.stdout < 'b'",
        "bad.rc + 1 == 2",
        "good.changed and host.name == 'b'",
        "bad.msg is defined",
    ] {
        assert_eq!(round_trips(&format!("command('x') when {condition}")), 2, "{condition}");
    }
}

#[test]
fn a_mistake_counts_only_where_it_is_reached() {
    round_trips("command('x') when gone.rc == 0");
    round_trips("command('x') when quiet.changed and 1 / (wanted - 1) == 1");
    round_trips("command(['x', 1 / (wanted - 1)]) when quiet.changed");
    round_trips("command(['x', 1 / (wanted - 1)]) when good.changed");
    round_trips("command(['x', gone.stdout]) when gone.changed");
    assert_eq!(run("command('x') when gone.rc == 0\ncommand('y')").code, 1);
}

#[test]
fn a_skipped_step_looks_nothing_up_and_notifies_nobody() {
    let mut testbed = Testbed::new(1);
    let body = "command(['x', lookup('pipe', 'fast')]) when quiet.changed\n\
                let again = command('again') readonly\n\
                command('y') when again.changed notify 'h'\nhandler 'h' { command('h') }";
    let run = testbed.run(play("a", &format!("{RESULTS}\n{body}")));
    assert!(testbed.controller.lookups.borrow().is_empty());
    assert_eq!(run.work.last().unwrap().name, "again");
}

const CHAIN: &str = "let r = command('r 1') readonly
command('no') when r.changed
let yes = command('yes 4') when r.rc == 0
command('read') readonly when yes.skipped
command('read') readonly
command('no') when not yes.changed
command('last 1')";

fn changes(run: &Outcome) -> Vec<&str> {
    run.work.iter().filter(|work| !work.readonly).map(|work| work.name.as_str()).collect()
}

#[test]
fn a_kill_at_any_record_resumes_to_the_same_changes() {
    let mut clean = Testbed::new(1);
    clean.run(play("a", CHAIN));
    for record in 1..clean.records() - 1 {
        let mut testbed = Testbed::new(1);
        testbed.run(Case { kill: Some(Kill::AfterRecord(record)), ..play("a", CHAIN) });
        let resumed = testbed.resume(play("a", CHAIN));
        assert_eq!(
            (resumed.code, changes(&resumed)),
            (0, vec!["yes", "last"]),
            "{record}: {:?}",
            resumed.refusal
        );
    }
}

#[test]
fn a_new_agent_asks_about_results_that_it_never_saw() {
    for at_ms in (500..9000).step_by(1000) {
        let cuts = vec![Cut { at_ms, host: "a".into(), agent_notices: true }];
        let run = Case { latency: 1, cuts, reconnects: true, ..play("a", CHAIN) }.run();
        let is_skipped =
            |event: &&Event| matches!(event, Event::StepFinished { status: Status::Skipped, .. });
        assert_eq!(
            (run.code, changes(&run), run.events.iter().filter(is_skipped).count()),
            (0, vec!["yes", "last"], 3)
        );
    }
}
