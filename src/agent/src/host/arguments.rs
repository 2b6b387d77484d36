//! Reads a request's arguments into a module's types.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use super::{Context, OrFail, Result, accounts};
use crate::protocol::Fields;
use crate::schema::{CommandLine, Mode, Pattern, Script, Seconds, Secret, Text};

/// It reads in place so that it can be called through `dyn`, and one copy of the code serves every module.
pub trait FromWire {
    fn read(&mut self, context: &Context, value: Value) -> Result<()>;

    fn is_optional(&self) -> bool {
        false
    }
}

/// The fields of a record that are still to be read.
pub struct Given<'a> {
    context: &'a Context<'a>,
    fields: Fields,
}

impl<'a> Given<'a> {
    pub fn new(context: &'a Context<'a>, value: Value) -> Result<Self> {
        Ok(Self { context, fields: read(context, value)? })
    }

    pub fn take(&mut self, name: &str, default: Option<&str>, field: &mut dyn FromWire) -> Result<&mut Self> {
        let value = match (self.fields.swap_remove(name), default) {
            (None | Some(Value::Null), Some(text)) => parse_default(text).unwrap_or_default(),
            (Some(value), _) => value,
            (None, None) if field.is_optional() => return Ok(self),
            (None, None) => return Err(format!("missing field `{name}`").into()),
        };
        field.read(self.context, value).or_fail(format_args!("`{name}`"))?;
        Ok(self)
    }

    pub fn finish(&self) -> Result<()> {
        self.fields.keys().next().map_or(Ok(()), |name| Err(format!("unknown field `{name}`").into()))
    }
}

fn read<T: FromWire + Default>(context: &Context, value: Value) -> Result<T> {
    let mut read = T::default();
    read.read(context, value)?;
    Ok(read)
}

macro_rules! from_wire {
    ($($($type:ty),+ => |$context:pat_param, $value:ident| $read:expr;)+) => {$($(
        impl FromWire for $type {
            fn read(&mut self, $context: &Context, $value: Value) -> Result<()> {
                *self = $read;
                Ok(())
            }
        }
    )+)+};
}

from_wire! {
    Value => |_, value| value;
    bool, i32, i64, u16, u32, u64, usize, f64, String =>
        |_, value| serde_json::from_value(value).map_err(|error| error.to_string())?;
    Fields => |_, value| if let Value::Object(fields) = value { fields } else { return Err("it is no map".into()) };
    Text, Mode, Pattern, Script, CommandLine, Secret => |context, value| Self(read(context, value)?);
    Seconds => |context, value| read::<f64>(context, value)?.try_into()?;
    PathBuf => |context, value| {
        let mut path: String = read(context, value)?;
        expand_home(context, &mut path)?;
        path.into()
    };
}

impl<T: FromWire + Default> FromWire for Option<T> {
    fn read(&mut self, context: &Context, value: Value) -> Result<()> {
        if value.is_null() { Ok(()) } else { self.get_or_insert_default().read(context, value) }
    }

    fn is_optional(&self) -> bool {
        true
    }
}

impl<T: FromWire + Default> FromWire for Vec<T> {
    fn read(&mut self, context: &Context, value: Value) -> Result<()> {
        let Value::Array(items) = value else { return Err("it is no list".into()) };
        for item in items {
            self.push(read(context, item)?);
        }
        Ok(())
    }
}

impl<T: FromWire + Default> FromWire for BTreeMap<String, T> {
    fn read(&mut self, context: &Context, value: Value) -> Result<()> {
        for (key, item) in read::<Fields>(context, value)? {
            self.insert(key, read(context, item)?);
        }
        Ok(())
    }
}

pub fn expand_home(context: &Context, path: &mut String) -> Result<()> {
    let Some(rest) = path.strip_prefix('~') else { return Ok(()) };
    let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    match accounts::home(context, Some(user).filter(|user| !user.is_empty())) {
        Some(home) if rest.is_empty() => *path = home,
        Some(home) => *path = format!("{}{rest}", home.trim_end_matches('/')),
        // As in a shell, `~name` is an ordinary name when there is no such user.
        None if !user.is_empty() => {}
        None => return Err(format!("cannot expand {path}: the user has no home directory").into()),
    }
    Ok(())
}

/// A default is JSON, or a duration.
fn parse_default(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().or_else(|| {
        [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)].into_iter().find_map(|(unit, seconds)| {
            Some((text.strip_suffix(unit)?.parse::<f64>().ok()? * seconds).into())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Type;

    #[test]
    fn every_default_is_a_value_of_its_type() {
        for field in crate::modules::SCHEMAS.iter().flat_map(|module| module.params) {
            let Some(text) = field.default else { continue };
            let fits = match (field.kind, parse_default(text).unwrap()) {
                (Type::Choice(words), Value::String(word)) => words.contains(&word.as_str()),
                (Type::Bool, value) => value.is_boolean(),
                (Type::Int | Type::Float | Type::Duration, value) => value.is_number(),
                (Type::List(_) | Type::CommandLine, value) => value.is_array(),
                (Type::Map(_) | Type::Record(_), value) => value.is_object(),
                (kind, value) => matches!(kind, Type::Any) || value.is_string(),
            };
            assert!(fits, "{} = {text}", field.name);
        }
    }
}
