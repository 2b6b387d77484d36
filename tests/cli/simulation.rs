//! `rollplay test`.

use serde_json::Value as Json;

use crate::case::{Case, PLAYBOOK, Ran};

const RESTART: &str = "service('app', state='restarted')";
const CHECK: &str = "uri('http://localhost:8080/health') retries 3";

fn play(body: &str) -> Case {
    Case::new(&format!("play 'Roll' {{\nhosts 'web'\n{body}\n}}\n"))
        .file("inventory.ini", "[web]\na zone=x\nb zone=x\nc zone=y\nd zone=y\n")
}

fn explore(case: &Case, flags: &[&str]) -> Ran {
    case.rollplay(&[&["test", PLAYBOOK], flags].concat())
}

fn test(case: Case, body: &str) -> Ran {
    let text = format!("test 'it' {{\ninventory {{web: ['a', 'b', 'c']}}\n{body}\n}}\n");
    case.file("site.test.play", text).rollplay(&["test"])
}

fn report(ran: &Ran) -> Json {
    serde_json::from_str(ran.stdout.lines().next().unwrap()).unwrap()
}

#[test]
fn mistakes_are_found_with_no_test_and_their_corrections_pass() {
    let (mut found, mut all) = (0, 0);
    for pair in include_str!("fixtures/rollout_mistakes.txt").split("\n--- ").skip(1) {
        let (name, bodies) = pair.split_once('\n').unwrap();
        let (wrong, right) = bodies.split_once("\n===\n").unwrap();
        let (wrong, right) = (explore(&play(wrong), &[]), explore(&play(right), &[]));
        let is_found = !name.starts_with("missed:");
        assert_eq!(
            (wrong.code, right.code),
            (Some(is_found.into()), Some(0)),
            "{name}\n{}{}",
            wrong.all(),
            right.all()
        );
        wrong.hides("no mock").hides("not explored");
        (found, all) = (found + usize::from(is_found), all + 1);
    }
    assert!(include_str!("../../docs/write/test.md").contains(&format!("{found} of {all}")));
}

#[test]
fn a_story_replays_by_the_command_that_it_prints() {
    let case = play(&format!("serial 1\n{RESTART}\n{CHECK} ignore_errors"));
    let ran = explore(&case, &[]);
    ran.exits(1)
        .shows("a, b are down at once")
        .shows("FAULT: the service does not come back")
        .shows("site.play:5");
    let command = ran.stdout.lines().find_map(|line| line.trim().strip_prefix("To replay: ")).unwrap();
    case.bash(command).exits(1).shows("a, b are down at once");
    explore(&case, &["--replay", "fail:a:2"])
        .exits(0)
        .shows("FAULT: the step fails")
        .shows("The run exits 0.");
    explore(&case, &["--replay", "fail:a:99"]).exits(1).shows("no run reaches the fault");
    explore(&case, &["--replay", "melt"]).exits(2);
}

#[test]
fn hosts_that_are_alike_are_explored_once_unless_the_playbook_names_one() {
    let runs = |body: &str, hosts: &str| {
        let case = play(&format!("serial 1\n{RESTART}\n{CHECK}\n{body}")).hosts(&[hosts]);
        report(explore(&case, &["--format", "json"]).exits(0))["explored"][0]["runs"].as_u64().unwrap()
    };
    assert_eq!(runs("", "h[1:3]"), runs("", "h[1:30]"));
    assert!(runs("debug('x') when host.name == 'h7'", "h[1:30]") > runs("", "h[1:30]"));
}

#[test]
fn of_reads_in_a_row_only_the_first_gets_a_kill() {
    let runs = |body: &str| {
        let case = play(body).hosts(&["a"]);
        report(explore(&case, &["--format", "json"]).exits(0))["explored"][0]["runs"].as_u64().unwrap()
    };
    // One run has no fault. A step may also fail, lose its host or meet Ctrl-C.
    assert_eq!(runs("stat('/a')\nstat('/b')\nstat('/c')"), 1 + 3 * 3 + 1);
    assert_eq!(runs("stat('/a')\ncommand('b')\nstat('/c')"), 1 + 3 * 3 + 3);
}

#[test]
fn two_faults_find_what_one_cannot() {
    let undo = format!("do {{\npackage('app')\n}} rescue {{\ncommand('undo')\n{RESTART}\n}}");
    let case = play(&format!("serial 1\n{undo}"));
    explore(&case, &[]).exits(0);
    explore(&case, &["--faults", "2", "--seed", "5"])
        .exits(1)
        .shows("combinations of faults")
        .shows("--seed 5");
}

