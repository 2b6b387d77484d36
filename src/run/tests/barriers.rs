use super::play;

#[test]
fn a_barrier_waits_for_every_live_host_of_the_batch() {
    play("a b c", "serial 2\ncommand('x 1 a=4')\nbarrier\ncommand('y')")
        .run()
        .is(0, "a:x@0 b:x@0 a:y@4 b:y@4 c:x@4 c:y@5");
    play("a b", "max_fail 1\ncommand('x 1 a=4 a=fail')\nbarrier\ncommand('y')")
        .run()
        .is(1, "a:x@0 b:x@0 b:y@4");
}

#[test]
fn nobody_passes_a_barrier_once_the_budget_is_exceeded_but_always_runs() {
    let body =
        "do {\ncommand('x 1 a=4 a=fail')\nbarrier\ncommand('y')\n} rescue { fail() } always { command('z') }";
    play("a b", body).run().is(1, "a:x@0 b:x@0 a:z@4 b:z@4");
}

#[test]
fn a_rescue_that_jumps_over_a_barrier_does_not_hang_the_others() {
    let body = "do {\ncommand('x 1 a=fail')\nbarrier\ncommand('y 2')\n} rescue { }\nbarrier\ncommand('z')";
    play("a b", body).run().is(0, "a:x@0 b:x@0 b:y@1 a:z@3 b:z@3");
}

#[test]
fn other_hosts_see_set_values_as_of_the_last_barrier() {
    let look = "debug(inventory.a.vars.n | default(0)) when host.name == 'b'";
    let body = format!(
        "set n = 1\ncommand('x 1')\n{look}\nbarrier\nset n = 2\ncommand('x 1')\n{look}\nbarrier\n{look}"
    );
    assert_eq!(play("a b", &body).run().said(), ["0", "1", "2"]);
}

#[test]
fn lockstep_holds_hosts_at_each_step_across_branches_and_loops() {
    let body = "lockstep\nif host.name == 'a' { command('x 2') } else { command('y 1') }\nfor i in [1, 2] { command('z 1 b=3') }";
    play("a b", body).run().is(0, "a:x@0 b:y@2 a:z@3 b:z@3 a:z@6 b:z@6");
}

#[test]
fn under_lockstep_the_first_host_runs_once_and_sees_what_the_slowest_has_set() {
    let body =
        "lockstep\ncommand('w b=2')\nset name = host.name\ndebug(host.name ~ inventory.b.vars.name) once";
    assert_eq!(play("a b", body).run().is(0, "a:w@0 b:w@0").said(), ["ab"]);
}

#[test]
fn lockstep_does_not_deadlock_with_a_throttle_or_its_rescue() {
    let body = "lockstep\ndo {\ndo {\ncommand('x 1')\ncommand('y 1 a=fail')\n} throttle 1\n} rescue { command('r 1') }\ncommand('z')";
    play("a b", body).run().is(0, "a:x@0 a:y@1 a:r@2 b:x@3 b:y@4 a:z@5 b:z@5");
}

#[test]
fn once_runs_once_per_play_and_loop_pass_and_shares_its_result() {
    let body =
        "serial 2\ncommand('w a=1')\nfor i in [1, 2] {\nlet r = command('x 2') once\ndebug(r.stdout)\n}";
    let run = play("a b c", body).run();
    assert_eq!(run.is(0, "a:w@0 b:w@0 b:x@0 b:x@2 c:w@4").said(), ["b"; 6]);
}

#[test]
fn every_host_gets_the_failure_of_once() {
    let run = play("a b", "max_fail 5\nserial 1\ncommand('x fail') once\ncommand('y')").run();
    assert_eq!(
        run.is(1, "a:x@0").failures(),
        ["a: x failed", "b: a ran this once for all, and it failed: x failed"]
    );
}

#[test]
fn once_goes_by_loop_item_when_lists_differ() {
    let body = "for item in (['p', 'q'] if host.name == 'a' else ['q', 'r']) { command([item, 1]) once }";
    play("a b", body).run().is(0, "a:p@0 b:q@0 b:r@1");
}
