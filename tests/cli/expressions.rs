use crate::case::Case;

#[test]
fn expressions_have_jinjas_values() {
    let table = [
        ("1 + 2 * 3 ** 2", "19"),
        ("[7 / 2, 7 // 2, -7 // 2, -7 % 3, 2 ** -1, -2 | abs, 1_000, 1e3]", "[3.5,3,-4,2,0.5,2,1000,1000.0]"),
        ("1 ~ 2 * 3 ~ 'x'", "16x"),
        ("[{a: 1}, {}] | map(attribute='a') | select('defined')", "[1]"),
        ("['a', 'z'] | map('extract', {a: 1}) | map('default', 0)", "[1,0]"),
        ("['ab' * 2, [1] + [2], 2 * [0], '%s-%d' % ('a', 1)]", r#"["abab",[1,2],[0,0],"a-1"]"#),
        (
            "[1 < 2 < 3, 3 > 2 > 2, not 1 in [2], 'b' not in 'abc', 'k' in {k: 1}]",
            "[true,false,true,false,true]",
        ),
        ("['' or 'x', 0 and 1 / 0, 'a' if false else 'b' if true else 'c']", r#"["x",0,"b"]"#),
        (
            "['héllo'[1:3], [1, 2, 3][::-1], [1, 2, 3][-1], [1, 2, 3, 4][-2:0:-1], [[5]].0.0]",
            r#"["él",[3,2,1],3,[3,2],5]"#,
        ),
        (
            "[{a: 1}.b.c | default(2), {a: 1}.b[0] is defined, [] | first | default('none'), '' | default('x', true)]",
            r#"[2,false,"none","x"]"#,
        ),
        ("[1, omit, {a: omit, 'b c': 1, (1 + 1): 2}]", r#"[1,{"b c":1,"2":2}]"#),
        (
            "[90s, 1m + 30s == 90s, 2 * 500ms, 1h > 59m, 1h / 30m, 1h30m]",
            r#"["90s",true,"1s",true,2.0,"90m"]"#,
        ),
        (
            "[version('3.10') > version('3.9'), version('3.5') == '3.5.0', version('v3').minor]",
            "[true,true,0]",
        ),
        (
            "[version('3.6.0-rc.10') > '3.6.0-rc.9', version('3.6.0-rc.1') < '3.6', '3.10' is version('3.9', '>')]",
            "[true,true,true]",
        ),
        (
            r#"["{{ 1 }}", "\{{ a }} {% b %} {# c #}", '{{ \n }}', "\d\t\u00e9", "{{ {k: "}}"}.k }}"]"#,
            r#"["1","{{ a }} {% b %} {# c #}","{{ \\n }}","\\d\té","}}"]"#,
        ),
        ("'a,b'.split(',') | map('upper') | join('-')", "A-B"),
        ("[\n  1, # one\n  2,\n]", "[1,2]"),
    ];
    let playbook = table.map(|(expression, _)| format!("debug({expression})")).join("\n");
    assert_eq!(Case::new(&playbook).json(&[]).exits(0).said("localhost"), table.map(|(_, value)| value));
}

#[test]
fn a_wrong_value_is_an_error_that_names_the_cause() {
    let table = [
        ("given.a.c", "`given.a` has no key `c`"),
        ("[1][3]", "`[1]` has no item 3; its length is 1"),
        ("given.nothing.x", "`given.nothing` is none, which has no `x`"),
        ("skipped.stdout", "`skipped` has no `stdout`, because its step was skipped"),
        ("given.text < 9", "a string"),
        ("given.text + 1", "cannot add a string and an integer"),
        ("1 // 0", "division by zero"),
        ("9223372036854775807 + 1", "out of range"),
        ("'x' * 99999999999", "larger than the limit"),
        ("1s - 2s", "cannot be negative"),
        ("1 if given.a.b else 2", "a condition must be a boolean, but this is an integer"),
        ("\"a{{ omit }}\"", "cannot be part of a string"),
        ("(1 / 0) | default(1)", "division by zero"),
    ];
    let attempts = table
        .map(|(expression, _)| format!("do {{ let x = {expression} }} rescue {{ debug(error.message) }}"));
    // `check` cannot see into an input.
    let given = "input given: map = {a: {b: 1}, nothing: none, text: '10'}";
    let playbook = format!("{given}\nlet skipped = command('true') when false\n{}", attempts.join("\n"));
    let said = Case::new(&playbook).json(&[]).exits(0).said("localhost");
    assert_eq!(said.len(), table.len(), "{said:#?}");
    for (message, (expression, cause)) in said.iter().zip(table) {
        assert!(message.contains(cause), "{expression}: {message}");
    }
}

#[test]
fn a_test_of_a_path_waits_for_the_steps_before_it() {
    for condition in ["path is exists", "path is is_file", "[path] | select('file') | length == 1"] {
        let playbook = format!(
            "input path: string\nshell('sleep 0.2; touch made')\ncommand('touch seen') when {condition}"
        );
        let case = Case::new(&playbook);
        case.run(&["-e", &format!("path={}", case.path("made").display())]).exits(0);
        assert!(case.path("seen").exists(), "{condition}");
    }
}
