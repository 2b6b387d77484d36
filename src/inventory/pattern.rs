//! The grammar of host patterns: `web:db:&staging:!web[0]`.

use std::net::Ipv6Addr;
use std::path::Path;

use crate::diag::{Diagnostic, Source};

#[derive(Debug, Clone)]
pub struct Pattern {
    /// Unions, then intersections, then exclusions, wherever they were written.
    pub(super) terms: Vec<Term>,
    /// As in Ansible, a term that matches nothing known stands for no host.
    pub allows_unknown: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Term {
    pub operation: Operation,
    /// Without the operator and the subscript.
    pub text: String,
    pub matcher: Matcher,
    pub subscript: Option<Subscript>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Operation {
    Union,
    Intersection,
    Exclusion,
}

#[derive(Debug, Clone)]
pub(super) enum Matcher {
    Name,
    Glob(glob::Pattern),
    Regex(fancy_regex::Regex),
}

/// Negative positions count from the end.
#[derive(Debug, Clone, Copy)]
pub(super) enum Subscript {
    One(isize),
    /// Both ends are included.
    Range(isize, isize),
}

pub(super) fn bad_pattern(message: String) -> Diagnostic {
    Diagnostic::error("host-pattern", message)
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        Self::of(terms(text)?, "the host pattern is empty".into())
    }

    /// As [`Pattern::parse`], and `@file` stands for the patterns on that file's lines.
    pub fn parse_limit(text: &str) -> Result<Self, Diagnostic> {
        let parts = split(text, |character| character == ',');
        if !parts.iter().any(|part| part.starts_with('@')) {
            return Self::parse(text);
        }
        let mut all = Vec::new();
        for part in parts {
            let Some(file) = part.strip_prefix('@') else {
                all.extend(terms(part)?);
                continue;
            };
            let source = Source::read(Path::new(file)).map_err(bad_pattern)?;
            for line in source.text.lines().filter(|line| !line.trim_start().starts_with('#')) {
                all.extend(terms(line)?);
            }
        }
        Self::of(all, format!("the limit `{text}` names no hosts"))
    }

    /// No terms must never come to mean every host.
    fn of(mut terms: Vec<Term>, if_empty: String) -> Result<Self, Diagnostic> {
        if terms.is_empty() {
            return Err(bad_pattern(if_empty).help("name a group or a host, or write `all`"));
        }
        terms.sort_by_key(|term| term.operation);
        Ok(Self { terms, allows_unknown: false })
    }
}

/// Commas separate terms. So do colons, outside an IPv6 address; and blanks, if there is no comma.
fn terms(text: &str) -> Result<Vec<Term>, Diagnostic> {
    let has_comma = text.contains(',');
    let mut terms = Vec::new();
    for part in split(text, |character| character == ',' || (!has_comma && character.is_whitespace())) {
        let name = part.trim_start_matches(['!', '&']);
        let is_address = name.split('%').next().is_some_and(|address| address.parse::<Ipv6Addr>().is_ok());
        for term in split(part, |character| character == ':' && !is_address) {
            terms.push(Term::parse(term)?);
        }
    }
    Ok(terms)
}

/// Splits outside brackets of every kind, which subscripts and regular expressions need whole.
fn split(text: &str, separates: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut depth, mut escaped) = (0_usize, false);
    let parts = text.split(|character| {
        match character {
            _ if std::mem::take(&mut escaped) => return false,
            '\\' => escaped = true,
            '[' | '(' | '{' => depth += 1,
            ']' | ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && separates(character)
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}

impl Term {
    fn parse(written: &str) -> Result<Self, Diagnostic> {
        let (operation, text) = match written.split_at_checked(1) {
            Some(("!", rest)) => (Operation::Exclusion, rest.trim_start()),
            Some(("&", rest)) => (Operation::Intersection, rest.trim_start()),
            _ => (Operation::Union, written),
        };
        if text.is_empty() {
            return Err(bad_pattern(format!(
                "a group or host must follow `{written}`, with no space between"
            )));
        }
        if let Some(expression) = text.strip_prefix('~') {
            let regex = fancy_regex::Regex::new(expression).map_err(|error| {
                bad_pattern(format!("`{text}` is not a valid regular expression: {error}"))
            })?;
            return Ok(Self {
                operation,
                text: text.into(),
                matcher: Matcher::Regex(regex),
                subscript: None,
            });
        }
        let (text, subscript) = split_subscript(text).map_or((text, None), |(name, at)| (name, Some(at)));
        if matches!(subscript, Some(Subscript::Range(first, last)) if first > last && (first < 0) == (last < 0))
        {
            return Err(bad_pattern(format!("the range in `{written}` ends before it starts")));
        }
        let matcher = if text.contains(['*', '?', '[']) { Matcher::Glob(glob(text)?) } else { Matcher::Name };
        Ok(Self { operation, text: text.into(), matcher, subscript })
    }
}

fn glob(text: &str) -> Result<glob::Pattern, Diagnostic> {
    // To the glob crate, `**` is a path's wildcard.
    let mut characters: Vec<char> = text.chars().collect();
    characters.dedup_by(|next, previous| *next == '*' && *previous == '*');
    glob::Pattern::new(&String::from_iter(characters))
        .map_err(|error| bad_pattern(format!("`{text}` is not a valid host pattern: {}", error.msg)))
}

fn split_subscript(text: &str) -> Option<(&str, Subscript)> {
    let (name, inside) = text.strip_suffix(']')?.rsplit_once('[').filter(|(name, _)| !name.is_empty())?;
    if let Ok(position) = inside.parse() {
        return Some((name, Subscript::One(position)));
    }
    let (first, last) = inside.split_once(':').or_else(|| inside.split_once('-'))?;
    let bound = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
    Some((name, Subscript::Range(bound(first, 0)?, bound(last, -1)?)))
}
