use super::{Case, Options, play, playbook};
use crate::inventory::Pattern;

#[test]
fn hosts_of_a_batch_advance_independently() {
    play("a b", "command('x 1 a=5')\ncommand('y')").run().is(0, "a:x@0 b:x@0 b:y@1 a:y@5");
}

#[test]
fn serial_takes_counts_and_shares_and_repeats_the_last() {
    let run = |serial: &str| play("a b c d e f", &format!("serial {serial}\ncommand('x 1')")).run();
    run("4").is(0, "a:x@0 b:x@0 c:x@0 d:x@0 e:x@1 f:x@1");
    run("'1%'").is(0, "a:x@0 b:x@1 c:x@2 d:x@3 e:x@4 f:x@5");
    run("[1, '34%']").is(0, "a:x@0 b:x@1 c:x@1 d:x@2 e:x@2 f:x@3");
}

#[test]
fn a_window_starts_the_next_host_when_one_ends() {
    play("a b c d", "window 2\ncommand('x 1 a=9')").run().is(0, "a:x@0 b:x@0 c:x@1 d:x@2");
}

#[test]
fn order_by_is_stable_with_false_first() {
    play("a b c d", "serial 1\norder by host.name in ['a', 'c']\ncommand('x 1')")
        .run()
        .is(0, "b:x@0 d:x@1 a:x@2 c:x@3");
}

#[test]
fn keys_that_cannot_be_ordered_stop_the_play_before_it_starts() {
    let run = play("a b", "order by 1 if host.name == 'a' else 'x'\ncommand('x')").run();
    assert!(run.is(1, "").failures()[0].contains("cannot order b"));
}

#[test]
fn past_the_budget_hosts_under_way_finish_and_no_other_starts() {
    play("a b c", "serial 2\ncommand('x 1 a=fail b=3')\ncommand('y')").run().is(1, "a:x@0 b:x@0 b:y@3");
    play("a b c", "window 2\ncommand('x 1 a=fail b=3')\ncommand('y')").run().is(1, "a:x@0 b:x@0 b:y@3");
}

#[test]
fn the_budget_counts_over_all_batches_and_includes_unreachable_hosts() {
    play("down a b c", "serial 1\nmax_fail 1\ncommand('x 1 b=fail')").run().is(1, "a:x@0 b:x@1");
    play("a b c d", "serial 1\nmax_fail '50%'\ncommand('x 1 a=fail b=fail')")
        .run()
        .is(1, "a:x@0 b:x@1 c:x@2 d:x@3");
}

#[test]
fn a_host_that_failed_within_the_budget_is_left_out_afterwards() {
    let first =
        "let done = play 'one' {\nhosts 'all'\nmax_fail 1\ncommand('x 1 a=fail')\nyield 1\n}\ndebug(done)\n";
    let run = playbook("a b", &format!("{first}play 'two' {{\nhosts 'all'\ncommand('y')\n}}")).run();
    assert_eq!(run.is(1, "a:x@0 b:x@0 b:y@1").said(), [r#"{"b":1}"#]);
    let run = playbook("a b", &format!("{first}play 'two' {{\nhosts ['a', 'b']\ncommand('y')\n}}")).run();
    assert!(run.is(1, "a:x@0 b:x@0").failures()[1].contains("lists a, but it failed in an earlier play"));
}

#[test]
fn a_limit_narrows_patterns_only() {
    let limited = |case: Case| {
        Case { options: Options { limit: Some(Pattern::parse("b").unwrap()), ..Options::default() }, ..case }
            .run()
    };
    let run = limited(play("a b", "command('x') on 'a'\ndebug(groups.all)"));
    assert_eq!(run.is(0, "a:x@0").said(), [r#"["a","b"]"#]);
    let run = limited(playbook("a b", "play 'p' {\nhosts groups.all\ncommand('x')\n}"));
    assert!(run.is(1, "").failures()[0].contains("--limit leaves it out"));
}

#[test]
fn forks_bound_the_work_but_cannot_starve_a_barrier() {
    let options = Options { forks: Some(1), ..Options::default() };
    let run = Case { options, ..play("a b c", "command('x 1')\nbarrier\ncommand('y 1')") }.run();
    assert!(run.work.windows(2).all(|pair| pair[0].end <= pair[1].start));
    assert_eq!(
        (run.code, run.work.iter().map(|work| work.name.as_str()).collect::<String>()),
        (0, "xxxyyy".into())
    );
}

#[test]
fn end_finishes_one_host_or_the_whole_run() {
    let body = "handler 'h' { command('h') }\ncommand('x 1') notify 'h'\nend() when host.name == 'a'\nbarrier\ncommand('y 1')";
    play("a b", body).run().is(0, "a:x@0 b:x@0 a:h@1 b:y@1 b:h@2");
    playbook("a", "do { end() } always { command('z') }\ncommand('never')").run().is(0, "localhost:z@0");
}

#[test]
fn serial_by_makes_a_batch_of_each_value_in_order_of_first_appearance() {
    let body = "serial by host.name[0]\ncommand('x 1')\ndebug([run.batch.index, run.batch.count, run.batch.hosts]) once per batch";
    let run = play("b1 a1 b2", body).run();
    assert_eq!(run.is(0, "b1:x@0 b2:x@0 a1:x@1").said(), [r#"[1,2,["b1","b2"]]"#, r#"[2,2,["a1"]]"#]);
}

#[test]
fn a_window_or_a_throttle_per_value_lets_the_values_go_side_by_side() {
    for body in
        ["window 1 per host.name[0]\ncommand('x 1 a1=3')", "command('x 1 a1=3') throttle 1 per host.name[0]"]
    {
        play("a1 a2 b1 b2", body).run().is(0, "a1:x@0 b1:x@0 b2:x@1 a2:x@3");
    }
}

#[test]
fn play_hosts_leaves_out_those_that_have_failed() {
    let run = play(
        "a b c",
        "serial 1\nmax_fail 1\ncommand('x a=fail')\ndebug(run.play_hosts) when host.name == 'c'",
    )
    .run();
    assert_eq!(run.said(), [r#"["b","c"]"#]);
}

#[test]
fn a_host_with_no_key_fails_before_any_starts() {
    let run = play("a b", "serial by host.vars.zone\ncommand('x')").run();
    assert!(run.is(1, "").failures()[0].contains("zone"));
}

#[test]
fn groups_and_approvals_hold_after_a_kill_at_any_record() {
    let body = "serial by host.name[0]\nwindow 1 per host.name[1]\ncommand('ask 1') once per batch\ncommand(['x', 1, run.batch.count ~ 'of'])";
    let case = play("a1 a11 a2 b1", body);
    let names = |run: &super::Outcome| {
        let mut names: Vec<_> =
            run.work.iter().map(|work| format!("{}:{}", &work.host[..1], work.name)).collect();
        names.sort();
        names.join(" ")
    };
    let mut clean = super::Testbed::new(0);
    assert_eq!(names(&clean.run(case.clone())), "a:ask a:x a:x a:x b:ask b:x");
    for record in 1..clean.records() - 1 {
        let mut testbed = super::Testbed::new(0);
        testbed.run(super::Case { kill: Some(super::Kill::AfterRecord(record)), ..case.clone() });
        let run = testbed.resume(case.clone());
        assert_eq!(
            (run.code, names(&run).as_str()),
            (0, "a:ask a:x a:x a:x b:ask b:x"),
            "{record}: {:?}",
            run.refusal
        );
    }
}
