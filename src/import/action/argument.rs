//! The arguments of a built-in module. Those that are written out are checked, and given their parameter's type.

use crate::diag::did_you_mean;
use crate::import::jinja::{self, Argument, Converted, Expression, unsupported};
use crate::schema::{self, Field, Module, Type};
use crate::value::yaml::Node;

pub struct Arguments {
    pub module: &'static Module,
    given: Vec<(&'static str, Expression)>,
}

impl Arguments {
    pub fn new(module: &'static Module) -> Self {
        Self { module, given: vec![] }
    }

    /// By its own name, not an alias.
    pub fn get(&self, name: &str) -> Option<&Expression> {
        self.given.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// Takes the value as it is.
    pub fn put(&mut self, name: &'static str, value: Expression) {
        self.given.retain(|(known, _)| *known != name);
        self.given.push((name, value));
    }

    pub fn parameter(&self, name: &str) -> Option<&'static Field> {
        schema::parameter(self.module, name)
            .or_else(|| schema::parameter(self.module, &name.replace('-', "_")))
    }

    pub fn add(&mut self, name: &str, node: &Node) -> Converted<()> {
        let Module { name: module, params, .. } = self.module;
        let Some(parameter) = self.parameter(name) else {
            let hint =
                did_you_mean(name, params.iter().map(|field| field.name)).map(|hint| format!("; {hint}"));
            let message = format!("`{module}` has no parameter `{name}`{}", hint.unwrap_or_default());
            return Err(unsupported(message).at(&node.span));
        };
        if node.is_null() {
            return Ok(());
        }
        let is_line = matches!(parameter.kind, Type::CommandLine | Type::Script) && node.scalar().is_some();
        let mut value = match node.text().strip_suffix('\n').filter(|_| is_line) {
            Some(line) => jinja::value(&super::pairs::node(line, node))?,
            None => jinja::value(node)?,
        };
        if let Some(literal) = value.literal() {
            let refusal =
                |why| unsupported(format!("`{}` of `{module}`: {why}", parameter.name)).at(&node.span);
            let coerced = schema::coerce(parameter.kind, &literal).map_err(refusal)?;
            if !coerced.is_none() {
                schema::to_wire(parameter.kind, &coerced).map_err(refusal)?;
            }
            if matches!(parameter.kind, Type::Bool | Type::Mode | Type::Int | Type::Choice(_)) {
                value = Expression::constant(&coerced)?;
            }
        }
        self.put(parameter.name, value);
        Ok(())
    }

    pub fn into_call(mut self, spread: Option<Argument>) -> Converted<Expression> {
        let is_given = |name: &str| match self.get(name) {
            Some(value) => matches!(value, Expression::Text(_)).then_some(true),
            None => spread.is_none().then_some(false),
        };
        let broken = schema::broken_rules(self.module, is_given, |name| self.get(name)?.plain());
        if let Some(broken) = broken.first() {
            return Err(if self.given.len() < 2 {
                jinja::mistake(&broken.message)
            } else {
                unsupported(&broken.message)
            });
        }
        let first = self.module.params.first().map(|field| field.name);
        self.given.sort_by_key(|(name, _)| Some(*name) != first);
        let named =
            self.given.into_iter().map(|(name, value)| ((Some(name) != first).then(|| name.into()), value));
        Ok(Expression::Call(self.module.name.into(), named.chain(spread).collect()))
    }
}
