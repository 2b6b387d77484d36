use super::{flagged, run_well};

#[test]
fn a_misspelt_field_is_caught_wherever_the_value_came_from() {
    insta::assert_snapshot!(flagged(&[
        "let s = stat('f')\nlet t = s\ndebug(t.exits)",
        "let s = stat('f') when run.dry\ndebug(s.stat.exists)",
        "stat('f') until result.exits",
        "task look() { stat('f') }\nlet s = look()\ndebug(s.exits)",
        "task inner(s: any) { debug(s.exits) }\ntask outer(m: map) { inner(m.found) }\nlet s = stat('f')\nouter({found: s})",
        "task show(s: map) { if run.dry { debug(s.exits) } }\nlet s = stat('f')\nshow(s)",
        "task inner(m: map, n: int) { debug(m.prot) when run.dry }\ntask outer(m: map) { inner(m, 1) }\nouter({port: 1})",
        "task same(x: any) { yield x }\nlet s = stat('f')\nlet t = same(s)\ndebug(t.exits)",
        "let all = play 'p' {\n  hosts 'web'\n  let s = stat('f')\n  yield {file: s}\n}\ndebug(all.a.file.exits)\ndebug(all.a.fiel)",
        "flow survey() { play 'p' {\n  hosts 'web'\n  stat('f')\n} }\nflow tell(all: map) { for name, s in all { debug(s.exits) } }\nlet all = survey()\ntell(all)",
        "let s = if run.dry { stat('f') } else { fail() }\ndebug(s.exits)",
        "let all = for path in ['f', 'g'] { stat(path) }\ndebug(all[0].exits)",
        "let s = do { stat('f') } rescue { yield {exists: false} }\ndebug(s.exits)",
        "let job = stat('f') async\ndebug(job.exists)\nlet s = await(job)\ndebug(s.exits)",
        "do { command('false') } rescue { debug([error.mesage, error.result.stdot]) }",
        "for x in [1] { debug(loop.indx) }",
        "debug([host.nmae, host.facts.os_famly, host.facts.default_ipv4.adress, run.dyr])",
        "debug([inventory[host.name].facts.mounts[0].fstyp, run.started.yaer, version('3').mayor, groups.web.name])",
    ]));
}

#[test]
fn shapes_pass_through_filters() {
    let uses = [
        "all | map(attribute='exits')",
        "all | selectattr('exits')",
        "(all | selectattr('exists') | first).exits",
        "(all | first | default(none)).exits",
        "all | sort(attribute='path,sise')",
        "({f: all[0]} | dict2items)[0].value.exits",
        "{f: all[0]} | dict2items | map(attribute='vaule')",
        "(all | groupby('exists') | last).list | join(attribute='pth')",
        "(all[0] | combine({more: 1})).mroe",
        "dict(['f'] | zip(all)).f.exits",
        "([all, [all]] | flatten | last).exits",
        "{f: all[0]}.values() | map(attribute='exits')",
        "groups.web | map('extract', inventory, ['facts', 'fqnd'])",
        "('http://a' | urlsplit).hostnme",
    ];
    let playbook = uses.map(|each| format!("debug({each})")).join("\n");
    insta::assert_snapshot!(flagged(&[&format!("let all = for path in ['f'] {{ stat(path) }}\n{playbook}")]));
}

#[test]
fn operators_conditions_and_built_ins_need_values_that_fit() {
    insta::assert_snapshot!(flagged(&[
        "let r = command('true')\ndebug([r.stdout > 3, r.stdout == 0, r.rc in ['0', '1'], r.stdout + 1, -r.stdout])",
        "let r = command('true')\ndebug([r] | selectattr('rc', 'eq', '0'))",
        "debug(host.facts.distribution_major_version >= 8)",
        "input v: version\ninput wait: duration\ndebug([v < 3.10, v < 'latest', wait > 5])",
        "task over(limit: any) { debug(limit > 3) }\nover('10')",
        "let r = command('true')\nif r.stdout { }\ndebug(1) when r.rc\nassert([r.rc == 0, r])\ndebug(1 if r.stdout_lines else 2)",
        "let r = command('true')\nfor line in r.stdout { }\nfor a, b in r.stdout_lines { }\ndebug(r.rc | length)\nawait(r)",
        "input s: string\ndebug([s | regex_replace('(', ''), s is match('[a'), [s] | select('search', '*')])",
        "input s: string\ndebug([s | regex_search('a', '\\1'), s | hash('sha3'), s is version('3', '=>'), version('x')])",
        "input s: string\ndebug([s | replace('a'), s | indent(widht=2), s.splt(), [s] | map('uper'), lookup('evn', s)])",
    ]));
}

