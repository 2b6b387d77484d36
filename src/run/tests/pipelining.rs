use super::{Case, Event, play, playbook};

/// With a second each way and instant commands, the time taken counts the round trips.
fn round_trips(body: &str) -> u64 {
    let text = format!("task t() {{\ncommand('p')\ncommand('q')\n}}\nplay 'p' {{\nhosts 'a'\n{body}\n}}");
    let run = Case { latency: 1, ..playbook("a b", &text) }.run();
    assert_eq!(run.code, 0, "{:?}", run.failures());
    run.took / 2
}

#[test]
fn steps_that_need_no_earlier_result_share_one_round_trip() {
    assert_eq!(round_trips("for i in range(100) { command(['x', 0]) }"), 1);
    let mixed = "let r = t() as 'T'\ncommand('x') when false\nif true { command('y fail') ignore_errors }\ncommand('z') changed_when false";
    assert_eq!(round_trips(mixed), 1);
}

#[test]
fn a_pending_result_or_a_fence_costs_one_more() {
    assert_eq!(round_trips("let r = command('x')\ncommand('y')\ncommand([r.stdout])"), 2);
    for fence in [
        "command('y') on 'b'",
        "command('y') become 'root'",
        "command('y') failed_when false",
        "debug('hi')\ncommand('y')",
    ] {
        assert_eq!(round_trips(&format!("command('x')\n{fence}")), 2, "{fence}");
    }
}

#[test]
fn nothing_sent_ahead_runs_or_is_reported_after_a_failure() {
    let body = "command('x fail')\ncommand('y')\ncommand('z') when false\nset n = 1\ndebug('never')";
    let run = Case { latency: 1, ..play("a", body) }.run();
    run.is(1, "a:x@1");
    assert_eq!(run.events.iter().filter(|event| matches!(event, Event::StepFinished { .. })).count(), 1);
}

#[test]
fn an_earlier_failure_wins_over_a_later_mistake_and_is_not_rescued_by_a_later_block() {
    for later in
        ["let n = 1 / 0", "do { command('y') } rescue { command('r') }", "do { command('y') } ignore_errors"]
    {
        let run = Case { latency: 1, ..play("a", &format!("command('x fail')\n{later}")) }.run();
        assert_eq!(run.is(1, "a:x@1").failures(), ["a: x failed"], "{later}");
    }
}

#[test]
fn a_blocks_value_sums_up_steps_that_were_sent_ahead() {
    let body = "let b = do {\ncommand('x')\ncommand('y') readonly\n}\nlet all = for i in [1, 2] { command('z') readonly }\n\
                debug([b.changed, b.rc, all | map(attribute='stderr') | map('int'), all[0].changed])";
    assert_eq!(Case { latency: 1, ..play("a", body) }.run().said(), ["[true,0,[1,2],false]"]);
}

#[test]
fn a_steps_identity_is_its_path_and_survives_edits_around_it() {
    let ids = |before: &str| {
        let text = format!(
            "task t() {{\ncommand('x')\ncommand('x')\n}}\nplay 'p' {{\nhosts 'a'\n{before}\nfor i in ['u/v', 'w'] {{ t() }}\n}}"
        );
        let events = playbook("a", &text).run().events;
        let ids = events.iter().filter_map(|event| {
            if let Event::StepStarted { step } = event { Some(step.id.clone()) } else { None }
        });
        ids.filter(|id| id.contains("/t/")).collect::<Vec<_>>()
    };
    assert_eq!(
        ids(""),
        ["/p/i=u%2Fv/t/command x", "/p/i=u%2Fv/t/command x#2", "/p/i=w/t/command x", "/p/i=w/t/command x#2"]
    );
    assert_eq!(ids("\n\ncommand('x')\ncommand('new')"), ids(""));
}
