//! Turns pest's list of the rules that it expected into a message for a person.

use std::sync::Arc;

use pest::error::{ErrorVariant, InputLocation};

use super::skip::opens_long_string;
use super::{Failure, Rule, ansible_hints, error, too_deep};
use crate::diag::{Diagnostic, Source, Span, did_you_mean};
use crate::syntax::{Keyword, Scanner, all_words, is_word};

/// `statement` starts where the parser did.
pub(super) fn explain(statement: &Span, failure: &Failure) -> Diagnostic {
    let found = token_at(&statement.source, statement.start + offset_of(failure));
    let ErrorVariant::ParsingError { positives: expected, .. } = &failure.variant else {
        return too_deep(&found);
    };
    if let Some(diagnostic) = ansible_hints::ansible_hint(statement, &found)
        .or_else(|| unclosed_string(statement, &found, expected))
    {
        return diagnostic;
    }
    if expected.contains(&Rule::inline_else) {
        return error("an inline `if` needs its `else`", &found)
            .help("to run a step only sometimes, use `when`");
    }
    let mut wanted: Vec<&str> = Vec::new();
    for phrase in expected.iter().filter_map(|rule| phrase(*rule)) {
        if !wanted.contains(&phrase) {
            wanted.push(phrase);
        }
    }
    // Whatever could have gone on, a statement that could end here most likely should have.
    if could_end(expected) {
        wanted = vec!["a modifier or the end of the line"];
    } else if wanted.contains(&"a value") {
        wanted.retain(|phrase| !matches!(*phrase, "a string" | "a name"));
    }
    let message = match wanted.split_last() {
        None => format!("did not expect {}", show(&found)),
        Some((only, [])) => format!("expected {only}, found {}", show(&found)),
        Some((last, rest)) => format!("expected {} or {last}, found {}", rest.join(", "), show(&found)),
    };
    let mistake = error(message, &found).maybe_help(hint(&found, expected));
    match bracket_above(statement, &found) {
        Some(bracket) => mistake.note(&bracket, format!("inside the `{}`", bracket.text())),
        None => mistake,
    }
}

/// When the parser stops at the start of a line, the cause is often a bracket that an earlier one left open.
fn bracket_above(statement: &Span, found: &Span) -> Option<Span> {
    let before = &found.source.text[..found.start];
    let open = Scanner::open_after(before, statement.start).pop()?;
    let starts_line = before.trim_end_matches([' ', '\t']).ends_with('\n');
    starts_line.then(|| found.source.span(open.at..open.at + open.mark.len()))
}

pub(super) fn offset_of(failure: &Failure) -> usize {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = failure.location;
    at
}

fn could_end(expected: &[Rule]) -> bool {
    expected.contains(&Rule::modifier) || expected.contains(&Rule::statement_end)
}

pub(super) fn token_at(source: &Arc<Source>, at: usize) -> Span {
    let rest = source.text.get(at..).unwrap_or_default();
    let word = rest.find(|character: char| !is_word(character)).unwrap_or(rest.len());
    let length = if rest.starts_with('\n') { 0 } else { word.max(1) };
    source.span(at..at + length)
}

fn show(found: &Span) -> String {
    match found.text().chars().next() {
        None if found.start == found.source.text.len() => "the end of the file".into(),
        None => "the end of the line".into(),
        Some(odd) if !is_word(odd) && !odd.is_ascii_graphic() => {
            format!("the character U+{:04X}", u32::from(odd))
        }
        Some(_) => format!("`{}`", found.text()),
    }
}

fn unclosed_string(statement: &Span, found: &Span, expected: &[Rule]) -> Option<Diagnostic> {
    let (text, long) = (&found.source.text, "\"\"\"");
    // A long string that lacks its end runs on to the next one's opening quotes.
    let ran_on =
        text[..found.start].rfind(long).filter(|at| *at > statement.start && opens_long_string(text, *at));
    let ran_on = ran_on.and_then(|at| Scanner::open_after(&text[..at], statement.start).pop());
    if let Some(open) = ran_on.filter(|open| open.mark == long) {
        let opening = found.source.span(open.at..open.at + long.len());
        return Some(error(format!("a string is missing its closing {long}"), &opening));
    }
    let quote = expected.iter().find_map(|rule| match rule {
        Rule::long_close => Some(long),
        Rule::short_close => Some("\""),
        Rule::raw_close => Some("'"),
        _ => None,
    })?;
    let opening = found.source.text[..found.start].rfind(quote).unwrap_or(found.start);
    let help =
        (quote.len() == 1).then(|| "a string that spans lines goes between \"\"\" and \"\"\"".to_owned());
    let span = found.source.span(opening..found.start);
    Some(error(format!("a string is missing its closing {quote}"), &span).maybe_help(help))
}

