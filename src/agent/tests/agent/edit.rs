//! `lineinfile` and `replace`.

use std::fs;

use serde_json::{Value, json};

use crate::host::Host;

/// Each case is the arguments, the text before and the text after.
#[track_caller]
pub fn check(module: &str, cases: &[(Value, &str, &str)]) {
    let mut host = Host::new();
    for (args, before, after) in cases {
        eprintln!("{args} on {before:?}");
        host.write("f", before);
        let call = host
            .call(module, args.clone())
            .with(|request| drop(request.args.insert("path".into(), "f".into())));
        if before == after {
            call.keeps();
        } else {
            assert_eq!(call.converges().diffs(), [(*before, *after)]);
        }
        assert_eq!(host.read("f"), *after);
    }
}

#[test]
fn a_line_replaces_its_match() {
    check(
        "lineinfile",
        &[
            (json!({"regexp": "^a=", "line": "a=3"}), "a=1\na=2\nb\n", "a=1\na=3\nb\n"),
            (json!({"regexp": "^a=", "line": "a=3", "firstmatch": true}), "a=1\na=2\n", "a=3\na=2\n"),
            (json!({"regexp": r"^a\s", "line": r"a \1"}), "a\n", "a \\1\n"),
            (json!({"regexp": "^x", "line": "a"}), "a\nb\n", "a\nb\n"),
            (json!({"search_string": "[a]", "line": "[a] new"}), "[a] old\na\n", "[a] new\na\n"),
            (json!({"regexp": r"^(?P<k>\w+)=.*", "line": r"\g<k>=2", "backrefs": true}), "a=1\n", "a=2\n"),
            (json!({"regexp": "^(x)", "line": r"\1", "backrefs": true}), "a\n", "a\n"),
            (json!({"regexp": "^a", "line": "a\nb"}), "a1\nc\n", "a\nb\nc\n"),
        ],
    );
}

#[test]
fn a_new_line_goes_where_it_is_told() {
    let text = "s\n1\ns\n2\n";
    check(
        "lineinfile",
        &[
            (json!({"line": "n"}), text, "s\n1\ns\n2\nn\n"),
            (json!({"line": "n", "insertafter": "^s"}), text, "s\n1\ns\nn\n2\n"),
            (json!({"line": "n", "insertafter": "^s", "firstmatch": true}), text, "s\nn\n1\ns\n2\n"),
            (json!({"line": "n", "insertbefore": "^s$"}), text, "s\n1\nn\ns\n2\n"),
            (json!({"line": "n", "insertbefore": "BOF"}), text, "n\ns\n1\ns\n2\n"),
            (json!({"line": "n", "insertbefore": "absent"}), text, "s\n1\ns\n2\nn\n"),
            (json!({"line": "n", "insertafter": "EOF"}), "EOF\na\n", "EOF\na\nn\n"),
            (json!({"line": "1", "insertafter": "2"}), text, text),
            (json!({"line": "n"}), "", "n\n"),
            (json!({"line": ""}), "a\n", "a\n\n"),
            (json!({"line": "n\nm\n"}), "n\n", "n\nn\nm\n"),
        ],
    );
}

#[test]
fn lines_are_removed() {
    check(
        "lineinfile",
        &[
            (json!({"state": "absent", "regexp": "^a"}), "a1\nb\na2", "b\n"),
            (json!({"state": "absent", "line": "a"}), "a\r\nab\r\n", "ab\r\n"),
            (json!({"state": "absent", "search_string": "."}), "a.b\nc\n", "c\n"),
            (json!({"state": "absent", "line": "x"}), "a", "a"),
        ],
    );
}

#[test]
fn line_ends_are_kept() {
    check(
        "lineinfile",
        &[
            (json!({"regexp": "1$", "line": "b"}), "a1\r\nc\n", "b\r\nc\n"),
            (json!({"line": "c"}), "a\r\nb", "a\r\nb\r\nc\r\n"),
            (json!({"line": "c", "insertbefore": "BOF"}), "a\r\nb", "c\r\na\r\nb"),
            (json!({"line": "b"}), "a\nb", "a\nb"),
            (json!({"regexp": "^a=", "line": "a=2"}), "\u{feff}a=1\r\n", "\u{feff}a=2\r\n"),
            (json!({"line": "n", "insertbefore": "BOF"}), "\u{feff}a\n", "\u{feff}n\na\n"),
        ],
    );
    check(
        "replace",
        &[
            (json!({"regexp": "^a=.*$", "replace": r"b=2\nc=3"}), "a=1\r\nz\r\n", "b=2\r\nc=3\r\nz\r\n"),
            (json!({"regexp": r"\r$"}), "a\r\nb\r\n", "a\nb\n"),
            (json!({"regexp": "^a", "replace": "b"}), "\u{feff}a\n", "\u{feff}b\n"),
            (json!({"regexp": r"^\ufeff"}), "\u{feff}a\n", "a\n"),
        ],
    );
}

#[test]
fn matches_are_replaced_within_their_section() {
    let text = "x\n<a>\nx\n</a>\nx\n</a>\nx\n";
    check(
        "replace",
        &[
            (json!({"regexp": r"^(\w+)=(\d)$", "replace": r"\2:\1"}), "a=1\nb=2", "1:a\n2:b"),
            (json!({"regexp": "a", "replace": "a"}), "a", "a"),
            (json!({"regexp": "x", "after": "<a>"}), text, "x\n<a>\n\n</a>\n\n</a>\n\n"),
            (json!({"regexp": "x", "before": "</a>"}), text, "\n<a>\n\n</a>\n\n</a>\nx\n"),
            (json!({"regexp": "x", "after": "<a>", "before": "</a>"}), text, "x\n<a>\n\n</a>\nx\n</a>\nx\n"),
            (json!({"regexp": "x", "after": "absent"}), text, text),
            (json!({"regexp": "x", "after": "</a>", "before": "<a>"}), text, text),
        ],
    );
}

