//! A resumed run ends as an uninterrupted one would have, or stops before any change and says why.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::case::{Case, PLAYBOOK, Ran};

const STOP: &str = "command('test -e ready')";

/// Runs until `STOP` fails, which it will not again.
fn stopped(case: Case, flags: &[&str]) -> Case {
    case.run(flags).exits(1);
    case.file("ready", "")
}

fn local(playbook: &str) -> Case {
    stopped(Case::new(&playbook.replace("STOP", STOP)), &[])
}

fn rollout(head: &str, body: &str) -> String {
    let stop = "command('test -e ready') when host.name != 'a'";
    format!("{head}\nplay 'Roll' {{\nhosts 'web'\nserial 1\n{}\n}}", body.replace("STOP", stop))
}

/// `a` has had its turn, and `b` has stopped.
fn rolling(head: &str, body: &str) -> Case {
    Case::new(&rollout(head, body)).hosts(&["a", "b", "c"])
}

fn resume(case: &Case, flags: &[&str]) -> Ran {
    case.run(&[&["--resume"], flags].concat())
}

#[test]
fn a_secret_read_is_replayed_although_its_file_was_replaced() {
    let playbook = format!(
        "let old = slurp('key') secret\ncopy('key', content='new')\n{STOP}\ncopy('saved', content=old.text)"
    );
    let case = stopped(Case::new(&playbook).file("key", "the old key"), &[]);
    resume(&case, &[]).exits(0);
    assert_eq!(case.read("saved"), "the old key");
}

#[test]
fn generated_passwords_and_salts_are_the_same_for_every_host() {
    let head = "let pw = lookup('password', '/dev/null')\nlet hashed = pw | password_hash('sha512')";
    let case = stopped(rolling(head, "STOP\ncopy(host.name, content=pw ~ hashed)"), &[]);
    resume(&case, &[]).exits(0);
    assert_eq!([case.read("b"), case.read("c")], [case.read("a"), case.read("a")]);
}

#[test]
fn another_input_secret_template_or_environment_is_refused() {
    let head = "input port: int = 1\ninput pw: secret";
    let given = ["-e", "pw=first-word"];
    for body in [
        r#"copy(host.name, content="{{ port }} {{ pw }}")"#,
        "template(host.name, src='t.j2')",
        r#"shell("echo {{ port }} $PW >{{ host.name }}") env {PW: pw}"#,
    ] {
        let case =
            stopped(rolling(head, &format!("STOP\n{body}")).file("t.j2", "{{ port }} {{ pw }}"), &given);
        resume(&case, &["-e", "pw=other-word"])
            .exits(2)
            .shows("has run on a, but the step has changed since");
        resume(&case, &["-e", "pw=first-word", "-e", "port=2"]).exits(2).shows("the step has changed since");
        assert!(!case.path("b").exists());
        resume(&case, &given).exits(0);
        assert_eq!(case.read("b"), case.read("a"));
    }
    let case =
        stopped(rolling(head, "STOP\ntemplate(host.name, src='t.j2')").file("t.j2", "{{ pw }}"), &given);
    resume(&case.file("t.j2", "edited {{ pw }}"), &given).exits(2);
}

#[test]
fn a_secret_step_that_is_inserted_before_another_is_not_taken_for_it() {
    let old = "shell('echo old >>trace') secret\nSTOP";
    let case =
        local(old).file(PLAYBOOK, format!("shell('echo new >>trace') secret\n{}", old.replace("STOP", STOP)));
    resume(&case, &[]).exits(2);
    assert_eq!(case.read("trace"), "old\n");
}

#[test]
fn a_word_that_becomes_a_secret_does_not_rename_a_finished_step() {
    let case = local(
        "for stage in ['production'] { shell(\"echo {{ now() }} >>trace\") }\nlet w = 'production' secret\ncopy('w', content=w)\nSTOP",
    );
    resume(&case, &[]).exits(0);
    assert_eq!(case.read("trace").lines().count(), 1);
}

#[test]
fn every_way_of_reading_a_secret_result_gives_its_value() {
    let case = local(
        "let made = for n in [1] { shell('echo made-value') secret }\nSTOP\n\
         copy('got', content=made[0].get('stdout', '') ~ (made[0] | to_json | from_json).stdout)",
    );
    resume(&case, &[]).exits(0);
    assert_eq!(case.read("got"), "made-valuemade-value");
}

#[test]
fn a_source_that_was_replaced_by_an_older_file_is_refused() {
    let case =
        stopped(rolling("", "STOP\ncopy(host.name, src='app')").file("app", "v1"), &[]).file("app", "v2");
    let long_ago = SystemTime::now() - Duration::from_hours(24);
    fs::File::open(case.path("app")).unwrap().set_modified(long_ago).unwrap();
    resume(&case, &[]).exits(2).shows("its files have other content");
}

