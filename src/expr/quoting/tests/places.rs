use super::pieces;
use crate::expr::quoting::Quoting::{Bare, DoubleQuotes, HereDocument, InWord, SingleQuotes};
use crate::expr::quoting::shell_quotings;

#[test]
fn each_hole_is_quoted_for_its_place() {
    let script = "a § '§' \"§ $(b § \"§\")\" <<E x§\n§\nE\n[[ § == x ]] && [ § -eq 1 ] <<< § x[§]";
    let quotings: Result<Vec<_>, _> = shell_quotings(&pieces(script)).into_iter().collect();
    let expected = [
        Bare,
        SingleQuotes,
        DoubleQuotes,
        Bare,
        DoubleQuotes,
        InWord,
        HereDocument,
        Bare,
        Bare,
        InWord,
        InWord,
    ];
    assert_eq!(quotings.unwrap(), expected);
}

#[test]
fn an_unsafe_place_is_refused_and_the_next_line_is_not() {
    for (script, reason) in [
        ("echo `a '§'`", "backticks"),
        ("echo \"${a:-\"§\"}\"", "${…}"),
        ("echo $((1 + (§)))", "arithmetic"),
        ("echo $(( $(echo §) ))", "arithmetic"),
        ("((a = §))", "arithmetic"),
        ("echo $'§'", "$'…'"),
        ("echo \\§", "backslash"),
        ("echo \"$§\"", "after `$`"),
        ("echo $\\\n§", "after `$`"),
        ("echo # it's §", "comment"),
        ("a[§]=1", "subscript"),
        ("a=([\"§\"]+=1)", "subscript"),
        ("[[ \"§\" -gt 1 ]]", "compares numbers"),
        ("echo >& §", "twice"),
        ("cat <<'E'\n§\nE", "quoted delimiter"),
        ("cat <<\\E\n§\nE", "quoted delimiter"),
        ("cat <<E\n$(echo §)\nE", "in a here-document"),
        ("a=$(cat <<E\n§\nE\n)", "inside `$(…)`"),
    ] {
        let found = shell_quotings(&pieces(&format!("{script}\necho §")));
        assert!(matches!(&found[..], [Err(why), Ok(Bare)] if why.contains(reason)), "{script}: {found:?}");
    }
}

#[test]
fn nothing_is_accepted_after_text_that_shells_read_differently() {
    let deep = "$(".repeat(10_000);
    for script in [
        "cat <<§",
        "echo $'\\''",
        "echo \"${a:-'}\"",
        "echo \"$(case a in a) echo §;; esac)\"",
        "echo $[1]",
        "((a << 2))",
        "((a); b)",
        "cat <(a)#'",
        "cat <<EOF\nE\\\nOF",
        "echo 'a §",
        "echo $(a=(\\' §))",
        "a=(; §)",
        "[[ § -eq $[1] ]]",
        "echo >&§$[1]",
        "a[ § <<E\n]=1\nE",
        "a=(1 [ § ]=1)",
        &deep,
    ] {
        let found = shell_quotings(&pieces(&format!("{script}\necho §")));
        assert_eq!(found.len(), script.matches('§').count() + 1);
        assert!(found.iter().all(Result::is_err), "{script}: {found:?}");
    }
}

#[test]
fn nul_is_refused() {
    assert_eq!(Bare.quote("a\0b").unwrap_err(), "a shell command cannot hold a NUL character");
}

#[test]
fn only_a_whole_word_may_become_several() {
    let quotings = shell_quotings(&pieces("a=§ b §# > § §; c <(d §) §"));
    let bare: Vec<_> = quotings.into_iter().map(|quoting| quoting.unwrap().is_bare()).collect();
    assert_eq!(bare, [false, false, false, true, true, true]);
}
