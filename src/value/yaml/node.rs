use std::sync::Arc;

use crate::diag::Span;
use crate::value::vault::VaultValue;
use crate::value::{Value, describe};

/// A piece of a document with its place. Aliases and merge keys are already resolved.
#[derive(Debug, Clone)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Scalar(Scalar),
    List(Arc<[Node]>),
    /// Keys are distinct scalars.
    Map(Arc<[(Node, Node)]>),
}

#[derive(Debug, Clone)]
pub struct Scalar {
    pub value: Value,
    /// As it was written, less quotes and escapes: `3.10` where the value is 3.1.
    pub text: Arc<str>,
    /// Tagged `!unsafe`, itself or through what holds it.
    pub never_template: bool,
}

impl Scalar {
    /// Tagged `!vault`.
    pub fn is_vault_encrypted(&self) -> bool {
        VaultValue::of(&self.value).is_some()
    }
}

impl Node {
    pub fn scalar(&self) -> Option<&Scalar> {
        match &self.kind {
            Kind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// A scalar as it was written; empty for anything else.
    pub fn text(&self) -> &str {
        self.scalar().map_or("", |scalar| &scalar.text)
    }

    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(|scalar| scalar.value.is_none())
    }

    /// The kind's name with its article, for messages.
    pub fn describe(&self) -> &'static str {
        match &self.kind {
            Kind::Scalar(scalar) => describe(&scalar.value),
            Kind::List(_) => "a list",
            Kind::Map(_) => "a map",
        }
    }

    /// Whether the test holds for some scalar in it, keys aside.
    pub fn any_scalar(&self, test: &impl Fn(&Scalar) -> bool) -> bool {
        match &self.kind {
            Kind::Scalar(scalar) => test(scalar),
            Kind::List(items) => items.iter().any(|item| item.any_scalar(test)),
            Kind::Map(entries) => entries.iter().any(|(_, item)| item.any_scalar(test)),
        }
    }

    /// `convert` gives the value of each scalar, keys aside.
    pub fn to_value(&self, convert: &impl Fn(&Scalar) -> Value) -> Value {
        match &self.kind {
            Kind::Scalar(scalar) => convert(scalar),
            Kind::List(items) => items.iter().map(|item| item.to_value(convert)).collect(),
            Kind::Map(entries) => {
                Value::from_pairs(entries.iter().map(|(key, item)| (key.key(), item.to_value(convert))))
            }
        }
    }

    fn key(&self) -> Value {
        self.scalar().map(|scalar| scalar.value.clone()).unwrap_or_default()
    }
}
