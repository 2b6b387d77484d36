use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, SystemTime};

use crate::case::{Case, PLAYBOOK, Ran};

const ROLLOUT: &str = r#"
input word: string = "default"
play "Roll" {
  hosts "web"
  serial 1
  shell("echo {{ host.name }} {{ word }} >>trace") as "Write" notify "Reload"
  command("test -e {{ host.name }}.ready") as "Check"
  handler "Reload" { shell("echo {{ host.name }} reload >>trace") }
}"#;

fn rollout() -> Case {
    Case::new(ROLLOUT).hosts(&["a", "b", "c"]).file("a.ready", "")
}

fn journals(case: &Case) -> Vec<PathBuf> {
    fs::read_dir(case.path(".state/rollplay/runs")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn id_of(failed: &Ran) -> &str {
    failed.stdout.split_whitespace().find_map(|word| word.strip_prefix("--resume=")).unwrap()
}

/// Starts the playbook, and returns once it has made the file `held`.
fn held(case: &Case) -> Child {
    let mut child =
        case.command(&["run", PLAYBOOK]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    case.await_file("held", &mut child);
    child
}

#[test]
fn the_printed_command_continues_with_the_same_hosts_and_inputs() {
    let case = rollout();
    let failed = case.run(&["-e", "word=given", "-l", "a,b"]);
    let id = id_of(failed.exits(1));
    assert!(failed.stdout.ends_with(&format!("To continue: rollplay run site.play --resume={id}\n")));
    assert_eq!(fs::metadata(&journals(&case)[0]).unwrap().permissions().mode() & 0o777, 0o600);
    case.rollplay(&["runs"]).exits(0).shows(id).shows("failed").shows(PLAYBOOK);
    let shown = case.rollplay(&["runs", id]);
    shown.exits(0).shows("a: finished \"Roll\"").shows("b: failed in \"Roll\", at `Check`");
    let mut rows = shown.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    assert!(rows.any(|row| matches!(row[..], [_, _, "changed", took, "Write"] if took.ends_with('s'))));

    let case = case.file("b.ready", "");
    case.run(&["--resume", "--check"]).exits(0).shows("would change Check");
    case.run(&["--resume", "--check", "-v"]).exits(0).shows("replayed     Write");
    let resumed = case.run(&[&format!("--resume={id}")]);
    resumed.exits(0).shows("Replayed 4 steps from the journal.").hides("Write").hides("To continue");
    assert_eq!(case.read("trace"), "a given\na reload\nb given\nb reload\n");
    case.run(&["--resume"]).exits(2).shows("there is nothing to resume");
    case.run(&["--resume=other"]).exits(2).shows("there is no run `other`");
}

#[test]
fn a_fresh_run_tells_of_the_unfinished_one_and_runs_its_handlers() {
    let case = Case::new(
        &ROLLOUT.replace(r#"shell("echo {{ host.name }} {{ word }} >>trace")"#, r#"copy("f", content=word)"#),
    )
    .hosts(&["a"]);
    case.run(&[]).exits(1);
    let case = case.file("a.ready", "");
    case.run(&[]).exits(0).shows("is unfinished").shows("\"Reload\"");
    case.run(&[]).exits(0).hides("unfinished");
    assert_eq!(case.read("trace"), "a reload\n");
    case.run(&["--resume"]).exits(2);
}

#[test]
fn a_secret_input_is_not_kept_and_must_be_given_again() {
    let case = Case::new(
        "input pin: secret = 'unset'\ncopy('f', content=pin)\ncommand('cat f')\ncommand('test -e ready')",
    );
    case.run(&["-e", "pin=sesame-4711"]).exits(1).shows("-e pin=<VALUE>").hides("sesame");
    assert!(!fs::read_to_string(&journals(&case)[0]).unwrap().contains("sesame"));
    case.run(&["--resume"]).exits(2).shows("give it again");
    case.file("ready", "").run(&["--resume", "-e", "pin=sesame-4711"]).exits(0);
}

#[test]
fn a_step_is_still_known_when_a_word_of_its_label_has_become_a_secret() {
    let playbook = r#"
for name in ["one", "sesame-4711"] { shell("echo {{ name }} sesame-4711 >>trace") }
let word = "sesame-4711" secret
shell("echo last >>trace")
command("test -e ready")"#;
    let case = Case::new(playbook);
    case.run(&[]).exits(1);
    let case = case.file("ready", "");
    case.run(&["--resume"]).exits(0).hides("sesame");
    assert_eq!(case.read("trace"), "one sesame-4711\nsesame-4711 sesame-4711\nlast\n");
}

#[test]
fn an_edited_source_file_is_refused_but_not_one_that_the_run_replaced() {
    let playbook =
        "copy('one', src='source')\ncopy('source', content='new')\ntemplate('two', src='t.j2')\nfail('stop')";
    let case = Case::new(playbook).file("source", "old").file("t.j2", "text");
    case.run(&[]).exits(1);
    case.run(&["--resume", "-v"]).exits(1).shows("replayed copy one");
    let case = case.file("t.j2", "edited");
    case.run(&["--resume"])
        .exits(2)
        .shows("`template two` has run on localhost, but the step has changed since");
    let case = case.file("t.j2", "text").file("source", "edited");
    let later = SystemTime::now() + Duration::from_secs(1);
    fs::File::open(case.path("source")).unwrap().set_modified(later).unwrap();
    case.run(&["--resume"]).exits(2).shows("`copy one` has run");
}

#[test]
fn a_killed_controller_leaves_its_step_to_finish_and_its_lock_with_it() {
    let playbook = r#"
lock("job", directory=".", wait=0s)
let first = shell("touch held; until test -e go; do sleep 0.05; done; echo one >>trace; echo kept")
shell("echo two >>trace")
shell("echo {{ first.stdout }} >>trace")"#;
    let case = Case::new(playbook).file("rival.play", r#"lock("job", directory=".", wait=0s)"#);
    let mut child = held(&case);
    case.rollplay(&["runs"]).shows("running");
    case.run(&["--resume"]).exits(2).shows("is still going");
    child.kill().unwrap();
    child.wait().unwrap();
    case.rollplay(&["runs"]).shows("killed");
    case.rollplay(&["run", "rival.play"]).exits(1).shows(&format!("(process {})", child.id()));

    let case = case.file("go", "");
    case.run(&["--resume"]).exits(0);
    assert_eq!(case.read("trace"), "one\ntwo\nkept\n");
    case.file("rival.play", r#"lock("job", directory=".", wait=1m)"#)
        .rollplay(&["run", "rival.play"])
        .exits(0);
}

#[test]
fn old_journals_and_receipts_are_pruned() {
    let case = rollout();
    let home = case.path("home");
    fs::create_dir(&home).unwrap();
    let case = case.env("HOME", home.to_str().unwrap());
    case.run(&[]).exits(1);
    let (journal, receipts) = (journals(&case).remove(0), home.join(".rollplay/receipts"));
    assert_eq!(fs::read_dir(&receipts).unwrap().count(), 0, "every outcome is in the journal");
    for name in ["old", "recent"] {
        fs::create_dir(receipts.join(name)).unwrap();
    }
    for old in [&journal, &receipts.join("old")] {
        fs::File::open(old).unwrap().set_modified(SystemTime::now() - Duration::from_hours(31 * 24)).unwrap();
    }
    case.run(&[]).exits(1);
    assert_eq!(
        [journal, receipts.join("old"), receipts.join("recent")].map(|path| path.exists()),
        [false, false, true]
    );
}

/// The fixture's run was killed in `Held`, whose outcome is only in its receipt.
fn stored_run(name: &str) -> Case {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/run-{name}"));
    let case = Case::new(&fs::read_to_string(fixture.join(PLAYBOOK)).unwrap()).hosts(&["a", "b"]);
    let script = "umask 077; mkdir -p .state/rollplay home/.rollplay; cp -R \"$0\"/* .state/rollplay; \
                  mv .state/rollplay/receipts home/.rollplay";
    assert!(case.program("sh").args(["-ec", script]).arg(&fixture).status().unwrap().success());
    let home = case.path("home");
    case.env("HOME", home.to_str().unwrap())
}

#[test]
fn a_journal_and_a_receipt_of_each_format_are_resumed() {
    for (name, trace) in [("format-1", "b said b\n"), ("format-2", "b said b given-word looked-up\n")] {
        let case = stored_run(name);
        case.rollplay(&["runs", name]).exits(0).shows("b: under way in \"Roll\", at `Held`");
        case.run(&["-i", "inventory.ini", &format!("--resume={name}")]).exits(0);
        assert_eq!(case.read("trace"), trace);
    }
}

#[test]
fn a_run_of_format_1_that_cannot_be_resumed_exactly_is_refused() {
    let case = stored_run("format-1");
    let playbook = format!("let found = lookup('pipe', 'echo x')\n{}", case.read(PLAYBOOK));
    let ran = case.file(PLAYBOOK, playbook).run(&["-i", "inventory.ini", "--resume=format-1"]);
    ran.exits(2).shows("a journal of format 1 does not keep what its `pipe` lookup found");
}

#[test]
fn a_hosts_environment_is_replayed_and_not_kept_as_plain_text() {
    let playbook = r#"
let gathered = setup()
copy("system", content=host.facts.system)
command("test -e ready")
copy("word", content=host.facts.env.WORD)
debug(gathered.system)
debug(gathered.env.WORD | default("guessed"))"#;
    let case = Case::new(playbook).env("WORD", "sesame");
    case.run(&[]).exits(1);
    assert!(!fs::read_to_string(&journals(&case)[0]).unwrap().contains("sesame"));
    let case = case.file("ready", "").env("WORD", "other");
    case.run(&["--resume"]).exits(0).shows("sesame").hides("other");
    assert_eq!(case.read("word"), "sesame");
    assert!(!fs::read_to_string(&journals(&case)[0]).unwrap().contains("sesame"));
}

#[test]
fn a_run_that_skipped_tags_does_not_take_the_place_of_one_that_did_not() {
    let case = Case::new(
        "shell('echo one >>trace') tags 'first'\ncommand('test -e ready') tags 'gate'\ndebug('end')",
    );
    case.run(&[]).exits(1);
    case.run(&["--skip-tags", "first,gate"]).exits(0);
    let case = case.file("ready", "");
    case.run(&["--resume"]).exits(0).shows("replayed");
    assert_eq!(case.read("trace"), "one\n");
}

#[test]
fn a_run_that_changed_nothing_is_listed_but_not_warned_of() {
    let case =
        Case::new("for n in [1] { play 'Fill /srv to 9%' {\nhosts 'web'\nfail('no')\n} }").hosts(&["a"]);
    let failed = case.run(&[]);
    case.rollplay(&["runs", id_of(failed.exits(1))]).shows("a: failed in \"n=1/Fill /srv to 9%\"");
    case.run(&[]).exits(1).hides("unfinished");
}

#[test]
fn a_resume_shows_only_messages_of_what_it_goes_over_again() {
    let playbook = r#"
do {
  command("true")
  command("false") ignore_errors
  debug("said") as "Say"
  command("true") when false
  assert(true)
} as "Block"
command("test -e go") as "Last"
assert(true) as "After""#;
    let case = Case::new(playbook);
    case.run(&[]).exits(1);
    let ran = case.file("go", "").run(&["--resume"]);
    let lines = ["ok       Say", "       | said", "changed  Last", "ok       After"]
        .map(|it| format!("localhost  {it}"));
    assert_eq!(ran.exits(0).untimed()[1..5], lines);
}
