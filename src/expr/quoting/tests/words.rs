use super::pieces;
use crate::expr::quoting::{WordPart, split_words};

fn split(template: &str) -> Result<Vec<String>, String> {
    let show = |part: &WordPart| match part {
        WordPart::Text(text) => text.clone(),
        WordPart::Hole(number) => format!("<{number}>"),
    };
    Ok(split_words(&pieces(template))?.iter().map(|word| word.iter().map(show).collect()).collect())
}

#[test]
fn values_stay_inside_their_words() {
    assert_eq!(split(" du\t-k §\n--x=§/§ ").unwrap(), ["du", "-k", "<0>", "--x=<1>/<2>"]);
    assert_eq!(split(r#"a 'b § c'"§ d" \§"#).unwrap(), ["a", "b <0> c<1> d", "<2>"]);
}

#[test]
fn quotes_are_posix_and_nothing_expands() {
    let words = split(concat!(r#"'' a\ b "\"\$\n" '\' $HOME * #x a"#, "\\\nb \\\n c")).unwrap();
    assert_eq!(words, ["", "a b", r#""$\n"#, r"\", "$HOME", "*", "#x", "ab", "c"]);
}

#[test]
fn a_quoted_hole_differs_from_a_bare_one() {
    let words = split_words(&pieces("§ '§'")).unwrap();
    assert_eq!(words, [vec![WordPart::Hole(0)], vec![WordPart::Text(String::new()), WordPart::Hole(1)]]);
}

#[test]
fn bare_operators_point_to_shell() {
    for operator in ["|", ">", ">>", "<", "&&", "||", ";", "&", "2>&1", ">/dev/null", "2>/dev/null"] {
        assert!(split(&format!("a {operator} b")).unwrap_err().contains("shell(…)"), "{operator}");
    }
    assert_eq!(split(r"find -exec x \; '|' a>b").unwrap(), ["find", "-exec", "x", ";", "|", "a>b"]);
}

#[test]
fn unfinished_quoting_is_an_error() {
    assert_eq!(split("echo it's §").unwrap_err(), "a ' in the command is not closed");
    assert_eq!(split("echo \"a\\").unwrap_err(), "a \" in the command is not closed");
    assert_eq!(split("echo \\").unwrap_err(), "the command ends in a backslash");
}
