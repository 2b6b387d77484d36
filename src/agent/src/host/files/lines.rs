use std::borrow::Cow;
use std::ops::Range;

use fancy_regex::Regex;

use super::Draft;
use crate::host::{OrFail, Result};

/// A text as lines, each with its own line end. Places in it are offsets in bytes.
#[derive(Clone, Copy)]
pub struct Lines<'a>(pub &'a str);

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub start: usize,
    pub body: &'a str,
    /// With its end, which only the last line can lack.
    whole: &'a str,
}

impl<'a> Line<'a> {
    /// Where the next one starts.
    pub fn end(self) -> usize {
        self.start + self.whole.len()
    }

    fn line_end(self) -> &'a str {
        &self.whole[self.body.len()..]
    }

    /// What a pattern is matched against. As in Ansible, it can match the newline.
    pub fn subject(self) -> Cow<'a, str> {
        if self.line_end() == "\r\n" { [self.body, "\n"].concat().into() } else { self.whole.into() }
    }
}

impl<'a> Lines<'a> {
    pub fn all(self) -> impl DoubleEndedIterator<Item = Line<'a>> {
        self.within(0..self.0.len())
    }

    pub fn within(self, range: Range<usize>) -> impl DoubleEndedIterator<Item = Line<'a>> {
        self.0[range].split_inclusive('\n').map(move |whole| {
            let body = whole.strip_suffix('\n').map_or(whole, |body| body.strip_suffix('\r').unwrap_or(body));
            Line { start: whole.as_ptr().addr() - self.0.as_ptr().addr(), body, whole }
        })
    }

    /// The lines that the pattern matches.
    pub fn matching(self, regex: &Regex) -> impl DoubleEndedIterator<Item = Result<Line<'a>>> {
        self.all().filter_map(|line| {
            let is_match = regex.is_match(&*line.subject()).or_fail("cannot search the file");
            is_match.map(|is_match| is_match.then_some(line)).transpose()
        })
    }

    /// Every place where these lines already stand, one after the other.
    pub fn places_of(self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let wanted = bodies(text);
        self.all().filter_map(move |first| {
            let (_, rest) = wanted.split_first().filter(|(body, _)| **body == first.body)?;
            let mut lines = self.within(first.end()..self.0.len());
            let last =
                rest.iter().try_fold(first, |_, body| lines.next().filter(|line| line.body == *body))?;
            Some(first.start..last.end())
        })
    }

    /// Writes the text with these lines in place of the range. They end as their neighbour does.
    pub fn splice(self, range: Range<usize>, text: &str, draft: &mut Draft) -> Result<()> {
        let nearby = self.within(0..range.end).rev().chain(self.all().take(1));
        let end = nearby.map(Line::line_end).find(|end| !end.is_empty()).unwrap_or("\n");
        let before = &self.0[..range.start];
        let unended = if before.is_empty() || before.ends_with('\n') { "" } else { end };
        let new = bodies(text).into_iter().flat_map(|body| [body, end]);
        [before, unended]
            .into_iter()
            .chain(new)
            .chain([&self.0[range.end..]])
            .try_for_each(|piece| draft.push(piece))
    }

    /// Writes the text without these ranges, which come in order and may overlap. Gives how many lines they hold.
    pub fn remove(
        self,
        ranges: impl Iterator<Item = Result<Range<usize>>>,
        draft: &mut Draft,
    ) -> Result<usize> {
        let (mut passed, mut removed) = (0, 0);
        for range in ranges {
            let Range { start, end } = range?;
            let start = start.max(passed);
            draft.push(&self.0[passed..start])?;
            removed += self.within(start..end).count();
            passed = end;
        }
        draft.push(&self.0[passed..]).map(|()| removed)
    }
}

/// Empty text is one empty line.
fn bodies(text: &str) -> Vec<&str> {
    if text.is_empty() { vec![""] } else { text.lines().collect() }
}
