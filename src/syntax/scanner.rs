//! Follows brackets, quotes and comments through text that need not parse.
//!
//! It only guesses where a broken or half-typed statement stands. The grammar alone says what is valid.

use super::parse::MAX_DEPTH;

/// Each mark that opens something in code, and what closes it.
const MARKS: [(&str, &str); 7] =
    [("\"\"\"", "\"\"\""), ("\"", "\""), ("'", "'"), ("#", "\n"), ("(", ")"), ("[", "]"), ("{", "}")];

#[derive(Debug, Clone, Copy)]
pub struct Open {
    pub mark: &'static str,
    pub closer: &'static str,
    pub at: usize,
}

pub struct Scanner<'a> {
    text: &'a str,
    pub at: usize,
    /// Outermost first.
    pub open: Vec<Open>,
    line_start: usize,
}

impl Open {
    pub fn is_string(self) -> bool {
        self.mark.starts_with(['"', '\''])
    }

    pub fn is_comment(self) -> bool {
        self.mark == "#"
    }
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at, open: Vec::new(), line_start: at }
    }

    /// What is open at the end of `text`, given that nothing is at `start`.
    pub fn open_after(text: &'a str, start: usize) -> Vec<Open> {
        let mut scanner = Self::new(text, start);
        while scanner.at < text.len() {
            scanner.step();
        }
        scanner.open
    }

    pub fn innermost(&self) -> Option<Open> {
        self.open.last().copied()
    }

    pub fn in_code(&self) -> bool {
        !self.innermost().is_some_and(|open| open.is_string() || open.is_comment())
    }

    /// The place in `open` of the bracket that `rest` starts by closing.
    pub fn closed_by(&self, rest: &str) -> Option<usize> {
        let brackets = self.open.iter().enumerate().rev().take(MAX_DEPTH);
        let mut brackets = brackets.take_while(|(_, open)| !open.is_string());
        brackets.find(|(_, open)| rest.starts_with(open.closer)).map(|(index, _)| index)
    }

    /// Whether the next character is a `}` that closes nothing since the start, as a block's does.
    pub fn at_unopened_brace(&self) -> bool {
        let rest = &self.text[self.at..];
        rest.starts_with('}') && self.in_code() && self.closed_by(rest).is_none()
    }

    /// Passes one character or mark.
    pub fn step(&mut self) {
        let rest = &self.text[self.at..];
        let width = rest.chars().next().map_or(0, char::len_utf8);
        let length = match self.innermost() {
            _ if rest.starts_with('\n') => self.end_line(),
            Some(open) if open.is_comment() => None,
            Some(open) if open.is_string() => self.in_string(open, rest),
            _ => self.bracket(rest),
        };
        self.at += length.unwrap_or(width);
    }

    /// A comment or a one-line string ends here, with all that was opened inside it.
    fn end_line(&mut self) -> Option<usize> {
        let older = self.open.partition_point(|open| open.at < self.line_start);
        let ended = self.open[older..].iter().position(|open| matches!(open.mark, "\"" | "'" | "#"));
        self.open.truncate(ended.map_or(usize::MAX, |ended| older + ended));
        self.line_start = self.at + 1;
        None
    }

    fn in_string(&mut self, string: Open, rest: &str) -> Option<usize> {
        if rest.starts_with(string.closer) {
            return self.open.pop().map(|open| open.closer.len());
        }
        if string.mark == "'" {
            return None;
        }
        if rest.starts_with("{{") {
            return Some(self.push(("{{", "}}")));
        }
        ["\\{{", "\\\\", "\\\""].into_iter().find(|escape| rest.starts_with(escape)).map(str::len)
    }

    fn bracket(&mut self, rest: &str) -> Option<usize> {
        if let Some(marks) = MARKS.into_iter().find(|(mark, _)| rest.starts_with(mark)) {
            return Some(self.push(marks));
        }
        let closed = rest.starts_with([')', ']', '}']).then(|| self.closed_by(rest))??;
        self.open.drain(closed..).next().map(|open| open.closer.len())
    }

    fn push(&mut self, (mark, closer): (&'static str, &'static str)) -> usize {
        self.open.push(Open { mark, closer, at: self.at });
        mark.len()
    }
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Empty unless the text starts with one.
pub fn first_word(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_word).len()]
}

/// Empty unless the text ends with one.
pub fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_word).len()..]
}

/// The length of the comments and `blanks` that the text starts with.
pub(super) fn gap_length(text: &str, blanks: &[char]) -> usize {
    let mut rest = text.trim_start_matches(blanks);
    while rest.starts_with('#') {
        rest = rest[rest.find('\n').unwrap_or(rest.len())..].trim_start_matches(blanks);
    }
    text.len() - rest.len()
}

/// Where the next code is, from `at` on; the end of the text if there is none.
pub(super) fn next_code(text: &str, at: usize) -> usize {
    at + gap_length(&text[at..], &[' ', '\t', '\n'])
}
