//! Completion, hover and definition.

use super::editor::Editor;
use super::range;
use crate::case::Case;

const LIBRARY: &str =
    "## How many.\ninput size: int = 1\nlet port = 2379\n## Restarts it.\ntask restart(unit: string) { }";

fn editor() -> Editor {
    Editor::new(Case::new("").file("my site/common.play", LIBRARY))
}

#[test]
fn completion_offers_what_fits_even_in_a_line_that_does_not_parse() {
    // The text, names that must be offered, and names that must not.
    let cases = [
        ("task mine() { }\nser‸", "service mine let", "host"),
        ("play 'p' {\n  ‸", "hosts command", ""),
        ("let a = ‸", "stat play host", "a"),
        ("service(‸", "name= state= host", "stat"),
        ("service('a', enabled=true,  # why, (\n        ‸\ndebug(1)", "state=", "enabled="),
        ("service('a', state=‸)", "\"restarted\"", "restarted state="),
        ("service('a', state=\"re‸", "restarted", "host"),
        ("etcdctl(\"‸\")", "health", ""),
        ("debug(not lookup('‸", "env", ""),
        ("module mine(size: int) from 'common.play'\nmi‸", "mine module", ""),
        ("module stat(size: int) from 'common.play'\nstat(‸", "size=", "follow="),
        ("module m() -> (id: int) from 'common.play'\nlet r = m()\ndebug(r.‸", "id changed", "rc"),
        ("task stat() { }\nbuiltin.stat(‸", "follow=", ""),
        ("builtin.‸", "stat range", "let"),
        ("debug({a: 1, ho‸", "", "host"),
        ("debug(\"{{ 1 | ‸", "default", "defined"),
        ("debug('a' | replace(‸", "host", "regexp="),
        ("debug(1 is not ‸", "defined", "default"),
        ("debug(1) ‸", "when once", "hosts stat"),
        ("input a: ‸", "duration", "host"),
        ("let a = 1\nlet ‸", "", "a"),
        ("debug(1) # ‸", "", "when"),
        ("debug(1) # allow(pipe-‸", "pipe-without-pipefail", "when"),
        ("let a = 1\nfor b in [] {\n  let c = 1\n  debug(‸\n  let d = 1\n}", "a b c loop", "d"),
        ("if true {\n  let a = 1\n} else {\n  debug(‸\n}", "host", "a"),
        ("do {\n  let a = 1\n} rescue {\n  debug(‸\n}", "a error", ""),
        ("let r = stat('a')\nlet k = 1\ntask t(p: int) { debug(‸) }", "p k", "r"),
        ("play 'p' {\n  handler 'reload' { }\n  debug(1) notify '‸\n}", "reload", ""),
        ("use \"‸", "std/etcd ./common.play", ""),
        ("use './common.play'\ncommon.‸", "restart port", "stat"),
        ("use './common.play' as c\nc.restart(‸", "unit= size c", "port"),
        ("let s = stat('a')\ndebug(\"😀 {{ s.‸", "exists changed", "rc"),
        ("let s = stat('a')\nif s.ex‸\ndebug(1 +)", "exists", ""),
        ("let s = stat('a')\nif (s.‸ {\n  debug(1)\n}", "exists", ""),
        ("let s = stat('a')\ndebug([\n  1 if s.‸,\n  2,\n])", "exists", ""),
        ("let r = command('a')\n  until r.‸", "rc", "exists"),
        ("command('a') failed_when result.stdout.‸", "startswith", "rc"),
        ("task t() { yield {n: 1} }\nlet v = t()\ndebug(v.‸)", "n", ""),
        ("debug(host.facts.‸", "distribution", ""),
    ];
    let mut editor = editor();
    for (text, offered, left_out) in cases {
        let items = editor.ask("completion", text);
        let labels: Vec<_> =
            items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect();
        let has = |name| labels.contains(&name);
        assert!(
            offered.split_whitespace().all(has) && !left_out.split_whitespace().any(has),
            "{text}\n{labels:?}"
        );
    }
    let items = editor.ask("completion", "debug('😀' | def‸ault)");
    assert_eq!(items[0]["textEdit"]["range"], range([0, 13, 0, 20]));
}

#[test]
fn hover_explains_what_is_under_the_cursor() {
    let cases = [
        ("rep‸lace('f', regexp='a')", "`regexp` (regex, required)"),
        ("debug('a' | rep‸lace('a', 'b'))", "(filter"),
        ("let state = 1\nservice('a', sta‸te=state)", "restarted"),
        ("let state = 1\nservice('a', state=sta‸te)", "Type: int"),
        ("let file = stat('a')\ndebug(fi‸le)", "`exists`"),
        ("let s = stat('a')\ndebug(s.exi‸sts)", "## exists (bool"),
        ("let ‸s = stat('a')", "Type: result of stat"),
        ("debug(1) thro‸ttle 1", "At most N hosts"),
        ("use './common.play'\ncommon.res‸tart('a')", "Restarts it."),
        ("use './common.play'\ndebug(si‸ze)", "How many."),
    ];
    let mut editor = editor();
    for (text, expected) in cases {
        let hover = editor.ask("hover", text);
        assert!(
            hover["contents"]["value"].as_str().is_some_and(|page| page.contains(expected)),
            "{text}\n{hover}"
        );
    }
    assert!(editor.ask("hover", "debug('ho‸st')").is_null());
}

#[test]
fn definition_leads_to_names_here_and_in_libraries() {
    let cases = [
        ("do { let a = 1 }\ndo {\n  let a = 2\n  debug(‸a)\n}", "new.play", [2, 6, 2, 7]),
        ("t‸()\ntask t() { }", "new.play", [1, 5, 1, 6]),
        ("play 'p' {\ndebug(1) notify 'a‸ b'\nhandler 'a b' { }\n}", "new.play", [2, 8, 2, 13]),
        ("use './com‸mon.play'", "common.play", [0, 0, 0, 0]),
        ("use './common.play'\ncommon.res‸tart(", "common.play", [4, 5, 4, 12]),
        ("use './common.play'\ncommon.restart(un‸it='a')", "common.play", [4, 13, 4, 17]),
        ("use './common.play'\ndebug(si‸ze)", "common.play", [1, 6, 1, 10]),
    ];
    let mut editor = editor();
    for (text, file, place) in cases {
        let found = editor.ask("definition", text);
        assert_eq!(
            found,
            serde_json::json!({"uri": editor.uri.replace("new.play", file), "range": range(place)}),
            "{text}"
        );
    }
}

#[test]
fn definition_opens_a_read_only_copy_of_the_standard_library() {
    let mut editor = editor();
    let found = editor.ask("definition", "use 'std/kubernetes'\nkubernetes.dra‸in('a')");
    let path = found["uri"].as_str().unwrap().strip_prefix("file://").unwrap();
    let line = usize::try_from(found["range"]["start"]["line"].as_u64().unwrap()).unwrap();
    assert!(std::fs::read_to_string(path).unwrap().lines().nth(line).unwrap().starts_with("task drain("));
    assert!(std::fs::metadata(path).unwrap().permissions().readonly());
    editor.case.rollplay(&["check", path]).exits(0);
}
