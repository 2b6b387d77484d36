use super::testbed::KILLED;
use super::{Case, Cut, Kill, Testbed, playbook};

fn guarded(gate: &str, body: &str) -> Case {
    playbook(
        "a",
        &format!("task gate() {{ command('{gate}') readonly }}\nplay 'p' {{\nhosts 'all'\n{body}\n}}"),
    )
}

fn killed_and_resumed(case: Case, at_ms: u64) -> super::Outcome {
    let mut testbed = Testbed::new(0);
    assert_eq!(testbed.run(Case { kill: Some(Kill::At(at_ms)), ..case.clone() }).code, KILLED);
    testbed.resume(case)
}

#[test]
fn it_runs_before_each_attempt_and_its_failure_is_the_steps() {
    guarded("g 1", "command('x 1 flaky') require gate() retries 2 delay 0s")
        .run()
        .did(0, "a:g a:x a:g a:x a:g a:x");
    guarded("g 1 fail", "command('x 1') require gate()").run().did(1, "a:g");
}

#[test]
fn a_resume_asks_it_again_before_the_work_goes_on_but_not_once_that_is_done() {
    let case = guarded("g 1", "do {\ncommand('x 1')\ncommand('y 1')\n} require gate()\ncommand('z 2')");
    killed_and_resumed(case.clone(), 1500).did(0, "a:g a:x a:g a:y a:z");
    killed_and_resumed(case, 3500).did(0, "a:g a:x a:y a:z");
}

#[test]
fn trusting_the_checks_does_not_skip_it() {
    let case = guarded("g 1", "command('w 1')\ncommand('x 1 broken') require gate()");
    let mut testbed = Testbed::new(0);
    testbed.run(case.clone()).did(1, "a:w a:g a:x");
    testbed.hosts.repair();
    testbed.resume(Case { trusts_checks: true, ..case }).did(0, "a:w a:g a:x a:g a:x");
}

#[test]
fn a_lost_connection_makes_it_due_again() {
    let case = guarded("g 1", "do {\ncommand('x 2')\ncommand('y 1')\n} require gate()");
    let cuts = vec![Cut { at_ms: 1500, host: "a".into(), agent_notices: true }];
    Case { cuts, reconnects: true, ..case }.run().did(0, "a:g a:x a:g a:y");
}
