use super::play;

#[test]
fn waiting_hosts_enter_in_the_plays_order() {
    let body = "order by host.name == 'a'\ncommand('w 1 b=2 c=3')\nbarrier\ncommand('x 1') throttle 1";
    play("a b c", body).run().is(0, "a:w@0 b:w@0 c:w@0 b:x@3 c:x@4 a:x@5");
}

#[test]
fn a_throttle_admits_so_many_hosts_in_turn() {
    play("a b c", "command('x 2') throttle 2\ncommand('y')")
        .run()
        .is(0, "a:x@0 b:x@0 a:y@2 b:y@2 c:x@2 c:y@4");
}

#[test]
fn one_throttle_holds_across_loop_passes() {
    let run = play("a b", "for i in [1, 2] { command('x 1') throttle 1 }").run();
    assert_eq!(run.work.iter().map(|work| work.start).collect::<Vec<_>>(), [0, 1, 2, 3]);
}

#[test]
fn a_failure_closes_the_throttle_until_it_is_rescued() {
    let body = "do { command('x 1 a=fail') throttle 1 } rescue { command('r 5') }";
    play("a b", body).run().is(0, "a:x@0 a:r@1 b:x@6");
}

#[test]
fn a_failure_closes_the_throttle_until_it_is_counted() {
    let body = "do { command('x 1 a=fail') throttle 1 } always { command('z 5') }";
    play("a b", body).run().is(1, "a:x@0 a:z@1 b:z@6");
    play("a b", &format!("max_fail 1\n{body}")).run().is(1, "a:x@0 a:z@1 b:x@6 b:z@7");
}

#[test]
fn a_rescue_may_enter_the_throttle_that_its_failure_closed() {
    let text = "task t(how: string) { command(['x', 1, how]) throttle 1 }\n\
                play 'p' {\nhosts 'all'\ndo { t('a=fail') } rescue { t('') }\n}";
    super::playbook("a b", text).run().is(0, "a:x@0 a:x@1 b:x@2");
}

#[test]
fn always_enters_a_throttle_whatever_the_budget() {
    play("a b", "do { command('x a=fail b=1') } always { command('z 1') throttle 1 }")
        .run()
        .is(1, "a:x@0 a:z@0 b:x@0 b:z@1");
}

#[test]
fn handlers_and_jobs_finish_before_the_host_leaves_the_throttle() {
    let body = "handler 'in' { command('in 2') }\nhandler 'out' { command('out') }\ncommand('w') notify 'out'\n\
                do {\ncommand('job 3') async\ncommand('x 1') notify 'in'\n} throttle 1";
    play("a b", body).run().is(0, "a:w@0 a:x@0 a:job@0 b:w@0 a:in@3 a:out@5 b:x@5 b:job@5 b:in@8 b:out@10");
}

#[test]
fn a_handler_left_over_by_a_rescued_failure_still_takes_the_throttle() {
    let body = "handler 'h' { command('h 5') }\ndo {\ndo {\ncommand('x') notify 'h'\nfail()\n} throttle 1\n} rescue { }\nbarrier";
    let run = play("a b", body).run();
    assert_eq!(
        run.work.iter().filter(|work| work.name == "h").map(|work| work.start).collect::<Vec<_>>(),
        [0, 5]
    );
}

#[test]
fn handlers_run_once_each_in_written_order() {
    let body = "handler 'one' { command('one 1') notify 'three' }\nhandler 'two' { command('two 1') }\n\
                handler 'three' { command('three 1') }\nhandler 'idle' { command('idle') }\n\
                command('x') notify ['two', 'one']\ncommand('y') notify 'one'\ncommand('r') readonly notify 'idle'\n\
                flush\ncommand('z 1') notify 'two'";
    play("a", body).run().is(0, "a:x@0 a:y@0 a:r@0 a:one@0 a:two@1 a:three@2 a:z@3 a:two@4");
}