#[test]
fn mocks_see_the_tests_names_keep_state_and_fall_through() {
    let case = play("serial 1\nlet now = command('count') readonly\ntemplate(dest='/x', src='x.j2', vars={n: now.stdout})").file("x.j2", "n={{ n }}");
    let body = "mock command {\nset seen = host.vars.seen | default(0) + 1\nyield {stdout: '' ~ host.vars.seen}\n}\n\
        let first = playbook('./site.play')\nassert(first.changed == ['a', 'b', 'c'] and first.steps.b[1].args.content == 'n=1')\n\
        let bad = 'b'\nmock command { fail('no') when host.name == bad }\n\
        let second = playbook('./site.play')\nassert([second.exit_code, second.failed, second.state.a.seen] == [1, ['b'], 2])";
    test(case, body).exits(0);
}

#[test]
fn lookups_facts_and_prompts_are_mocked_and_nothing_runs() {
    let body = "let said = lookup('pipe', 'touch ran')\nlet typed = pause(prompt='sure?')\ndebug([said, host.facts.os_family, typed.user_input] | join)\nshell('touch ran')";
    let case = play(body);
    explore(&case, &[]).exits(1).shows("mock pipe");
    assert!(!case.path("ran").exists() && !case.path(".state").exists());
    let mocks = "mock lookup { yield args.name }\nmock pause { yield {user_input: '!'} }\n";
    test(play(body), &format!("{mocks}explore('./site.play')"))
        .exits(1)
        .shows("mock facts { yield {os_family: ");
    let run = "mock facts { yield {os_family: 'X'} }\nlet outcome = playbook('./site.play')\nassert('pipeX!' in outcome.output)";
    test(case, &format!("{mocks}{run}")).exits(0);
}

#[test]
fn what_cannot_be_explored_says_where_it_stopped() {
    let guarded = play("let got = command('cat x') readonly\ndebug(got.stdout | default('none'))");
    explore(&guarded, &[]).exits(1).shows("site.play:4").shows("mock command { yield {stdout: ");
    explore(&play("fail('always')\ncommand('x')"), &[]).exits(1).shows("the rest is not explored");
    explore(&Case::new("debug(1)"), &[]).exits(2).shows("runs no step");
    let script = play("command('x')").program_file("hosts.sh", "#!/bin/sh\ntouch ran\n");
    explore(&script, &["-i", "hosts.sh"]).exits(2).shows("a test runs none");
}

#[test]
fn a_test_must_pass_for_both_values_of_an_unmocked_boolean() {
    let case = || play("let found = stat('/x')\ncommand('make') when not found.exists");
    let body = "let outcome = playbook('./site.play')\nassert(outcome.changed == [])";
    test(case(), body).exits(1).shows("With `exists` false");
    test(case(), &format!("mock stat {{ yield {{exists: true}} }}\n{body}")).exits(0);
}

#[test]
fn mistakes_in_a_test_are_errors_with_their_place() {
    for (body, code, message) in [
        ("mock servise { }\nexplore('./site.play')", 2, "did you mean `service`?"),
        ("mock uri { yield {staus: 200} }\nexplore('./site.play')", 2, "has no field `staus`"),
        ("mock uri { yield {status: 'ok'} }\nexplore('./site.play')", 2, "expected a number"),
        ("mock uri { command('x') }\nexplore('./site.play')", 2, "cannot be in a `mock`"),
        ("mock debug { }\nexplore('./site.play')", 2, "cannot be mocked"),
        ("playbook('./site.play')", 2, "asserts nothing"),
        ("mock uri { yield {status: args.url} }\nexplore('./site.play')", 1, "expected a number"),
        ("mock uri { yield {status: args.uri} }\nexplore('./site.play')", 1, "has no key `uri`"),
        ("explore('./gone.play')", 1, "cannot read"),
        ("explore('./site.play', inputs={nope: 1})", 1, "has no input `nope`"),
    ] {
        test(play(CHECK), body).exits(code).shows(message).shows("site.test.play:");
    }
    play("explore('./site.play')").check().exits(1).shows("belongs in a `test`");
}

