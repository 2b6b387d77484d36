//! The output, and the place in the input that it has reached.

use console::measure_text_width;

use crate::syntax::scanner::gap_length;

/// What becomes of the blank lines between two tokens. Several in a row are always one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blank {
    Dropped,
    /// Kept only below a comment.
    NotFirst,
    Kept,
    AtLeastOne,
}

/// A *gap* is what stands between two tokens of the input: white space, comments and commas.
pub(super) struct Page<'a> {
    rest: &'a str,
    out: String,
    /// Where a line starts that the next gap breaks.
    pub indent: usize,
    /// That of the line being written.
    pub line_indent: usize,
    pub column: usize,
}

impl<'a> Page<'a> {
    pub fn new(input: &'a str) -> Self {
        Self { rest: input, out: String::with_capacity(input.len()), indent: 0, line_indent: 0, column: 0 }
    }

    pub fn finish(mut self) -> String {
        self.indent = 0;
        self.comments(Blank::Kept);
        if !self.out.is_empty() {
            self.out.push('\n');
        }
        self.out
    }

    /// Writes text that the input may lack.
    pub fn add(&mut self, text: &str) {
        self.out.push_str(text);
        self.column = match text.rsplit_once('\n') {
            Some((_, last_line)) => measure_text_width(last_line),
            None => self.column + measure_text_width(text),
        };
    }

    /// Writes the input's next token.
    pub fn copy(&mut self, token: &str) {
        self.replace(token, token);
    }

    pub fn replace(&mut self, token: &str, with: &str) {
        self.rest = self.rest.strip_prefix(token).unwrap_or(self.rest);
        self.add(with);
    }

    pub fn break_follows(&self) -> bool {
        self.gap().contains('\n')
    }

    pub fn comment_follows(&self) -> bool {
        self.gap().contains('#')
    }

    /// Writes `glue` for the gap, unless the author broke the line there.
    pub fn join(&mut self, glue: &str) {
        self.join_keeping(glue, Blank::Dropped);
    }

    pub fn join_keeping(&mut self, glue: &str, blank: Blank) {
        if self.break_follows() { self.break_line(blank) } else { self.drop_gap(glue) }
    }

    /// Only for a gap that holds no comment.
    pub fn drop_gap(&mut self, glue: &str) {
        self.replace(self.gap(), glue);
    }

    pub fn break_line(&mut self, blank: Blank) {
        let after_blank = self.comments(blank);
        self.new_line(self.indent, after_blank);
    }

    /// Starts the line of a closing bracket. The comments before it stay with what it closes.
    pub fn close_at(&mut self, indent: usize) {
        let is_empty = self.out.ends_with(['(', '[', '{']);
        self.comments(if is_empty { Blank::NotFirst } else { Blank::Kept });
        self.new_line(indent, false);
    }

    fn gap(&self) -> &'a str {
        &self.rest[..gap_length(self.rest, &[' ', '\t', '\n', ','])]
    }

    /// Passes the gap and writes its comments. Tells whether a blank line is due after them.
    fn comments(&mut self, blank: Blank) -> bool {
        let lines: Vec<&str> = self.gap().split('\n').collect();
        self.drop_gap("");
        let is_blank = |index: usize| index > 0 && index + 1 < lines.len() && !lines[index].contains('#');
        let mut due = blank == Blank::AtLeastOne && !(0..lines.len()).any(is_blank);
        let mut allowed = matches!(blank, Blank::Kept | Blank::AtLeastOne);
        for (index, line) in lines.iter().enumerate() {
            let Some(hash) = line.find('#') else {
                due |= allowed && is_blank(index);
                continue;
            };
            if index == 0 && !self.out.is_empty() {
                self.add("  ");
            } else {
                self.new_line(self.indent, std::mem::take(&mut due));
                allowed = blank != Blank::Dropped;
            }
            self.add(line[hash..].trim_end());
        }
        due
    }

    fn new_line(&mut self, indent: usize, after_blank: bool) {
        if !self.out.is_empty() {
            self.add(if after_blank { "\n\n" } else { "\n" });
        }
        self.add(&" ".repeat(indent));
        self.line_indent = indent;
    }
}
