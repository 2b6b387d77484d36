use super::{flagged, run_well};
use crate::case::Case;

#[test]
fn computed_arguments_must_fit_too() {
    insta::assert_snapshot!(flagged(&[
        "let s = stat('f')\nfile(s)\nfile('f', mode=s.size)\nservice('a', enabled=s.path)\npackage(['a', s])",
        "let state = 'restartd'\nservice('a', state=state)",
        "service('a', state='started' if run.dry else 'stoped')",
        "for state in ['stopped', 'startd'] { service('a', state=state) }",
        "task put(state: string) { service('a', state=state) when run.dry }\nput('restartd')",
        "let pattern = '(a'\nlet mode = '0999'\nreplace('f', regexp=pattern, mode=mode)",
        "input text: string\ninput path: string\ncopy('f', content=text, src=path)",
        "task put(text: string = none) { copy('f', content=text) }\nput()",
        "let action = 'get'\netcdctl(action)",
        "task t(size: int, names: list = 'a') { }\nlet r = command('true')\nt(r.stdout, names=r)",
        "let r = command('true')\ncommand(r.stdout)\ncommand(\"echo {{ r }}\")\ncommand(['echo', r.stdout_lines])",
        "let r = command('true')\ndebug(1) retries r.stdout_lines timeout r.changed on r.rc env r.stdout",
        "let pattern = 'web:~('\nplay 'p' {\n  hosts pattern\n  serial host.facts\n}",
    ]));
}

#[test]
fn no_error_quotes_a_secret() {
    let playbook = "let word = 'planted' secret\ntask t(mode: secret) { file('f', mode=mode) }\nt(word)\nservice('a', state=word)\nfor c in word { }";
    Case::new(playbook).check().exits(1).shows("not a string").hides("planted");
}

#[test]
fn what_the_run_converts_or_leaves_out_is_accepted() {
    run_well(&[
        "task put(src: string = none, text: string = none) { copy('f', src=src, content=text) }\nput(text='a')",
        "input mode: string = none\nlet m = {}\nfile('f', state='touch', mode=mode, owner=m.owner | default(omit))",
        "let r = command('echo 1')\npause(seconds=r.stdout ~ 'ms') retries r.stdout\nstat(r.rc)",
        "task t(v: version, wait: duration, n: int = 1) { debug([v.major, wait.seconds, n + 1]) }\nt('3.5', 2, omit if true else 3)\nt(3, '1m')",
        "let state = 'none'\nfile('f', state=state) when state != 'none'",
    ]);
}
