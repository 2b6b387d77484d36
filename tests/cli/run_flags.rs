//! The flags of `run` that list, judge or answer, and the prompt for inputs.

use crate::case::Case;

#[test]
fn hosts_and_tags_are_listed_without_inputs_or_a_run() {
    let playbook = r#"
input release: string
let found = command("echo a") readonly
play "Roll" {
  hosts "web"
  copy("made", content=release) tags ["write", "config"]
}
play "Later" {
  hosts found.stdout
  command("true") tags "late"
}"#;
    let case = Case::new(playbook).hosts(&["a", "b", "c"]);
    let expected = "Play: Roll  (2 hosts)\n  a\n  c\nPlay: Later  (only the run can tell: found.stdout)\n";
    assert_eq!(case.run(&["--list-hosts", "-l", "!b"]).exits(0).all(), expected);
    case.run(&["--list-hosts", "-t", "write"]).exits(0).shows("Roll").hides("Later");
    case.run(&["--list-hosts", "-l", "d"]).exits(2).shows("no group or host named `d`");
    assert_eq!(case.run(&["--list-tags"]).exits(0).all(), "config\nlate\nwrite\n");
    assert!(!case.path("made").exists() && !case.path(".state").exists());
}

#[test]
fn a_change_exits_3_when_asked_and_leaves_nothing_to_resume() {
    let case = Case::new("copy('f', content='x')");
    case.run(&["--fail-on-change", "--check"]).exits(3).shows("Found changes");
    let finished = case.json(&["--fail-on-change"]).exits(3).events("run_finished").remove(0);
    assert!(finished["exit_code"] == 3 && finished["resume"].is_null(), "{finished}");
    case.run(&["--resume"]).exits(2).shows("nothing to resume");
    case.run(&["--fail-on-change"]).exits(0);
    Case::new("command('true')\nfail('no')").run(&["--fail-on-change"]).exits(1);
}

#[test]
fn yes_answers_approvals_but_gives_no_secret() {
    let playbook = "let answer = pause(prompt='Go on?')\ncopy('said', content=answer.user_input)\n\
                    pause(prompt='Code?', echo=false)";
    let case = Case::new(playbook);
    let detached = format!("setsid -w {} run site.play --yes", env!("CARGO_BIN_EXE_rollplay"));
    case.bash(&detached).exits(1).shows("Go on? yes (--yes)").shows("cannot ask on a terminal");
    assert_eq!(case.read("said"), "yes");
}

#[test]
fn a_terminal_is_asked_for_missing_inputs() {
    let playbook = r#"
## How many workers.
input size: int
input token: secret
copy("out", content="{{ size + 1 }} {{ token }}")
command("test -e go")"#;
    let case = Case::new(playbook);
    case.run(&[]).exits(2).shows("`size` has no value");
    case.typing("run site.play", &[("size (int): ", "")]).exits(2).shows("`size` has no value");
    let ran = case.typing("run site.play", &[("size (int): ", "3"), ("token (secret): ", "hunter2 a=b")]);
    ran.exits(1).shows("How many workers.").shows("-e token=<VALUE>").hides("hunter2");
    assert_eq!(case.read("out"), "4 hunter2 a=b");
    case.file("go", "").run(&["--resume", "-e", r#"{"token": "hunter2 a=b"}"#]).exits(0);
}

#[test]
fn an_input_that_some_hosts_have_is_not_asked_for() {
    let case =
        Case::new("input size: int\nplay 'p' {\nhosts 'web'\ndebug(size)\n}").hosts(&["a size=1", "b"]);
    case.typing("run site.play", &[]).exits(2).shows("has no value for b");
}
