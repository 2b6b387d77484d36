//! One error for each broken statement, and none for its neighbours.

use fastrand::Rng;

use super::generator::Generator;
use super::shipped;
use crate::diag::Source;
use crate::syntax::{blank_errors, parse};

fn error_lines(text: &str) -> Vec<usize> {
    let errors = parse(&Source::new("test", text)).err().unwrap_or_default();
    errors.iter().map(|error| error.span.as_ref().unwrap().line()).collect()
}

#[test]
fn each_mistake_has_one_error_and_hides_no_later_one() {
    let mistakes = [
        "f(1 +)",
        "f(\"open)",
        "f(\"{{ a \")",
        "f(a,\n  b c,\n  d)\n  when x\n  once",
        "f([\n1,\n2 3,\n])",
        "let m = {\n  a: 1\n  b: 2\n}",
        "f({a: 1}})",
        "f(1)\n  when: a\n  retries 3",
        "f(1)\n  as \"open\n  once",
        "f(1 +) env {\n  A: 1,\n}",
        "if a = 1 {\n  f()\n} else {\n  g()\n}",
        "if a\n  f()\n} else {\n  g()\n}",
        "if a\n{\n  f()\n}",
        "if a:\n  f()",
        "if a { f(1 +) } else { g() }",
        "if a { f(\"x) }",
        "if a {\n} elif b {\n  f()\n} else {\n}",
        "if a {\n}\nelse {\n  f()\n}",
        "if a {\n} rescue {\n  f()\n}",
        "fro x in y {\n  f()\n}",
        "play p {\n  hosts 'a'\n  serial 1\n}",
        "play 'p' {\n  hosts: a\n  serial 1\n}",
        "task t(a) {\n  f()\n}",
        "task t() {\n} once",
        "do {\n  f(a,\n} always {\n}",
        "do {\n  if a {\n    f()\n} rescue {\n}",
        "do {\n  f(mode=0644)\n}",
        "f(\"\"\"\n  a\n  )\nf(\"\"\"\n  b; c\n  \"\"\")",
        "- name: x\n  apt:\n    name: y\n  when: z",
        "}",
    ];
    for mistake in mistakes {
        let text = format!("f()\n{mistake}\ng()\nh(1 +)\ni(08)\n");
        let (last, lines) = (text.lines().count(), error_lines(&text));
        assert!(
            lines.len() == 3 && lines[0] < last - 2 && lines[1..] == [last - 1, last],
            "{lines:?} in:\n{text}"
        );
    }
}

#[test]
fn the_block_of_a_broken_head_is_still_read() {
    assert_eq!(error_lines("if a = 1 {\n  f(,)\n} else if 01 {\n  g(,)\n}"), [1, 2, 4]);
    assert_eq!(error_lines("for a in 01 {\n  f(02)\n}"), [1, 2]);
}

#[test]
fn a_missing_brace_is_blamed_on_the_block_that_lacks_it() {
    assert_eq!(error_lines("task t() {\n  if a {\n    f()\n}\ng()"), [2]);
}

#[test]
fn only_the_first_hundred_are_listed() {
    let lines = error_lines(&"f(,)\n".repeat(1000));
    assert_eq!(lines, (1..=101).collect::<Vec<_>>());
}

#[test]
fn the_pieces_accept_whatever_the_whole_grammar_does() {
    for seed in 0..100 {
        let source = Source::new("test", &Generator::program(seed));
        let recovered = blank_errors(&source);
        assert!(
            recovered.errors.is_empty() && recovered.text == source.text,
            "{:?} in:\n{}",
            recovered.errors,
            source.text
        );
    }
}

#[test]
fn one_slip_of_the_finger_is_one_error() {
    let mut random = Rng::with_seed(3);
    let files = shipped();
    let tasks = files.iter().flat_map(|(_, text)| text.split_inclusive("\n}\n"));
    let (mut broken, mut cascades) = (0, Vec::new());
    for task in tasks.filter(|task| task.is_ascii() && task.len() < 1200) {
        for _ in 0..3 {
            let marks: Vec<usize> =
                task.match_indices(|c| "(){}[]\"',=".contains(c)).map(|(at, _)| at).collect();
            let Some(&at) = random.choice(&marks) else { continue };
            let mut text = task.to_owned();
            text.replace_range(at..=at, ["", "", "(", "}", "\"", "{"][random.usize(..6)]);
            let lines = error_lines(&text);
            broken += usize::from(!lines.is_empty());
            cascades.extend((lines.len() > 1).then(|| format!("{lines:?}\n{text}")));
        }
    }
    assert!(
        broken > 300 && cascades.len() * 100 <= broken,
        "{} of {broken}:\n{}",
        cascades.len(),
        cascades.join("\n")
    );
}
