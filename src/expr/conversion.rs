//! The conversions that Ansible makes unasked, and that a file with `use ansible` gets too.

use super::evaluate::{Bindings, Evaluated, derive, evaluate};
use super::{Term, materialise};
use crate::schema::{self, Module, Type};
use crate::value::{self, Blocked, Value};

#[derive(Debug, Clone, Copy)]
pub enum Conversion {
    /// Of a condition, as Python judges.
    Truth,
    /// Inside a string, `none` is nothing.
    Printed,
    /// A label that cannot be worked out is shown as it is written.
    Label,
    /// A list of host patterns is one pattern.
    Pattern,
    Argument(Type),
    /// A list or a map for a file is JSON, spaced as Python writes it.
    Content,
    /// Of a `**map`.
    Arguments(&'static Module),
}

impl Conversion {
    pub(super) fn apply(self, operand: &Term, names: &dyn Bindings) -> Evaluated {
        let value = match (self, evaluate(operand, names)) {
            (Self::Label, Err(Blocked::Error(_))) => return Ok(operand.span.text().trim_matches('"').into()),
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
