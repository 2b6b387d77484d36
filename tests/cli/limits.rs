//! Past each limit in docs/reference/limits.md the real binary refuses in words, within a cap on its memory.

use std::fmt::Write;

use crate::case::{Case, Ran};

/// Address space in KiB. A third of it goes to stacks and arenas that are reserved and not used.
const CAP: usize = 1536 << 10;

fn capped(case: &Case, arguments: &str) -> Ran {
    case.bash(&format!("ulimit -v {CAP} && rollplay {arguments}"))
}

#[track_caller]
fn assert_refused(case: &Case, words: &str) {
    let ran = capped(case, "run site.play");
    // `check` finds some of them before the run.
    assert!(
        matches!(ran.code, Some(1 | 2)) && ran.all().contains(words),
        "{:.200}\ngave {:?}: {:.2000}",
        case.read("site.play"),
        ran.code,
        ran.all()
    );
}

fn nested(open: &str, close: &str) -> String {
    format!("{}1{}", open.repeat(2000), close.repeat(2000))
}

#[test]
fn a_playbook_is_bounded_in_size_and_depth() {
    for (playbook, words) in [
        ("debug(1)\n".repeat(1 << 20), "limit of 8 MiB"),
        (format!("debug({})", nested("{a: [", "]}")), "400 levels"),
        (format!("debug({})", nested("\"{{ ", " }}\"")), "400 levels"),
        (format!("debug({})", nested("", " | int")), "400 levels"),
        (nested("do {\n", "\n}").replace('1', "debug(1)"), "400 levels"),
    ] {
        assert_refused(&Case::new(&playbook), words);
    }
}

#[test]
fn an_expression_is_refused_before_its_value_is_made() {
    for (expression, words) in [
        ("range(10 ** 12)", "limit of 1000000 items"),
        ("range(1000) | product(repeat=9)", "limit of 1000000 items"),
        ("big * 1000", "limit of 128 MiB"),
        ("[1] * 10 ** 9", "limit of 128 MiB"),
        ("[big] * 1000", "limit of 128 MiB"),
        (&format!("\"{}\"", "{{ big }}".repeat(300)), "limit of 128 MiB"),
        ("big | list", "limit of 128 MiB"),
        ("big | replace('x', big)", "limit of 128 MiB"),
        ("big | regex_replace('x', big)", "limit of 128 MiB"),
        ("big | wordwrap(1)", "limit of 128 MiB"),
        ("range(1000) | join(big)", "limit of 128 MiB"),
        ("range(9999) | map('center', 999999)", "limit of 128 MiB"),
        ("('{0:99999}' * 99999).format(1)", "limit of 128 MiB"),
        ("('{0}' * 999).format(big)", "limit of 128 MiB"),
        ("('%255Y' * 999999) | strftime", "limit of 128 MiB"),
        ("range(10001) | batch(1) | unique", "limit of 10000"),
        ("(big ~ big) | from_json", "limit of 16 MiB"),
        ("('[' * 99999) | from_json", "recursion limit"),
        ("('- ' * 99999) | from_yaml", "levels deep"),
        ("lookup('pipe', 'yes')", "limit of 16 MiB"),
        ("lookup('file', '/dev/zero')", "limit of 16 MiB"),
    ] {
        let playbook = format!("let big = 'x' * 10 ** 7\nlet made = {expression}");
        assert_refused(&Case::new(&playbook), words);
    }
}

#[test]
fn a_value_cannot_grow_without_end_in_a_loop() {
    for (first, next, words) in [
        ("'x'", "x ~ x", "limit of 128 MiB"),
        ("'x'", "\"{{ x }}{{ x }}\"", "limit of 128 MiB"),
        ("'x' * 99999", "[x, x]", "limit of 128 MiB"),
        ("'x' * 99999 secret", "{a: x, b: x}", "limit of 128 MiB"),
        ("1", "[x]", "limit of 128 levels"),
    ] {
        let playbook =
            format!("set x = {first}\nfor i in range(999) {{\nlet x = host.vars.x\nset x = {next}\n}}");
        assert_refused(&Case::new(&playbook), words);
    }
}

#[test]
fn a_value_that_holds_itself_is_refused_where_it_is_written_out() {
    for reading in [
        "debug(host.vars)",
        "let text = \"{{ host.vars }}\"",
        "let text = host.vars ~ ''",
        "copy('out', content=host.vars)",
        "let same = host.vars == host.vars.all",
    ] {
        assert_refused(&Case::new(&format!("set all = host.vars\n{reading}")), "limit of 128 levels");
    }
}

#[test]
fn a_template_is_bounded_in_output_and_work() {
    for (template, words) in [
        ("{% set a = 'x' * 999999 %}{% for i in range(9999) %}{{ a }}{% endfor %}", "limit of 128 MiB"),
        ("{% for i in range(9999) %}{% set a = 'x' * 9999999 %}{% endfor %}", "limit of 20000000 steps"),
        (&format!("{{{{ {} }}}}", nested("[", "]")), "limit"),
        ("{% include 't.j2' %}", "recursion limit"),
    ] {
        assert_refused(&Case::new("template('out', src='t.j2')").file("t.j2", template), words);
    }
}

