//! Each case is `Ansible's text ==> ours`. What follows `!` is part of an error's message.

use super::*;
use crate::diag::Source;
use crate::schema;
use crate::value::yaml::compose;

/// Knows what a few names hold, and takes one that starts with `inv_` for the inventory's.
#[derive(Default)]
pub struct Sample {
    templates: Vec<String>,
    notes: Vec<String>,
    rendering: Rendering,
}

impl Names for Sample {
    fn variable(&mut self, name: &str, _: bool) -> Converted<Expression> {
        let result = |module| Holds::Result(schema::module(module).unwrap());
        let holds = match name {
            "flag" => Holds::Bool,
            "count" => Holds::Number,
            "word" => Holds::Word,
            "line" => Holds::Line,
            "maybe" => Holds::Optional,
            "words" => Holds::list(Holds::Word),
            "table" => Holds::Map,
            "place" => Holds::Record(vec![("chdir".into(), Holds::Word)]),
            "link" => Holds::Record(vec![("path".into(), Holds::Word), ("force".into(), Holds::Bool)]),
            "st" => result("stat"),
            "out" => result("command"),
            "sts" => Holds::Passes(result("stat").into()),
            _ => Holds::Unknown,
        };
        let prefix = if name.starts_with("inv_") { "host.vars." } else { "" };
        Ok(Expression::name(format!("{prefix}{name}"), holds))
    }

    fn defined(&mut self) -> Vec<String> {
        vec!["db_port".into(), "db_user".into()]
    }

    fn host_variable(&mut self, name: &str) -> Holds {
        self.variable(name, false).unwrap().holds
    }

    fn local_file(&mut self, search: Search, path: Expression) -> Converted<Expression> {
        if path.plain() == Some("known.j2") {
            let converted = template("{{ inv_a }}[% inv_a %]{{ host }}", self)?;
            self.templates.push(converted);
        }
        Ok(Expression::interpolation(vec![Piece::Text(format!("{}/", search.folder())), Piece::Value(path)]))
    }

    fn note(&mut self, how: &str) {
        self.notes.push(format!(" # {how}"));
    }

    fn rendering(&mut self) -> &mut Rendering {
        &mut self.rendering
    }

    fn new_template(&mut self, text: String) -> String {
        self.templates.push(text);
        "new.j2".into()
    }
}

pub fn yaml(text: &str) -> Node {
    compose(&Source::new("case.yml", text)).unwrap().root
}

/// `⏎` stands for a line end. Text that is `is_playbook` must also parse.
pub fn assert_cases(
    cases: &str,
    is_playbook: bool,
    convert: impl Fn(&str, &mut Sample) -> Converted<String>,
) {
    let mut wrong = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let case = case.replace('⏎', "\n");
        let (given, expected) = case.split_once(" ==> ").unwrap();
        let mut names = Sample::default();
        let found = match convert(given, &mut names) {
            Ok(text)
                if is_playbook
                    && crate::syntax::parse(&Source::new("case", &format!("let x = {text}"))).is_err() =>
            {
                format!("{text}, which does not parse")
            }
            Ok(text) => {
                names.templates.iter().fold(text, |text, file| format!("{text} WITH {file}"))
                    + &names.notes.concat()
            }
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
    let convert = |text: &str, names: &mut Sample| Ok(value(&yaml(text), names)?.to_string());
    assert_cases(include_str!("cases/yaml.txt"), true, convert);
}

#[test]
fn strings() {
    let convert = |text: &str, names: &mut Sample| Ok(value(&scalar(text), names)?.to_string());
    assert_cases(include_str!("cases/strings.txt"), true, convert);
}

#[test]
fn conditions() {
    let convert = |text: &str, names: &mut Sample| {
        let node = if text.starts_with("[ ") { yaml(text) } else { scalar(text) };
        Ok(condition(&node, names)?.to_string())
    };
    assert_cases(include_str!("cases/conditions.txt"), true, convert);
}

#[test]
fn loops() {
    assert_cases(include_str!("cases/loops.txt"), true, |text, names| {
        let (name, terms) = text.split_once(": ").unwrap();
        Ok(lookup(name, &yaml(terms), names)?.to_string())
    });
}

#[test]
fn templates() {
    assert_cases(include_str!("cases/templates.txt"), false, |text, names| template(text, names));
}

#[test]
fn reads_are_listed_with_their_guards_and_fields() {
    let listed = |reads: Vec<Read>| {
        let shown = |Read { name, guarded, of_another_host, fields }| {
            let marks = [(guarded, "?"), (of_another_host, "@")].map(|(is, mark)| if is { mark } else { "" });
            format!("{}{name}{fields:?}", marks.concat())
        };
        reads.into_iter().map(shown).collect::<Vec<_>>().join(" ").replace('"', "")
    };
    let node = yaml(
        "{a: '{{ r.results[0] }} {{ b | default(c) }}', d: ['{{ hostvars[h].e }}{{ ansible_kernel }}']}",
    );
    assert_eq!(listed(reads(&node)), "r[results, 0] ?b[] c[] h[] @e[]");
    assert_eq!(listed(condition_reads(&yaml("[a is defined, b]"))), "?a[] b[]");
    assert_eq!(
        listed(super::reads::record(|names| super::template(
            "{% for x in xs %}{{ x }}{{ loop.index }}{% endfor %}{{ x }}",
            names
        ))),
        "xs[] x[]"
    );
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
        let hole = (before.len() % 2 == 0).then(|| Piece::Value(Expression::name("x", Holds::Unknown)));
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

#[test]
fn a_very_long_expression_is_refused() {
    for link in [" + a", " | trim", ".a", " < a"] {
        let text = format!("{{{{ a{} }}}}", link.repeat(900));
        assert!(value(&scalar(&text), &mut Sample::default()).is_err(), "{link}");
    }
}
