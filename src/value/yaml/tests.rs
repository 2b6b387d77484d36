use std::fmt::Write;

use serde_json::json;

use super::parse;
use crate::diag::Source;
use crate::value::to_json;

fn read(text: &str) -> serde_json::Value {
    to_json(&parse(&Source::new("f.yml", text)).unwrap())
}

#[track_caller]
fn assert_refused(text: &str, line: usize, words: &str) {
    let error = parse(&Source::new("f.yml", text)).unwrap_err();
    assert!(error.render(false).contains(words), "{}", error.render(false));
    assert_eq!(error.span.as_ref().unwrap().line(), line, "{error}");
}

#[test]
fn scalars_follow_yaml_1_1() {
    assert_eq!(
        read("[yes, On, TRUE, no, OFF, ~, Null]"),
        json!([true, true, true, false, false, null, null])
    );
    assert_eq!(
        read("[0644, 0x1F, 0b11, -1_000, +7, 0, 1:30, -1:00:05]"),
        json!([420, 31, 3, -1000, 7, 0, 90, -3605])
    );
    assert_eq!(read("[3.10, 1., .5, -1.5e+3, 1_0.5, 1:30.5]"), json!([3.1, 1.0, 0.5, -1500.0, 10.5, 90.5]));
    assert_eq!(parse(&Source::new("f", "-.inf")).unwrap(), f64::NEG_INFINITY.into());
}

#[test]
fn near_misses_stay_text() {
    let huge = "9".repeat(50);
    let texts = "y n yEs 1e3 1.0e3 0o644 089 1:60 0:30 3.5.1 -.5 . _1 0x 2024-01-02 inf 1.5e+ --1 é";
    for text in texts.split(' ').chain([huge.as_str()]) {
        assert_eq!(read(&format!("a: {text}")), json!({"a": text}));
    }
}

#[test]
fn quotes_and_tags_decide_the_type() {
    let text = "['yes', \"0644\", !!str 1, !!int '7', !!float 2, !!bool 'Yes', !unsafe '{{ x }}', '']";
    assert_eq!(read(text), json!(["yes", "0644", "1", 7, 2.0, true, "{{ x }}", ""]));
    assert_eq!(
        read("a: |\n  1\nb: >-\n  x\n  y\nc:\nd: |\n  z"),
        json!({"a": "1\n", "b": "x y", "c": null, "d": "z"})
    );
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_maps_over_later() {
    let text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\nd: {'<<': *a}";
    assert_eq!(read(text)["c"], json!({"x": 3, "y": 1, "z": 2}));
    assert_eq!(read(text)["d"], json!({"<<": {"x": 1, "y": 1}}));
}

#[test]
fn json_keeps_its_own_numbers_escapes_and_tabs() {
    let text = "{\n\t\"a\":1e3,\n\t\"b\":\t[true,false,null,-2,1.5],\"c\":\"\\ud83d\\ude00\\/\"\n}";
    assert_eq!(read(text), json!({"a": 1000.0, "b": [true, false, null, -2, 1.5], "c": "😀/"}));
}

#[test]
fn empty_documents_are_none_and_do_not_count() {
    for text in ["", "# only a comment", "---\n", "---\n...\n"] {
        assert_eq!(read(text), json!(null));
    }
    assert_eq!(read("\u{feff}---\r\na: é\r\n---\r\n"), json!({"a": "é"}));
}

#[test]
fn mistakes_name_their_line_and_cause() {
    assert_refused("é: 1\nb: {{ x }}", 2, "put quotes around");
    assert_refused("é: 1\nb: {{ x }}/y", 2, "put quotes around");
    assert_refused("a:\n\tb: 1", 2, "tabs");
    assert_refused("a: 1\n---\nb: 2", 2, "second YAML document");
    assert_refused("a: *.example.com", 1, "starts with `*`");
    assert_refused("a: &a\n  - *a", 2, "inside the value");
    assert_refused("a: 1\nb: !secret x", 2, "`!secret`");
    assert_refused("a: !!int x", 1, "`!!int`");
    assert_refused("a:\n  b:\u{a0}1", 2, "U+00A0");
    assert_refused("a: 1\nb:\u{a0}1\nc: 1", 2, "U+00A0");
    assert_refused("```yaml\na: 1\n```", 1, "Markdown fence");
    assert_refused("// note\n{\n\"a\": 1\n}", 3, "starts no comment");
    assert_refused("<<: 1", 1, "merges maps");
    assert_refused(
        "a: 1\nb: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  6162",
        1,
        "only in a file of variables",
    );
    assert_refused("!vault a: 1", 1, "a key cannot be an encrypted value");
}

#[test]
fn aliases_and_depth_are_bounded() {
    let (mut wide, mut deep) = ("a0: &a0 x\n".to_owned(), "a0: &a0 x\n".to_owned());
    for level in 1..200 {
        let below = format!("*a{}, ", level - 1);
        writeln!(wide, "a{level}: &a{level} [{}]", below.repeat(10)).unwrap();
        writeln!(deep, "a{level}: &a{level} [{below}]").unwrap();
    }
    assert_refused(&wide, 7, "aliases add more than");
    assert_refused(&deep, 101, "levels deep");
    assert_refused(&format!("{}{}", "[".repeat(200), "]".repeat(200)), 1, "levels deep");
    assert!(parse(&Source::new("f", &"[".repeat(100_000))).is_err());
    assert_refused(
        &format!("- &a {}\n- [{}]", "x".repeat(64_000), "*a, ".repeat(2000)),
        2,
        "aliases add more than",
    );
}
