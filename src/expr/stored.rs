//! A value as a journal keeps it. Unlike plain JSON, it comes back with its type, and a secret as a secret.

use minijinja::value::ValueKind;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::jinja::Timestamp;
use crate::value::{self, Duration, Lazy, Omit, Secret, StepResult, Value, Version};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stored {
    Plain(Json),
    List(Vec<Self>),
    Map(Vec<(Self, Self)>),
    /// With its flags.
    Result(Vec<(String, Self)>),
    Secret(Box<Self>),
    Version(String),
    Duration(u64),
    Timestamp {
        moment: String,
        is_naive: bool,
    },
    Omit,
}

impl Stored {
    /// `None` if it holds something that is no data, such as a job.
    pub fn of(value: &Value) -> Option<Self> {
        if is_plain(value) {
            return Some(Self::Plain(value::to_json(value)));
        }
        Some(if let Some(secret) = Secret::of(value) {
            Self::Secret(Self::of(secret.reveal())?.into())
        } else if Lazy::of(value).is_some() || StepResult::of(value).is_some_and(|result| result.withheld) {
            return None;
        } else if StepResult::of(value).is_some() {
            let field = |(name, field): (Value, Value)| Some((name.to_string(), Self::of(&field)?));
            Self::Result(value::entries(value)?.into_iter().map(field).collect::<Option<_>>()?)
        } else if let Some(entries) = value::entries(value) {
            let entry = |(key, item): &(Value, Value)| Self::of(key).zip(Self::of(item));
            Self::Map(entries.iter().map(entry).collect::<Option<_>>()?)
        } else if let Some(items) = value::items(value) {
            Self::List(items.iter().map(Self::of).collect::<Option<_>>()?)
        } else if let Some(duration) = Duration::of(value) {
            Self::Duration(duration.millis)
        } else if let Some(Timestamp { moment, is_naive }) = value.downcast_object_ref() {
            Self::Timestamp { moment: moment.to_string(), is_naive: *is_naive }
        } else if Version::of(value).is_some() {
            Self::Version(value.to_string())
        } else {
            Omit::is(value).then_some(Self::Omit)?
        })
    }

    pub fn value(&self) -> Value {
        match self {
            Self::Plain(json) => value::from_json(json),
            Self::List(items) => items.iter().map(Self::value).collect(),
            Self::Map(entries) => {
                Value::from_pairs(entries.iter().map(|(key, item)| (key.value(), item.value())))
            }
            Self::Result(fields) => {
                let mut fields: value::ResultFields =
                    fields.iter().map(|(name, field)| (name.clone(), field.value())).collect();
                let [changed, skipped, failed] =
                    value::FLAGS.map(|name| fields.shift_remove(name).is_some_and(|flag| flag.is_true()));
                StepResult { changed, skipped, failed, fields, ..StepResult::default() }.into()
            }
            Self::Secret(inner) => Secret::wrap(inner.value()),
            Self::Version(text) => text.parse::<Version>().map(Value::from).unwrap_or_default(),
            Self::Duration(millis) => Duration { millis: *millis }.into(),
            Self::Timestamp { moment, is_naive } => {
                let timestamp = |moment| Value::from_object(Timestamp { moment, is_naive: *is_naive });
                moment.parse().map(timestamp).unwrap_or_default()
            }
            Self::Omit => Omit.into(),
        }
    }
}

/// Whether JSON gives it back as it is.
fn is_plain(value: &Value) -> bool {
    match value.kind() {
        _ if Lazy::of(value).is_some() || StepResult::of(value).is_some() => false,
        ValueKind::None | ValueKind::Bool | ValueKind::Number | ValueKind::String => true,
        ValueKind::Map => value::entries(value).is_some_and(|entries| {
            entries.iter().all(|(key, item)| key.as_str().is_some() && is_plain(item))
        }),
        _ => value::items(value).is_some_and(|items| items.iter().all(is_plain)),
    }
}
