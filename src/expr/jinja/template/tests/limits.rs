use super::Site;
use crate::expr::jinja::template::render_inline;

#[test]
fn runaway_templates_end_in_an_error() {
    let site = Site::with(&[]);
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(20_000), close.repeat(20_000));
    let printed = |open, close| format!("{{{{ {} }}}}", nested(open, close));
    for (text, expected) in [
        (printed("1 + ", ""), "limit"),
        (printed("not ", ""), "limit"),
        (printed("-", ""), "limit"),
        (printed("", " | int"), "limit"),
        (printed("[", "]"), "limit"),
        (printed("{1: ", " }"), "limit"),
        (printed("1 if 1 else ", ""), "limit"),
        (nested("{% if 1 %}", "{% endif %}"), "limit"),
        (format!("{{% if 0 %}}{}{{% endif %}}", nested("{% elif 0 %}", "")), "limit"),
        (format!("{{% set a = 1 %}}{}", "{% set a = [a] %}".repeat(500)), "nested deeper"),
        ("{% include 'main.j2' %}".into(), "recursion limit"),
        ("{% extends 'main.j2' %}".into(), "cycle"),
        ("{{ lookup('template', 'main.j2') }}".into(), "does one use itself?"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}".into(), "recursion limit"),
        (
            "{% set n = namespace() %}{% for i in range(999) %}{% set n.a = n %}{% endfor %}".into(),
            "nested deeper",
        ),
        (
            "{% for i in range(9999) %}{% set a = 'x' * 999999 %}{% endfor %}".into(),
            "limit of 20000000 steps",
        ),
    ] {
        let error = site.error(&text);
        assert!(error.message.contains(expected), "{text:.60} gave {error}");
    }
}

#[test]
fn long_templates_within_the_limits_work() {
    Site::with(&[]).renders(&[
        (&format!("{{{{ {}0 }}}}", "1 + ".repeat(1000)), "1000"),
        (&format!("{{{{ {}1 }}}}", "not ".repeat(1000)), "True"),
        (&format!("{{{{ {}1 }}}}", "0 or ".repeat(1000)), "1"),
        (&format!("{{% if 0 %}}{}{{% else %}}a{{% endif %}}", "{% elif 0 %}".repeat(1000)), "a"),
        (
            "{% set groups = {'web': range(10000) | list} %}{% set ports = dict(groups.web | zip(groups.web)) %}\
             {% for i in groups.web if groups.web[i] + ports[i] + groups.web | length > 29996 %}{{ i }}{% endfor %}",
            "9999",
        ),
        (&"{{ 1 }}\n".repeat(10_000), &"1\n".repeat(10_000)),
    ]);
}

#[test]
fn jumbled_statements_never_panic() {
    #[rustfmt::skip]
    const SHAPES: [&str; 22] = [
        "{% for x in [[1], 2] recursive %}@{% else %}@{% endfor %}", "{% for x in 'ab' %}@@{% endfor %}",
        "{% if x %}@{% else %}@{% endif %}", "{% with x = 1 %}@{% endwith %}", "{% set x %}@{% endset %}",
        "{% filter upper %}@{% endfilter %}", "{% autoescape false %}@{% endautoescape %}",
        "{% macro m() %}@{% endmacro %}@", "{% call m() %}@{% endcall %}", "{% block b %}@{% endblock %}",
        "{% break %}", "{% continue %}", "{{ loop([]) }}", "{{ m() }}", "{{ caller() }}", "{{ super() }}",
        "{% set x = loop %}@", "{{ x }}", "{% import 'part.j2' as x %}@", "{% import 'part.j2' as x() %}",
        "{% extends 'part.j2' %}@", "{% include 'part.j2' %}",
    ];
    fn jumble(seed: &mut usize, depth: usize) -> String {
        *seed = (*seed * 75 + 74) % 65_537;
        let shape = if depth == 0 { SHAPES[10 + *seed % 6] } else { SHAPES[*seed % SHAPES.len()] };
        let parts = shape.split_inclusive('@');
        parts
            .map(|part| {
                part.strip_suffix('@').map_or(part.into(), |part| part.to_owned() + &jumble(seed, depth - 1))
            })
            .collect()
    }
    let site = Site::with(&[("part.j2", "{% block b %}{{ x | default }}{% endblock %}")]);
    let mut seed = 1;
    let templates = (0..3000).map(|_| format!("{{% for x in 'ab' %}}{}{{% endfor %}}", jumble(&mut seed, 3)));
    assert!(templates.filter(|text| render_inline(text, &site.scope()).is_ok()).count() > 100);
}
