use serde_json::{Value, json};

use crate::edit::check;
use crate::host::Host;

fn edit(key: &str, state: &str, value: impl Into<Value>) -> Value {
    json!({"key": key, "state": state, "value": value.into()})
}

fn set(key: &str, value: impl Into<Value>) -> Value {
    edit(key, "present", value)
}

fn remove(key: &str) -> Value {
    json!({"key": key, "state": "absent"})
}

#[test]
fn a_value_changes_and_nothing_around_it() {
    check(
        "yedit",
        &[
            (set("a.b", 2), "# top\na:\n    b: 1  # why\n\nc: é\n", "# top\na:\n    b: 2  # why\n\nc: é\n"),
            (set("a", "y z"), "a: \"x\"\n", "a: \"y z\"\n"),
            (set("a", "3.10"), "a: x\n", "a: '3.10'\n"),
            (set("a", "n"), "a: x\n", "a: 'n'\n"),
            (set("a", "x: 1\n# no"), "a: 'x'\n", "a: \"x: 1\\n# no\"\n"),
            (set("a", true), "a: yes\n", "a: yes\n"),
            (set("a", 1e21), "a: !!str 5\n", "a: 1.0e+21\n"),
            (set("a", 1), "a: # later\nb:\n", "a: 1 # later\nb:\n"),
            (set("a", 1), "a: |\n  text\n\n# b\nb: 2\n", "a: 1\n\n# b\nb: 2\n"),
            (set("a[-1]", 3), "a:\n- 1\n- 2 # last\n", "a:\n- 1\n- 3 # last\n"),
            (set("a[\"x.y\"]", 2), "a: {x.y: 1}", "a: {x.y: 2}"),
            (
                set("[name=b].v", 3),
                "- name: a\n  v: 1\n- name: b\n  v: 2\n",
                "- name: a\n  v: 1\n- name: b\n  v: 3\n",
            ),
            (set("a", json!({"x": 1, "z": 3})), "a:\n  x: 1 # one\n  w: 2\n", "a:\n  x: 1 # one\n  z: 3\n"),
            (set("a.x", 2), "a: &base\n  x: 1\nb: *base\n", "a: &base\n  x: 2\nb: *base\n"),
            (set("b", 2), "\u{feff}a: 1\r\n", "\u{feff}a: 1\r\nb: 2\r\n"),
            (json!({"key": "a", "value": 3, "document": 1}), "a: 1\n---\na: 2\n", "a: 1\n---\na: 3\n"),
        ],
    );
}

#[test]
fn what_is_missing_is_added_in_the_files_manner() {
    check(
        "yedit",
        &[
            (set("a.b[0].c", 1), "", "a:\n  b:\n    - c: 1\n"),
            (set("a", 1), "# only this", "# only this\na: 1\n"),
            (set("a", 1), "---\n", "---\na: 1\n"),
            (
                set("a.c.d", 2),
                "a:\n    b: 1 # b\n# e\ne: 3",
                "a:\n    b: 1 # b\n    c:\n        d: 2\n# e\ne: 3",
            ),
            (set("a.b", 1), "a: {}\n", "a:\n  b: 1\n"),
            (set("a[name=y].v", 1), "a:\n- name: x\n", "a:\n- name: x\n- name: 'y'\n  v: 1\n"),
            (edit("a", "appended", "b,c"), "a: [x] # list\n", "a: [x, 'b,c'] # list\n"),
            (edit("a", "appended", "x"), "a: [x]\n", "a: [x]\n"),
            (edit("", "merged", json!({"a": {"c": null}})), "a:\n  b: 1\n", "a:\n  b: 1\n  c: null\n"),
            (json!({"edits": [set("a", 2), remove("b")]}), "a: 1\nb: 1\n", "a: 2\n"),
        ],
    );
}

#[test]
fn a_removal_takes_its_own_lines() {
    check(
        "yedit",
        &[
            (remove("a"), "a:\n  x: 1 # x\n# b\nb: 2\n", "# b\nb: 2\n"),
            (remove("[0].a"), "- a: 1\n  b: 2\n", "- b: 2\n"),
            (remove("a.x"), "a:\n  x: 1\nb: 2\n", "a: {}\nb: 2\n"),
            (edit("a", "absent", 1), "a:\n- 1 # one\n- 2 # two\n", "a:\n- 2 # two\n"),
            (edit("a", "absent", 2), "a: [1, 2, 3, 2]\n", "a: [1, 3]\n"),
            (remove("x.y[3]"), "a: 1\n", "a: 1\n"),
        ],
    );
}

