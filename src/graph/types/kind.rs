//! The kinds of value that the checker tells apart.

use minijinja::value::ValueKind;

use super::Shape;
use crate::value::{self, Duration, Omit, Value, Version};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Unknown,
    None,
    Omit,
    Bool,
    Int,
    Float,
    String,
    Duration,
    Version,
    Timestamp,
    List,
    Map,
    Job,
}

impl Kind {
    pub(super) fn of(value: &Value) -> Self {
        match value.kind() {
            ValueKind::None => Self::None,
            ValueKind::Bool => Self::Bool,
            ValueKind::Number if value.is_integer() => Self::Int,
            ValueKind::Number => Self::Float,
            ValueKind::String => Self::String,
            ValueKind::Map => Self::Map,
            _ if value::is_list(value) => Self::List,
            _ if Duration::of(value).is_some() => Self::Duration,
            _ if Version::of(value).is_some() => Self::Version,
            _ if Omit::is(value) => Self::Omit,
            _ => Self::Unknown,
        }
    }

    pub(super) fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Float)
    }

    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Unknown => "any",
            Self::None => "none",
            Self::Omit => "omit",
            Self::Bool => "a boolean",
            Self::Int => "an integer",
            Self::Float => "a float",
            Self::String => "a string",
            Self::Duration => "a duration",
            Self::Version => "a version",
            Self::Timestamp => "a timestamp",
            Self::List => "a list",
            Self::Map => "a map",
            Self::Job => "a job",
        }
    }

    /// The fields of a value that is not a map.
    pub(super) fn parts(self) -> &'static [&'static str] {
        match self {
            Self::Version => &["major", "minor", "patch"],
            Self::Duration => &["seconds", "milliseconds"],
            Self::Timestamp => &["year", "month", "day", "hour", "minute", "second", "microsecond"],
            _ => &[],
        }
    }

    pub(super) fn part(name: &str) -> Shape {
        if name == "seconds" { Shape::number() } else { Self::Int.into() }
    }
}
