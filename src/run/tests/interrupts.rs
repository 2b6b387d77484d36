use super::{Case, play};

const BODY: &str = "serial 1\ndo {\ncommand('x 5')\ncommand('y')\n} rescue { command('r') } always { command('z 5') }\ncommand('w')";

#[test]
fn the_first_signal_lets_the_running_step_finish_and_runs_only_always() {
    let run = Case { signals_at: vec![2], ..play("a b", BODY) }.run();
    assert_eq!(run.is(130, "a:x@0 a:z@5").took, 10);
}

#[test]
fn the_second_signal_ends_the_run_at_once() {
    let run = Case { signals_at: vec![2, 3], ..play("a b", BODY) }.run();
    assert_eq!(run.is(130, "a:x@0").took, 3);
}

#[test]
fn a_signal_ends_every_kind_of_wait() {
    for wait in [
        "pause(1h)",
        "command('x') until false delay 1h",
        "command('x b=3')\nbarrier",
        "command('x 3') throttle 1",
    ] {
        let run = Case { signals_at: vec![2], ..play("a b", &format!("{wait}\ncommand('never')")) }.run();
        assert!(
            run.code == 130 && run.took <= 3 && !run.timeline().contains("never"),
            "{wait}: {}",
            run.timeline()
        );
        assert_eq!(run.failures(), [""; 0], "{wait}");
    }
}

#[test]
fn always_around_plays_still_runs_its_plays() {
    let text = "do {\nplay 'p' {\nhosts 'all'\ncommand('x 5')\n}\n} always {\nplay 'q' {\nhosts 'all'\ncommand('z')\n}\n}";
    Case { signals_at: vec![2], ..super::playbook("a", text) }.run().is(130, "a:x@0 a:z@5");
}
