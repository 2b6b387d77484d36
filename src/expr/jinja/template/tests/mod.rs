mod limits;

use std::fs;

use tempfile::TempDir;

use super::*;
use crate::expr::Directory;
use crate::expr::jinja::cases::{Names, message};
use crate::value::{self, Lazy, Omit, Secret, Unknown};

struct Site(TempDir);

impl Site {
    fn with(files: &[(&str, &str)]) -> Self {
        let site = Self(tempfile::Builder::new().prefix("site [1] ").tempdir().unwrap());
        for (name, text) in files {
            site.write(name, text);
        }
        site
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn scope(&self) -> TemplateScope {
        let host = Names(vec![
            ("name", Ok("web1".into())),
            ("token", Ok(Secret::wrap("hunter2".into()))),
            ("facts", Err(Blocked::Facts("web1".into()))),
        ]);
        let names = Names(vec![
            ("config", Ok(value::from_json(&serde_json::json!({"port": 80, "items": [1, 2], "tls": {}})))),
            ("data", Ok("{{ 1 + 1 }}{% raw %}".into())),
            ("version", Ok("3.5".into())),
            ("password", Ok(Secret::wrap("hunter2".into()))),
            ("later", Ok(Unknown.into())),
            ("omit", Ok(Omit.into())),
            ("pending", Err(Blocked::Pending)),
            ("host", Ok(Lazy::value(host))),
        ]);
        TemplateScope { names: Arc::new(names), directory: Directory::Disk(self.0.path().into()) }
    }

    fn render(&self, text: &str) -> Result<Value, Blocked> {
        self.write("main.j2", text);
        render_file("main.j2", &Spacing::default(), &self.scope())
    }

    fn error(&self, text: &str) -> Diagnostic {
        match self.render(text) {
            Err(Blocked::Error(error)) => error,
            other => panic!("{text} gave {other:?}"),
        }
    }

    #[track_caller]
    fn renders(&self, cases: &[(&str, &str)]) {
        for (text, expected) in cases {
            assert_eq!(self.render(text).map_err(message), Ok((*expected).into()), "{text}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn text_is_laid_out_as_in_ansible() {
    Site::with(&[]).renders(&[
        ("", ""),
        ("a\n{% if true %}\n  b\n  {% endif %}\nc\n", "a\n  b\n  c\n"),
        ("\u{feff}a\r\n{% if true %}\r\nb\r\n{% endif %}\r\n", "\u{feff}a\nb\n"),
        ("a  {{- 1 -}}  b{# note #}\nc", "a1bc"),
        ("{% raw %}{{ \"x\" }} \\n {% if %}{% endraw %}\0\u{7f}😀", "{{ \"x\" }} \\n {% if %}\0\u{7f}😀"),
        ("{{ '<&>' }} {{ true }} [{{ none }}] {{ [none, 'a'] }} {{ 'a\\tb' }}", "<&> True [] [None, 'a'] a\tb"),
        ("{{ data }} {{ data | lower }}", "{{ 1 + 1 }}{% raw %} {{ 1 + 1 }}{% raw %}"),
        ("{% if true %}a{% endif %}\n", "a\n"),
        ("{% if true %}a{% endif -%}\n\n", "a\n\n"),
        ("{% if false %}a{% endif %}\n", ""),
        ("#jinja2: lstrip_blocks: \"True\"\n  {% if true %}\na\n  {% endif %}\n", "a\n"),
        ("#jinja2: lstrip_blocks: True\ra\rb\n", "a\nb\n"),
        ("#jinja2:variable_start_string:'[%', variable_end_string:'%]'\n{{ .Name }} [% 1 %]", "{{ .Name }} 1"),
    ]);
}

/// Each output is that of ansible-core 2.19.
#[test]
#[rustfmt::skip]
fn line_ends_and_spaces_are_ansibles() {
    let included = [("inc.j2", "i\n"), ("inc2.j2", "i\n\n"), ("inc3.j2", "  {% if true %}i{% endif %}\n")];
    Site::with(&included).renders(&[
        ("a=1\n{{ '' }}\n", "a=1\n"),
        ("a=1\n{{ 'x=1\\n' }}\n", "a=1\nx=1\n"),
        ("a=1\n{{ 'x=1\\n' }}", "a=1\nx=1\n"),
        ("a=1\n{{ 'x=1\\n' }}\n\n", "a=1\nx=1\n\n"),
        ("a\n\n\n{{ '' }}\n", "a\n\n\n"),
        ("a\n{{ '' }}\n\n", "a\n\n"),
        ("{{ '' }}\n", "\n"),
        ("{{ '' }}", ""),
        ("\n\n", "\n\n"),
        ("{# c #}\n\n", ""),
        ("a\n{% if true %}\nb\n{% endif %}\n\n", "a\nb\n\n"),
        ("a\n{{ none }}\n", "a\n"),
        ("{{ none }}\n", ""),
        ("{{ [1,'a'] }}\n", "[1, 'a']"),
        ("{{ 1 }}\n", "1"),
        ("a\r\nb\r\n", "a\r\nb\r\n"),
        ("a\r\n{{ 'x=1\\n' }}\r\n", "a\nx=1\n"),
        ("a\r\n\r\n", "a\r\n\r\n"),
        ("{{ 'x\r\ny' }}\n", "x\ny\n"),
        ("#jinja2: keep_trailing_newline: False\na\n", "a\n"),
        ("#jinja2: keep_trailing_newline: True\na\n{{ '' }}\n", "a\n\n"),
        ("#jinja2:trim_blocks: False\n{% if true %}\na\n{% endif %}\n", "\na\n"),
        ("#jinja2:line_statement_prefix:'%%'\n%% if true\na\n%% endif\n", "a\n"),
        ("a\n{% include 'inc.j2' %}\nb\n", "a\nib\n"),
        ("a\n{% include 'inc.j2' %}\n", "a\ni\n"),
        ("{% include 'inc2.j2' %}b\n", "i\nb\n"),
        ("#jinja2: lstrip_blocks: True\n{% include 'inc3.j2' %}b\n", "ib\n"),
        ("[{{ lookup('template','inc.j2') }}]\n", "[i\n]\n"),
        ("{{ lookup('template','inc.j2') }}\n", "i\n"),
        ("{{\u{a0}1 +\u{a0}1\u{a0}}}\n", "2"),
        ("{%\u{a0}if true\u{2003}%}a\u{a0}{% endif %}\n", "a\u{a0}\n"),
        ("a\u{a0}{%- if true -%}\u{a0}b{% endif %}\n", "ab\n"),
        ("{{ 'a\u{a0}b' }}", "a\u{a0}b"),
        ("  {%+ if true +%}\na{% endif %}\n", "  \na\n"),
        ("{% raw %}\n{{ a }}\n{% endraw %}\n", "\n{{ a }}\n"),
        ("{% macro m() %}\nx\n{% endmacro %}\n{{ m() }}\n", "x\n"),
        ("a\n{{ '' -}}\n", "a\n"),
        ("{% if true %}  \na{% endif %}\n", "  \na\n"),
        ("#jinja2: newline_sequence: '\\r\\n'\na\nb\n", "a\r\nb\r\n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn statements_work() {
    Site::with(&[]).renders(&[
        ("{% for k, v in config.tls.items() %}x{% else %}empty{% endfor %}", "empty"),
        ("{% for n in config['items'] %}{{ loop.cycle('a', 'b') }}{{ n }}{{ ',' if not loop.last }}{% endfor %}", "a1,b2"),
        ("{% for n in range(9) if n is odd %}{% if n == 3 %}{% continue %}{% elif n > 5 %}{% break %}{% else %}{{ n }}{% endif %}{% endfor %}", "15"),
        ("{% for a, (b, c) in [[1, [2, 3]]] %}{{ a }}{{ b }}{{ c }}{{ loop.previtem is defined }}{% endfor %}", "123False"),
        ("{% for n in [[1, [2]], 3] recursive %}{{ loop(n) if n is iterable else n }}{% endfor %}", "123"),
        ("{% for age, all in [{'age': 1}] | groupby('age') %}{{ age }}{{ all }}{% endfor %}", "1[{'age': 1}]"),
        ("{% set ns = namespace(all=[]) %}{% for n in 'ab' %}{% set ns.all = ns.all + [n] %}{% endfor %}{{ ns.all }}", "['a', 'b']"),
        ("{% set a, b = 1, 2 %}{% with c = a + b, d = 4 %}{{ c }}{{ d }}{% endwith %}{% do range(1) %}", "34"),
        ("{% set a | upper %}x{% endset %}{% filter trim | replace('X', 'y') %} {{ a }} {% endfilter %}", "y"),
        ("{% macro m(a, b=2) %}{{ a | default(0) }}{{ b }}{{ config.port }}{% endmacro %}{{ m(1, b=3) }} {{ m(nope.x) }} {{ m() }}", "1380 0280 0280"),
        ("{% set a = 1 %}{% macro m() %}{% set a = a + 1 %}{{ a }}{% endmacro %}{{ m() }}{{ a }}", "21"),
        ("{% macro m() %}[{{ caller(1) }}]{% endmacro %}{% call(n) m() %}{{ n }}{% endcall %}", "[1]"),
        ("{% macro range(n) %}mine{% endmacro %}{{ range(*[1]) }}{{ dict(**{'a': 1}) }}", "mine{'a': 1}"),
        ("{% block a %}x{% endblock %}{{ self.a() }} {{ config.items() | length }}", "xx 3"),
        ("{{ version(version).minor }} {{ namespace | default('kube') }} {{ now is defined }}", "5 kube False"),
        ("{% set y = nope.a.b %}{{ y.c | default(1) }} {{ config.tls.a.b is defined }} {{ host.nope.a | d(2) }}", "1 False 2"),
    ]);
}

#[test]
fn mistakes_are_named_and_placed() {
    let site = Site::with(&[]);
    for (text, expected, place) in [
        ("{{ nope }}", "`nope` is undefined", "nope"),
        ("\u{feff}é\r\n\r\n{{ nope.a.b }}", "`nope` is undefined", "nope"),
        (
            "#jinja2: trim_blocks: False\r\n{{ config.tls.key | upper }}",
            "`config.tls` has no key `key`",
            "config.tls.key",
        ),
        ("{% if nope %}{% endif %}", "undefined", "nope"),
        ("{% if not nope or true %}{% endif %}", "undefined", "nope"),
        ("{% if nope == 1 %}{% endif %}", "undefined", "nope"),
        ("{% if nope is string %}{% endif %}", "undefined", "nope"),
        ("{% for x in nope %}{% endfor %}", "undefined", "nope"),
        ("{% for x in none %}{% endfor %}", "expected a list", "none"),
        ("{% for a, b in [1] %}{% endfor %}", "not iterable", "a, b"),
        ("{{ {'a': [nope]} | to_json }}", "undefined", "nope"),
        ("{{ dict(a=nope) }}", "undefined", "nope"),
        ("{{ 'a'.split(nope) }}", "undefined", "nope"),
        ("{{ 'a' ~ nope }}", "undefined", "nope"),
        ("{{ nope | default(other) }}", "undefined", "other"),
        ("{{ true | ternary(nope, 1) | upper }}", "undefined", "nope"),
        ("{% macro m(a) %}{{ a }}{% endmacro %}{{ m() }}", "`a` is undefined", "a"),
        ("{{ config.port > '1' }}", "cannot order", "config.port > '1'"),
        ("{{ config.port | nope }}", "no filter", "config.port | nope"),
        ("{{ [1].append(2) }}", "immutable", "[1].append(2)"),
        ("{{ nope(1) }}", "nope is unknown", "nope"),
        ("{{ omit }}", "`omit` leaves out", "omit"),
        ("{% for x in [1] %}{% with %}{% break %}{% endwith %}{% endfor %}", "only `if` blocks", "break"),
        ("{% autoescape true %}{% endautoescape %}", "not supported", "true"),
        ("{% import 'a' as 1 %}", "expected a name", "1"),
        ("{{ 1 + }}", "bad template syntax", "}}"),
        ("{% include 'gone.j2' %}", "cannot read", "'gone.j2'"),
        ("#jinja2: trim: True\n", "`trim` is not a setting", "#jinja2: trim: True"),
    ] {
        let error = site.error(text);
        let span = error.span.as_ref().unwrap();
        assert!(error.message.contains(expected), "{text} gave {error}");
        assert_eq!(span.text(), place, "{text}");
        assert_ne!(error.code, MISSING);
        assert!(span.source.name.ends_with("main.j2"));
    }
    assert_eq!(site.error("{{ confg }}").help.as_deref(), Some("did you mean `config`?"));
}

#[test]
fn other_files_are_found_beside_the_template() {
    let site = Site::with(&[
        ("t/top.j2", "{% include 'parts/a.j2' %}"),
        ("t/parts/a.j2", "{% include 'b.j2' %}{% include 'parts/b.j2' %}"),
        ("t/parts/b.j2", "{{ config.port }} "),
        (
            "macros.j2",
            "{% macro twice(x) %}{{ x }}{{ x }}{% endmacro %}{% macro bad() %}\n\n{{ nope }}{% endmacro %}",
        ),
        ("base.j2", "<{% block a %}base{% endblock %}>"),
    ]);
    assert_eq!(render_file("t/top.j2", &Spacing::default(), &site.scope()).unwrap(), Value::from("80 80 "));
    site.renders(&[
        ("{% include 'gone.j2' ignore missing %}{% include ['gone.j2', 'base.j2'] %}", "<base>"),
        (
            "{% import 'macros.j2' as m %}{% from 'macros.j2' import twice as t %}{{ m.twice(1) }}{{ t(2) }}",
            "1122",
        ),
        ("{% extends 'base.j2' %}{% block a %}{{ super() }}!{% endblock %}", "<base!>"),
    ]);
    let span = site.error("{% import 'macros.j2' as m %}{{ m.bad() }}").span.clone().unwrap();
    assert!(span.to_string().ends_with("macros.j2:3:4"), "{span}");
    site.write("t/parts/b.j2", "new");
    assert_eq!(render_file("t/top.j2", &Spacing::default(), &site.scope()).unwrap(), Value::from("newnew"));
}

#[test]
fn lookups_start_at_the_callers_directory() {
    let site =
        Site::with(&[("d/a.txt", " {{ a }}\n"), ("d/b.txt", "{{ a }}{{ version }}"), ("d/.c.txt", "")]);
    site.renders(&[
        ("{{ lookup('file', 'd/a.txt') }}|{{ lookup('pipe', 'cat d/a.txt') }}", " {{ a }}| {{ a }}"),
        ("{{ lookup('template', 'd/b.txt', template_vars={'a': 1}) }}", "13.5"),
        ("{{ query('fileglob', 'd/*.txt') | map('basename') | join(' ') }}", "a.txt b.txt"),
        ("{{ lookup('first_found', 'no', 'b.txt', 'a.txt', paths=['x', 'd']) | basename }}", "b.txt"),
        ("{{ lookup('first_found', {'files': ['no', 'a.txt'], 'paths': 'd'}) is file }}", "True"),
        ("{{ lookup('env', 'CARGO_PKG_NAME') }}", "rollplay"),
    ]);
    assert!(site.error("{{ lookup('first_found', 'x', 'y') }}").message.ends_with("exists: x, y"));
    assert!(
        site.error("{{ lookup('template', 'd/b.txt') | default('') }}").message.contains("`a` is undefined")
    );
}

#[test]
fn secrets_unknowns_and_needs_come_through() {
    let site = Site::with(&[("inner.j2", "{{ password }}")]);
    for text in [
        "{{ password }}",
        "{{ host.token }}",
        "{{ [host] | map(attribute='token') | first }}",
        "{{ lookup('template', 'inner.j2') }}",
        "{{ lookup('vars', 'password') }}",
    ] {
        assert_eq!(
            Secret::of(&site.render(text).unwrap()).map(Secret::reveal),
            Some(&"hunter2".into()),
            "{text}"
        );
    }
    assert!(!format!("{:?}", site.error("{{ password | version }}").message).contains("hunter2"));
    assert_eq!(site.render("{{ host.name }}").unwrap(), Value::from("web1"));
    assert!(matches!(site.render("{{ host.facts.os | default('') }}"), Err(Blocked::Facts(_))));
    assert!(matches!(site.render("{{ host | to_json }}"), Err(Blocked::Facts(_))));
    assert!(matches!(site.render("{{ pending is defined }}"), Err(Blocked::Pending)));
    assert!(Unknown::is(&site.render("{{ later.rc + 1 }}").unwrap()));
    assert!(Unknown::is(&site.render("{{ lookup('pipe', 'touch ran #' ~ later) }}").unwrap()));
    assert!(!site.0.path().join("ran").exists());
}

#[test]
fn inventory_text_keeps_a_lone_values_type() {
    let site = Site::with(&[]);
    let inline = |text| render_inline(text, &site.scope()).unwrap();
    for (text, expected) in [
        ("{{ config.port }}", "80"),
        ("{{ config.port }}\n", "80"),
        ("{{ '80' }}", "'80'"),
        ("{{ 'a' }}\n", r"'a\n'"),
        (" {{ [1] }}", "' [1]'"),
        ("{{ 1 }}{{ 2 }}", "'12'"),
        ("{{ none }}", "None"),
        ("{{ omit }}", "<omit>"),
        ("{% if true %}{{ [1] }}{% endif %}", "[1]"),
        (r"{% set x = 'a\tb' %}{{ x }}{{ 'a\tb' }}", r"'a\tba\\tb'"),
        ("{plain}", "'{plain}'"),
    ] {
        assert_eq!(format!("{:?}", inline(text)), expected, "{text}");
    }
    assert!(Lazy::of(&inline("{{ host }}")).is_some());
}

#[test]
fn mentioned_names_are_the_callers() {
    let names = |text| mentioned_names(text).map(|names| names.into_iter().collect::<Vec<_>>().join(" "));
    assert_eq!(
        names("{% for i in range(n) %}{{ i ~ a.b[c] ~ loop.index }}{% endfor %}{{ lookup('env', 'X') }}")
            .unwrap(),
        "a c n"
    );
    assert_eq!(
        names("{% set x = x | default(1) %}{% set ns = namespace(a=y) %}{{ ns.a[z:] }}").unwrap(),
        "x y z"
    );
    assert_eq!(names("{% with a = a %}{% filter trim(b) %}{% endfilter %}{% endwith %}").unwrap(), "a b");
    for text in ["{% include 'a' %}", "{{ lookup('vars', 'a') }}", "{{ q(a, 'b') }}", "{{ a"] {
        assert_eq!(names(text), None, "{text}");
    }
}
