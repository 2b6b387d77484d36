//! An expression as a tree, with the means to build one.

use minijinja::value::ValueKind;

use super::{Converted, unsupported};
use crate::value::{self, Value};

#[derive(Debug, Clone)]
pub enum Expression {
    /// Text that never needs brackets around it.
    Name(String),
    /// `none`, a boolean or a number.
    Literal(Value),
    /// No piece of text is empty, or follows another.
    Text(Vec<Piece>),
    List(Vec<Self>),
    Map(Vec<(Self, Self)>),
    Member(Box<[Self; 2]>),
    Slice(Box<Self>, Box<[Option<Self>; 3]>),
    Call(String, Vec<Argument>),
    Applied(Applied, Box<Self>, String, Vec<Argument>),
    Not(Box<Self>),
    Negate(Box<Self>),
    Binary(&'static str, Box<[Self; 2]>),
    /// The condition, then the two values.
    Choice(Box<[Self; 3]>),
}

#[derive(Debug, Clone)]
pub enum Piece {
    Text(String),
    Value(Expression),
}

/// A positional argument has no name, and that of a `**map` is [`SPREAD`].
pub type Argument = (Option<String>, Expression);

pub const SPREAD: &str = "**";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Applied {
    Filter,
    Test,
    Method,
}

fn positional(arguments: Vec<Expression>) -> Vec<Argument> {
    arguments.into_iter().map(|argument| (None, argument)).collect()
}

impl Expression {
    pub fn name(text: &str) -> Self {
        Self::Name(text.into())
    }

    pub fn string(text: &str) -> Self {
        Self::interpolation(vec![Piece::Text(text.into())])
    }

    pub fn boolean(flag: bool) -> Self {
        Self::Literal(flag.into())
    }

    /// One string, or a list of several.
    pub fn strings(texts: &[impl AsRef<str>]) -> Option<Self> {
        let mut all: Vec<_> = texts.iter().map(|text| Self::string(text.as_ref())).collect();
        if all.len() > 1 { Some(Self::List(all)) } else { all.pop() }
    }

    pub fn constant(value: &Value) -> Converted<Self> {
        let is_writable = || {
            if value.is_integer() {
                value.as_i64().is_some()
            } else {
                f64::try_from(value.clone()).is_ok_and(f64::is_finite)
            }
        };
        match (value.kind(), value.as_str(), value::items(value)) {
            (_, Some(text), _) => Ok(Self::string(text)),
            (_, _, Some(items)) => items.iter().map(Self::constant).collect::<Converted<_>>().map(Self::List),
            (ValueKind::None | ValueKind::Bool, ..) => Ok(Self::Literal(value.clone())),
            (ValueKind::Number, ..) if is_writable() => Ok(Self::Literal(value.clone())),
            _ => Err(unsupported(format!("a playbook cannot write the value `{value}`"))),
        }
    }

    /// Strings and constants among the values become part of the text.
    pub fn interpolation(parts: Vec<Piece>) -> Self {
        let flat = parts.into_iter().flat_map(|part| match part {
            Piece::Value(Self::Text(pieces)) => pieces,
            Piece::Value(Self::Literal(value)) if value.is_none() => vec![],
            Piece::Value(Self::Literal(value)) => vec![Piece::Text(value.to_string())],
            other => vec![other],
        });
        let mut pieces = Vec::new();
        for piece in flat {
            match (pieces.last_mut(), piece) {
                (_, Piece::Text(text)) if text.is_empty() => {}
                (Some(Piece::Text(before)), Piece::Text(text)) => before.push_str(&text),
                (_, piece) => pieces.push(piece),
            }
        }
        Self::Text(pieces)
    }

    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(fields.into_iter().map(|(name, value)| (Self::string(name), value)).collect())
    }

    pub fn call(function: &str, arguments: Vec<Self>) -> Self {
        Self::Call(function.into(), positional(arguments))
    }

    pub fn choice(condition: Self, then: Self, otherwise: Self) -> Self {
        Self::Choice([condition, then, otherwise].into())
    }

    pub fn index(self, key: Self) -> Self {
        Self::Member([self, key].into())
    }

    pub fn filter(self, name: &str, arguments: Vec<Self>) -> Self {
        self.applied(Applied::Filter, name, positional(arguments))
    }

    pub fn method(self, name: &str, arguments: Vec<Self>) -> Self {
        self.applied(Applied::Method, name, positional(arguments))
    }

    pub(super) fn applied(self, kind: Applied, name: &str, arguments: Vec<Argument>) -> Self {
        Self::Applied(kind, self.into(), name.into(), arguments)
    }

    pub fn binary(self, operator: &'static str, right: Self) -> Self {
        Self::Binary(operator, [self, right].into())
    }

    pub fn and(self, other: Self) -> Self {
        match other {
            // `a and b and c` needs no brackets, whichever way it was grouped.
            Self::Binary("and", sides) => {
                let [left, right] = *sides;
                self.and(left).and(right)
            }
            _ => self.binary("and", other),
        }
    }

    /// If it is a string literal with no value in it.
    pub fn plain(&self) -> Option<&str> {
        match self {
            Self::Text(pieces) if pieces.is_empty() => Some(""),
            Self::Text(pieces) if let [Piece::Text(text)] = pieces.as_slice() => Some(text),
            _ => None,
        }
    }

    /// Its value, if it is written out in full.
    pub fn literal(&self) -> Option<Value> {
        match self {
            Self::Literal(value) => Some(value.clone()),
            Self::List(items) => items.iter().map(Self::literal).collect(),
            Self::Map(entries) => {
                let entries = entries.iter().map(|(key, item)| Some((key.literal()?, item.literal()?)));
                entries.collect::<Option<Vec<_>>>().map(Value::from_pairs)
            }
            _ => self.plain().map(Value::from),
        }
    }
}
