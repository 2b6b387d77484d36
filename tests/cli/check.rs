use std::fmt::Write;

use crate::case::Case;

/// Each playbook with what `check` says of it, to be read like prose.
pub fn verdicts(playbooks: &[&str]) -> String {
    let mut out = String::new();
    for playbook in playbooks {
        let _ = writeln!(out, "{playbook}\n{}", Case::new(playbook).check().exits(1).stderr);
    }
    out
}

fn in_play(body: &str) -> String {
    format!("play \"p\" {{\n  hosts \"all\"\n  {body}\n}}")
}

#[test]
fn syntax_errors() {
    insta::assert_snapshot!(verdicts(&[
        "debug(\"open)",
        "debug(\"a\"\ndebug(\"b\")",
        "if true {\n  debug(1)",
        "if true { }\nelse { }",
        "do { }\nrescue { }",
        "debug(1) whne true",
        "debug(1)\nwhen true",
        "x = 1",
        "file(\"f\", mode=0644)",
        "debug(3.5.1)",
        "pause(10sec)",
        "debug(1 if true)",
        "debug(1 +)",
        "file(\"f\", state: \"touch\")",
        "debug(1) when {{ ready }}",
        "command(\"docker ps --format {{.ID}}\")",
        "debug(“x”)",
        "input size = 3",
        &in_play("debug(1)\n  serial 1"),
    ]));
}

#[test]
fn unknown_names() {
    insta::assert_snapshot!(verdicts(&[
        "let count = 1\ndebug(cuont)",
        "if true { let inner = 1 }\ndebug(inner)",
        "debug(inventory_hostname)",
        "comand(\"true\")",
        "debug(1 | defualt(2))",
        "debug(1 | defined)",
        "input n: integer",
        "let r = command(\"true\")\ntask t() { debug(r) }",
        "let r = command(\"true\")\nlet r = command(\"true\")",
        "task when() { }",
        "builtin.cpy(\"/a\")",
        "task a() { b() }\ntask b() { a() }",
        "use \"std/nothing\"",
        "use \"./site.play\"",
        "debug(stat(\"/\").exists)",
        &in_play("handler \"restart\" { }\n  command(\"true\") notify \"restrat\""),
    ]));
}

#[test]
fn bad_arguments() {
    insta::assert_snapshot!(verdicts(&[
        "package(\"etcd\", ensure=\"latest\")",
        "service(\"etcd\", state=\"restartd\")",
        "file(\"f\", moed=\"0644\")",
        "file(\"f\", mode=644)",
        "file(state=\"touch\")",
        "copy(\"f\", src=\"a\", content=\"b\")",
        "copy(\"f\", \"a\")",
        "replace(\"f\", regexp='(')",
        "stat(\"f\", when=true)",
        "task t(size: int) { }\nt(\"big\")\nt()\nt(1, sise=2)",
        "let line = \"ls -l\"\ncommand(line)",
        "command(\"ls | wc\")",
        "shell(\"echo `ls {{ run.id }}`\")",
        "debug(1) when \"yes\"",
        "debug(1) timeout \"soon\"",
        &in_play("serial 0"),
    ]));
}

#[test]
fn misplaced_statements() {
    insta::assert_snapshot!(verdicts(&[
        "barrier",
        "play \"p\" { }",
        "do {\n  yield 1\n  debug(1)\n}",
        "do { } readonly",
        "task t() { play \"p\" { hosts \"all\" } }",
        &in_play("window 2\n  barrier"),
        &in_play("let s = stat(\"f\")\n  if s.exists { barrier }"),
        &format!(
            "task meet(now: bool) {{ if now {{ barrier }} }}\n{}",
            in_play("meet(true)\n  meet(host.name == \"a\")")
        ),
        &format!("task t() {{ debug(1) throttle 1 }}\n{}", in_play("t() throttle 2")),
    ]));
}

#[test]
fn a_barrier_cannot_be_where_it_could_hang() {
    for body in [
        "do { barrier } once",
        "do { barrier } throttle 1",
        "do { } rescue { barrier }",
        "do { } always { barrier }",
        "handler 'h' { barrier }",
        "for g in host.groups { barrier }",
    ] {
        Case::new(&in_play(body)).check().exits(1).shows("could hang");
    }
    Case::new(&in_play("let s = stat('f') once\nfor i in [1] { if s.exists { barrier } }")).check().exits(0);
}

#[test]
fn modifier_words_may_name_variables() {
    let playbook = "let retries = 1\nlet delay = 1ms\nlet when = true\nlet secret = 2\ndebug(secret) when when retries retries delay delay";
    assert_eq!(Case::new(playbook).json(&[]).exits(0).said("localhost"), ["2"]);
}

#[test]
fn run_does_nothing_if_check_fails() {
    let case = Case::new("command('touch ran')\ndebug(nope)\ndebug(neither)");
    case.run(&[]).exits(2).shows("unknown name `nope`").shows("unknown name `neither`");
    assert!(!case.path("ran").exists());
}

#[test]
fn check_takes_directories_an_inventory_and_json() {
    let case = Case::new("play 'p' { hosts 'wbe' }").file("more/bad.play", "debug(\n  x)").hosts(&["a"]);
    case.check().exits(0);
    case.rollplay(&["check", "site.play", "-i", "inventory.ini"]).exits(1).shows("did you mean `web`?");
    case.rollplay(&["check", "absent.play"]).exits(2);
    let found: serde_json::Value =
        serde_json::from_str(&case.rollplay(&["check", ".", "--format", "json"]).exits(1).stdout).unwrap();
    assert_eq!(
        (&found[0]["code"], &found[0]["location"]["line"], found.get(1)),
        (&"unknown-name".into(), &2.into(), None)
    );
}

#[test]
fn check_runs_no_lookup() {
    let case = Case::new("input id: int\nplay 'p' {\nhosts 'web'\ndebug(id)\n}").hosts(&["a"]);
    let case = case.file("group_vars/web.yml", "id: \"{{ lookup('pipe', 'touch ran; echo 7') }}\"");
    case.rollplay(&["check", "site.play", "-i", "inventory.ini"]).exits(0);
    assert!(!case.path("ran").exists());
    assert_eq!(case.json(&[]).exits(0).said("a"), ["7"]);
}

#[test]
fn absurd_nesting_is_refused_not_crashed_on() {
    let calls = (0..2000)
        .fold("task t2000() { }\n".to_owned(), |text, n| text + &format!("task t{n}() {{ t{}() }}\n", n + 1));
    let deep = [
        format!("debug({}1{})", "(".repeat(100_000), ")".repeat(100_000)),
        format!("debug({}1)", "1 + ".repeat(50_000)),
        format!("debug({}true)", "not ".repeat(50_000)),
        "do {".repeat(5000) + &"}".repeat(5000),
        calls,
    ];
    for playbook in deep {
        Case::new(&playbook).check().exits(1).shows("deep");
    }
    let deepest = format!(
        "{}debug({}1){}",
        "do {".repeat(190),
        "1 + ".repeat(190),
        "} retries 1 ignore_errors ".repeat(190)
    );
    assert_eq!(Case::new(&deepest).json(&[]).exits(0).said("localhost"), ["191"]);
}

#[test]
fn without_a_path_the_current_directory_is_checked() {
    Case::new("debug(nothing)").rollplay(&["check"]).exits(1).shows("checked 1 file: 1 error");
}
