use std::borrow::Cow;
use std::ops::Range;

use super::{Args, Edited, State};
use crate::host::files::{Document, Draft, Line, Lines};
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
        let (lines, mut draft) = (Lines(body), document.draft(context, &writer));
        draft.push(mark)?;
        match find(lines, &markers) {
            Some(existing) if is_wanted => self.put(lines, existing, &markers, &mut draft)?,
            None if is_wanted => {
                self.place(lines).and_then(|at| self.put(lines, at..at, &markers, &mut draft))?;
            }
            existing => _ = lines.remove(existing.into_iter().map(Ok), &mut draft)?,
        }
        let msg = match (document.exists(), is_wanted) {
            (false, _) => "File created",
            _ if !draft.differs() => "",
            (_, true) => "Block inserted",
            (_, false) => "Block removed",
        };
        let written = draft.save()?;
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

    /// Where a new block goes.
    fn place(&self, lines: Lines) -> Result<usize> {
        let after = self.insertafter.is_some();
        let pattern = match self.insertafter.as_ref().or(self.insertbefore.as_ref()).map(|text| text.as_str())
        {
            Some("BOF") => return Ok(0),
            Some("EOF") | None => return Ok(lines.0.len()),
            Some(pattern) => pattern,
        };
        let anchor = regex::compile_for(pattern, lines.0).or_fail("bad `insertafter` or `insertbefore`")?;
        let flags = pattern.strip_prefix("(?").and_then(|rest| rest.split(')').next());
        let found = if flags.is_some_and(|flags| flags.contains('m') && flags.chars().all(char::is_lowercase))
        {
            let text: Cow<str> =
                if lines.0.contains('\r') { lines.0.replace("\r\n", "\n").into() } else { lines.0.into() };
            let matched = anchor.find(&*text).or_fail("cannot search the file")?;
            let index =
                matched.map(|it| text[..if after { it.end() } else { it.start() }].matches('\n').count());
            index.and_then(|index| lines.all().nth(index))
        } else {
            lines.matching(&anchor).next_back().transpose()?
        };
        Ok(found.map_or(lines.0.len(), |line| if after { line.end() } else { line.start }))
    }

    fn put(
        &self,
        lines: Lines,
        range: Range<usize>,
        [begin, end]: &[String; 2],
        draft: &mut Draft,
    ) -> Result<()> {
        let has_text = |line: Option<Line>| line.is_some_and(|line| !line.body.is_empty());
        let gap = |needed: bool| if needed { "\n" } else { "" };
        let before = gap(self.prepend_newline && has_text(lines.within(0..range.start).next_back()));
        let after = gap(self.append_newline && has_text(lines.within(range.end..lines.0.len()).next()));
        let unended = gap(!self.block.ends_with('\n'));
        lines.splice(range, &format!("{before}{begin}\n{}{unended}{end}\n{after}", self.block), draft)
    }
}

/// The last pair of markers, with all between them.
fn find(lines: Lines, [begin, end]: &[String; 2]) -> Option<Range<usize>> {
    let mut backwards = lines.all().rev();
    backwards.find(|line| line.body == end)?;
    let first = backwards.find(|line| line.body == begin)?;
    let last = lines.within(first.end()..lines.0.len()).find(|line| line.body == end)?;
    Some(first.start..last.end())
}
