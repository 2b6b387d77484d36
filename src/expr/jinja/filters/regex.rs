use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use fancy_regex::Regex;
use rollplay_agent::regex;

use super::Rows;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("regex_replace(pattern, replacement='', ignorecase=false, multiline=false, count=0, mandatory_count=0) -> string", replace, r"With every match, or the first `count`, replaced; `\1` and `\g<name>` are groups."),
    ("regex_search(pattern, *groups, ignorecase=false, multiline=false)", search, r"The first match, or `none`. Given groups such as `'\1'`, a list of them."),
    ("regex_findall(pattern, multiline=false, ignorecase=false)", findall, "Every match; or its group, or a list of its groups, if the pattern has any."),
    ("regex_escape(re_type='python') -> string", escape, "As a pattern that matches this very text, for `python` or `posix_basic`."),
];

const MOST_CACHED: usize = 256;

thread_local! {
    /// `select('match', …)` would otherwise compile its pattern for every item.
    static CACHE: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default();
}

#[derive(Clone, Copy)]
pub enum Reach {
    Anywhere,
    Start,
    Whole,
}

impl Reach {
    pub const NAMES: [(&str, Self); 3] =
        [("search", Self::Anywhere), ("match", Self::Start), ("fullmatch", Self::Whole)];
}

fn compile(flags: &str, pattern: &str) -> Outcome<Rc<Regex>> {
    let flagged = format!("{flags}{pattern}");
    CACHE.with_borrow_mut(|cache| {
        if let Some(compiled) = cache.get(&flagged) {
            return Ok(Rc::clone(compiled));
        }
        let compiled = regex::compile(&flagged)
            .map_err(|why| format!("`{pattern}` is not a regular expression: {why}"))?;
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        Ok(Rc::clone(cache.entry(flagged).or_insert(Rc::new(compiled))))
    })
}

fn pattern(args: &Args) -> Outcome<Rc<Regex>> {
    let flags = [("ignorecase", "(?i)"), ("multiline", "(?m)")]
        .map(|(name, flag)| if args.flag(name) { flag } else { "" });
    compile(&flags.concat(), &args.text("pattern")?)
}

/// Where the first match starts.
fn position(compiled: &Regex, text: &str) -> Outcome<Option<usize>> {
    let found = regex::matches(compiled, text).next().transpose()?;
    Ok(found.and_then(|groups| groups.get(0)).map(|whole| whole.start()))
}

pub fn occurs(pattern: &str, text: &str) -> Outcome<bool> {
    Ok(position(&*compile("", pattern)?, text)?.is_some())
}

pub fn matches(args: &Args, reach: Reach) -> Outcome<bool> {
    let (compiled, text) = (pattern(args)?, args.string()?);
    match reach {
        Reach::Anywhere => Ok(position(&compiled, &text)?.is_some()),
        Reach::Start => Ok(position(&compiled, &text)? == Some(0)),
        Reach::Whole => Regex::new(&format!(r"\A(?:{})\z", compiled.as_str()))
            .and_then(|anchored| anchored.is_match(text.as_str()))
            .map_err(|error| error.to_string()),
    }
}

fn replace(args: &Args) -> Outcome {
    let (text, replacement, wanted) =
        (args.string()?, args.text("replacement")?, args.size("mandatory_count")?);
    let (compiled, most) = (pattern(args)?, args.size("count")?);
    check_replacement_size(&compiled, &text, &replacement, if most == 0 { usize::MAX } else { most })?;
    let (replaced, count) = regex::substitute(&compiled, &text, &replacement, most)?;
    if wanted != 0 && count != wanted {
        return Err(format!("the number of matches is {count}, but `mandatory_count` is {wanted}"));
    }
    Ok(replaced.into())
}

/// Searches only if the worst case would be too large, where each backslash stands for the longest group.
fn check_replacement_size(compiled: &Regex, text: &str, replacement: &str, most: usize) -> Outcome<()> {
    let references = replacement.matches('\\').count();
    let size = |longest_group: usize| replacement.len() + references * longest_group;
    if data::check_size(most.min(2 * text.len() + 1), size(text.len())).is_ok() {
        return Ok(());
    }
    let mut total = 0;
    for groups in regex::matches(compiled, text).take(most) {
        total += size(groups?.iter().flatten().map(|group| group.as_str().len()).max().unwrap_or(0));
        data::check_size(1, total)?;
    }
    Ok(())
}

fn search(args: &Args) -> Outcome {
    let (compiled, text) = (pattern(args)?, args.string()?);
    let index = |group: &Value| {
        let group = data::text(group)?;
        let name =
            group.strip_prefix(r"\g<").and_then(|rest| rest.strip_suffix('>')).or(group.strip_prefix('\\'));
        let by_name = || compiled.capture_names().position(|known| known.is_some() && known == name);
        let by_number =
            name.and_then(|name| name.parse().ok()).filter(|index| *index < compiled.captures_len());
        by_number
            .or_else(by_name)
            .ok_or_else(|| format!(r"`{group}` is not a group of the pattern, such as '\1' or '\g<name>'"))
    };
    let wanted = args.rest.iter().map(index).collect::<Outcome<Vec<_>>>()?;
    let Some(groups) = regex::matches(&compiled, &text).next().transpose()? else { return Ok(().into()) };
    let group = |index| Value::from(groups.get(index).map(|found| found.as_str()));
    Ok(if wanted.is_empty() { group(0) } else { wanted.into_iter().map(group).collect() })
}

fn findall(args: &Args) -> Outcome {
    let (compiled, text) = (pattern(args)?, args.string()?);
    let found = regex::matches(&compiled, &text).map(|groups| {
        let groups = groups?;
        let group = |index| Value::from(groups.get(index).map_or("", |found| found.as_str()));
        Ok(if groups.len() > 2 { (1..groups.len()).map(group).collect() } else { group(groups.len() - 1) })
    });
    data::gather(found)
}

fn escape(args: &Args) -> Outcome {
    let text = args.string()?;
    if args.choice("re_type", &[("python", true), ("posix_basic", false)])? {
        return Ok(regex::escape(&text).into());
    }
    Ok(r"\].[^$*".chars().fold(text, |text, special| text.replace(special, &format!(r"\{special}"))).into())
}
