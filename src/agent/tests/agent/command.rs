//! `command` and `shell`.

use std::fs;

use serde_json::json;

use crate::host::Host;

#[test]
fn words_stay_text() {
    let words = json!({"cmd": ["printf", "%s\\n", "$HOME", "a b; *", "~", ""]});
    Host::new().call("command", words).changes().has(json!({
        "rc": 0, "stdout": "$HOME\na b; *\n~", "stdout_lines": ["$HOME", "a b; *", "~"],
        "stderr": "", "stderr_lines": [], "truncated": false,
    }));
}

#[test]
fn a_failure_keeps_the_output_out_of_its_message() {
    let mut host = Host::new();
    let answer = host.shell("echo out; echo err >&2; exit 3").fails("status 3");
    assert_eq!(answer.reply.failure.as_deref(), Some("the command exited with status 3"));
    assert!(answer.has(json!({"rc": 3, "stdout": "out", "stderr_lines": ["err"]})).reply.changed);
    host.shell("kill -9 $$").fails("ended by signal 9").has(json!({"rc": -9}));
}

#[test]
fn a_program_that_cannot_start_has_an_rc() {
    let mut host = Host::new();
    host.write("plain", "");
    let missing =
        host.call("command", json!({"cmd": ["no-such-program"]})).fails("cannot run no-such-program");
    assert!(!missing.has(json!({"rc": 127, "stdout": "", "stderr_lines": []})).reply.changed);
    host.call("command", json!({"cmd": ["./plain"]})).fails("Permission denied").has(json!({"rc": 126}));
    fs::create_dir(host.path("shut")).unwrap();
    host.chmod("shut", 0);
    let shut = host.path("shut");
    let call = host.call("command", json!({"cmd": ["no-such-program"]})).env("PATH", shut);
    call.fails("No such file").has(json!({"rc": 127}));
    host.chmod("shut", 0o700);
    host.call("command", json!({"cmd": []})).fails("names no program");
    host.call("command", json!({"cmd": ["true"], "chdir": "plain"}))
        .fails("cannot change to the directory plain");
}

#[test]
fn directory_and_environment() {
    let mut host = Host::new();
    host.write("sub/bin/greet", "#!/bin/sh\necho \"$GREETING ${PWD##*/}\"\n");
    host.chmod("sub/bin/greet", 0o755);
    let programs = host.path("sub/bin");
    let call = host.call("command", json!({"cmd": ["greet"], "chdir": "~/sub"}));
    call.env("GREETING", "hi").env("PATH", programs).changes().has(json!({"stdout": "hi sub"}));
}

#[test]
fn creates_and_removes_decide_even_in_a_dry_run() {
    let mut host = Host::new();
    host.write("d[1]/a.db", "");
    host.write("d[1]/.hidden.log", "");
    let guarded = |guard: &str, path: &str| json!({"cmd": ["true"], "chdir": "d[1]", guard: path});
    for path in ["a.db", "*.db", "?.[a-d]b", "../*/a.db", "~/*/a.*", "../d[1]"] {
        let answer = host.call("command", guarded("creates", path)).dry().keeps().has(json!({"rc": 0}));
        assert!(!answer.reply.unknown);
        host.call("command", guarded("removes", path)).changes();
    }
    for path in ["b.db", "*.log", "a.db/*", "["] {
        assert!(host.call("command", guarded("creates", path)).dry().changes().reply.unknown);
        host.call("command", guarded("removes", path)).keeps();
    }
}

#[test]
fn only_a_readonly_command_runs_in_a_dry_run() {
    let mut host = Host::new();
    assert!(host.shell("touch ran").dry().changes().reply.unknown);
    assert!(!host.exists("ran"));
    host.shell("echo hi").dry().with(|request| request.readonly = true).keeps().has(json!({"stdout": "hi"}));
}

#[test]
fn stdin_is_the_scripts_own() {
    let mut host = Host::new();
    host.shell("cat\necho after").changes().has(json!({"stdout": "after"}));
    let kept = json!({"cmd": "cat\necho after", "stdin": "in", "strip_empty_ends": false});
    host.call("shell", kept).changes().has(json!({"stdout": "in\nafter\n"}));
    let large = "x".repeat(1 << 20);
    let echoed = json!({"cmd": "cat; echo .", "stdin": large, "stdin_add_newline": false});
    assert_eq!(host.call("shell", echoed).changes().text("stdout").len(), large.len() + 1);
    host.call("shell", json!({"cmd": "true", "stdin": large})).changes();
}

