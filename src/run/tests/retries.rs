use super::play;
use crate::run::event::Event;

#[test]
fn until_makes_one_attempt_and_three_more_five_seconds_apart() {
    let run = play("a", "command('x') until false").run();
    assert_eq!(
        run.is(1, "a:x@0 a:x@5 a:x@10 a:x@15").failures(),
        ["a: `false` is still false after 4 attempts"]
    );
}

#[test]
fn the_result_goes_by_its_let_name_too() {
    play("a", "let r = command('x') until r.stderr == '2' and result.rc == 0 delay 2s")
        .run()
        .is(0, "a:x@0 a:x@2");
}

#[test]
fn retries_alone_retries_on_failure() {
    play("a", "command('x flaky') retries 5 delay 1s").run().is(0, "a:x@0 a:x@1 a:x@2");
    play("a", "command('x flaky') retries 1 delay 1s").run().is(1, "a:x@0 a:x@1");
    play("a", "command('x flaky') retries 0").run().is(1, "a:x@0");
}

#[test]
fn each_attempt_of_a_block_runs_all_of_it() {
    play("a", "do {\ncommand('x 1')\ncommand('y flaky')\n} retries 2 delay 1s")
        .run()
        .is(0, "a:x@0 a:y@1 a:x@2 a:y@3 a:x@4 a:y@5");
    play("a", "let n = do {\nlet r = command('x')\nyield r.stderr | int\n} until n == 2 delay 1s")
        .run()
        .is(0, "a:x@0 a:x@1");
}

#[test]
fn a_timeout_is_per_attempt() {
    let run = play("a", "command('x 60') timeout 3s retries 1 delay 1s").run();
    assert_eq!(run.is(1, "a:x@0 a:x@4").took, 7);
}

#[test]
fn a_blocks_timeout_covers_its_steps_and_waits_but_not_its_always() {
    let run = play("a", "do {\ncommand('x 2')\npause(1h)\n} always { command('z 9') } timeout 5s").run();
    assert_eq!(run.is(1, "a:x@0 a:z@5").failures(), ["a: timed out after 5s"]);
    assert_eq!(run.took, 14);
}

#[test]
fn a_retry_quotes_its_condition_whole() {
    let run = play("a", "command('x') until result.stdout == ' after ' retries 2").run();
    let reasons = run.events.iter().filter_map(|event| match event {
        Event::Retrying { reason, .. } => Some(reason.as_str()),
        _ => None,
    });
    assert_eq!(reasons.collect::<Vec<_>>(), ["`result.stdout == ' after '` is still false"; 2]);
}
