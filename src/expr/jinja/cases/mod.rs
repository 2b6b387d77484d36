//! Runs the cases in this directory: an expression, then an indented line with its value as Python prints it.
//!
//! A file of filters may hold cases too, in a `cases` block of its opening comment.

use std::sync::Arc;

use super::filters::FILTERS;
use super::predicates::TESTS;
use super::*;
use crate::expr::Directory;
use crate::value::{self, Blocked, LazyMap, StepResult, Value, observe};

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/expr/jinja/cases");

fn read(file: &str) -> String {
    std::fs::read_to_string(format!("{DIRECTORY}/{file}")).unwrap()
}

/// All that are not compared with Ansible.
fn own_cases() -> String {
    let mut cases = read("own.txt");
    for entry in walkdir::WalkDir::new(format!("{DIRECTORY}/../filters")).sort_by_file_name() {
        let code = std::fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
        let comment = code.lines().filter_map(|line| line.strip_prefix("//! "));
        let block = comment.skip_while(|line| *line != "```cases").skip(1).take_while(|line| *line != "```");
        cases.extend(block.flat_map(|line| ["\n", line]));
    }
    cases
}

pub struct Names(pub Vec<(&'static str, Result<Value, Blocked>)>);

impl LazyMap for Names {
    fn keys(&self) -> Vec<String> {
        self.0.iter().map(|(name, _)| (*name).into()).collect()
    }

    fn get(&self, key: &str) -> Result<Option<Value>, Blocked> {
        self.0.iter().find(|(name, _)| *name == key).map(|(_, value)| value.clone()).transpose()
    }
}

pub fn message(blocked: Blocked) -> String {
    match blocked {
        Blocked::Error(error) => error.to_string(),
        need => format!("{need:?}"),
    }
}

fn scope() -> TemplateScope {
    let ran = StepResult {
        changed: true,
        fields: [("rc".into(), 0.into())].into_iter().collect(),
        ..StepResult::default()
    };
    let shared = value::from_json(&serde_json::from_str(&read("names.json")).unwrap());
    let mut names = Names(vec![
        ("omit", Ok(value::Omit.into())),
        ("results", Ok([ran, StepResult::skipped()].into_iter().collect())),
    ]);
    names.0.extend(
        ["lines", "users", "documents", "mixed"].map(|name| (name, Ok(shared.get_attr(name).unwrap()))),
    );
    TemplateScope::new(Arc::new(names), Directory::Disk(DIRECTORY.into()))
}

fn evaluate(case: &str) -> Result<Value, String> {
    let template = if case.starts_with("{%") { case.to_owned() } else { format!("{{{{ {case} }}}}") };
    render_inline(&template, &scope()).map(|found| value::open(&found)).map_err(message)
}

fn run(cases: &str) {
    let is_remark = |line: &str| line.is_empty() || line.starts_with('#') || line.starts_with("  differs: ");
    let lines: Vec<_> = cases.lines().filter(|line| !is_remark(line)).collect();
    // Only a run has an inventory.
    let failures =
        lines.chunks(2).filter(|case| !case[0].contains("inventory_hostnames")).filter_map(|case| {
            let (expected, actual) = (case[1].strip_prefix("  ").unwrap(), evaluate(case[0]));
            let passes = match (expected.strip_prefix('!').map(str::trim), &actual) {
                (Some(part), Err(error)) => error.contains(part),
                (None, Ok(value)) => format!("{value:?}") == expected,
                _ => false,
            };
            (!passes).then(|| format!("{}\n  expected {expected}\n  got   {actual:?}\n", case[0]))
        });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn values_match_ansibles() {
    run(&read("against_ansible.txt"));
}

#[test]
fn own_behaviour() {
    let cases = own_cases();
    assert!(cases.len() > read("own.txt").len());
    run(&cases);
}

#[test]
fn every_filter_test_lookup_and_method_has_a_case() {
    let cases = read("against_ansible.txt") + &own_cases();
    let words: Vec<_> = cases.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    for entry in entries() {
        assert!(entry.names.iter().any(|name| words.contains(name)), "{:?}", entry.names);
    }
}

#[test]
fn no_arguments_cause_a_panic() {
    let awkward = evaluate(
        "['', 'é😀 %{', -1, 0, 3, 9223372036854775807, -9223372036854775807 - 1, 1e300, none, true, [], [[1, 'a'], [2, 3]], {'a': {}}, duration(1)]",
    );
    let awkward = value::items(&awkward.unwrap()).unwrap();
    let mut calls: Vec<Vec<Value>> = awkward.iter().map(|subject| vec![subject.clone()]).collect();
    for (index, (a, b)) in awkward.iter().flat_map(|a| awkward.iter().map(move |b| (a, b))).enumerate() {
        calls.push(vec![a.clone(), b.clone()]);
        calls.push(vec![a.clone(), b.clone(), awkward[index * 5 % 13].clone()]);
    }
    let methods: Vec<_> = entries().into_iter().filter(|entry| entry.kind.ends_with("method")).collect();
    let scope = scope();
    let (successes, _) = observe(|| {
        let mut successes = 0;
        for call in &calls {
            // With no argument to refuse, this one is slow on purpose.
            let filters =
                FILTERS.names().into_iter().filter(|name| *name != "password_hash" || call.len() > 1);
            successes += filters.filter(|name| apply_filter(name, call).is_ok()).count();
            successes += TESTS.names().iter().filter(|name| perform_test(name, call).is_ok()).count();
            successes += methods
                .iter()
                .filter(|method| call_method(&call[0], method.names[0], &call[1..]).is_ok())
                .count();
            for name in ["items", "dict", "nested", "together", "subelements", "sequence", "random_choice"] {
                successes += usize::from(
                    call_function("query", &[&[name.into()], &call[..]].concat(), &scope).is_ok(),
                );
            }
            successes += ["range", "dict", "now"]
                .iter()
                .filter(|name| call_function(name, call, &scope).is_ok())
                .count();
        }
        successes
    });
    assert!(successes > calls.len());
}

#[test]
fn yaml_and_json_read_back_unchanged() {
    let pieces = [
        "", "a", " ", ":", "#", "-", "?", "'", "\"", "\\", "\n", "\u{85}", "\u{7f}", "é", "0", ".", "_",
        "e1", "no", ",", "]", "%",
    ];
    let texts: Vec<_> = pieces
        .iter()
        .flat_map(|a| pieces.map(|b| format!("{a}{b}")))
        .flat_map(|ab| [format!("{ab}1"), ab])
        .collect();
    let original = Value::from_pairs(texts.iter().map(|text| (text, Value::from_iter([text]))));
    for (write, read) in
        [("to_yaml", "from_yaml"), ("to_nice_yaml", "from_yaml"), ("to_nice_json", "from_json")]
    {
        let copy =
            apply_filter(read, &[apply_filter(write, std::slice::from_ref(&original)).unwrap()]).unwrap();
        for (key, item) in value::entries(&original).unwrap() {
            assert_eq!(copy.get_item(&key).unwrap(), item, "{write}");
        }
    }
}