#[test]
fn a_run_belongs_to_its_hosts() {
    let inventory = |network| {
        format!(
            "[web]\na ansible_host={network}.1\nb ansible_host={network}.2\n[all:vars]\nansible_connection=local"
        )
    };
    let case = rolling("", "STOP\ncopy(host.name, content='')");
    let case = stopped(
        case.file("staging.ini", inventory("192.0.2")).file("prod.ini", inventory("198.51.100")),
        &["-i", "staging.ini"],
    );
    resume(&case, &["-i", "prod.ini"]).exits(2).shows("192.0.2.1").shows("--hosts-moved");
    assert!(!case.path("b").exists());
    resume(&case, &["-i", "prod.ini", "--hosts-moved"]).exits(0);
}

#[test]
fn a_limit_on_a_resume_only_narrows() {
    let case = stopped(rolling("", &format!("{STOP}\ncopy(host.name, content='')")), &["-l", "b,c"]);
    resume(&case, &["-l", "all:!c"]).exits(0);
    assert_eq!(["a", "b", "c"].map(|name| case.path(name).exists()), [false, true, false]);
}

#[test]
fn a_check_that_no_longer_passes_stops_the_resume() {
    let body = "command('test ! -e sick') as 'Healthy' readonly\ncopy(host.name, content='')\nSTOP\nshell(\"echo {{ host.name }} >>restarts\")";
    let case = stopped(rolling("", body), &[]).file("sick", "");
    resume(&case, &[]).exits(1).shows("the check `Healthy` no longer passes on b").shows("--trust-checks");
    assert_eq!(case.read("restarts"), "a\n");
    resume(&case, &["--trust-checks"]).exits(1);
    assert_eq!(case.read("restarts"), "a\nb\n");
}

#[test]
fn a_block_that_starts_again_asks_before_it_repeats_a_command() {
    let case = local("do {\nshell('echo INSERT >>trace')\nSTOP\n} always { file('tmp', state='absent') }");
    resume(&case, &[]).exits(2).shows("--unknown skip");
    resume(&case, &["--unknown", "skip"]).exits(0);
    assert_eq!(case.read("trace"), "INSERT\n");
}

#[test]
fn a_lookup_runs_once_where_it_stands() {
    let case =
        local("copy('f', content=lookup('pipe', 'echo ran >>trace; echo x') ~ host.facts.system)\nSTOP");
    resume(&case, &[]).exits(0);
    assert_eq!(case.read("trace"), "ran\n");
}

#[test]
fn a_corrected_label_changes_nothing() {
    let text = |label| {
        format!("play '{label}' {{\nhosts 'localhost'\nshell('echo once >>trace') as '{label}'\n{STOP}\n}}")
    };
    let case = local(&text("Wirte")).file(PLAYBOOK, text("Write"));
    resume(&case, &[]).exits(0).shows("replayed");
    assert_eq!(case.read("trace"), "once\n");
}

#[test]
fn a_run_whose_lock_another_has_held_meanwhile_stops() {
    let lock = "lock('job', directory='.', wait=1m)";
    let case = local(&format!("{lock}\ncopy('first', content='')\nSTOP\ncopy('last', content='')"))
        .file("rival.play", lock);
    case.rollplay(&["run", "rival.play"]).exits(0);
    resume(&case, &[]).exits(1).shows("rival.play");
    assert!(!case.path("last").exists());
}

#[test]
fn a_handler_that_failed_at_a_rescued_flush_runs_once() {
    let body = "handler 'h' { shell('echo h >>trace; false') }\ndo {\nshell('true') notify 'h'\nflush\n} rescue { debug('rescued') }";
    let case = Case::new(&format!("play 'p' {{\nhosts 'localhost'\n{body}\n}}"));
    case.run(&[]).exits(0);
    assert_eq!(case.read("trace"), "h\n");
}

#[test]
fn the_state_directory_holds_no_value_and_after_a_success_no_key() {
    let playbook = format!(
        "input url: string\ninput word: string\ntask log_in(password: secret) {{ copy('p', content=password) }}\n\
         let key = slurp('id')\ncopy('u', content=url ~ key.text)\nlog_in(word)\n{STOP}"
    );
    let given = ["-e", "url=pg://u:zebra-one@db", "-e", "word=zebra-two"];
    let case = stopped(Case::new(&playbook).file("id", "zebra-three"), &given);
    let keys = || fs::read_dir(case.path(".state/rollplay/keys")).unwrap().count();
    case.bash("grep -r zebra .state").exits(1);
    assert_eq!(keys(), 1);
    resume(&case, &[]).exits(0);
    case.bash("grep -r zebra .state").exits(1);
    assert_eq!(keys(), 0);
    case.bash("rollplay runs $(ls .state/rollplay/runs | sed s/.journal//)").exits(0).shows("copy u");
}
