//! An expression as a tree, with the means to build one.

use minijinja::value::ValueKind;

use super::{Converted, Holds, unsupported};
use crate::value::Value;

#[derive(Debug, Clone)]
pub struct Expression {
    pub(super) form: Form,
    pub holds: Holds,
}

#[derive(Debug, Clone)]
pub enum Piece {
    Text(String),
    Value(Expression),
}

/// A positional argument has no name.
pub(super) type Argument = (Option<String>, Expression);

#[derive(Debug, Clone)]
pub(super) enum Form {
    /// Text that never needs brackets around it.
    Name(String),
    /// `none`, a boolean or a number.
    Literal(Value),
    /// No piece of text is empty, or follows another.
    Text(Vec<Piece>),
    List(Vec<Expression>),
    Map(Vec<(Expression, Expression)>),
    Member(Box<[Expression; 2]>),
    Slice(Box<Expression>, Box<[Option<Expression>; 3]>),
    Call(String, Vec<Argument>),
    Applied(Applied, Box<Expression>, String, Vec<Argument>),
    Not(Box<Expression>),
    Negate(Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    /// The condition, then the two values.
    Choice(Box<[Expression; 3]>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Applied {
    Filter,
    Test,
    Method,
}

impl Form {
    pub(super) fn holding(self, holds: Holds) -> Expression {
        Expression { form: self, holds }
    }
}

pub(super) fn positional(arguments: Vec<Expression>) -> Vec<Argument> {
    arguments.into_iter().map(|argument| (None, argument)).collect()
}

impl Expression {
    pub fn name(text: impl Into<String>, holds: Holds) -> Self {
        Form::Name(text.into()).holding(holds)
    }

    pub fn string(text: &str) -> Self {
        Self::interpolation(vec![Piece::Text(text.into())])
    }

    pub fn boolean(flag: bool) -> Self {
        Form::Literal(flag.into()).holding(Holds::Bool)
    }

    pub fn integer(number: i64) -> Self {
        Form::Literal(number.into()).holding(Holds::Number)
    }

    pub(super) fn constant(value: &Value) -> Converted<Self> {
        let is_writable = || {
            if value.is_integer() {
                value.as_i64().is_some()
            } else {
                f64::try_from(value.clone()).is_ok_and(f64::is_finite)
            }
        };
        let holds = match (value.kind(), value.as_str()) {
            (_, Some(text)) => return Ok(Self::string(text)),
            (ValueKind::None, _) => Holds::Optional,
            (ValueKind::Bool, _) => Holds::Bool,
            (ValueKind::Number, _) if is_writable() => Holds::Number,
            _ => return Err(unsupported(format!("a playbook cannot write the value `{value}`"))),
        };
        Ok(Form::Literal(value.clone()).holding(holds))
    }

    /// Strings and constants among the values become part of the text.
    pub fn interpolation(parts: Vec<Piece>) -> Self {
        let flat = parts.into_iter().flat_map(|part| match part {
            Piece::Value(Self { form: Form::Text(pieces), .. }) => pieces,
            Piece::Value(Self { form: Form::Literal(value), .. }) if value.is_none() => vec![],
            Piece::Value(Self { form: Form::Literal(value), .. }) => vec![Piece::Text(value.to_string())],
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
        let parts = pieces.iter().map(|piece| match piece {
            Piece::Text(text) => Holds::of_text(text),
            Piece::Value(value) if value.is_word() => Holds::Word,
            Piece::Value(value) => value.holds.clone(),
        });
        let holds = if pieces.is_empty() { Holds::Text } else { Holds::joined(&parts.collect::<Vec<_>>()) };
        Form::Text(pieces).holding(holds)
    }

    pub fn list(items: Vec<Self>) -> Self {
        let item = items.iter().map(|item| item.holds.clone()).reduce(|one, other| one.or(&other));
        Form::List(items).holding(Holds::list(item.unwrap_or_default()))
    }

    pub fn map(entries: Vec<(Self, Self)>) -> Self {
        let field = |(key, item): &(Self, Self)| Some((key.plain()?.to_owned(), item.holds.clone()));
        let holds = entries.iter().map(field).collect::<Option<_>>().map_or(Holds::Map, Holds::Record);
        Form::Map(entries).holding(holds)
    }

    pub fn call(function: &str, arguments: Vec<Self>) -> Self {
        Form::Call(function.into(), positional(arguments)).holding(Holds::Unknown)
    }

    pub fn choice(condition: Self, then: Self, otherwise: Self) -> Self {
        let holds = then.holds.or(&otherwise.holds);
        Form::Choice([condition, then, otherwise].into()).holding(holds)
    }

    pub fn holding(self, holds: Holds) -> Self {
        self.form.holding(holds)
    }

    pub fn attribute(self, name: &str) -> Self {
        self.index(Self::string(name))
    }

    pub fn index(self, key: Self) -> Self {
        let holds = match (&self.holds, key.plain()) {
            (Holds::Record(fields), Some(name)) => fields
                .iter()
                .find(|(known, _)| known == name)
                .map(|(_, holds)| holds.clone())
                .unwrap_or_default(),
            (Holds::Groups, _) => Holds::list(Holds::Word),
            (Holds::Hosts, _) => Holds::Host,
            (list, None) => list.item(),
            _ => Holds::Unknown,
        };
        Form::Member([self, key].into()).holding(holds)
    }

    pub fn filter(self, name: &str, arguments: Vec<Self>) -> Self {
        self.applied(Applied::Filter, name, positional(arguments))
    }

    pub fn test(self, name: &str, arguments: Vec<Self>) -> Self {
        self.applied(Applied::Test, name, positional(arguments))
    }

    pub(super) fn applied(self, kind: Applied, name: &str, arguments: Vec<Argument>) -> Self {
        let holds = super::outcome::outcome(kind, name, &self, &arguments);
        Form::Applied(kind, self.into(), name.into(), arguments).holding(holds)
    }

    pub fn binary(self, operator: &'static str, right: Self) -> Self {
        // `true and x` is `x`, and so is `false or x`.
        if let ("and" | "or", Form::Literal(left)) = (operator, &self.form)
            && left.is_true() == (operator == "and")
        {
            return right;
        }
        let holds = match operator {
            "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" => Holds::Bool,
            "+" if self.holds.is_text() || right.holds.is_text() => {
                Holds::joined([&self.holds, &right.holds])
            }
            "~" => Holds::joined([&self.holds, &right.holds]),
            "+" => match (&self.holds, &right.holds) {
                (Holds::List(_), other) | (other, Holds::List(_)) if !other.is_collection() => {
                    Holds::list(Holds::Unknown)
                }
                (left, right) => left.or(right),
            },
            "and" | "or" | "*" | "%" => self.holds.or(&right.holds),
            _ => Holds::Number,
        };
        Form::Binary(operator, [self, right].into()).holding(holds)
    }

    /// If it is a string literal.
    pub fn pieces(&self) -> Option<&[Piece]> {
        if let Form::Text(pieces) = &self.form { Some(pieces) } else { None }
    }

    /// If it is a list literal.
    pub fn items(&self) -> Option<&[Self]> {
        if let Form::List(items) = &self.form { Some(items) } else { None }
    }

    /// If it is a string literal with no value in it.
    pub fn plain(&self) -> Option<&str> {
        match self.pieces()? {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Its value, if it is written out in full.
    pub fn literal(&self) -> Option<Value> {
        match &self.form {
            Form::Literal(value) => Some(value.clone()),
            Form::List(items) => items.iter().map(Self::literal).collect(),
            Form::Map(entries) => {
                let entries = entries.iter().map(|(key, item)| Some((key.literal()?, item.literal()?)));
                entries.collect::<Option<Vec<_>>>().map(Value::from_pairs)
            }
            _ => self.plain().map(Value::from),
        }
    }

    /// The subject, if this is that filter with no arguments.
    pub fn without_filter(&self, filter: &str) -> Option<&Self> {
        match &self.form {
            Form::Applied(Applied::Filter, subject, name, arguments)
                if name == filter && arguments.is_empty() =>
            {
                Some(subject)
            }
            _ => None,
        }
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        matches!(&self.form, Form::Name(own) if own == name)
    }
}
