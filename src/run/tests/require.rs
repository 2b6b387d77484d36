use super::stage::KILLED;
use super::{Cut, Kill, Scene, Stage, playbook};

fn guarded(gate: &str, body: &str) -> Scene {
    playbook(
        "a",
        &format!("task gate() {{ command('{gate}') readonly }}\nplay 'p' {{\nhosts 'all'\n{body}\n}}"),
    )
}

fn killed_and_resumed(scene: Scene, at_ms: u64) -> super::Outcome {
    let mut stage = Stage::new(0);
    assert_eq!(stage.run(Scene { kill: Some(Kill::At(at_ms)), ..scene.clone() }).code, KILLED);
    stage.resume(scene)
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
    let scene = guarded("g 1", "do {\ncommand('x 1')\ncommand('y 1')\n} require gate()\ncommand('z 2')");
    killed_and_resumed(scene.clone(), 1500).did(0, "a:g a:x a:g a:y a:z");
    killed_and_resumed(scene, 3500).did(0, "a:g a:x a:y a:z");
}

#[test]
fn trusting_the_checks_does_not_skip_it() {
    let scene = guarded("g 1", "command('w 1')\ncommand('x 1 broken') require gate()");
    let mut stage = Stage::new(0);
    stage.run(scene.clone()).did(1, "a:w a:g a:x");
    stage.hosts.repair();
    stage.resume(Scene { trusts_checks: true, ..scene }).did(0, "a:w a:g a:x a:g a:x");
}

#[test]
fn a_lost_connection_makes_it_due_again() {
    let scene = guarded("g 1", "do {\ncommand('x 2')\ncommand('y 1')\n} require gate()");
    let cuts = vec![Cut { at_ms: 1500, host: "a".into(), agent_notices: true }];
    Scene { cuts, reconnects: true, ..scene }.run().did(0, "a:g a:x a:g a:y");
}
