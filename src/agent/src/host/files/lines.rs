use std::ops::Range;

/// A text as lines, each with its own line end.
pub struct Lines<'a>(Vec<Line<'a>>);

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub body: &'a str,
    /// Only the last line can lack one.
    end: &'a str,
}

impl Line<'_> {
    /// What a pattern is matched against. As in Ansible, it can match the newline.
    pub fn subject(self) -> String {
        [self.body, if self.end.is_empty() { "" } else { "\n" }].concat()
    }
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines = text.split_inclusive('\n').zip(text.lines());
        Self(lines.map(|(whole, body)| Line { body, end: &whole[body.len()..] }).collect())
    }

    pub fn as_slice(&self) -> &[Line<'a>] {
        &self.0
    }

    /// Every place where these lines already stand, one after the other.
    pub fn places_of(&self, text: &str) -> Vec<Range<usize>> {
        let wanted = bodies(text);
        let windows = self.0.windows(wanted.len()).enumerate();
        let equal = windows.filter(|(_, window)| window.iter().map(|line| &line.body).eq(&wanted));
        equal.map(|(start, _)| start..start + wanted.len()).collect()
    }

    /// The text with these lines in place of the range. They end as their neighbour does.
    pub fn spliced(&self, range: Range<usize>, text: &str) -> String {
        let nearby = self.0.iter().take(range.end.max(1)).rev();
        let end = nearby.map(|line| line.end).find(|end| !end.is_empty()).unwrap_or("\n");
        let ended = |line: &Line<'a>| [line.body, if line.end.is_empty() { end } else { line.end }];
        let before = self.0[..range.start].iter().flat_map(ended);
        let after = self.0[range.end..].iter().flat_map(|line| [line.body, line.end]);
        before.chain(bodies(text).into_iter().flat_map(|body| [body, end])).chain(after).collect()
    }

    /// The text without the lines at these indices, which are sorted.
    pub fn without(&self, indices: &[usize]) -> String {
        let kept = self.0.iter().enumerate().filter(|(index, _)| indices.binary_search(index).is_err());
        kept.flat_map(|(_, line)| [line.body, line.end]).collect()
    }
}

/// Empty text is one empty line.
fn bodies(text: &str) -> Vec<&str> {
    if text.is_empty() { vec![""] } else { text.lines().collect() }
}
