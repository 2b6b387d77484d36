//! What a run prints: into a pipe, as JSON, and on a terminal.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::Value as Json;

use crate::case::{Case, PLAYBOOK, Ran, wait_for};

const ESCAPE: &str = "\u{1b}";
const YELLOW_CHANGED: &str = "\u{1b}[33mchanged";
const CLEAR_LINE: &str = "\u{1b}[2K";

const GREET: &str = r#"
play "Greet" {
  hosts "web"
  serial 1
  command("echo hello") as "Say hello"
  debug("two\nlines") as "Note"
}"#;

/// The step goes on once the test has made the file `go`.
const HELD: &str = r#"
play "Hold" {
  hosts "web"
  shell("echo early; until test -e go; do sleep 0.05; done") as "Held step" timeout 1m
}"#;

fn greet() -> Case {
    Case::new(GREET).hosts(&["web1", "web-two"])
}

/// The run on a pseudo-terminal, whose screen is the child's stdout and whose keyboard is its stdin.
fn on_terminal(case: &Case, term: &str) -> Child {
    let mut script = case.program("script");
    script.args(["-qec", &format!("exec \"$ROLLPLAY\" run {PLAYBOOK}"), "/dev/null"]);
    script.env("ROLLPLAY", env!("CARGO_BIN_EXE_rollplay")).env("TERM", term);
    script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn finish(mut child: Child) -> Ran {
    // At the end of its input, `script` would type Ctrl-D.
    let _keyboard = child.stdin.take();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_pipe_gets_plain_lines_that_name_their_host() {
    let ran = greet().env("TERM", "xterm").run(&[]);
    ran.exits(0).hides(ESCAPE).shows("\nFinished in ");
    let lines: Vec<_> = ran.untimed().into_iter().filter(|line| line.starts_with("web")).collect();
    assert_eq!(
        lines,
        [
            "web1     changed  Say hello",
            "web1     ok       Note",
            "web1            | two",
            "web1            | lines",
            "web-two  changed  Say hello",
            "web-two  ok       Note",
            "web-two         | two",
            "web-two         | lines",
            "web1     ok=1  changed=1  failed=0  unreachable=0",
            "web-two  ok=1  changed=1  failed=0  unreachable=0",
        ]
    );
    assert_eq!(ran.stderr, "");
}

#[test]
fn colour_can_be_forced_and_refused() {
    greet().env("CLICOLOR_FORCE", "1").run(&[]).exits(0).shows(YELLOW_CHANGED).hides(CLEAR_LINE);
    let case = greet().env("NO_COLOR", "1");
    finish(on_terminal(&case, "xterm")).exits(0).shows("changed  Say hello").hides("\u{1b}[0m");
    finish(on_terminal(&greet(), "dumb")).exits(0).shows("changed  Say hello").hides(ESCAPE);
}

#[test]
fn json_is_timed_events_and_nothing_else() {
    let ran = Case::new(r#"shell("echo out; exit 3")"#).env("CLICOLOR_FORCE", "1").json(&["-v"]);
    ran.exits(1).hides(ESCAPE);
    let events: Vec<Json> = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<_> = events.iter().map(|event| event["event"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["run_started", "step_started", "output", "step_finished", "failure", "run_finished"]);
    assert!(events.iter().all(|event| event["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok()));
    assert_eq!(events[3]["result"]["rc"], 3);
    assert_eq!(ran.stderr, "");
}

#[test]
fn verbose_output_arrives_while_the_command_runs() {
    let case = Case::new(HELD).hosts(&["web1"]);
    let mut run = case.command(&["run", PLAYBOOK, "-v"]).stdout(Stdio::piped()).spawn().unwrap();
    wait_for(&mut run, "web1  running  Held step\n");
    wait_for(&mut run, "web1  stdout   early\n");
    let case = case.file("go", "");
    finish(run).exits(0).shows("web1  changed  Held step");
    case.run(&[]).exits(0).hides("early");
    case.run(&["-vv"]).exits(0).shows(r#""rc": 0"#);
}

#[test]
fn a_dry_run_shows_diffs_when_asked() {
    let case = Case::new(r#"copy("app.conf", content="a\nc\n")"#).file("app.conf", "a\nb\n");
    case.run(&["--check"]).exits(0).shows("would change").shows("nothing was changed").hides("@@");
    let ran = case.run(&["--check", "--diff"]);
    ran.exits(0).shows("| @@ -1,2 +1,2 @@\n").shows("| -b\n").shows("| +c\n");
}

#[test]
fn a_failure_shows_the_output_safely_and_the_source_on_stderr() {
    let ran = Case::new(r#"shell("cat noise >&2; exit 3")"#).file("noise", "\u{1b}[2Jdisk full\n").run(&[]);
    ran.exits(1).hides(ESCAPE);
    assert!(ran.stdout.contains("localhost  stderr   \\u{1b}[2Jdisk full\n"), "{}", ran.stdout);
    assert!(ran.stderr.contains("localhost: the command exited with status 3"), "{}", ran.stderr);
    assert!(ran.stderr.contains("site.play:1:1"), "{}", ran.stderr);
}

#[test]
fn a_closed_stdout_does_not_stop_the_run() {
    for flag in ["-v", "--json"] {
        let case = Case::new(&format!("{HELD}\ncopy(\"end\", content=\"reached\")")).hosts(&["web1"]);
        let mut run = case.command(&["run", PLAYBOOK, flag]).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(run.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let case = case.file("go", "");
        assert!(run.wait().unwrap().success());
        assert_eq!(case.read("end"), "reached");
    }
}

#[test]
fn a_terminal_shows_the_running_step_and_clears_it_at_the_end() {
    let case = Case::new(HELD).hosts(&["web1"]);
    let mut run = on_terminal(&case, "xterm");
    wait_for(&mut run, "0 of 1 done");
    wait_for(&mut run, "web1  Held step");
    let _case = case.file("go", "");
    let ran = finish(run);
    ran.exits(0).shows(YELLOW_CHANGED);
    let (_, left_on_screen) = ran.stdout.rsplit_once(CLEAR_LINE).unwrap();
    assert!(left_on_screen.contains("Recap") && !left_on_screen.contains("elapsed"), "{left_on_screen}");
}

#[test]
fn ctrl_c_on_a_terminal_lets_the_running_step_finish() {
    let case = Case::new(&HELD.replace("echo early", "echo >started")).hosts(&["web1"]);
    let mut run = on_terminal(&case, "xterm");
    while !case.path("started").exists() {
        wait_for(&mut run, "Held step");
    }
    run.stdin.as_mut().unwrap().write_all(b"\x03").unwrap();
    wait_for(&mut run, "Interrupt again");
    let _case = case.file("go", "");
    finish(run).exits(130).shows(YELLOW_CHANGED);
}

#[test]
fn another_hosts_failure_is_shown_while_a_question_waits() {
    let playbook = r#"
play "Ask" {
  hosts "web"
  max_fail 1
  if host.name == "web1" {
    let answer = pause(prompt="Go on?")
    debug("heard {{ answer.user_input }}")
  } else {
    shell("until test -e go; do sleep 0.05; done; false") timeout 1m
  }
}"#;
    let case = Case::new(playbook).hosts(&["web1", "web2"]);
    let mut run = on_terminal(&case, "xterm");
    wait_for(&mut run, "[web1] Go on? ");
    let _case = case.file("go", "");
    wait_for(&mut run, "FAILED");
    wait_for(&mut run, "[web1] Go on? ");
    run.stdin.as_mut().unwrap().write_all(b"no\n").unwrap();
    finish(run).exits(1).shows("heard no");
}

#[test]
fn each_line_of_the_log_has_the_local_time() {
    let now = || jiff::Timestamp::now().to_zoned(jiff::tz::Offset::constant(5).to_time_zone()).time();
    let (before, ran, after) = (now(), greet().env("TZ", "<+05>-5").run(&[]), now());
    let log: Vec<_> =
        ran.stdout.lines().take_while(|line| *line != "Recap").filter(|it| !it.is_empty()).collect();
    assert_eq!(log.len(), 11);
    for line in log {
        let time: jiff::civil::Time = line[..8].parse().unwrap();
        assert!(after < before || time <= after && before.duration_since(time).as_secs() < 1, "{line}");
    }
}

#[test]
fn quiet_keeps_changes_failures_and_messages() {
    let playbook = r#"
play "Mixed" {
  hosts "web"
  serial 1
  command("true") as "Read" readonly
  command("true") as "Never" when false
  command("true") as "Write" when host.name == "a"
  debug("note") as "Tell" when host.name == "a"
  command("test {{ host.name }} != c") as "Check" readonly
}"#;
    let ran = Case::new(playbook).hosts(&["a", "b", "c"]).run(&["-q"]);
    ran.exits(1).hides("b  ok=").shows("c  ok=1").shows("To continue");
    assert_eq!(
        ran.untimed()[..4],
        ["a  changed  Write", "a  ok       Tell", "a         | note", "c  FAILED   Check"]
    );
}