#[test]
fn functions_tasks_and_flows_are_called_directly() {
    let library = "fn twice(n: int) -> int { yield 2 * n }\ntask read() -> string {\nlet got = command('x')\nyield got.stdout\n}\n\
        flow all() {\nplay 'p' {\nhosts 'web'\nread()\n}\n}";
    let text = "use './site.play'\nmock command { yield {stdout: host.name} }\ntest 'it' {\ninventory {web: {a: {port: 1}}}\n\
        let here = site.read()\nlet there = site.all()\nassert([site.twice(2), here, there] == [4, 'localhost', {a: 'a'}])\n}";
    Case::new(library).file("site.test.play", text).rollplay(&["test"]).exits(0);
}

#[test]
fn results_come_as_json_and_as_junit_and_names_stay_text() {
    let text = "test \"<a> & \\x1b[31m\" { assert(1 + 1 == 3) }\ntest 'fine' { assert(true) }";
    let case = Case::new("").file("x.test.play", text);
    assert_eq!(report(case.rollplay(&["test", "--format", "json"]).exits(1))["passed"], false);
    case.rollplay(&["test", "--format", "junit"])
        .exits(1)
        .shows(r#"tests="2" failures="1""#)
        .shows("&lt;a&gt; &amp;")
        .hides("\x1b");
    case.rollplay(&["test", "--only", "fine"]).exits(0);
    case.rollplay(&["test", "--only", "other"]).exits(2);
    Case::new("").rollplay(&["test"]).exits(2).shows("no *.test.play");
}

#[test]
fn the_new_words_stay_free_as_names() {
    let text = "task test() { debug(1) }\ntask mock() { debug(2) }\ntask per(n: int) { debug(n) }\ntask invariant() { debug(4) }\n\
        input by: int = 1\nplay 'p' {\nhosts 'web'\nserial by\ntest()\nmock()\n  per(3)\ninvariant()\n}";
    assert_eq!(Case::new(text).hosts(&["a"]).json(&[]).exits(0).said("a"), ["1", "2", "3", "4"]);
}

/// The library on disk, with one piece of a file taken out.
fn upgrade_without(file: &str, piece: &str) -> Ran {
    let case = Case::new("");
    let checkout = env!("CARGO_MANIFEST_DIR");
    let copy = format!(
        r#"cp -r "{checkout}"/{{stdlib,playbooks}} . && sed -i 's,use "std/,use "../stdlib/,' playbooks/upgrade*"#
    );
    case.bash(&copy).exits(0);
    let text = case.read(file);
    assert!(text.contains(piece));
    case.file(file, text.replace(piece, "")).rollplay(&[
        "test",
        "playbooks/upgrade_etcd.test.play",
        "--faults",
        "0",
    ])
}

#[test]
fn the_upgrades_tests_fail_without_its_gate_its_turns_or_its_rollback() {
    let gate = "member.require_quorum(config, peer=cluster.peer())";
    for (file, piece) in [("stdlib/etcd/preflight.play", gate), ("stdlib/etcd.play", "serial 1")] {
        upgrade_without(file, piece).exits(1).shows("\"the quorum holds\" does not hold");
    }
    upgrade_without("stdlib/etcd/upgrade.play", "roll_back_and_fail(state, error.message, was_stopped=true)")
        .exits(1)
        .shows("is rolled back");
}

#[test]
fn every_shipped_playbook_has_tests() {
    for playbook in glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/playbooks/*.play")).unwrap().flatten() {
        assert!(
            playbook.to_string_lossy().ends_with(".test.play")
                || playbook.with_extension("test.play").exists(),
            "{playbook:?}"
        );
    }
}

#[test]
fn the_manuals_tests_pass() {
    for page in
        [include_str!("../../docs/write/test.md"), include_str!("../../docs/start/getting-started.md")]
    {
        let blocks = page.split("\n```").filter_map(|block| block.strip_prefix("play check\n"));
        let named = blocks.filter_map(|text| Some((text.strip_prefix("# ")?.split_once('\n')?.0, text)));
        let case = named.fold(Case::new(""), |case, (name, text)| case.file(name, text));
        case.rollplay(&["test"]).exits(0);
    }
}

#[test]
fn only_the_facts_that_are_read_are_explored_both_ways() {
    let explored = |fact: &str| {
        let body = "mock facts { yield {pkg_mgr: 'apt'} }\nexplore('./site.play')";
        test(play(&format!("ping() when host.facts.{fact}\nping()")), body)
    };
    explored("pkg_mgr == 'apt'").exits(0).hides("combinations");
    explored("fips").exits(0).shows("2 combinations");
}