fn phrase(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::statement | Rule::piece | Rule::file => "a statement",
        Rule::expr | Rule::operation | Rule::action | Rule::argument | Rule::arm | Rule::number => "a value",
        Rule::entry => "a key",
        Rule::string => "a string",
        Rule::name | Rule::parameter | Rule::option | Rule::option_name | Rule::member | Rule::mocked => {
            "a name"
        }
        Rule::annotation | Rule::type_name => "a type",
        Rule::filter_name => "a filter",
        Rule::test_name => "a test",
        Rule::module_from => "`from`",
        Rule::module_kind => "`ansible`",
        Rule::arrow => "`->`",
        Rule::kw_in => "`in`",
        Rule::block | Rule::fields | Rule::block_open => "`{`",
        Rule::block_close | Rule::map_close => "`}`",
        Rule::parameters | Rule::options | Rule::paren_open => "`(`",
        Rule::paren_close => "`)`",
        Rule::bracket_close => "`]`",
        Rule::interpolation_close => "`}}`",
        Rule::comma => "`,`",
        Rule::colon => "`:`",
        Rule::equals => "`=`",
        _ => return None,
    })
}

fn hint(found: &Span, expected: &[Rule]) -> Option<String> {
    let before: String = found.line_text().chars().take(found.column() - 1).collect();
    let words: Vec<&str> =
        before.split(|character| !is_word(character)).filter(|word| !word.is_empty()).collect();
    let rest = &found.source.text[found.start..];
    let ended = could_end(expected);
    let fixed = match (found.text(), words.as_slice()) {
        ("else" | "rescue" | "always", []) | ("{", ["rescue" | "always"]) => {
            "`else`, `rescue` and `always` go on the same line as the `}` before them"
        }
        ("elif" | "elsif", _) => "write `else if`",
        ("“" | "”" | "‘" | "’", _) => "use straight quotes: \" or '",
        ("\u{a0}", _) => "this is a no-break space; replace it with an ordinary one",
        ("&", _) if rest.starts_with("&&") => "write `and`",
        ("|", _) if before.ends_with('|') => "write `or`",
        ("!", _) => "write `not`",
        (";", _) => "put each statement on a line of its own",
        (":", ["if" | "for" | "play" | "do" | "else", ..]) => "a block goes between `{` and `}`",
        ("=", [_]) if ended => "to bind a name, write `let name = …`",
        ("=", ["let" | "input" | "task" | "flow" | "fn" | "type" | "module", _, ..])
            if expected.contains(&Rule::colon) =>
        {
            "give its type first, as in `name: string = …`"
        }
        ("=", _) => "to compare, write `==`",
        (":", _)
            if expected.contains(&Rule::paren_close)
                && !matches!(words.first(), Some(&("task" | "flow" | "fn" | "module"))) =>
        {
            "a named argument is written `name=value`"
        }
        (":", [_]) => {
            "a step is written `module(\"first\", name=value)`, and a setting `hosts \"web\"`, with no colon"
        }
        ("%", _) if before.ends_with('{') => {
            "Jinja's tags belong in template files; here write `if … { }` or `for … in … { }`"
        }
        (_, [.., "is", _] | [.., "is", "not", _])
            if ended && !found.text().starts_with(char::is_alphabetic) =>
        {
            "a test's arguments go in brackets, as in `x is version(\"3.0\", \"<\")`"
        }
        _ if before.matches("{{").count() > before.matches("}}").count() => {
            "for a literal `{{` in a string write `\\{{`, or use single quotes"
        }
        (_, [first]) if ended && before.trim() == *first => {
            return did_you_mean(first, all_words())
                .or(Some(format!("a step's arguments go in brackets: `{first}(…)`")));
        }
        (word, _) if ended => {
            return did_you_mean(word, Keyword::MODIFIERS.iter().map(|keyword| keyword.word()));
        }
        _ => return None,
    };
    Some(fixed.to_owned())
}
