//! The types that inputs and parameters declare, and how a value comes to fit one.

use std::fmt;
use std::sync::Arc;

use minijinja::value::ValueKind;

use super::{
    Blocked, Duration, RecordType, Secret, StepResult, Unknown, Value, Version, describe, is_list, yaml,
};
use crate::diag::{Diagnostic, Source};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Declared {
    String,
    Int,
    Float,
    Bool,
    List,
    Map,
    Duration,
    Version,
    Secret,
    Any,
    ListOf(Arc<Declared>),
    MapOf(Arc<Declared>),
    Record(Arc<RecordType>),
    /// Written `T?`.
    Optional(Arc<Declared>),
}

/// Where a value comes from, which decides how it is converted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provenance<'a> {
    /// The playbook computed it. Only conversions that lose nothing are made.
    Computed,
    /// The command line or an inventory gave it, with a scalar's own text if that is known.
    Outside(Option<&'a str>),
    /// It is a part of such a value. Its own text is lost.
    OutsidePart,
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ListOf(item) => write!(f, "list[{item}]"),
            Self::MapOf(item) => write!(f, "map[{item}]"),
            Self::Record(record) => f.write_str(&record.name),
            Self::Optional(inner) => write!(f, "{inner}?"),
            _ => f.write_str(Self::ALL.iter().find(|(_, kind)| kind == self).map_or("any", |(name, _)| name)),
        }
    }
}

impl Declared {
    pub const ALL: [(&str, Self); 10] = [
        ("string", Self::String),
        ("int", Self::Int),
        ("float", Self::Float),
        ("bool", Self::Bool),
        ("list", Self::List),
        ("map", Self::Map),
        ("duration", Self::Duration),
        ("version", Self::Version),
        ("secret", Self::Secret),
        ("any", Self::Any),
    ];

    /// The type's name with its article.
    pub fn describe(&self) -> String {
        match self {
            Self::Int => "an integer".into(),
            Self::Bool => "a boolean".into(),
            Self::Record(record) => format!("a map of type `{}`", record.name),
            Self::Optional(inner) => inner.describe(),
            other => format!("a {other}"),
        }
    }

    /// The type of a value that is not `none`.
    pub fn required(&self) -> &Self {
        if let Self::Optional(inner) = self { inner } else { self }
    }

    #[must_use]
    pub fn or_none(self) -> Self {
        if matches!(self, Self::Optional(_)) { self } else { Self::Optional(self.into()) }
    }

    /// Whether it, or any part of it, is a `secret`.
    pub fn holds_secret(&self) -> bool {
        match self {
            Self::ListOf(inner) | Self::MapOf(inner) | Self::Optional(inner) => inner.holds_secret(),
            Self::Record(record) => record.fields.iter().any(|field| field.kind.holds_secret()),
            _ => *self == Self::Secret,
        }
    }

    /// How many types it is made of, counting each use.
    pub fn size(&self) -> usize {
        1 + match self {
            Self::ListOf(inner) | Self::MapOf(inner) | Self::Optional(inner) => inner.size(),
            Self::Record(record) => record.fields.iter().map(|field| field.kind.size()).sum(),
            _ => 0,
        }
    }

    /// The value as this type holds it.
    pub fn convert(&self, value: &Value, provenance: Provenance) -> Result<Value, Blocked> {
        let converted = match (self, provenance) {
            (Self::Optional(_), _) if Secret::opened(value).is_none() => return Ok(value.clone()),
            (Self::Optional(inner), _) => return inner.convert(value, provenance),
            (Self::ListOf(_) | Self::MapOf(_) | Self::Record(_), _) => {
                return self.convert_parts(value, provenance);
            }
            (_, Provenance::Computed) | (Self::Version, Provenance::OutsidePart) => self.fit_whole(value),
            (_, Provenance::Outside(written)) => self.accept_whole(value, written),
            // YAML has made 3.1 of 3.10, and 420 of 0644.
            (Self::String | Self::Secret, Provenance::OutsidePart) if is_scalar(Secret::opened(value)) => {
                Err(format!("{}; put it in quotes", self.mismatch(value)))
            }
            (_, Provenance::OutsidePart) => self.accept_whole(value, None),
        };
        converted.map_err(|why| Diagnostic::error("type", why).into())
    }

    /// Converts a value that the playbook computed, and that is fully available.
    pub fn fit(&self, value: &Value) -> Result<Value, String> {
        self.convert(value, Provenance::Computed).map_err(reason)
    }

