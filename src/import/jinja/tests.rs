//! Each case is `Ansible's text ==> ours`. What follows `!` is part of an error's message.

use super::*;
use crate::diag::Source;
use crate::value::yaml::compose;

pub fn yaml(text: &str) -> Node {
    compose(&Source::new("case.yml", text)).unwrap().root
}

/// `⏎` stands for a line end. What is written must also parse.
pub fn assert_cases(cases: &str, convert: impl Fn(&str) -> Converted<Expression>) {
    let mut wrong = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let case = case.replace('⏎', "\n");
        let (given, expected) = case.split_once(" ==> ").unwrap();
        let found = match convert(given).map(|value| value.to_string()) {
            Ok(text) if crate::syntax::parse(&Source::new("case", &format!("let x = {text}"))).is_err() => {
                format!("{text}, which does not parse")
            }
            Ok(text) => text,
            Err(error) if expected.strip_prefix("! ").is_some_and(|part| error.message.contains(part)) => {
                continue;
            }
            Err(error) => format!("! {}", error.message),
        };
        if found != expected {
            wrong.push(format!("{given} ==> {found}").replace('\n', "⏎"));
        }
    }
    assert!(wrong.is_empty(), "found instead:\n{}", wrong.join("\n"));
}

fn scalar(text: &str) -> Node {
    yaml(&serde_json::Value::from(text).to_string())
}

#[test]
fn yaml_values() {
    assert_cases(include_str!("cases/yaml.txt"), |text| value(&yaml(text)));
}

#[test]
fn strings() {
    assert_cases(include_str!("cases/strings.txt"), |text| value(&scalar(text)));
}

#[test]
fn conditions() {
    let node = |text: &str| if text.starts_with("[ ") { yaml(text) } else { scalar(text) };
    assert_cases(include_str!("cases/conditions.txt"), |text| condition(&node(text)));
}

#[test]
fn loops() {
    assert_cases(include_str!("cases/loops.txt"), |text| {
        let (name, terms) = text.split_once(": ").unwrap();
        looked_up(name, &yaml(terms))
    });
}

#[test]
fn any_text_is_written_so_that_it_reads_back() {
    let letters =
        ["a", " ", "\n", "\n", "\t", "\r", "\\", "\"", "'", "{", "}", "n", "x4", "1", "\u{1}", "é", "#"];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..1500 {
        let mut piece =
            || (0..random.usize(..9)).map(|_| *random.choice(&letters).unwrap()).collect::<String>();
        let (before, after) = (piece(), piece());
        let hole = (before.len() % 2 == 0).then(|| Piece::Value(Expression::name("x")));
        let expected = format!("{before}{}{after}", if hole.is_some() { "<>" } else { "" });
        let pieces = [Piece::Text(before)].into_iter().chain(hole).chain([Piece::Text(after)]);
        let written = Expression::interpolation(pieces.collect()).to_string();
        assert_eq!(read_back(&written), Some(expected), "{written}");
    }
}

fn read_back(written: &str) -> Option<String> {
    use crate::syntax::{self, ExprKind};
    let file = syntax::parse(&Source::new("case", &format!("set x = {written}"))).ok()?;
    let syntax::StatementKind::Set { value, .. } = &file.body.first()?.kind else { return None };
    let ExprKind::String(pieces) = &value.kind else { return None };
    Some(pieces.iter().map(|piece| if let syntax::Piece::Text(text) = piece { text } else { "<>" }).collect())
}