#[test]
fn unknown_values_and_guarded_reads_are_left_alone() {
    run_well(&[
        "input m: map = {a: {b: 1}}\ninput x: any = 'a'\ndebug([m.a.b + 1, x | upper, x == 1, ('[1]' | from_json)[0]])",
        "let m = {port: 1}\ndebug([m.ports | default(2), m.ports.a is defined, m.get('ports'), 'ports' in m])",
        "let m = {port: 1}\nif m.ports is defined { debug(m.ports) }\ndebug(m.ports) when 'ports' in m\ndebug(m.ports is defined and m.ports > 1)",
        "let m = {port: 1}\nif m.ports | default([]) | sum > 0 { debug(m.ports) }\nif 'ports' in m.keys() { debug(m.ports) }",
        "let m = {port: 1}\ndebug([m.port | default(m.ports), m.port if m.port is defined else m.ports])",
        "let m = {port: 1}\nif m.ports is not defined { end() }\ndebug(m.ports)",
        "let m = {tls: false}\ntask secure() { debug(m.cert) }\nif m.tls { secure() }",
        "let proxy = none\nlet port = ''\nif proxy is not none { debug(proxy.url) }\nif port | length > 0 { debug(port + 1) }",
        "let size = 5\ndebug('auto' if size == 'auto' else size + 1)",
        "let all = [{a: 1}, {b: 2}]\ndebug([all | selectattr('c', 'defined') | map(attribute='c'), all | map(attribute='c', default=0), all[1].b])",
        "debug([[] | map(attribute='a'), {} | dict2items | map(attribute='key')])\nfor a, b in [] | zip([1]) { debug(a.x) }",
        "let r = do { command('false') } ignore_errors\nlet s = stat('f') when run.dry\ndebug([r.rc, r.msg, s.skipped])",
        "let r = do {\n  command('false')\n  yield 1\n} ignore_errors\ndebug(r.rc)",
        "let x = if run.dry { yield 1 } else { yield 'a' }\ndebug(x + 1 if x is number else x | upper)",
    ]);
}

#[test]
fn a_task_may_tell_its_callers_values_apart() {
    run_well(&[
        "task t(m: map, six: bool) { debug(m.ipv6 if six else m.ipv4) }\nt({ipv4: 1}, false)",
        "task t(m: map) { if m.kind == 'tcp' { debug(m.port) } else { debug(m.path) } }\nt({kind: 'TCP'.lower(), port: 1})",
        "task t(m: map) { debug(m.ipv6 if run.dry else m.ipv4) }\nt({ipv4: 1})\nif run.dry { t({ipv6: 1}) }",
        "task t(x: any) { debug(x.name if x is mapping else x + 1) }\nt(1)\nt({name: 1})",
        "task t(x: any) { if x | type_debug == 'str' { debug(x.upper()) } }\nt(1)",
        "task t(x: any) { debug(x == 'auto') }\nlet r = command('true')\nt(r.rc)",
        "task t(all: list) { for m in all | selectattr('kind', 'eq', 'tcp') { debug(m.port) } }\nt([{kind: host.name, path: 1}])",
        "task skip() { end() when not run.dry }\ntask t(m: map) {\n  skip()\n  debug(m.port)\n}\nt({})",
        "task t(m: map) { do { debug(m.port) } rescue { debug('none') } }\nt({path: 1})",
    ]);
}
