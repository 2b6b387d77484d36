//! The checker against the evaluator, on random expressions.

mod mutation;

use fastrand::Rng;

use super::shape::Form;
use super::{Kind, Shape};
use crate::diag::Source;
use crate::expr::jinja::{self, Callable};
use crate::expr::{Directory, NoNames, evaluate};
use crate::graph::{Analysis, analyse};
use crate::value::{self, Value};

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "0", "1", "-1", "2.5", "true", "false", "none", "''", "'a'", "'b'", "'3.5'", "'a.b'", "'key'", "'defined'", "'eq'",
    "'upper'", "'http://a:1/b'", "2s", "version('3.5')", "[]", "{}", "[1, 2]", "['a', 'b']", "[['a', 1], ['b', 2]]",
    "{a: 1, b: 'x'}", "{a: {b: [1]}}", "[{a: 1, b: 'x'}, {a: 2}]", "[{key: 'a', value: 1}]", "[1, omit, 'a']",
];

fn expression(rng: &mut Rng, depth: usize) -> String {
    fn pick<'a>(rng: &mut Rng, from: &[&'a str]) -> &'a str {
        from[rng.usize(..from.len())]
    }
    if depth == 0 {
        return pick(rng, ATOMS).into();
    }
    let (a, b) = (expression(rng, depth - 1), {
        let depth = rng.usize(..depth);
        expression(rng, depth)
    });
    let words = |names: Vec<&'static str>| -> Vec<_> {
        names.into_iter().filter(|name| name.starts_with(char::is_alphabetic)).collect()
    };
    let arguments = match rng.usize(..8) {
        0..4 => String::new(),
        4 | 5 => b.clone(),
        6 => format!("attribute={b}"),
        _ => format!("{b}, {}", pick(rng, ATOMS)),
    };
    let carriers = "default map select selectattr rejectattr first combine dict2items items2dict zip groupby flatten extract";
    let methods = "get keys values items split partition count startswith isdigit copy strip";
    match rng.usize(..12) {
        0..3 => format!("({a} | {}({arguments}))", pick(rng, &words(jinja::filter_names()))),
        3 | 4 => format!("({a} | {}({arguments}))", pick(rng, &carriers.split(' ').collect::<Vec<_>>())),
        5 => format!("({a} is {}({arguments}))", pick(rng, &words(jinja::test_names()))),
        6 => format!("({a}).{}({arguments})", pick(rng, &methods.split(' ').collect::<Vec<_>>())),
        7 => format!("({a})[{}]", pick(rng, &[&b, "'a'", "0", "-1", "1:", "'major'"])),
        8 | 9 => format!(
            "({a} {} {b})",
            pick(rng, &["+", "-", "*", "/", "//", "%", "~", "==", "!=", "<", "in", "and", "or"])
        ),
        10 => {
            format!("({a} if {} else {b})", pick(rng, &["true", "false", "[1] | sum == 1", "[1] | sum == 2"]))
        }
        _ => pick(rng, &[&format!("[{a}, {b}]"), &format!("{{a: {a}, ({b}): 1}}"), &format!("dict({a})")])
            .into(),
    }
}

fn admits(shape: &Shape, value: &Value) -> bool {
    let fits = |form: &Form| match form {
        Form::Scalar(_, literal) => literal.as_ref().is_none_or(|literal| literal == value),
        Form::List(item, each) => {
            let items = value::items(value).unwrap_or_default();
            let in_turn = |each: &Vec<Shape>| {
                each.len() == items.len() && each.iter().zip(&items).all(|(shape, item)| admits(shape, item))
            };
            items.iter().all(|each| admits(item, each)) && each.as_ref().is_none_or(in_turn)
        }
        Form::Map(record) => value::entries(value).unwrap_or_default().iter().all(|(key, item)| {
            let shape =
                key.as_str().map_or(record.rest.as_ref().map(|(_, shape)| shape), |key| record.get(key));
            admits(&record.keys(), key) && shape.is_some_and(|shape| admits(shape, item))
        }),
        Form::Job(_) => false,
    };
    shape.forms().is_none_or(|forms| forms.iter().any(|form| form.kind() == Kind::of(value) && fits(form)))
}

fn analysed(playbook: &str) -> Analysis {
    analyse(&Source::new("test.play", playbook), Directory::Disk(".".into()))
}

