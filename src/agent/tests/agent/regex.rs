//! Each expected value is what Python's `re` gives.

use rollplay_agent::regex::{compile, escape, substitute};

fn sub(pattern: &str, replacement: &str, text: &str) -> Result<String, String> {
    Ok(substitute(&compile(pattern)?, text, replacement, 0)?.0)
}

#[test]
fn patterns_mean_what_they_do_in_python() {
    for (pattern, text, marked) in [
        ("a$", "a\na\n", "a\n<a>\n"),
        ("(?m)a$", "a\na\n", "<a>\n<a>\n"),
        ("(?m:a$)|b$", "b\na\nb", "b\n<a>\n<b>"),
        (r"a\Z", "a\n", "a\n"),
        (r"\<a\>", "<a> a", "<<a>> a"),
        ("[[]", "[", "<[>"),
        ("[]a]+", "]a", "<]a>"),
        ("[a&&b~~]+", "a&~b", "<a&~b>"),
        ("[+--]+", "+,-.", "<+,->."),
        (r"[\w-]+", "a-b c", "<a-b> <c>"),
        (r"[\b\101]+", "\x08A", "<\x08A>"),
        ("a{,2}", "aaa", "<aa><a><>"),
        ("a{x}|{}", "a{x}{}", "<a{x}><{}>"),
        ("(?x) a [ ] b # c\n \\#", "a b#", "<a b#>"),
        (r"(?a)\b\w+", "éa", "é<a>"),
        (r"(?i)É(?#note)", "é", "<é>"),
        (r"(?P<q>a)(b)(?P=q)\2", "abab", "<abab>"),
        (r"(?P<q>a)?(?(q)b|c)", "ab c b", "<ab> <c> b"),
        (r"(a)?(?(1)b|c)", "ab c b", "<ab> <c> b"),
        (r"(?<=a)b(?!c)", "abc ab", "abc a<b>"),
        ("x*", "axb", "<>a<x><>b<>"),
        ("|a", "a", "<><a><>"),
        ("(?m)^", "a\n", "<>a\n<>"),
    ] {
        assert_eq!(sub(pattern, r"<\g<0>>", text).as_deref(), Ok(marked), "{pattern}");
    }
}

#[test]
fn replacements_mean_what_they_do_in_python() {
    for (replacement, expected) in [
        (r"\1\2", "a"),
        (r"\g<x>0\g<1>1", "a0a1"),
        ("$1 ${x}", "$1 ${x}"),
        (r"\n\t\\\.", "\n\t\\\\."),
        (r"\0\101", "\0A"),
    ] {
        assert_eq!(sub("(?P<x>a)(b)?", replacement, "a").as_deref(), Ok(expected), "{replacement}");
    }
    assert_eq!(substitute(&compile("a").unwrap(), "aaa", "b", 2), Ok(("bba".into(), 2)));
}

#[test]
fn what_python_refuses_is_refused() {
    for pattern in
        ["(", ")", "[a", "[z-a]", r"[\w-a]", r"\h", r"\p{L}", "\\", r"\x4", "*", "(?<n>a)", "a{2,1}", r"\1"]
    {
        assert!(compile(pattern).is_err(), "{pattern}");
    }
    for replacement in [r"\2", r"\g<y>", r"\g<1", r"\d", "\\", r"\400"] {
        assert!(sub("(a)", replacement, "no match").is_err(), "{replacement}");
    }
    assert!(sub("(a)", r"\18", "a").unwrap_err().ends_with(r"write `\g<1>8` for a group and then a digit"));
}

#[test]
fn escaped_text_matches_itself() {
    let text: String = ('\0'..='\u{ff}').collect();
    assert_eq!(sub(&format!("(?x){}", escape(&text)), "all", &text).as_deref(), Ok("all"));
    assert_eq!(escape("a.b-c/d_e"), r"a\.b\-c/d_e");
}
