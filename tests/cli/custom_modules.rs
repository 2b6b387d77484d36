//! Modules that are programs of the playbook's own.

use std::fs;

use crate::case::Case;

const PAGE: &str = include_str!("../../docs/custom-modules.md");

fn example(kind: &str) -> &'static str {
    PAGE.split("```").find_map(|block| block.strip_prefix(kind)?.strip_prefix('\n')).unwrap()
}

/// The module `m`, whose program is this script. Its temporary directory is `tmp`.
fn with_module(signature: &str, flag: &str, script: &str, steps: &str) -> Case {
    let case = Case::new(&format!("module m{signature} from \"m.sh\" {flag}\n{steps}\n"));
    let directory = case.path("tmp");
    fs::create_dir(&directory).unwrap();
    case.file("m.sh", format!("#!/bin/sh\n{script}\n")).env("TMPDIR", directory.to_str().unwrap())
}

#[test]
fn the_manuals_example_predicts_changes_and_converges() {
    let case = Case::new(example("play")).file("number.sh", example("sh"));
    case.rollplay(&["fmt", "--check", "site.play"]).exits(0);
    case.run(&["--check", "--diff"]).exits(0).shows("-0\n").shows("+4\n");
    assert!(!case.path("workers").exists());
    assert_eq!(case.json(&[]).exits(0).said("localhost"), [example("text").trim()]);
    assert_eq!(case.read("workers"), "4\n");
    let page = case.rollplay(&["doc", "site.play"]);
    page.exits(0).shows("Keeps a number").shows("- `path` (string, required): The file, on the host.");
    page.shows("- `value` (int, default `1`)\n").shows("- `previous` (int)");
}

