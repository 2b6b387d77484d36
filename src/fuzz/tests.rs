//! Each target on valid samples with a few tokens replaced. A failure shows its input, shrunk.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rollplay_agent::protocol::{
    Body, Diff, Fields, FromAgent, Outcome, Reply, Request, Stream, ToAgent, Upload, UploadKind,
};

use super::protocol::body;
use crate::expr::jinja;

/// What trips parsers of every kind.
const AWKWARD: &str = "\n¦\r¦\t¦ ¦\0¦é¦\u{feff}¦\u{a0}¦😀¦İ¦\\¦'¦\"¦(¦)¦[¦]¦{¦}¦{{¦}}¦:¦,¦#¦=¦-¦0¦-1¦1e999¦0.5¦¦\
                       9223372036854775807¦-9223372036854775808¦18446744073709551616";

const LANGUAGE: &str = "async¦once¦barrier¦flush¦lockstep¦throttle 1¦retries 1¦when false¦end()¦yield 1¦\
                        do {¦host¦inventory¦groups¦none¦omit¦true¦not ¦ | ¦ is ¦ in ¦[]¦{}¦''¦0s¦*¦**¦%¦.";

fn tokens(bytes: &[u8]) -> Vec<Vec<u8>> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    bytes.chunk_by(|one, next| is_word(one) && is_word(next)).map(Vec::from).collect()
}

/// `words` has `¦` between pieces of the format.
fn holds(target: impl Fn(&[u8]) -> bool, samples: &[impl AsRef<[u8]>], words: &str, cases: u32) {
    for sample in samples {
        assert!(target(sample.as_ref()), "a sample is refused: {}", sample.as_ref().escape_ascii());
    }
    let samples: Vec<_> = samples.iter().map(|sample| tokens(sample.as_ref())).collect();
    let words: Vec<Vec<u8>> = words.split('¦').chain(AWKWARD.split('¦')).map(Vec::from).collect();
    let token = prop_oneof![4 => select(words), 3 => select(samples.concat()), 1 => any::<[u8; 1]>().prop_map(Vec::from)];
    let edits = prop::collection::vec((any::<Index>(), 0..3_usize, token), 1..3);
    let inputs = (select(samples), edits).prop_map(|(mut tokens, edits)| {
        for (at, removed, token) in edits {
            let at = at.index(tokens.len());
            tokens.splice(at..tokens.len().min(at + removed), [token]);
        }
        tokens.concat()
    });
    let valid = Cell::new(0);
    let config =
        Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        valid.set(valid.get() + u32::from(target(&input)));
        Ok(())
    });
    if let Err(proptest::test_runner::TestError::Fail(why, input)) = &outcome {
        panic!("{why}\nfor this input: {}", input.escape_ascii());
    }
    // Inputs that are never valid would test little.
    assert!(outcome.is_ok() && (1..cases).contains(&valid.get()), "{} of {cases} were valid", valid.get());
}

