use crate::expr::quoting::simple_commands;

#[test]
fn a_script_is_split_into_its_simple_commands() {
    for (script, expected) in [
        (r#"A=1 a 'b c'"d"\; 2>&1 >>log <<<text # no"#, "a,b cd;"),
        ("a $x/y ${z:-q} \"$(b c | d)\"e", "b,c | d | a,?/y,?,?e"),
        ("a `b c` <(d) && (( 1 < 2 )); e", "b,c | d | a,? | e"),
        ("cat <<EOF\nrm x $(a)\nEOF\nb", "cat | a | b"),
        ("case $1 in a|b) c;; *) d;; esac; [[ e || f ]]; if g; then h; fi", "c | d | g | h"),
        ("a; b 'c", "a | b"),
    ] {
        let commands = simple_commands(script, Some("?"));
        let shown: Vec<_> = commands.iter().map(|command| command.words.join(",")).collect();
        assert_eq!(shown.join(" | "), expected, "{script}");
    }
    assert_eq!(simple_commands("a \"$b\"-${c}", None)[0].words, ["a", "$b-${c}"]);
}
