//! The conversions that Ansible makes unasked, and that a file with `use ansible` gets too.

use super::derive::derive;
use super::error::Evaluated;
use super::materialise::materialise;
use super::term::Conversion;
use crate::diag::Span;
use crate::schema::{self, Type};
use crate::value::{self, Blocked, Value};

impl Conversion {
    pub(super) fn apply(self, operand: Evaluated, span: &Span) -> Evaluated {
        let value = match (self, operand) {
            (Self::Label, Err(Blocked::Error(_))) => return Ok(span.text().trim_matches('"').into()),
            (_, value) => value?,
        };
        match self {
            Self::Label => Ok(value),
            Self::Printed => Ok(if value.is_none() { "".into() } else { value }),
            Self::Truth => derive(&[value], |opened| Ok(opened[0].is_true().into())),
            Self::Pattern => Ok(value::items(&value).map_or(value, |patterns| pattern(&patterns))),
            Self::Content => derive(&[materialise(&value)?], |opened| match &opened[0] {
                data if value::is_list(data) || value::entries(data).is_some() => {
                    super::jinja::apply_filter("to_json", opened)
                }
                text => Ok(text.clone()),
            }),
            Self::Argument(kind) => argument(kind, &value),
            Self::Arguments(module) => {
                let Some(entries) = value::entries(&materialise(&value)?) else { return Ok(value) };
                let entry = |(name, item): (Value, Value)| {
                    let parameter = name.as_str().and_then(|name| schema::parameter(module, name));
                    Ok((name, argument(parameter.map_or(Type::Any, |parameter| parameter.kind), &item)?))
                };
                entries.into_iter().map(entry).collect::<Evaluated<Vec<_>>>().map(Value::from_pairs)
            }
        }
    }
}

fn argument(kind: Type, value: &Value) -> Evaluated {
    derive(&[materialise(value)?], |opened| schema::coerce(kind, &opened[0]))
}

fn pattern(patterns: &[Value]) -> Value {
    if patterns.is_empty() {
        return "!all".into();
    }
    patterns.iter().map(Value::to_string).collect::<Vec<_>>().join(",").into()
}
