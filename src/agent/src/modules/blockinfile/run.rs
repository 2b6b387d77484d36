use std::ops::Range;

use super::{Args, Edited, State};
use crate::host::files::{Document, Lines};
use crate::host::{Context, Done, OrFail, Result, Run};
use crate::regex;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Edited>> {
        let writer = self.writer(context, self.mode.as_ref())?;
        let markers = self.markers()?;
        let is_wanted = self.state == State::Present && !self.block.is_empty();
        let creates = self.create && self.state == State::Present;
        let document = Document::open_or_create(context, &self.path, creates, true)?;
        match (document.exists(), self.create) {
            (false, false) => return Err(document.absence()),
            (false, true) if !creates => return Ok(Done::unchanged(Edited::default())),
            _ => {}
        }
        let (mark, body) = document.mark_and_body();
        let lines = Lines::new(body);
        let text = match find(&lines, &markers) {
            Some(held) if is_wanted => self.put(&lines, held, &markers),
            Some(held) => lines.without(&held.collect::<Vec<_>>()),
            None if is_wanted => self.place(&lines).map(|index| self.put(&lines, index..index, &markers))?,
            None => body.to_owned(),
        };
        let msg = match (document.exists(), is_wanted) {
            (false, _) => "File created",
            _ if text == body => "",
            (_, true) => "Block inserted",
            (_, false) => "Block removed",
        };
        let text = [mark, &text].concat();
        let written = document.save(context, &writer, &text)?;
        Ok(Edited { msg: msg.into(), ..Edited::default() }.after(context, written))
    }
}

impl Args {
    /// Refuses those with which the block could not be found again.
    fn markers(&self) -> Result<[String; 2]> {
        let markers = [&self.marker_begin, &self.marker_end]
            .map(|mark| self.marker.replace("{mark}", mark).trim_end_matches(['\r', '\n']).to_owned());
        if markers.iter().any(|marker| marker.is_empty() || marker.contains('\n')) {
            return Err("`marker` must be one line".into());
        }
        match self.block.lines().find(|line| markers.iter().any(|marker| marker == line)) {
            Some(line) => Err(format!("`block` holds its own marker, `{line}`").into()),
            None => Ok(markers),
        }
    }

    /// The index of the line that a new block goes before.
    fn place(&self, lines: &Lines) -> Result<usize> {
        let (lines, after) = (lines.as_slice(), self.insertafter.is_some());
        let pattern = match self.insertafter.as_ref().or(self.insertbefore.as_ref()).map(|text| text.as_str())
        {
            Some("BOF") => return Ok(0),
            Some("EOF") | None => return Ok(lines.len()),
            Some(pattern) => pattern,
        };
        let anchor = regex::compile(pattern).or_fail("bad `insertafter` or `insertbefore`")?;
        let flags = pattern.strip_prefix("(?").and_then(|rest| rest.split(')').next());
        let mut found = None;
        if flags.is_some_and(|flags| flags.contains('m') && flags.chars().all(char::is_lowercase)) {
            let text: String = lines.iter().map(|line| line.subject()).collect();
            let matched = anchor.find(text.as_str()).or_fail("cannot search the file")?;
            found = matched.map(|it| text[..if after { it.end() } else { it.start() }].matches('\n').count());
        } else {
            for (index, line) in lines.iter().enumerate() {
                if anchor.is_match(line.subject().as_str()).or_fail("cannot search the file")? {
                    found = Some(index);
                }
            }
        }
        Ok(found.map_or(lines.len(), |index| lines.len().min(index + usize::from(after))))
    }

    fn put(&self, lines: &Lines, range: Range<usize>, [begin, end]: &[String; 2]) -> String {
        let has_text = |index: usize| lines.as_slice().get(index).is_some_and(|line| !line.body.is_empty());
        let gap = |needed: bool| if needed { "\n" } else { "" };
        let before = gap(self.prepend_newline && range.start.checked_sub(1).is_some_and(has_text));
        let after = gap(self.append_newline && has_text(range.end));
        let unended = gap(!self.block.ends_with('\n'));
        lines.spliced(range, &format!("{before}{begin}\n{}{unended}{end}\n{after}", self.block))
    }
}

/// The last pair of markers, with all between them.
fn find(lines: &Lines, [begin, end]: &[String; 2]) -> Option<Range<usize>> {
    let lines = lines.as_slice();
    let last = lines.iter().rposition(|line| line.body == end)?;
    let first = lines[..last].iter().rposition(|line| line.body == begin)?;
    let length = lines[first + 1..].iter().position(|line| line.body == end)? + 2;
    Some(first..first + length)
}
