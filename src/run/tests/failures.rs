use super::{play, playbook};

#[test]
fn rescue_sees_the_error_and_the_names_that_were_reached() {
    let body = "do {\nlet one = command('x')\nlet two = command('y fail') as 'Why'\nlet three = command('never')\n} rescue {\n\
                debug([error.message, error.step, error.host, error.result.rc, one.rc, two.failed, three is defined])\n}\ncommand('z')";
    assert_eq!(
        play("a", body).run().is(0, "a:x@0 a:y@0 a:z@0").said(),
        [r#"["y failed","Why","a",1,0,true,false]"#]
    );
}

#[test]
fn names_from_an_earlier_pass_are_not_seen_as_reached() {
    let body = "for how in ['', 'fail'] {\ndo {\ncommand(['x', how])\nlet late = 1\n} rescue { debug(late is defined) }\n}";
    assert_eq!(play("a", body).run().said(), ["false"]);
}

#[test]
fn a_lost_host_is_not_rescued_ignored_or_retried_but_always_runs() {
    let body = "do { command('x lose') ignore_errors retries 3 } rescue { command('r') } always { command('z') on 'b' }";
    let run = playbook("a b", &format!("play 'p' {{\nhosts 'a'\n{body}\n}}")).run();
    assert!(run.is(1, "a:x@0 b:z@0").failures()[0].contains("the link broke"));
}

#[test]
fn an_unreachable_target_is_an_ordinary_failure() {
    let text = "play 'p' {\nhosts 'a'\ndo { command('x') on 'down' } rescue { debug(error.message) }\n}";
    assert_eq!(playbook("a down", text).run().is(0, "").said(), ["down is unreachable: no route"]);
}

#[test]
fn a_rescued_play_does_not_count_and_keeps_its_hosts() {
    let text = "do {\nplay 'p' {\nhosts 'all'\ncommand('x 1 b=fail')\n}\n} rescue {\n\
                play 'undo' {\nhosts error.hosts\ncommand('undo')\n}\n}";
    playbook("a b", text).run().is(0, "a:x@0 b:x@0 b:undo@1");
}

#[test]
fn the_first_failure_is_reported_when_always_fails_too() {
    assert_eq!(
        play("a", "do { command('x fail') } always { command('z fail') }").run().failures(),
        ["a: x failed"]
    );
}

#[test]
fn ignore_errors_and_failed_when_overrule_a_step_but_not_a_mistake() {
    let body = "let r = command('x fail') ignore_errors\nlet s = command('y fail') failed_when s.rc > 1\ndebug([r.failed, r.msg, s.failed])";
    assert_eq!(play("a", body).run().is(0, "a:x@0 a:y@0").said(), [r#"[true,"x failed",false]"#]);
    play("a", "command('x') failed_when result.rc == 0\ncommand('y')").run().is(1, "a:x@0");
    play("a", "command([host.vars.nope]) ignore_errors\ncommand('y')").run().is(1, "");
}

#[test]
fn a_job_runs_beside_its_host_and_its_failure_is_the_awaiters() {
    let body =
        "let job = command('job 5') async\ncommand('x 1')\nlet r = await(job)\ndebug(r.rc)\ncommand('y')";
    assert_eq!(play("a", body).run().is(0, "a:x@0 a:job@0 a:y@5").said(), ["0"]);
    play("a", "let job = command('job 5 fail') async\nawait(job) ignore_errors\ncommand('y')")
        .run()
        .is(0, "a:job@0 a:y@5");
}

#[test]
fn a_job_that_nobody_awaits_counts_before_the_next_batch() {
    play("a b", "serial 1\ncommand('job 5 fail') async").run().is(1, "a:job@0");
}

#[test]
fn a_failed_host_waits_for_its_jobs() {
    assert_eq!(play("a", "command('job 5') async\nfail()").run().is(1, "a:job@0").took, 5);
}
