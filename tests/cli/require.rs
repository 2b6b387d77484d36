//! The `require` modifier.

use crate::case::Case;

const NOTE: &str = r#"
task note(word: string) { shell("echo {{ word }} {{ host.name }} $MARK >> log") readonly }
"#;

#[test]
fn it_runs_before_each_attempt_with_the_steps_environment() {
    let steps = r#"
shell("echo step >> log; test $(grep -c step log) = 2") retries 1 delay 1ms env {MARK: "m"}
  require note("first")
  require note("second")
do { note("block") } require note("gate") when true
note("never") require note("never") when false
"#;
    let case = Case::new(&format!("{NOTE}{steps}"));
    case.run(&[]).exits(0);
    let attempt = "first localhost m\nsecond localhost m\nstep\n";
    assert_eq!(case.read("log"), format!("{attempt}{attempt}gate localhost\nblock localhost\n"));
}

#[test]
fn it_runs_on_the_current_host_and_in_a_dry_run() {
    let play = "play 'P' {\n  hosts 'a'\n  command('touch made') on 'b' require stat('x')\n}";
    let case = Case::new(play).hosts(&["a", "b"]);
    let steps = case.json(&["--dry-run"]).exits(0).events("step_finished");
    let seen: Vec<_> =
        steps.iter().map(|event| (event["step"]["module"].as_str(), event["step"]["on"].as_str())).collect();
    assert_eq!(seen, [(Some("stat"), None), (Some("command"), Some("b"))]);
}

#[test]
fn its_failure_is_the_steps_and_nothing_is_sent_past_it() {
    let case = Case::new(
        r#"
task gate() { command("test -e open") readonly }
let ignored = command("touch first") require gate() ignore_errors
debug(ignored.failed)
command("touch second") require gate() failed_when false
command("touch third")
"#,
    );
    assert_eq!(case.json(&[]).exits(1).said("localhost"), ["true"]);
    assert!(["first", "second", "third"].iter().all(|name| !case.path(name).exists()));
}
