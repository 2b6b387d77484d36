use fancy_regex::Regex;

use super::{Args, Edited, State};
use crate::host::files::{Document, Lines};
use crate::host::{Context, Done, OrFail, Result, Run};
use crate::regex::{self, Replacement};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Edited>> {
        let writer = self.writer(context, self.mode.as_ref())?;
        let edit = Edit::new(&self)?;
        let creates = self.create && self.state == State::Present && !self.backrefs;
        let document = Document::open_or_create(context, &self.path, creates, true)?;
        let (mark, body) = document.mark_and_body();
        let lines = Lines::new(body);
        let (mut found, mut msg) = (0, String::new());
        let text = match self.state {
            State::Present if !document.exists() && !self.create => return Err(document.absence()),
            State::Present => edit.put(&lines)?.map(|(text, what)| {
                what.clone_into(&mut msg);
                text
            }),
            State::Absent => {
                let unwanted = edit.unwanted(&lines)?;
                found = unwanted.len();
                (found > 0).then(|| {
                    msg = format!("{found} line(s) removed");
                    lines.without(&unwanted)
                })
            }
        };
        if text.is_none() && !document.exists() {
            return Ok(Done::unchanged(Edited::default()));
        }
        let text = [mark, text.as_deref().unwrap_or(body)].concat();
        let written = document.save(context, &writer, &text)?;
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

    /// The new text and a word on the change, if the line is not as it should be.
    fn put(&self, lines: &Lines) -> Result<Option<(String, &'static str)>> {
        if let Some(search) = &self.search
            && let Some(index) = self.choose(search, lines)?
        {
            let line = self.expand(search, &lines.as_slice()[index].subject())?;
            let is_there = lines.places_of(&line).iter().any(|place| place.contains(&index));
            return Ok((!is_there).then(|| (lines.spliced(index..index + 1, &line), "line replaced")));
        }
        if self.backrefs.is_some() || !lines.places_of(self.line).is_empty() {
            return Ok(None);
        }
        let index = match &self.place {
            Place::Start => Some(0),
            Place::End => None,
            Place::Before(anchor) => self.choose(anchor, lines)?,
            Place::After(anchor) => self.choose(anchor, lines)?.map(|index| index + 1),
        };
        let index = index.unwrap_or(lines.as_slice().len());
        Ok(Some((lines.spliced(index..index, self.line), "line added")))
    }

    fn expand(&self, search: &Regex, subject: &str) -> Result<String> {
        let Some(replacement) = &self.backrefs else { return Ok(self.line.to_owned()) };
        let mut line = String::new();
        if let Some(captures) = search.captures(subject).or_fail("cannot search the file")? {
            replacement.expand(&captures, &mut line);
        }
        Ok(line)
    }

    fn choose(&self, regex: &Regex, lines: &Lines) -> Result<Option<usize>> {
        let found = matching(regex, lines)?;
        Ok(if self.first { found.first() } else { found.last() }.copied())
    }

    /// The sorted indices of the lines to remove.
    fn unwanted(&self, lines: &Lines) -> Result<Vec<usize>> {
        if let Some(search) = &self.search {
            return matching(search, lines);
        }
        let mut indices: Vec<_> = lines.places_of(self.line).into_iter().flatten().collect();
        indices.sort_unstable();
        indices.dedup();
        Ok(indices)
    }
}

fn matching(regex: &Regex, lines: &Lines) -> Result<Vec<usize>> {
    let mut indices = Vec::new();
    for (index, line) in lines.as_slice().iter().enumerate() {
        if regex.is_match(line.subject().as_str()).or_fail("cannot search the file")? {
            indices.push(index);
        }
    }
    Ok(indices)
}
