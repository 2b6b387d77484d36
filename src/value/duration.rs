use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{DynObject, Object, ObjectRepr};

const UNITS: [(&str, u64); 4] = [("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

/// A length of time, to the millisecond.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration {
    pub millis: u64,
}

impl Duration {
    pub fn of(value: &Value) -> Option<Self> {
        value.downcast_object_ref().copied()
    }

    /// `None` if negative or absurdly long.
    pub fn from_seconds(seconds: f64) -> Option<Self> {
        let exact =
            std::time::Duration::try_from_secs_f64(seconds + 0.0005).ok().filter(|_| seconds >= 0.0)?;
        Some(Self { millis: exact.as_millis().try_into().ok()? })
    }

    pub fn seconds(self) -> f64 {
        self.std().as_secs_f64()
    }

    pub fn std(self) -> std::time::Duration {
        std::time::Duration::from_millis(self.millis)
    }
}

impl FromStr for Duration {
    type Err = String;

    /// Reads `500ms`, `1.5s` or `1h30m`. A bare number is seconds.
    fn from_str(text: &str) -> Result<Self, String> {
        parse(text.trim()).ok_or_else(|| format!("`{text}` is not a duration such as 500ms, 10s, 5m or 1h"))
    }
}

fn parse(mut text: &str) -> Option<Duration> {
    if let Ok(seconds) = text.parse() {
        return Duration::from_seconds(seconds);
    }
    let mut seconds = 0.0;
    loop {
        let (number, rest) = text.split_at(text.find(char::is_alphabetic)?);
        let (unit, rest) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        let (_, millis) = UNITS.iter().find(|(name, _)| *name == unit)?;
        seconds += number.parse::<f64>().ok().filter(|n| *n >= 0.0)? * Duration { millis: *millis }.seconds();
        if rest.is_empty() {
            return Duration::from_seconds(seconds);
        }
        text = rest;
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.iter().find(|(_, size)| self.millis >= *size && self.millis.is_multiple_of(*size)) {
            Some((unit, size)) => write!(f, "{}{unit}", self.millis / size),
            None => f.write_str("0s"),
        }
    }
}

impl fmt::Debug for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Object for Duration {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match key.as_str()? {
            "seconds" if self.millis.is_multiple_of(1000) => Some((self.millis / 1000).into()),
            "seconds" => Some(self.seconds().into()),
            "milliseconds" => Some(self.millis.into()),
            _ => None,
        }
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        other.downcast_ref::<Self>().map(|other| Self::cmp(self, other))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Duration> for Value {
    fn from(duration: Duration) -> Self {
        Self::from_object(duration)
    }
}