    /// The same for one from the command line or an inventory, where `written` is a scalar's own text.
    pub fn accept(&self, value: &Value, written: Option<&str>) -> Result<Value, String> {
        self.convert(value, Provenance::Outside(written)).map_err(reason)
    }

    pub(super) fn mismatch(&self, found: &Value) -> String {
        let is_skipped = StepResult::of(found).is_some_and(|result| result.skipped);
        let found = if is_skipped { "the result of something that was skipped" } else { describe(found) };
        format!("expected {}, found {found}", self.describe())
    }

    fn fit_whole(&self, value: &Value) -> Result<Value, String> {
        if let Some(secret) = Secret::of(value).filter(|_| *self != Self::Secret) {
            return self.fit_whole(secret.reveal()).map(Secret::wrap).map_err(|_| self.mismatch(value));
        }
        let fits = match (self, value.as_str()) {
            (Self::Secret, _) => return Ok(Secret::admit(value.clone())),
            _ if Unknown::is(value) => true,
            (Self::Version | Self::Duration, Some(text)) => return self.parse(text),
            (Self::Version | Self::Duration, _) if value.is_integer() => {
                return self.parse(&value.to_string());
            }
            (Self::Version, _) if value.is_number() => {
                return Err(
                    "expected a version, found a float, which cannot tell 3.1 from 3.10; put it in quotes"
                        .into(),
                );
            }
            (Self::Float | Self::Duration, _) if value.is_number() => return self.parse(&value.to_string()),
            (Self::String, _) if Version::of(value).is_some() => return Ok(value.to_string().into()),
            (Self::String, text) => text.is_some(),
            (Self::Int | Self::Float, _) => value.is_integer(),
            (Self::Bool, _) => value.kind() == ValueKind::Bool,
            (Self::List, _) => is_list(value),
            (Self::Map, _) => value.kind() == ValueKind::Map,
            (Self::Duration, _) => Duration::of(value).is_some(),
            (Self::Version, _) => Version::of(value).is_some(),
            _ => true,
        };
        if fits { Ok(value.clone()) } else { Err(self.mismatch(value)) }
    }

    fn accept_whole(&self, value: &Value, written: Option<&str>) -> Result<Value, String> {
        if let Some(secret) = Secret::of(value) {
            let hidden = |_| format!("expected {}, found a secret that is not one", self.describe());
            return self.accept_whole(secret.reveal(), written).map(Secret::wrap).map_err(hidden);
        }
        match (self, value.as_str()) {
            (_, Some(text)) => self.parse(text),
            (Self::String | Self::Version | Self::Secret | Self::Bool, _) if is_scalar(value) => {
                self.parse(&written.map_or_else(|| value.to_string(), str::to_owned))
            }
            _ => self.fit_whole(value),
        }
    }

    pub(super) fn parse(&self, text: &str) -> Result<Value, String> {
        let invalid = |example: &str| format!("`{text}` is not {}{example}", self.describe());
        let trimmed = text.trim();
        match self {
            Self::String | Self::Any => Ok(text.into()),
            Self::Secret => Ok(Secret::admit(text.into())),
            Self::Int => trimmed.parse::<i64>().map(Value::from).map_err(|_| invalid("")),
            Self::Float => trimmed
                .parse::<f64>()
                .ok()
                .filter(|n| n.is_finite())
                .map(Value::from)
                .ok_or_else(|| invalid("")),
            Self::Bool => match trimmed.to_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Ok(true.into()),
                "false" | "no" | "off" | "0" => Ok(false.into()),
                _ => Err(invalid("; write true or false")),
            },
            Self::Duration => text.parse::<Duration>().map(Value::from),
            Self::Version => text.parse::<Version>().map(Value::from),
            Self::Optional(inner) => inner.parse(text),
            Self::ListOf(_) => Self::List.parse(text),
            Self::MapOf(_) | Self::Record(_) => Self::Map.parse(text),
            Self::List if !trimmed.starts_with(['[', '{']) => {
                Ok(trimmed.split(',').map(str::trim).filter(|item| !item.is_empty()).collect())
            }
            Self::List | Self::Map => {
                let example = if *self == Self::List { " such as [a, b]" } else { " such as {key: value}" };
                let parsed = yaml::parse(&Source::new("value", text)).ok();
                parsed.and_then(|value| self.fit(&value).ok()).ok_or_else(|| invalid(example))
            }
        }
    }
}

fn is_scalar(value: &Value) -> bool {
    value.is_number() || value.kind() == ValueKind::Bool
}

fn reason(blocked: Blocked) -> String {
    match blocked {
        Blocked::Error(error) => error.to_string(),
        _ => "the value is not known yet".into(),
    }
}
