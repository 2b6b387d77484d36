//! Regular expressions with the syntax and behaviour of Python's `re`, which Ansible's users know.

mod escapes;
mod replacement;
mod translate;

use fancy_regex::{Captures, Error, Regex, RegexBuilder, RegexInput};

pub use self::replacement::Replacement;

/// Ends a runaway search.
const BACKTRACK_LIMIT: usize = 20_000_000;
/// Each position that is tried counts, so a long text is allowed more.
const BACKTRACKS_PER_BYTE: usize = 8;

/// Flags go inline, at the start: `(?im)`.
pub fn compile(python_pattern: &str) -> Result<Regex, String> {
    compile_for(python_pattern, "")
}

/// The same, for a search of this text as a whole.
pub fn compile_for(python_pattern: &str, text: &str) -> Result<Regex, String> {
    let pattern = translate::to_fancy(python_pattern)?;
    builder(&pattern, text).build().map_err(|error| match error {
        // The position is in the translated pattern, so it would mislead.
        Error::ParseError(_, reason) => reason.to_string(),
        Error::CompileError(reason) => reason.to_string(),
        other => other.to_string(),
    })
}

fn builder(pattern: &str, text: &str) -> RegexBuilder {
    let mut builder = RegexBuilder::new(pattern);
    builder.backtrack_limit(BACKTRACK_LIMIT.saturating_add(text.len().saturating_mul(BACKTRACKS_PER_BYTE)));
    builder
}

/// Like `re.subn`: replaces the first `count` matches, or all of them for 0, and says how many there were.
pub fn substitute(
    regex: &Regex,
    text: &str,
    python_replacement: &str,
    count: usize,
) -> Result<(String, usize), String> {
    let mut result = String::new();
    let replaced = substitute_into(regex, text, python_replacement, count, |piece| {
        result.push_str(piece);
        Ok::<_, String>(())
    })?;
    Ok((result, replaced))
}

/// The same, handing the new text to `write` piece by piece.
pub fn substitute_into<E: From<String>>(
    regex: &Regex,
    text: &str,
    python_replacement: &str,
    count: usize,
    mut write: impl FnMut(&str) -> Result<(), E>,
) -> Result<usize, E> {
    let replacement = Replacement::parse(regex, python_replacement)?;
    let (mut expanded, mut copied, mut replaced) = (String::new(), 0, 0);
    for captures in matches(regex, text).take(if count == 0 { usize::MAX } else { count }) {
        let captures = captures?;
        let Some(whole) = captures.get(0) else { continue };
        write(text.get(copied..whole.start()).unwrap_or_default())?;
        expanded.clear();
        replacement.expand(&captures, &mut expanded);
        write(&expanded)?;
        (copied, replaced) = (whole.end(), replaced + 1);
    }
    write(&text[copied..]).map(|()| replaced)
}

/// Like `re.finditer`. Unlike the regex's own iterators, it lets an empty match touch another match.
pub fn matches<'t>(regex: &Regex, text: &'t str) -> impl Iterator<Item = Result<Captures<'t, str>, String>> {
    let (mut position, mut after_empty, mut non_empty) = (Some(0), false, None);
    std::iter::from_fn(move || {
        let mut start = position.take()?;
        let mut found = Ok(None);
        if after_empty {
            let next = text[start..].chars().next()?;
            // A pattern that can only match nothing does not compile this way, and needs no second try.
            let retry =
                non_empty.get_or_insert_with(|| builder(regex.as_str(), text).find_not_empty(true).build());
            if let Ok(retry) = retry {
                found = retry.captures_input(RegexInput::new(text).from_pos(start).anchored(true));
            }
            start += next.len_utf8();
        }
        if matches!(found, Ok(None)) {
            found = regex.captures_from_pos(text, start);
        }
        if let Ok(Some(captures)) = &found
            && let Some(whole) = captures.get(0)
        {
            (position, after_empty) = (Some(whole.end()), whole.range().is_empty());
        }
        found.map_err(|error| format!("the regular expression gave up: {error}")).transpose()
    })
}

/// Like `re.escape`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if "\\.^$*+?{}[]|()-&~# \t\n\r\x0b\x0c".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
