//! Values that stand for a form, so that the run's own rules can judge it and word the error.

use super::Kind;
use super::shape::{Form, Shape};
use crate::expr::jinja;
use crate::value::{Duration, Job, Omit, Value, Version};

impl Form {
    /// Its value, if it can have only one.
    pub fn literal(&self) -> Option<Value> {
        match self {
            Self::Scalar(_, literal) => literal.clone(),
            Self::List(item, _) if item.is_never() => Some(Vec::<Value>::new().into()),
            Self::Map(record) if record.fields.is_empty() && record.rest.is_none() => Some(empty_map()),
            _ => None,
        }
    }

    /// The most agreeable value of its kind: the string is also a number, a mode, a version and a duration.
    pub fn sample(&self) -> Value {
        match self.kind() {
            Kind::Unknown | Kind::None => ().into(),
            Kind::Omit => Omit.into(),
            Kind::Bool => true.into(),
            Kind::Int => 1.into(),
            Kind::Float => 1.5.into(),
            Kind::String => "1".into(),
            Kind::Duration => Duration { millis: 1000 }.into(),
            Kind::Version => "1".parse::<Version>().map(Value::from).unwrap_or_default(),
            Kind::Timestamp => jinja::timestamp(jiff::Zoned::default()),
            Kind::List => Value::from_iter(["1"]),
            Kind::Map => empty_map(),
            Kind::Job => Job(0).into(),
        }
    }

    pub fn witness(&self) -> Value {
        self.literal().unwrap_or_else(|| self.sample())
    }

    /// Whether it counts as true for `and`, `or` and `not`, if that is known.
    pub fn truth(&self) -> Option<bool> {
        self.literal().map(|value| value.is_true())
    }
}

fn empty_map() -> Value {
    Value::from_pairs::<_, Value, Value>([])
}

impl Shape {
    /// Its value, if it can have only one.
    pub fn literal(&self) -> Option<Value> {
        if let [only] = self.forms()? { only.literal() } else { None }
    }

    pub(super) fn text(&self) -> Option<String> {
        self.literal()?.as_str().map(str::to_owned)
    }

    pub(super) fn truth(&self) -> Option<bool> {
        [true, false].into_iter().find(|truth| self.is_all(|form| form.truth() == Some(*truth)))
    }

    /// The objection to its most telling form, if there is one to every form.
    pub(super) fn refusal(&self, error_for: impl Fn(&Form) -> Option<String>) -> Option<String> {
        let forms = self.forms()?;
        let errors = forms.iter().map(error_for).collect::<Option<Vec<_>>>()?;
        errors.into_iter().nth(forms.iter().position(|form| !form.is_nothing()).unwrap_or(0))
    }
}