#[test]
fn what_can_be_computed_has_its_shape_and_most_of_what_cannot_is_refused() {
    let mut rng = Rng::with_seed(4);
    let (mut computed, mut failed, mut refused, mut wrong) = (0, 0, 0, Vec::new());
    for round in 0..1500 {
        let text = expression(&mut rng, 1 + round % 3);
        let Analysis { program, errors, .. } = analysed(&format!("let x = {text}"));
        let program = program.unwrap_or_else(|| panic!("{text}: {errors:?}"));
        let term = &program.constants[0].value;
        let Ok(value) = evaluate(term, &NoNames) else {
            failed += 1;
            refused += usize::from(!errors.is_empty());
            continue;
        };
        computed += 1;
        // These are mistakes even where the run gets past them, as is one in a branch that it did not take.
        let is_fair = |error: &crate::diag::Diagnostic| {
            error.code == "bad-call"
                || ["never equals", "an item"].iter().any(|words| error.message.contains(words))
                || [" if ", " and ", " or ", "default("].iter().any(|lazy| text.contains(lazy))
        };
        if !errors.iter().all(is_fair) || errors.is_empty() && !admits(&program.types.of(term), &value) {
            wrong.push(format!("{text} gives {value:?}, not {}: {errors:?}", program.types.of(term)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(
        computed > 250 && refused * 10 > failed * 8,
        "{computed} computed; {refused} of {failed} refused"
    );
}

#[test]
fn a_built_in_gives_the_type_that_its_row_declares() {
    let plain = serde_json::json!(["1", "/a b", "", 2, 1.5, true, ["1", "a"], {"a": 1}]);
    let mut values = value::items(&value::from_json(&plain)).unwrap();
    values.push(Form::Scalar(Kind::Timestamp, None).sample());
    for entry in jinja::entries() {
        let name = entry.names[0];
        for subject in &values {
            let callable = if entry.kind == "filter" { Callable::Filter } else { Callable::Method(subject) };
            let declared = callable.gives(name);
            // `password_hash` is slow on purpose.
            if declared.is_empty() || name == "password_hash" {
                continue;
            }
            let shape = Shape::named(declared).unwrap_or_else(|| panic!("`{name}` gives `{declared}`"));
            for arguments in [vec![], vec![Value::from("1")], vec![2.into()], vec!["1".into(), "2".into()]] {
                let given = match callable {
                    Callable::Filter => {
                        jinja::apply_filter(name, &[vec![subject.clone()], arguments].concat())
                    }
                    _ => jinja::call_method(subject, name, &arguments),
                };
                // `Kind::of` does not know a timestamp.
                let given = given.ok().filter(|_| declared != "timestamp");
                assert!(given.as_ref().is_none_or(|given| admits(&shape, given)), "`{name}` gave {given:?}");
            }
        }
    }
}

#[test]
fn shapes_can_be_looked_up_in_a_file_with_errors() {
    let playbook = "input token: secret\ntask look() { stat('f') }\nlet s = look()\nlet all = for n in [1] { yield token ~ n }\ndebug(nope == s)";
    let program = analysed(playbook).program.unwrap();
    let found = program.types.ending_at(&program.main.span.source, playbook.len() - 1);
    assert_eq!((found.to_string(), found.module().unwrap().name), ("result of stat".into(), "stat"));
    assert!(
        found
            .fields()
            .iter()
            .any(|(name, shape, doc)| name == "exists" && shape.kind() == Kind::Bool && !doc.is_empty())
    );
    assert_eq!(program.types.at(&program.main.body.nodes[1].span).to_string(), "list of secret string");
}

#[test]
fn shapes_and_calls_that_double_at_each_step_stay_small() {
    let lets = (1..200).map(|n| format!("let v{n} = {{a: v{0}, b: [v{0}]}}", n - 1));
    let tasks = (0..40).map(|n| format!("task t{n}(x: any) {{\nt{0}({{a: x}})\nt{0}({{b: x}})\n}}", n + 1));
    let playbook: Vec<String> = lets.chain(tasks).collect();
    let analysis =
        analysed(&format!("let v0 = 1\n{}\ntask t40(x: any) {{ }}\ndebug(v3.a.c)", playbook.join("\n")));
    assert_eq!(
        analysis.errors.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["`v3.a` has no key `c`"]
    );
}
