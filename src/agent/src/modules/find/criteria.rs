//! Whether a path is one of those asked for.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use fancy_regex::Regex;

use super::{Args, Kind, Stamp};
use crate::host::files::{Attributes, Permissions, paths};
use crate::host::{OrFail, Result};
use crate::regex;
use crate::schema::Text;

const AGES: &[(char, i64)] = &[('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];
const SIZES: &[(char, i64)] = &[('b', 1), ('k', 1 << 10), ('m', 1 << 20), ('g', 1 << 30), ('t', 1 << 40)];

pub struct Criteria<'a> {
    args: &'a Args,
    patterns: Vec<Name>,
    excludes: Vec<Name>,
    age: Option<i64>,
    size: Option<i64>,
    mode: Option<u32>,
    contains: Option<Regex>,
    now: i64,
}

enum Name {
    Shell(glob::Pattern),
    Regex(Regex),
}

impl<'a> Criteria<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        let names = |given: &Option<Vec<String>>| -> Result<Vec<Name>> {
            let given = given.iter().flatten();
            if args.use_regex {
                return given.map(|text| Ok(Name::Regex(regex::compile(text)?))).collect();
            }
            given.flat_map(|text| text.split(',')).map(|text| paths::pattern(text).map(Name::Shell)).collect()
        };
        let mode = args.mode.as_ref().map(|mode| Attributes::default().with_mode(Some(mode))).transpose()?;
        Ok(Self {
            args,
            patterns: names(&args.patterns)?,
            excludes: names(&args.excludes)?,
            age: args.age.as_ref().map(|text| amount("age", text, AGES)).transpose()?,
            size: args.size.as_ref().map(|text| amount("size", text, SIZES)).transpose()?,
            mode: mode.map(|mode| mode.plan(Permissions { mode: 0, uid: 0, gid: 0 }, false).mode),
            contains: args.contains.as_ref().map(|pattern| regex::compile(pattern)).transpose()?,
            now: jiff::Timestamp::now().as_second(),
        })
    }

    pub fn accept_name(&self, path: &Path) -> Result<bool> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok((self.args.hidden || !name.starts_with('.'))
            && (self.patterns.is_empty() || any_matches(&self.patterns, &name)?)
            && !any_matches(&self.excludes, &name)?)
    }

    /// By all but its name.
    pub fn accept(&self, path: &Path, found: &Metadata) -> Result<bool> {
        let args = self.args;
        let is_kind = match args.file_type {
            Kind::File => found.is_file(),
            Kind::Directory => found.is_dir(),
            Kind::Link => found.is_symlink(),
            Kind::Any => true,
        };
        let stamp = match args.age_stamp {
            Stamp::Mtime => found.mtime(),
            Stamp::Atime => found.atime(),
            Stamp::Ctime => found.ctime(),
        };
        let bits = Permissions::of(found).mode;
        let fits = is_kind
            && within(self.age, self.now.saturating_sub(stamp))
            && (!found.is_file() || within(self.size, found.len().try_into().unwrap_or(i64::MAX)))
            && self.mode.is_none_or(|mode| if args.exact_mode { bits == mode } else { bits & mode != 0 });
        match &self.contains {
            Some(wanted) if fits && found.is_file() => self.holds(path, wanted),
            _ => Ok(fits),
        }
    }

    fn holds(&self, path: &Path, wanted: &Regex) -> Result<bool> {
        let bytes = paths::read(path, 256 << 20, "search")?;
        let text =
            self.args.encoding.decode(&bytes).map_or_else(|| String::from_utf8_lossy(&bytes), Into::into);
        if self.args.read_whole_file {
            return wanted.is_match(&*text).or_cannot("search", path);
        }
        text.lines().try_fold(false, |found, line| Ok(found || starts(wanted, line)?))
    }
}

fn any_matches(names: &[Name], name: &str) -> Result<bool> {
    names.iter().try_fold(false, |found, wanted| match wanted {
        Name::Shell(pattern) => Ok(found || pattern.matches(name)),
        Name::Regex(regex) => Ok(found || starts(regex, name)?),
    })
}

fn starts(regex: &Regex, text: &str) -> Result<bool> {
    Ok(regex.find(text).or_fail("cannot search")?.is_some_and(|found| found.start() == 0))
}

fn within(bound: Option<i64>, value: i64) -> bool {
    bound.is_none_or(|bound| if bound < 0 { value <= bound.saturating_neg() } else { value >= bound })
}

fn amount(parameter: &str, text: &Text, units: &[(char, i64)]) -> Result<i64> {
    let lower = text.trim().to_lowercase();
    let with_unit = units.iter().find_map(|(unit, factor)| Some((lower.strip_suffix(*unit)?, *factor)));
    let (number, factor) = with_unit.unwrap_or((&lower, 1));
    number.parse::<i64>().ok().and_then(|number| number.checked_mul(factor)).ok_or_else(|| {
        let units: Vec<_> = units.iter().map(|(unit, _)| unit.to_string()).collect();
        format!("`{parameter}` takes a whole number and one of {}, not {:?}", units.join(", "), text.0).into()
    })
}
