use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{DynObject, Object, ObjectRepr};

/// A dotted version that prints as it was written. Missing parts are zero, so 3.5 equals 3.5.0.
#[derive(Clone)]
pub struct Version {
    text: String,
    /// Without trailing zeros.
    numbers: Vec<u64>,
    suffix: String,
}

impl Version {
    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    fn part(&self, index: usize) -> u64 {
        self.numbers.get(index).copied().unwrap_or(0)
    }

    /// A pre-release sorts before its release, and any other suffix, such as a package's, after it.
    fn suffix_key(&self) -> (i8, Vec<(u64, &str)>) {
        let words = self.suffix.trim_start_matches(['-', '.', '_']);
        let early = ["~", "alpha", "beta", "rc", "pre", "dev"].iter().any(|mark| words.starts_with(mark));
        let mut runs = Vec::new();
        let mut rest = words;
        while let Some(first) = rest.chars().next() {
            let end = rest.find(|c: char| c.is_ascii_digit() != first.is_ascii_digit()).unwrap_or(rest.len());
            let (run, tail) = rest.split_at(end);
            runs.push(run.parse().map_or((0, run), |number| (number, "")));
            rest = tail;
        }
        (if early { -1 } else { i8::from(!words.is_empty()) }, runs)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("`{text}` is not a version such as 3.5 or 3.5.16");
        let trimmed = text.trim();
        let bare = trimmed.strip_prefix('v').unwrap_or(trimmed);
        let (dotted, suffix) =
            bare.split_at(bare.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(bare.len()));
        if suffix.contains(|c: char| !c.is_ascii_alphanumeric() && !"-+~._".contains(c)) {
            return Err(invalid());
        }
        let dotted = if suffix.is_empty() { dotted } else { dotted.strip_suffix('.').unwrap_or(dotted) };
        let mut numbers: Vec<u64> =
            dotted.split('.').map(str::parse).collect::<Result<_, _>>().map_err(|_| invalid())?;
        while numbers.last() == Some(&0) {
            numbers.pop();
        }
        Ok(Self { text: trimmed.to_owned(), numbers, suffix: suffix.to_owned() })
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.numbers.cmp(&other.numbers).then_with(|| self.suffix_key().cmp(&other.suffix_key()))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Object for Version {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let index = ["major", "minor", "patch"].iter().position(|name| key.as_str() == Some(name))?;
        Some(self.part(index).into())
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        other.downcast_ref::<Self>().map(|other| Self::cmp(self, other))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<Version> for Value {
    fn from(version: Version) -> Self {
        Self::from_object(version)
    }
}