#[test]
fn arguments_come_as_json_and_nothing_is_left() {
    let signature =
        "(a: string, b: list = [1], c: duration = 1m, d: map = none) -> (got: map, more: int = 7)";
    let script = r#"echo "$# $(stat -c %a "${0%/*}")" >seen; printf '{"got": %s}' "$(cat)""#;
    let steps = r#"let r = m('it\s "$(x)"', c=1500ms)
debug([r.got, r.more, r.changed])"#;
    let case = with_module(signature, "readonly", script, steps);
    let said = r#"[{"a":"it\\s \"$(x)\"","b":[1],"c":1.5,"d":null},7,false]"#;
    assert_eq!(case.json(&["--check"]).exits(0).said("localhost"), [said]);
    assert_eq!(case.read("seen"), "0 700\n");
    assert_eq!(fs::read_dir(case.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_librarys_module_may_be_a_binary_and_have_a_built_ins_name() {
    let case = Case::new("use \"./lib/team\"\nlet r = team.lock(id=3)\ndebug(r.id)")
        .file("lib/team.play", "module lock(id: int) -> (id: int) from \"echo\" readonly")
        .file("lib/echo", fs::read("/bin/cat").unwrap());
    assert_eq!(case.json(&[]).exits(0).said("localhost"), ["3"]);
}

#[test]
fn check_knows_the_declaration_and_runs_nothing() {
    let playbook = r#"
module m(a: int, b: int = "x", c: int = run.id) -> (id: int, changed: bool, v: version) from "m.sh"
module gone() from "gone.sh"
task gone() { }
let r = m(1, d=2)
m()
m([1])
debug(r.di)
"#;
    let case = Case::new(playbook).file("m.sh", "touch ran");
    let checked = case.check();
    for complaint in [
        "this default: `x` is not an integer",
        "this default: it must be written out",
        "`changed` has a meaning in every result",
        "JSON has no version",
        "there is no file gone.sh",
        "`gone` is already defined",
        "`m` has no parameter `d`",
        "`m` needs `a`",
        "expected an integer, found a list",
        "is a result of `m`, which has no `di`",
    ] {
        checked.exits(1).shows(complaint);
    }
    assert!(!case.path("ran").exists());
}

#[test]
fn a_bad_answer_is_named_and_stops_the_steps_sent_ahead() {
    let answers = [
        ("true", "m.sh must print a JSON object, but printed nothing"),
        ("echo hello; echo {}", "and nothing else (expected value at line 1 column 1), but printed: hello"),
        ("echo [1]", "must print a JSON object, but printed: [1]"),
        ("echo oops >&2; exit 3", "m.sh exited with status 3\noops"),
        ("kill -9 $$", "m.sh was ended by signal 9"),
        (r#"echo '{"id": 1}'"#, "did not say whether it `changed` anything"),
        (r#"echo '{"changed": "yes"}'"#, "gave a bad `changed`"),
        (r#"echo '{"changed": true}'"#, "did not give `id: int`"),
        (r#"echo '{"changed": true, "id": "1"}'"#, "gave a string for `id: int`"),
        (r#"echo '{"changed": true, "di": 1}'"#, "gave `di`, which its declaration does not have"),
        (r#"echo '{"failed": true, "msg": "no such user", "rc": 1}'"#, "no such user"),
        (r#"echo '{"changed": true, "id": 1}'; exit 1"#, "m.sh exited with status 1"),
    ];
    let attempt =
        |index| format!("do {{\nm({index})\nshell('touch went-on')\n}} rescue {{ debug(error.message) }}");
    let steps: Vec<_> = (0..answers.len()).map(attempt).collect();
    let arms: Vec<_> =
        answers.iter().enumerate().map(|(index, (script, _))| format!("{index}) {script};;")).collect();
    let script = format!("case $(tr -dc 0-9) in {} esac", arms.join("\n"));
    let case = with_module("(n: int) -> (id: int)", "", &script, &steps.join("\n"));
    let said = case.json(&[]).exits(0).said("localhost");
    assert_eq!(said.len(), answers.len());
    for (message, (_, expected)) in said.iter().zip(answers) {
        assert!(message.contains(expected), "{message}");
    }
    assert!(!case.path("went-on").exists());
}

#[test]
fn one_that_does_not_predict_stays_out_of_a_dry_run() {
    let case = with_module("() -> (id: int)", "", "touch ran", "let r = m()\nassert(r.id == 1)");
    assert_eq!(case.json(&["--check"]).exits(0).statuses("localhost"), ["changed", "unknown"]);
    assert!(!case.path("ran").exists());
}

#[test]
fn a_timeout_ends_it_and_removes_it() {
    let case = with_module("()", "", "sleep 60", "m() timeout 200ms");
    case.run(&[]).exits(1).shows("timed out");
    assert_eq!(fs::read_dir(case.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_secret_reaches_it_but_no_output_or_journal() {
    let script = r#"tee got >&2; echo '{"changed": true, "token": "made-up-token"}'"#;
    let steps =
        "input word: secret\nlet r = m(word)\ndebug(r.token)\ncopy('token', content=r.token)\nfail('stop')";
    let case = with_module("(password: secret) -> (token: secret)", "", script, steps);
    case.run(&["-e", "word=swordfish", "-vv"]).exits(1).hides("swordfish").hides("made-up-token");
    assert_eq!(
        (case.read("got"), case.read("token")),
        ("{\"password\":\"swordfish\"}\n".into(), "made-up-token".into())
    );
    case.bash("grep -rl -e swordfish -e made-up-token .state").exits(1);
}

#[test]
fn a_resume_replays_its_result_and_refuses_another_program() {
    let answer = r#"echo "{\"changed\": true, \"n\": $n}""#;
    let start = "n=$(tr -dc 0-9); echo $n >>trace";
    let script = format!("{start}; [ $n = 1 -o -e ready ] && {answer}");
    let case =
        with_module("(n: int) -> (n: int)", "", &script, "let a = m(1)\nlet b = m(2)\ndebug(a.n + b.n)");
    case.run(&[]).exits(1);
    let original = case.read("m.sh");
    let case = case.file("m.sh", format!("{start}; {answer}"));
    case.run(&["--resume"]).exits(2).shows("its files have other content");
    let case = case.file("m.sh", original).file("ready", "");
    assert_eq!(case.json(&["--resume"]).exits(0).said("localhost"), ["3"]);
    assert_eq!(case.read("trace"), "1\n2\n2\n");
}

#[test]
fn after_an_unknown_outcome_only_one_that_predicts_runs_again_unasked() {
    let script =
        r#"echo run >>trace; [ -e once ] || { touch once; kill -9 $PPID; }; echo '{"changed": true}'"#;
    let case = with_module("()", "predicts", script, "m()");
    case.run(&[]).exits(0);
    assert_eq!(case.read("trace"), "run\nrun\n");

    let case = with_module("()", "", script, "m()");
    case.run(&[]).exits(1);
    case.run(&["--resume"]).shows("--unknown");
    assert_eq!(case.read("trace"), "run\n");
    case.run(&["--resume", "--unknown", "retry"]).exits(0);
    assert_eq!(case.read("trace"), "run\nrun\n");
}