#[test]
fn json_stays_json() {
    check(
        "yedit",
        &[
            (
                set("b", json!(["x"])),
                "{\n\t\"a\": 1e3\n}\n",
                "{\n\t\"a\": 1e3,\n\t\"b\": [\n\t\t\"x\"\n\t]\n}\n",
            ),
            (set("a", "yes"), r#"{"a":1,"b":"\ud83d\ude00\/"}"#, r#"{"a":"yes","b":"\ud83d\ude00\/"}"#),
            (remove("b"), "{\n  \"a\": 1,\n  \"b\": 2\n}", "{\n  \"a\": 1\n}"),
        ],
    );
    let mut host = Host::new();
    host.call("yedit", json!({"path": "new.json", "key": "a.b", "value": 1, "create": true})).converges();
    assert_eq!(host.read("new.json"), "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n");
}

#[test]
fn a_mistake_leaves_the_file_alone() {
    let mut host = Host::new();
    host.call("yedit", json!({"path": "f", "key": "a", "value": 1})).refuses("does not exist");
    for (mut args, text, message) in [
        (set("a", 1), "a: [", "line"),
        (set("a", 1), "a: 1\na: 2\n", "written again on line 2"),
        (set("a", 1), "a: 1\n---\nb: 2\n", "2 documents"),
        (set("a..b", 1), "a: 1\n", "cannot read the key"),
        (set("a.b", 1), "a: text\n", "a string cannot have `b`"),
        (set("a[5]", 1), "a: [1]\n", "a list of 1 has no item [5]"),
        (set("[k=1].v", 1), "- k: 1\n- k: 1\n", "several items match"),
        (set("b.x", 2), "a: &a {x: 1}\nb: *a\n", "edit its anchor"),
        (set("b.m.x", 2), "a: &a {m: {y: 1}}\nb: {<<: *a}\n", "`<<` merge"),
        (remove("a"), "a: &a 1\nb: *a\n", "would leave it invalid"),
        (json!({"edits": [set("a", 2), {"key": "b"}]}), "a: 1\n", "`value` is missing"),
    ] {
        host.write("f", text);
        args["path"] = "f".into();
        host.call("yedit", args).refuses(message);
    }
}

fn arbitrary(random: &mut fastrand::Rng, depth: usize) -> Value {
    const WORDS: [&str; 10] = ["a", "b", "", "- x", "no", "1", "k: v", "é #", "two\nlines", "[,"];
    let (size, word) = (random.usize(..4), random.usize(..WORDS.len()));
    match random.usize(if depth == 0 { 0..3 } else { 0..8 }) {
        0 => WORDS[word].into(),
        1 => size.into(),
        2 => Value::Null,
        3 | 4 => (0..size).map(|_| arbitrary(random, depth - 1)).collect(),
        _ => (0..size)
            .map(|place| (WORDS[(word + place) % WORDS.len()], arbitrary(random, depth - 1)))
            .collect(),
    }
}

#[test]
fn any_data_can_become_any_other() {
    let (mut host, mut random) = (Host::new(), fastrand::Rng::with_seed(1));
    for _ in 0..12 {
        let first = arbitrary(&mut random, 3);
        host.write("block", "# head\ndata:\ntail: 1 # tail\n");
        host.write("flow", format!("# head\ndata: {first}\ntail: 1 # tail\n"));
        host.write("json", format!("{:#}", json!({"data": first})));
        for round in 0..4 {
            let value = json!([round, arbitrary(&mut random, 3)]);
            for path in ["block", "flow", "json"] {
                eprintln!("{value} into\n{}", host.read(path));
                let args = json!({"path": path, "key": "data", "value": value});
                host.call("yedit", args.clone()).changes();
                host.call("yedit", args).keeps();
            }
            assert_eq!(serde_json::from_str::<Value>(&host.read("json")).unwrap(), json!({"data": value}));
            for text in ["block", "flow"].map(|path| host.read(path)) {
                assert!(text.starts_with("# head\n") && text.ends_with("\ntail: 1 # tail\n"), "{text}");
            }
        }
    }
}
