use super::testbed::KILLED;
use super::{Case, Cut, Kill, Outcome, Testbed, WhenUnknown, play, playbook};

/// Runs the scene, fixes the fleet, and resumes with this one's playbook.
fn resumed(first: Case, then: Case) -> Outcome {
    let mut testbed = Testbed::new(0);
    assert_ne!(testbed.run(first).code, 0);
    testbed.hosts.repair();
    testbed.resume(then)
}

fn fixed(hosts: &str, body: &str) -> Outcome {
    resumed(play(hosts, body), play(hosts, body))
}

fn killed_at(second: u64, case: &Case) -> Outcome {
    resumed(Case { kill: Some(Kill::At(second * 1000 - 500)), ..case.clone() }, case.clone())
}

impl Outcome {
    /// The commands in the order of their start, without times.
    fn names(&self) -> String {
        self.timeline().split(' ').map(|work| work.split('@').next().unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub(super) fn did(&self, code: u8, names: &str) {
        assert_eq!(
            (self.code, self.names().as_str()),
            (code, names),
            "{:#?} {:#?}",
            self.failures(),
            self.refusal
        );
    }

    #[track_caller]
    fn refuses(&self, text: &str) {
        assert_eq!(self.code, 2, "{}", self.timeline());
        assert!(self.refusal[0].message.contains(text), "{:#?}", self.refusal);
    }
}

#[test]
fn a_failed_step_is_tried_again_and_finished_ones_give_their_values() {
    let run = fixed("a b", "serial 1\nlet r = command('x 1')\ncommand('y 1 a=broken')\ndebug(r.stderr)");
    run.did(0, "a:x a:y a:y b:x b:y");
    assert_eq!(run.said(), ["1", "1"]);
}

#[test]
fn a_gate_runs_again_but_not_a_read_that_a_started_change_used() {
    let body = "command('early 1') readonly\ncommand('x 1')\nlet gate = command('gate 1') readonly\nassert(gate.rc == 0)\n\
                let r = command('used 1') readonly\ncommand(['y', 1, 'broken', r.stdout])";
    fixed("a", body).did(0, "a:early a:x a:gate a:used a:y a:early a:gate a:y");
}

#[test]
fn a_finished_play_of_reads_is_replayed_unless_a_failure_may_rest_on_it() {
    let text = |last: &str| {
        playbook("a", &format!("play 'p' {{\nhosts 'all'\ncommand('look 1') readonly\n}}\n{last}"))
    };
    killed_at(3, &text("pause(5s)")).did(0, "a:look");
    resumed(text("fail('no')"), text("")).did(0, "a:look a:look");
}

#[test]
fn a_block_starts_again_once_its_cleanup_has_run_but_repeats_no_command_unasked() {
    let block =
        |guard: &str| format!("command('w 1')\ndo {{\ncommand('x 1'{guard})\ncommand('y 2 broken')\n}}");
    let (plain, guarded) = (block(""), block(", creates='/x'"));
    fixed("a", &plain).did(0, "a:w a:x a:y a:y");
    fixed("a", &format!("{guarded} always {{ command('z 1') }}")).did(0, "a:w a:x a:y a:z a:x a:y a:z");
    fixed("a", &format!("{plain} rescue {{ fail('no') }} retries 0")).did(0, "a:w a:x a:y a:x a:y");
    fixed("a", &format!("{plain} rescue {{ command('r 1') }}\ncommand('v 1 broken')"))
        .did(0, "a:w a:x a:y a:r a:v a:v");

    let case = play("a", &format!("{plain} always {{ command('z 1') }}"));
    let decided = |unknown| resumed(case.clone(), Case { unknown, ..case.clone() });
    decided(None).refuses("`command x 1` on a has run, and its block starts again");
    decided(Some(WhenUnknown::Retry)).did(0, "a:w a:x a:y a:z a:x a:y a:z");
    decided(Some(WhenUnknown::Skip)).did(0, "a:w a:x a:y a:z a:y a:z");

    let case = play("a", "do {\ncommand('x 2', creates='/x')\ncommand('y 1')\n} always { command('z 1') }");
    resumed(Case { signals_at: vec![1], ..case.clone() }, case.clone()).did(0, "a:x a:z a:x a:y a:z");
    killed_at(1, &case).did(0, "a:x a:y a:z");
}

#[test]
fn a_host_that_was_inside_a_throttle_goes_first() {
    let case = play("a b", "command('w a=2')\ndo {\ncommand('x 3')\ncommand('y 1')\n} throttle 1");
    killed_at(3, &case).did(0, "a:w b:w b:x b:y a:x a:y");
}

#[test]
fn a_tolerated_failure_waits_until_the_host_under_way_is_done() {
    let case = play("a b", "serial 1\nmax_fail 1\ncommand('x 2 a=broken')\ncommand('y 1')");
    let mut testbed = Testbed::new(0);
    assert_eq!(testbed.run(Case { kill: Some(Kill::At(3000)), ..case.clone() }).code, KILLED);
    testbed.hosts.repair();
    testbed.resume(case.clone()).did(1, "a:x b:x b:y");
    testbed.resume(case).did(0, "a:x b:x b:y a:x a:y");
}

#[test]
fn a_host_that_gets_another_try_takes_the_once_of_a_later_batch() {
    let body = "serial 1\nmax_fail 1\ncommand('w 1 a=broken')\nlet r = command('x 1') once\ndebug(r.stdout)";
    let run = fixed("a b", body);
    run.did(0, "a:w b:w b:x a:w");
    assert_eq!(run.said(), ["b", "b"]);
}

#[test]
fn order_and_begun_batches_are_replayed_and_a_new_serial_holds_for_the_rest() {
    let body =
        |settings: &str| play("a b c d", &format!("{settings}\ncommand('x 1')\ncommand('y 1 b=broken')"));
    let run = resumed(body("serial 2\norder by host.name == 'a'"), body("serial 1"));
    run.is(0, "b:x@0 c:x@0 b:y@1 c:y@1 b:y@2 d:x@3 d:y@4 a:x@5 a:y@6");
}

#[test]
fn a_handler_is_still_due_when_its_step_has_nothing_left_to_change() {
    let body = "do {\ncommand('x 1', creates='/x') changed_when result.stderr == '1' notify 'h'\ncommand('y 1 broken')\n} always { debug('') }\n\
                handler 'h' { command('h 1') }";
    fixed("a", body).did(0, "a:x a:y a:x a:y a:h");
}

#[test]
fn only_a_plain_command_of_unknown_outcome_needs_a_decision() {
    let case = |guard: &str| play("a", &format!("command('x 1 die'{guard})\ncommand('y 1')"));
    resumed(case(""), case("")).refuses("the outcome of `command x 1 die` on a is unknown");
    resumed(case(""), Case { unknown: Some(WhenUnknown::Retry), ..case("") }).did(0, "a:x a:x a:y");
    resumed(case(""), Case { unknown: Some(WhenUnknown::Skip), ..case("") }).did(0, "a:x a:y");
    resumed(case(", creates='/f'"), case(", creates='/f'")).did(0, "a:x a:x a:y");
}

#[test]
fn an_edit_must_leave_the_changes_that_were_made_as_they_are() {
    let first = play("a b", "serial 1\ncommand('x 1') as 'X'\ncommand('y 1 b=broken') as 'Y'");
    let edited = |body: &str| resumed(first.clone(), play("a b", &format!("serial 1\n{body}")));
    let same = "command('x 1') as 'X'\ncommand('y 1 b=broken') as 'Y'";
    edited(&format!("# note\n\ndebug('hi')\n{same}")).did(0, "a:x a:y b:x b:y b:y");
    edited(&same.replace("x 1", "x 2")).refuses("`X` has run on a, but not as it would now");
    edited(&same.replace("'X'", "'X' when host.name == 'a'"))
        .refuses("`X` has run on b, but not as it would now");
    edited(&format!("{same}\ncommand('z')")).refuses("`command z` is a new change for a");

    let alone = |last: &str| play("a", &format!("command('x 1')\n{last}"));
    resumed(alone("command('y 1 fail')"), alone("command('w 1')\ncommand('y 1')")).did(0, "a:x a:y a:w a:y");
}

#[test]
fn the_clock_and_chance_are_replayed() {
    let body = "let n = 1000000 | random\ncommand(['x', 1, 'n' ~ n, now().microsecond ~ 'us'])\ncommand('y 1 broken')";
    fixed("a", body).did(0, "a:x a:y a:y");
}

#[test]
fn a_secret_result_is_replayed_like_any_other() {
    let body = "let s = command('look 1') readonly secret\nlet t = command(['x', 1, s.stderr]) secret\n\
                command('y 1 broken')\ncommand(['z', '=' ~ s.stderr ~ t.stderr])";
    let run = fixed("a", body);
    run.did(0, "a:look a:x a:y a:y a:z");
    assert_eq!(run.work[4].values, ["11"]);
}

#[test]
fn hosts_do_not_wait_for_each_others_lookups() {
    let run = play("a b c", "let found = lookup('pipe', 'slow 5')\ncommand(['x', found])").run();
    run.is(0, "a:x@5 b:x@5 c:x@5");
}

#[test]
fn no_change_is_made_without_its_entry() {
    let case = play("a", "for i in range(5) { command([i, 1]) }");
    for room in 0..10 {
        let mut testbed = Testbed::new(0);
        let run = testbed.run(Case { disk_full_after: Some(room), ..case.clone() });
        assert_eq!(run.work.len(), room.saturating_sub(4));
        assert_eq!(run.failures().concat().contains("cannot write the journal"), room < 9);
        testbed.resume(case.clone()).did(0, "a:0 a:1 a:2 a:3 a:4");
    }
}

#[test]
fn a_second_loss_does_not_withdraw_a_step_that_is_queued() {
    let cuts = [500, 1000].map(|at_ms| Cut { at_ms, host: "a".into(), agent_notices: true }).into();
    Case { cuts, reconnects: true, ..play("a", "command('x 2')\ncommand('y')") }.run().is(0, "a:x@0 a:y@2");
}
