//! A lookup's options, which may also stand in a term: `"port section=db file=app.ini"`.

use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::filters::convert::spells_true;
use crate::expr::jinja::table::suggesting;
use crate::value::Value;

pub struct Settings<'a> {
    /// The term without them.
    pub subject: String,
    written: Vec<(String, String)>,
    args: &'a Args,
}

impl<'a> Settings<'a> {
    pub fn read(term: &str, args: &'a Args) -> Outcome<Self> {
        let (mut subject, mut written) = (Vec::new(), Vec::new());
        for word in words(term) {
            match word.split_once('=') {
                Some((name, value)) if args.names().any(|known| known == name) => {
                    written.push((name.to_owned(), unquoted(value).to_owned()));
                }
                Some((name, _)) if !subject.is_empty() || !written.is_empty() => {
                    return Err(suggesting(&format!("there is no option `{name}`"), name, args.names()));
                }
                _ => subject.push(word),
            }
        }
        Ok(Self { subject: subject.join(" "), written, args })
    }

    pub fn value(&self, name: &str) -> Value {
        let written = self.written.iter().rfind(|(known, _)| known == name);
        written.map_or_else(|| self.args.value(name), |(_, text)| text.into())
    }

    pub fn text(&self, name: &str) -> Outcome<Option<String>> {
        Some(self.value(name)).filter(|value| !value.is_none()).as_ref().map(data::text).transpose()
    }

    pub fn flag(&self, name: &str) -> bool {
        spells_true(&self.value(name))
    }

    pub fn integer(&self, name: &str) -> Outcome<Option<i64>> {
        let parse =
            |text: String| text.parse().map_err(|_| format!("`{name}` must be an integer, not `{text}`"));
        self.text(name)?.map(parse).transpose()
    }

    pub fn size(&self, name: &str) -> Outcome<usize> {
        let size = self.integer(name)?.and_then(|size| usize::try_from(size).ok());
        size.filter(|size| *size <= data::MAX_ITEMS).ok_or_else(|| format!("`{name}` is out of range"))
    }
}

/// A value in quotes may hold spaces.
fn words(term: &str) -> Vec<&str> {
    let (mut quote, mut previous) = (None, ' ');
    let ends_word = |next: char| {
        match (quote, next) {
            (None, '"' | '\'') if previous == '=' => quote = Some(next),
            (Some(open), _) if open == next => quote = None,
            _ => {}
        }
        previous = next;
        quote.is_none() && next == ' '
    };
    term.split(ends_word).filter(|word| !word.is_empty()).collect()
}

fn unquoted(value: &str) -> &str {
    ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(value)
}
