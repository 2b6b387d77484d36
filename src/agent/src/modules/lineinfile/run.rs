use std::ops::Range;

use fancy_regex::Regex;

use super::{Args, Edited, State};
use crate::host::files::{Document, Draft, Line, Lines};
use crate::host::{Context, Done, OrFail, Result, Run};
use crate::regex::{self, Replacement};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Edited>> {
        let writer = self.writer(context, self.mode.as_ref())?;
        let edit = Edit::new(&self)?;
        let creates = self.create && self.state == State::Present && !self.backrefs;
        let document = Document::open_or_create(context, &self.path, creates, true)?;
        let (mark, body) = document.mark_and_body();
        let mut draft = document.draft(context, &writer);
        draft.push(mark)?;
        let (found, msg) = match self.state {
            State::Present if !document.exists() && !self.create => return Err(document.absence()),
            State::Present => (0, edit.put(Lines(body), &mut draft)?.to_owned()),
            State::Absent => match edit.remove(Lines(body), &mut draft)? {
                0 => (0, String::new()),
                found => (found, format!("{found} line(s) removed")),
            },
        };
        if !draft.differs() && !document.exists() {
            return Ok(Done::unchanged(Edited::default()));
        }
        let written = draft.save()?;
        let backup = written.backup.clone().unwrap_or_default();
        Ok(Edited { found, msg, backup, ..Edited::default() }.after(context, written))
    }
}

/// The arguments, checked and compiled.
struct Edit<'a> {
    line: &'a str,
    search: Option<Regex>,
    backrefs: Option<Replacement>,
    place: Place,
    first: bool,
}

/// Where a new line goes.
enum Place {
    Start,
    End,
    Before(Regex),
    After(Regex),
}

impl<'a> Edit<'a> {
    fn new(args: &'a Args) -> Result<Self> {
        let compile =
            |name: &str, pattern: &str| regex::compile(pattern).or_fail(format_args!("bad `{name}`"));
        let search = match (&args.regexp, &args.search_string) {
            (Some(pattern), _) => Some(compile("regexp", pattern)?),
            (None, Some(text)) => Some(compile("search_string", &regex::escape(text))?),
            (None, None) => None,
        };
        if args.line.is_none() && (args.state == State::Present || search.is_none()) {
            return Err("`line` is missing".into());
        }
        let line = args.line.as_deref().unwrap_or_default();
        let backrefs = match &search {
            _ if !args.backrefs || args.state == State::Absent => None,
            Some(search) => Some(Replacement::parse(search, line)?),
            None => return Err("`backrefs` needs `regexp`".into()),
        };
        let [after, before] =
            [&args.insertafter, &args.insertbefore].map(|given| given.as_ref().map(|text| text.as_str()));
        let place = match (after, before) {
            (Some("BOF"), _) | (_, Some("BOF")) => Place::Start,
            (Some("EOF"), _) | (None, None) => Place::End,
            (Some(pattern), _) => Place::After(compile("insertafter", pattern)?),
            (_, Some(pattern)) => Place::Before(compile("insertbefore", pattern)?),
        };
        Ok(Self { line, search, backrefs, place, first: args.firstmatch })
    }

    /// Gives a word on the change, if there is one.
    fn put(&self, lines: Lines, draft: &mut Draft) -> Result<&'static str> {
        let Some((range, line)) = self.change(lines)? else { return draft.push(lines.0).map(|()| "") };
        let word = if range.is_empty() { "line added" } else { "line replaced" };
        lines.splice(range, &line, draft).map(|()| word)
    }

    /// What goes where, if the line is not as it should be.
    fn change(&self, lines: Lines) -> Result<Option<(Range<usize>, String)>> {
        if let Some(search) = &self.search
            && let Some(found) = self.choose(search, lines)?
        {
            let line = self.expand(search, &found.subject())?;
            let earlier = lines.within(0..found.start).rev().take(line.matches('\n').count());
            let start = earlier.last().map_or(found.start, |line| line.start);
            let later = lines.within(found.end()..lines.0.len()).take(line.matches('\n').count());
            let nearby = Lines(&lines.0[start..later.last().unwrap_or(found).end()]);
            let is_there = nearby.places_of(&line).any(|place| place.contains(&(found.start - start)));
            return Ok((!is_there).then(|| (found.start..found.end(), line)));
        }
        if self.backrefs.is_some() || lines.places_of(self.line).next().is_some() {
            return Ok(None);
        }
        let place = match &self.place {
            Place::Start => Some(0),
            Place::End => None,
            Place::Before(anchor) => self.choose(anchor, lines)?.map(|line| line.start),
            Place::After(anchor) => self.choose(anchor, lines)?.map(Line::end),
        };
        let place = place.unwrap_or(lines.0.len());
        Ok(Some((place..place, self.line.to_owned())))
    }

    fn expand(&self, search: &Regex, subject: &str) -> Result<String> {
        let Some(replacement) = &self.backrefs else { return Ok(self.line.to_owned()) };
        let mut line = String::new();
        if let Some(captures) = search.captures(subject).or_fail("cannot search the file")? {
            replacement.expand(&captures, &mut line);
        }
        Ok(line)
    }

    fn choose<'t>(&self, regex: &Regex, lines: Lines<'t>) -> Result<Option<Line<'t>>> {
        let mut found = lines.matching(regex);
        if self.first { found.next() } else { found.next_back() }.transpose()
    }

    /// Gives how many lines it removed.
    fn remove(&self, lines: Lines, draft: &mut Draft) -> Result<usize> {
        match &self.search {
            Some(search) => lines
                .remove(lines.matching(search).map(|line| line.map(|line| line.start..line.end())), draft),
            None => lines.remove(lines.places_of(self.line).map(Ok), draft),
        }
    }
}