#[test]
fn a_script_is_in_neither_the_arguments_nor_the_environment() {
    let script = format!("cat /proc/$$/cmdline /proc/$$/environ # hunter2 {}", "x".repeat(300_000));
    let answer = Host::new().shell(&script).changes();
    assert!(answer.text("stdout").starts_with("/bin/sh\0") && !answer.text("stdout").contains("hunter2"));
}

#[test]
fn the_executable_need_not_be_a_shell() {
    let call = json!({"cmd": "any text", "executable": "cat"});
    Host::new().call("shell", call).changes().has(json!({"stdout": "any text"}));
}

#[test]
fn binary_output_and_other_line_ends() {
    let expected = json!({"stdout": "a\u{fffd}\r\nb\rc", "stdout_lines": ["a\u{fffd}", "b", "c"]});
    Host::new().shell(r"printf 'a\377\r\nb\rc\r\n\n'").changes().has(expected);
}

#[test]
fn a_daemon_that_holds_stdout_neither_hangs_the_step_nor_dies() {
    let mut host = Host::new();
    host.fifo("gate");
    host.shell("(echo alive > gate) & echo started").changes().has(json!({"stdout": "started"}));
    assert_eq!(fs::read_to_string(host.path("gate")).unwrap(), "alive\n");
}

#[test]
fn long_output_keeps_its_start_and_end() {
    let mut host = Host::new();
    let answer = host.shell("echo first; head -c 20000000 /dev/zero; echo last").changes();
    let stdout = answer.text("stdout");
    assert!(stdout.starts_with("first\n") && stdout.ends_with("last") && stdout.len() < (8 << 20) + 99);
    assert!(stdout.contains("\n[11611403 bytes of output left out]\n"));
    answer.has(json!({"truncated": true}));

    let answer = host.shell("seq 200005").changes().has(json!({"truncated": true}));
    let lines = answer.reply.fields["stdout_lines"].as_array().unwrap();
    assert_eq!(lines[99_999..100_002], ["100000", "[5 lines of output left out]", "100006"]);
}

#[test]
fn a_script_runs_by_its_first_line_and_leaves_nothing() {
    let mut host = Host::new();
    let directory = host.path("");
    for (text, printed) in [("#!/usr/bin/env sh\necho \"${0##*/} $1\"", "s.sh a b"), ("echo plain", "plain")]
    {
        let call = host.call("script", json!({"src": "files/s.sh", "args": ["a b"]}));
        let ran = call.upload("", 0o644, Some(text.as_bytes())).env("TMPDIR", &directory).changes();
        ran.has(json!({"stdout": printed, "cmd": ["files/s.sh", "a b"]}));
    }
    assert!(
        host.call("script", json!({"src": "s"}))
            .upload("", 0o644, Some(b"touch ran"))
            .dry()
            .changes()
            .reply
            .unknown
    );
    assert_eq!(host.list(), [""; 0]);
}

#[test]
fn a_shell_script_with_crlf_line_ends_is_refused() {
    let mut host = Host::new();
    for script in ["#!/bin/sh -e\r\ntouch ran\r\n", "#!/usr/bin/env bash\r\ntouch ran\r\n", "touch ran\r\n"] {
        host.call("script", json!({"src": "a"})).upload("", 0o644, Some(script.as_bytes())).refuses("CRLF");
    }
    host.call("script", json!({"src": "a"})).upload("", 0o644, Some(b"#!/bin/cat\r\n")).changes();
}

#[test]
fn a_module_never_acts_on_part_of_a_programs_answer() {
    let mut host = Host::new();
    host.write("bin/getent", "#!/bin/sh\n/usr/bin/yes a:x:1: | /usr/bin/head -c 9000000\n");
    host.chmod("bin/getent", 0o755);
    let path = host.path("bin");
    host.call("getent", json!({"database": "group"}))
        .env("PATH", path)
        .refuses("more than the limit of 8 MiB");
}