#[test]
fn a_link_and_bytes_that_are_not_utf8_survive() {
    let odd = [&b"\xff\xc3 "[..], "\u{10fec3}\u{10fea9}\n".as_bytes()].concat();
    for (module, field) in [("lineinfile", "line"), ("replace", "replace")] {
        let mut host = Host::new();
        host.write("dir/real", [&odd[..], b"k=\xe9\n"].concat());
        host.symlink("link", "dir/real");
        host.call(module, json!({"path": "link", "regexp": "^k=.$", field: "k=new"})).converges();
        assert_eq!(fs::read(host.path("dir/real")).unwrap(), [&odd[..], b"k=new\n"].concat());
        assert!(host.metadata("link").is_symlink());
    }
}

#[test]
fn yedit_keeps_a_link_odd_bytes_and_each_lines_end() {
    let mut host = Host::new();
    host.symlink("link", "real");
    for (before, after) in [
        (&b"# caf\xe9\r\na: \xff\r\nk: old\r\n"[..], &b"# caf\xe9\r\na: \xff\r\nk: new\r\n"[..]),
        (b"a: \"\xff\"\nk: old\r\nz: 1", b"a: \"\xff\"\nk: new\r\nz: 1"),
        (b"a: 1\nz: \xe9\r\n", b"a: 1\nz: \xe9\r\nk: new\n"),
    ] {
        host.write("real", before);
        host.call("yedit", json!({"path": "link", "key": "k", "value": "new"})).converges();
        assert_eq!(fs::read(host.path("real")).unwrap(), after);
        assert!(host.metadata("link").is_symlink());
    }
}

#[test]
fn a_missing_file() {
    let mut host = Host::new();
    host.call("replace", json!({"path": "f", "regexp": "a"})).refuses("f does not exist");
    host.call("lineinfile", json!({"path": "f", "line": "a"})).refuses("set create=true");
    host.call("lineinfile", json!({"path": "f", "line": "a", "state": "absent", "create": true})).keeps();
    host.call("lineinfile", json!({"path": "d/f", "line": "a", "create": true, "mode": "0600"})).converges();
    assert_eq!((host.read("d/f"), host.mode("d"), host.mode("d/f")), ("a\n".into(), 0o755, 0o600));
}

#[test]
fn bad_arguments() {
    let mut host = Host::new();
    host.write("f", "a\n");
    host.call("replace", json!({"path": "f", "regexp": "("}))
        .refuses("bad `regexp`: a closing `)` is missing");
    host.call("replace", json!({"path": "f", "regexp": "z", "replace": r"\1"})).refuses("no group `1`");
    host.call("replace", json!({"path": ".", "regexp": "a"})).refuses("is a directory");
    host.call("lineinfile", json!({"path": "f", "regexp": "a"})).refuses("`line` is missing");
    host.call("lineinfile", json!({"path": "f", "line": "b", "backrefs": true})).refuses("needs `regexp`");
    host.call("lineinfile", json!({"path": "f", "line": "b", "insertafter": "["}))
        .refuses("bad `insertafter`");
}

#[test]
fn no_module_edits_utf_16() {
    let mut host = Host::new();
    let units = || "[a]\r\nключ = значение\r\n".encode_utf16();
    let little: Vec<_> = units().flat_map(u16::to_le_bytes).collect();
    let big: Vec<_> = units().flat_map(u16::to_be_bytes).collect();
    let wider = units().flat_map(|unit| u32::from(unit).to_le_bytes()).collect();
    for bytes in [[&[0xFF, 0xFE], &little[..]].concat(), vec![0xFE, 0xFF], little, big, wider] {
        host.write("f", bytes);
        for (module, args) in [
            ("lineinfile", json!({"path": "f", "line": "b"})),
            ("blockinfile", json!({"path": "f", "block": "b"})),
            ("replace", json!({"path": "f", "regexp": "a", "replace": "bc", "encoding": "latin-1"})),
            ("ini_file", json!({"path": "f", "section": "a", "option": "b", "value": "c"})),
            ("yedit", json!({"path": "f", "key": "b", "value": "c"})),
        ] {
            host.call(module, args).refuses("it is UTF-16 or UTF-32");
        }
    }
}

#[test]
fn a_large_file_is_held_in_memory_once() {
    let line =
        "a setting = its value, and enough of a comment to make a long line\n".repeat(8).replace('\n', " ")
            + "\n";
    // Past 32 MiB, glibc gives back what is freed.
    let text = line.repeat((33 << 20) / line.len());
    let mut host = Host::new();
    host.write("f", [&text, "last\n"].concat());
    host.call("replace", json!({"path": "f", "regexp": "^absent"})).keeps();
    let held_once = host.peak_memory();
    host.call("lineinfile", json!({"path": "f", "regexp": "^last$", "line": "final"})).changes();
    host.call(
        "blockinfile",
        json!({"path": "f", "block": "first", "marker": "{mark}", "insertbefore": "BOF"}),
    )
    .changes();
    host.call("replace", json!({"path": "f", "regexp": "^a ", "replace": "one "})).changes();
    assert!(
        host.read("f")
            == format!(
                "BEGIN\nfirst\nEND\n{}final\n",
                text.replace("\na ", "\none ").replacen("a ", "one ", 1)
            )
    );
    assert!(held_once < 2 * text.len() && host.peak_memory() < held_once + text.len() / 4);
}
