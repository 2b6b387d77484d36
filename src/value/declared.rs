//! The types that inputs and parameters declare, and how a value comes to fit one.

use minijinja::value::ValueKind;

use super::{Duration, Secret, Unknown, Value, Version, describe, is_list, yaml};
use crate::diag::Source;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, kind)| *kind == self).map_or("any", |(name, _)| name)
    }

    /// The type's name with its article.
    pub fn describe(self) -> String {
        match self {
            Self::Int => "an integer".into(),
            Self::Bool => "a boolean".into(),
            other => format!("a {}", other.name()),
        }
    }

    /// Fits a value that the playbook computed. Only conversions that lose nothing are made.
    pub fn fit(self, value: &Value) -> Result<Value, String> {
        let mismatch = |found: &Value| format!("expected {}, found {}", self.describe(), describe(found));
        if let Some(secret) = Secret::of(value).filter(|_| self != Self::Secret) {
            return self.fit(secret.reveal()).map(Secret::wrap).map_err(|_| mismatch(value));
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
            (Self::Any, _) => true,
        };
        if fits { Ok(value.clone()) } else { Err(mismatch(value)) }
    }

    /// Fits a value from the command line or an inventory, where `written` is a scalar's own text.
    pub fn accept(self, value: &Value, written: Option<&str>) -> Result<Value, String> {
        if let Some(secret) = Secret::of(value) {
            let hidden = |_| format!("expected {}, found a secret that is not one", self.describe());
            return self.accept(secret.reveal(), written).map(Secret::wrap).map_err(hidden);
        }
        let is_scalar = value.is_number() || value.kind() == ValueKind::Bool;
        match (self, value.as_str()) {
            (_, Some(text)) => self.parse(text),
            (Self::String | Self::Version | Self::Secret | Self::Bool, _) if is_scalar => {
                self.parse(&written.map_or_else(|| value.to_string(), str::to_owned))
            }
            _ => self.fit(value),
        }
    }

    fn parse(self, text: &str) -> Result<Value, String> {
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
            Self::List if !trimmed.starts_with(['[', '{']) => {
                Ok(trimmed.split(',').map(str::trim).filter(|item| !item.is_empty()).collect())
            }
            Self::List | Self::Map => {
                let example = if self == Self::List { " such as [a, b]" } else { " such as {key: value}" };
                let parsed = yaml::parse(&Source::new("value", text)).ok();
                parsed.and_then(|value| self.fit(&value).ok()).ok_or_else(|| invalid(example))
            }
        }
    }
}
