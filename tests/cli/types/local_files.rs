use super::{flagged_in, run_well_in};
use crate::case::Case;

/// What follows `---` is the template `t.j2`.
fn case(text: &str) -> Case {
    let (playbook, template) = text.split_once("\n---\n").unwrap_or((text, ""));
    let case = Case::new(playbook).hosts(&["a"]).file("t.j2", template).file("part.j2", "{{ each.name }}");
    case.file("files/app.conf", "").file("peer.crt", "").file("macros.j2", "{% macro m(a) %}{% endmacro %}")
}

#[test]
fn templates_are_checked_against_their_callers_names() {
    let playbooks = [
        "input port: int\ntemplate('out', src='t.j2')\n---\na\n{{ prot }} {{ inventory_hostname }}\n{% if port > 1 %}{{ proxy }}{% endif %}",
        "let s = stat('f')\ntemplate('out', src='t.j2', vars={all: [s]})\n---\n{% for x in all %}{{ x.exits }}{% endfor %}\n{% set y = s %}{{ y.sise }}",
        "task render(m: map) { debug(lookup('template', 't.j2')) }\nrender({port: 1})\n---\n{{ m.prot }}",
        "template('out', src='t.j2')\n---\n{{ host.name | uper }} {{ host.name > 1 }} {{ host.name is match('(') }}",
        "template('out', src='t.j2')\n---\na\r\n{% if %}",
        "template('out', src='t.j2')\n---\n{% for each in [{'nmae': 1}] %}{% include 'part.j2' %}{% endfor %}{% include 'gone.j2' %}",
    ];
    insta::assert_snapshot!(flagged_in(&playbooks, case, &[]));
}

#[test]
fn what_a_template_defines_or_guards_is_left_alone() {
    let templates = [
        "{{ nope | default(1) }} {{ nope.a is defined }} {% if nope is defined %}{{ nope }}{% endif %}",
        "{{ host.name | default(nope) }} {% if run is defined %}a{% else %}{{ other }}{% endif %}",
        "{% set x = nope %}{{ x | default(1) }} {{ [nope, 1] | select('defined') | list }} {{ true | ternary(1, nope) }}",
        "{% if run.id %}{% set x = {'a': 1} %}{% else %}{% set x = 1 %}{% endif %}{{ x.a }}",
        "{% set x = 1 %}{% if run.id %}{% set x = {'a': 1} %}{% endif %}{{ x.a }}",
        "{% for x in [1] %}{% if x %}{% set x = {'a': 1} %}{% endif %}{{ x.a }} {{ loop.cycle(1, 2) }}{% endfor %}",
        "{% set n = namespace(a=1) %}{% set n.a = 'x' %}{{ n.a | upper }} {% with w = 1 %}{{ w }}{% endwith %}",
        "{% macro m(a) %}{{ a | default(1) }}{% endmacro %}{{ m(nope) }}{% import 'macros.j2' as lib %}{{ lib.m(nope) }}",
        "{% for each in [{'name': 1}] %}{% include 'part.j2' %}{% endfor %}{% include 'gone.j2' ignore missing %}",
        "{% for k, v in {'a': 1}.items() if v %}{{ k }}{% endfor %}{% filter upper %}a{% endfilter %}{% raw %}{{ b }}{% endraw %}",
        "{% if tls %}{{ cert }}{% endif %}",
    ];
    let playbooks =
        templates.map(|text| format!("template('out', src='t.j2', vars={{tls: false}})\n---\n{text}"));
    run_well_in(&playbooks.each_ref().map(String::as_str), case);
    run_well_in(
        &["input given: map = {port: 1}\ntemplate('out', src='t.j2', vars=given)\n---\n{{ port }}"],
        case,
    );
}

#[test]
fn missing_files_are_found() {
    let playbooks = [
        "template('out', src='tt.j2') when run.dry",
        "copy('out', src='app.conf')",
        "copy('out', src='files/app.cnf') when run.dry",
        "task send() { unarchive(src='app.tar', dest='/opt') }\nplay 'p' {\n  hosts 'web'\n  command('true')\n  send()\n}",
        "let name = 'notes'\ndebug(lookup('file', name))",
    ];
    insta::assert_snapshot!(flagged_in(&playbooks, case, &[]));
}

#[test]
fn a_file_that_is_optional_or_yet_to_be_written_is_not_missing() {
    let playbooks = [
        "copy('made', content='a')\ncopy('out', src='made')",
        "command('touch made')\ncopy('out', src='made')",
        "play 'p' {\n  hosts 'web'\n  fetch('t.j2', dest='back')\n  copy('out', src='back/a/t.j2')\n}",
        "play 'p' {\n  hosts 'web'\n  command('touch made') on 'localhost'\n  copy('out', src='made')\n}",
        "play 'p' {\n  hosts 'web'\n  command('touch made')\n  copy('out', src='made', remote_src=true)\n}",
        "play 'p' {\n  hosts 'web'\n  shell('mkdir made; touch made/{a,b}')\n  copy('out', src='made/')\n}",
        "end() when not run.dry\ncopy('out', src='peer.key')",
        "task secure() { copy('out', src='peer.key') }\nif run.dry { secure() }",
        "debug([lookup('file', 'gone', errors='ignore'), lookup('file', 'gone') if run.dry else 1])",
    ];
    run_well_in(&playbooks, case);
}
