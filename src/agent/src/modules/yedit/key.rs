//! The way to a value, such as `spec.containers[name=etcd].args[-1]`.

use std::fmt;

use serde_json::Value;

use crate::yaml::tree::MAX_DEPTH;

pub enum Step {
    Key(String),
    /// Negative counts from the end.
    Index(isize),
    /// The item of a list whose field has this value.
    Having(String, String),
}

/// The empty key is the whole document.
pub fn parse(key: &str) -> Result<Vec<Step>, String> {
    let (mut rest, mut steps) = (key, Vec::new());
    while !rest.is_empty() {
        let (step, after) =
            next(rest, steps.is_empty()).filter(|_| steps.len() < MAX_DEPTH).ok_or_else(|| {
                format!(
                    "cannot read the key from `{rest}` on. Write it like a.b[0].c, a[name=x] or a[\"b.c\"]"
                )
            })?;
        steps.push(step);
        rest = after;
    }
    Ok(steps)
}

fn next(text: &str, first: bool) -> Option<(Step, &str)> {
    let Some(inside) = text.strip_prefix('[') else {
        let text = if first { text } else { text.strip_prefix('.')? };
        let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        return (!name.is_empty()).then(|| (Step::Key(name.into()), rest));
    };
    if let Some((name, rest)) = quoted(inside) {
        return Some((Step::Key(name.into()), rest));
    }
    let (bare, rest) = inside.split_once(']')?;
    let Some((field, value)) = bare.split_once('=') else {
        return Some((Step::Index(bare.parse().ok()?), rest));
    };
    let (value, rest) = quoted(&inside[field.len() + 1..]).unwrap_or((value, rest));
    Some((Step::Having(field.into(), value.into()), rest))
}

/// What is in quotes, and what follows the bracket after them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    ["\"", "'"].into_iter().find_map(|quote| text.strip_prefix(quote)?.split_once(&format!("{quote}]")))
}

impl Step {
    /// The place among `items` that this names, if it is there.
    pub fn place(&self, items: &[Value]) -> Result<Option<usize>, String> {
        match self {
            Self::Key(name) => {
                Err(format!("a list has no key `{name}`. Pick an item, as in [0] or [name=x]"))
            }
            Self::Index(index) => {
                let from = if *index < 0 { items.len() } else { 0 };
                Ok(from.checked_add_signed(*index).filter(|place| *place < items.len()))
            }
            Self::Having(field, wanted) => {
                let has = |item: &Value| {
                    item.get(field).is_some_and(|found| {
                        found.as_str().map_or_else(|| found.to_string(), Into::into) == *wanted
                    })
                };
                let mut places = (0..items.len()).filter(|place| has(&items[*place]));
                match (places.next(), places.next()) {
                    (_, Some(_)) => Err(format!("several items match {self}")),
                    (place, None) => Ok(place),
                }
            }
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Key(name) => write!(formatter, "`{name}`"),
            Self::Index(index) => write!(formatter, "[{index}]"),
            Self::Having(field, value) => write!(formatter, "[{field}={value}]"),
        }
    }
}