fn in_tests(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

fn seeds(target: &str) -> Vec<Vec<u8>> {
    let files = fs::read_dir(in_tests("fuzz/seeds").join(target)).unwrap();
    let mut seeds: Vec<_> = files.map(|file| fs::read(file.unwrap().path()).unwrap()).collect();
    seeds.sort();
    seeds
}

#[test]
fn playbooks() {
    holds(super::playbook, &seeds("playbook"), LANGUAGE, 500);
}

#[test]
fn templates() {
    let words = format!("{LANGUAGE}¦{{%¦%}}¦break¦recursive¦loop¦self¦super()¦-%}}");
    holds(super::template, &seeds("template"), &words, 1000);
}

/// Every filter and test, on values of every kind.
#[test]
fn built_ins() {
    let values =
        ["'a é,b'", "''", "-3", "2.5", "[1, 'a', [2]]", "[{'a': 1}]", "{'a': [1]}", "none", "version('1.2')"];
    // `password_hash` is slow on purpose.
    let filters = jinja::filter_names().into_iter().filter(|name| *name != "password_hash");
    let calls = (filters.map(|name| format!("| {name}")))
        .chain(jinja::test_names().into_iter().map(|name| format!("is {name}")));
    let mut samples = Vec::new();
    for call in calls {
        let written = values.iter().flat_map(|subject| {
            ["", "1", "'a'", "'a', 'b'", "[1]"]
                .map(|arguments| format!("{{{{ ({subject}) {call}({arguments}) }}}}"))
        });
        samples.extend(written.filter(|text| super::template(text.as_bytes())).take(2));
    }
    holds(super::template, &samples, &values.join("¦"), 3000);
}

#[test]
fn inventories() {
    let words = "all¦ungrouped¦localhost¦:vars¦:children¦[all:children]¦[ungrouped:children]¦[0:9]¦;¦'''¦\
                 <<¦&a ¦*a¦*shared¦!!int ¦!vault ¦- ¦? ¦|¦---¦...¦%YAML 1.1";
    holds(super::inventory, &seeds("inventory"), words, 2000);
}

#[test]
fn patterns() {
    holds(super::pattern, &seeds("pattern"), "!¦&¦~¦*¦**¦?¦[!a]¦all¦(?=¦\\1¦{9}", 2000);
}

#[test]
fn imports() {
    let words = "when: ¦loop: ¦with_items: ¦register: ¦vars: ¦block:¦rescue:¦notify: ¦run_once: true¦tags: ¦set_fact: ¦\
                 include: site.yml¦import_playbook: site.yml¦item¦result¦host¦loop¦hostvars¦omit¦{% if x %}¦{% endif %}¦\
                 | default(1)¦&a ¦*a¦!unsafe ¦~¦\n    - ¦\n      ¦>-¦\"\"\"¦\\{{";
    let samples = ["handlers", "includes", "loops", "meetings", "precedence", "rescue", "roles"]
        .map(|name| fs::read(in_tests(&format!("lab/differential/cases/{name}.yml"))).unwrap());
    holds(super::import, &samples, words, 60);
}

#[test]
fn messages() {
    let fields: Fields =
        serde_json::from_str(r#"{"cmd": ["echo", "é"], "rc": -1, "deep": [[[{"a": [1.5, null, true]}]]]}"#)
            .unwrap();
    let kind = UploadKind::File { size: 3, sha256: "ab".into(), body: Body::Inline(vec![1, 2, 3]) };
    let uploads = vec![Upload { path: "a/b".into(), mode: 0o644, kind }];
    let request = Request { module: "copy".into(), args: fields.clone(), uploads, ..Request::default() };
    let diffs = vec![Diff { subject: "a".into(), before: "b".into(), after: "c".into() }];
    let reply = Reply { failure: Some("why".into()), fields, diffs, ..Reply::default() };
    let samples = [
        body(&ToAgent::Run(1, request.into())),
        body(&ToAgent::Chunk(2, vec![0; 9])),
        body(&ToAgent::Kill(3)),
        body(&FromAgent::Done(1, Outcome::Finished(reply))),
        body(&FromAgent::Output(2, Stream::Stderr, b"text".into())),
        body(&FromAgent::Need(3, vec![4, 5])),
    ];
    holds(super::protocol, &samples, "Done¦Run¦Chunk", 10_000);
    // The markers of the longest list, map, string and bytes, at every place.
    for (sample, marker) in samples.iter().flat_map(|sample| [0xdd, 0xdf, 0xdb, 0xc6].map(|it| (sample, it)))
    {
        for at in 0..sample.len() {
            super::protocol(&[&sample[..at], &[marker, 0xff, 0xff, 0xff, 0xff], &sample[at + 1..]].concat());
        }
    }
}

#[test]
fn vaults() {
    let sample = super::vault::SAMPLE;
    holds(super::vault, &[sample], "$ANSIBLE_VAULT;¦;¦1.1¦AES256¦0a¦30", 1000);
    let (header, digits) = sample.split_once('\n').unwrap();
    let wrapped = |lines: &[u8]| super::vault(format!("{header}\n{}", hex::encode(lines)).as_bytes());
    holds(wrapped, &[hex::decode(digits.replace('\n', "")).unwrap()], "00¦10¦ff", 1000);
}
