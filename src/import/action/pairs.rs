//! Arguments written as one string: `src=a dest="b c"`, perhaps around a command line.

use std::ops::Range;

use crate::value::yaml::{Kind, Node, Scalar};

/// In a command line, any other `k=v` belongs to the command.
const COMMAND_OPTIONS: [&str; 8] =
    ["chdir", "creates", "executable", "removes", "stdin", "stdin_add_newline", "strip_empty_ends", "warn"];

/// The pairs, and the text that is left around them.
pub fn split(text: &str, is_command: bool) -> (Vec<(&str, String)>, String) {
    let (mut pairs, mut rest, mut end) = (Vec::new(), String::new(), 0);
    for place in words(text) {
        let (gap, word) = (&text[end..place.start], &text[place.clone()]);
        end = place.end;
        let is_key = |key: &&str| {
            let is_name = !key.is_empty()
                && key.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
            if is_command { COMMAND_OPTIONS.contains(key) } else { is_name }
        };
        match word.split_once('=').filter(|(key, _)| is_key(key)) {
            Some((key, value)) => {
                pairs.push((key, unescaped(unquoted(value))));
                rest.extend(gap.matches('\n'));
            }
            None if word == "\\" && !is_command => {}
            None => rest.extend([if rest.is_empty() { "" } else { gap }, word]),
        }
    }
    let ending = if is_command && text.ends_with('\n') { "\n" } else { "" };
    (pairs, rest + ending)
}

/// Blanks part words, except in quotes and in Jinja's tags.
pub fn words(text: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let (mut quote, mut tags, mut before) = (None, 0_usize, ' ');
    for (at, letter) in text.char_indices() {
        match (before, letter) {
            ('\\', '\'' | '"') => {}
            (_, '\'' | '"') if quote.is_none() => quote = Some(letter),
            (_, '\'' | '"') if quote == Some(letter) => quote = None,
            ('{', '{' | '%') => tags += 1,
            ('}' | '%', '}') => tags = tags.saturating_sub(1),
            _ => {}
        }
        // In `{{{`, the middle brace is spent.
        before = if matches!((before, letter), ('{', '{') | ('}', '}')) { ' ' } else { letter };
        match words.last_mut() {
            _ if matches!(letter, ' ' | '\n' | '\t') && quote.is_none() && tags == 0 => {}
            Some(word) if word.end == at => word.end += letter.len_utf8(),
            _ => words.push(at..at + letter.len_utf8()),
        }
    }
    words
}

fn unquoted(value: &str) -> &str {
    ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(value)
}

fn unescaped(value: &str) -> String {
    let (mut out, mut rest) = (String::new(), value);
    while let Some((before, after)) = rest.split_once('\\') {
        let code = |digits: usize| {
            let hex = after.get(1..=digits).filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
            Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, digits + 1))
        };
        let escape = match after.chars().next() {
            Some('x') => code(2),
            Some('u') => code(4),
            Some('U') => code(8),
            Some(letter) => "\\'\"abfnrtv"
                .chars()
                .zip("\\'\"\x07\x08\x0c\n\r\t\x0b".chars())
                .find_map(|(written, meant)| (written == letter).then_some((meant, 1))),
            None => None,
        };
        let (letter, length) = escape.unwrap_or(('\\', 0));
        out.push_str(before);
        out.push(letter);
        rest = &after[length..];
    }
    out + rest
}

/// A string that stands where `place` does.
pub fn node(text: &str, place: &Node) -> Node {
    let never_template = place.scalar().is_some_and(|scalar| scalar.never_template);
    Node {
        kind: Kind::Scalar(Scalar { value: text.into(), text: text.into(), never_template }),
        span: place.span.clone(),
    }
}