#[test]
fn an_inventory_is_bounded() {
    let aliases = (1..30).fold("a0: &a0 x\n".to_owned(), |mut text, level| {
        writeln!(text, "a{level}: &a{level} [{}]", format!("*a{}, ", level - 1).repeat(9)).unwrap();
        text
    });
    let many: Vec<_> = (0..2000).map(|index| format!("v{index}=1")).collect();
    for (file, text, words) in [
        ("inventory.ini", "h[0:999999999999]".to_owned(), "more than 100000 hosts"),
        ("inventory.ini", "h[1:9999][1:9999]".into(), "more than 100000 hosts"),
        ("inventory.ini", "h[1:100000]\n".repeat(11), "more than 1000000 hosts"),
        (
            "inventory.ini",
            format!("h[1:9999] {}\nh[1:9999] a=1", many.join(" ")),
            "more than 1000000 variables",
        ),
        ("inventory.ini", "\n".repeat(17 << 20), "limit of 16 MiB"),
        ("group_vars/all.yml", aliases, "aliases add more than"),
        ("group_vars/all.yml", format!("a:\n{}", "- ".repeat(20_000)), "100 levels"),
        ("group_vars/all.json", nested("{\"a\":", "}"), "100 levels"),
    ] {
        assert_refused(&Case::new("debug(1)").file(file, text), words);
    }
}

#[test]
fn a_special_file_is_refused_wherever_a_file_is_read() {
    let case = Case::new("debug(1)");
    case.bash("mkfifo fifo && ln -s loop loop").exits(0);
    let files = [("/dev/zero", "limit of 16 MiB"), ("fifo", "nothing writes to"), ("loop", "symbolic links")];
    std::thread::scope(|scope| {
        for (index, place) in [
            "run FILE",
            "run site.play -i FILE",
            "run site.play -e @FILE",
            "run site.play -l @FILE",
            "run site.play --vault-password-file FILE",
            "run <(echo \"debug(lookup('file', '$PWD/link.play'))\")",
        ]
        .into_iter()
        .enumerate()
        {
            let case = &case;
            scope.spawn(move || {
                for (file, words) in files {
                    let link = format!("link{index}.play");
                    case.bash(&format!("ln -sfn {file} {link}")).exits(0);
                    let ran = capped(case, &place.replace("FILE", file).replace("link.play", &link));
                    assert!(matches!(ran.shows(words).code, Some(1 | 2)));
                }
            });
        }
    });
    for (file, words) in
        [("/dev/zero", "neither a regular file"), ("fifo", "neither a regular file"), ("loop", "links to")]
    {
        let case = Case::new("input source: string\ncopy('out', src=source)");
        case.bash("mkfifo fifo && ln -s loop loop").exits(0);
        capped(&case, &format!("run site.play -e source={file}")).exits(1).shows(words);
    }
}

#[test]
fn a_template_or_a_library_is_a_regular_file() {
    for playbook in [
        "template('out', src='/dev/stdin')",
        "let path = 'input.play'\ndebug(lookup('template', path))",
        "template('out', src='including.j2')",
        "use './input.play' as library",
    ] {
        let case = Case::new(playbook).file("including.j2", "{% include '/dev/stdin' %}");
        // Nothing ever comes through this pipe, and it is never closed.
        let checked =
            case.bash("ln -s /dev/stdin input.play; mkfifo fifo; timeout 60 $0 check site.play <>fifo");
        checked.exits(1).shows("it is not a regular file");
    }
    let case = Case::new("input source: string\ntemplate('out', src=source)");
    case.bash("echo text | rollplay run site.play -e source=/dev/stdin").exits(1).shows("not a regular file");
    assert!(!case.path("out").exists());
}

#[test]
fn templates_with_computed_paths_share_the_names_that_they_see() {
    let mut playbook = "input path: string\nplay 'p' {\nhosts 'all'\n".to_owned();
    for index in 0..1500 {
        writeln!(playbook, "let a{index} = template('o', src=path)\nlet b{index} = lookup('vars', path)")
            .unwrap();
    }
    // With a list of its own for each, this took 500 MiB.
    Case::new(&(playbook + "}")).bash("ulimit -d $((400 << 10)) && rollplay check site.play").exits(0);
}

#[test]
fn a_pipe_that_is_written_to_is_read_like_a_file() {
    let case = Case::new("debug([groups.all, inventory.a.vars.x])");
    case.bash("rollplay run site.play -i <(sleep 1.2; echo a) -e @<(echo x: 1)")
        .exits(0)
        .shows(r#"[["a"],1]"#);
}

#[test]
fn a_pipe_lookup_is_ended_with_all_that_it_started_and_waits_for_no_daemon() {
    let case = Case::new("debug(lookup('pipe', '(sleep 600 & echo $! > pid; wait); echo late', timeout=1s))");
    case.run(&[]).exits(1).shows("ran past its `timeout` of 1s");
    let state =
        std::fs::read_to_string(format!("/proc/{}/stat", case.read("pid").trim())).unwrap_or_default();
    assert!(!state.contains(") S ") && !state.contains(") T "), "{state}");

    let case = Case::new("debug(lookup('pipe', 'sleep 600 & echo $!'))");
    let daemon = case.json(&[]).exits(0).said("localhost").concat();
    case.bash(&format!("kill {daemon}")).exits(0);
}
