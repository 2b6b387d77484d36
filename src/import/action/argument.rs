//! Gives each argument the type that its parameter declares. Ansible converts where rollplay refuses.

use super::line;
use crate::diag::did_you_mean;
use crate::import::jinja::{self, Converted, Expression, Holds, Names, Piece, unsupported};
use crate::schema::{self, Field, Module, Type};
use crate::value::Value;
use crate::value::yaml::Node;

pub struct Arguments<'a> {
    pub module: &'static Module,
    pub names: &'a mut dyn Names,
    given: Vec<(String, Expression)>,
}

impl<'a> Arguments<'a> {
    pub fn new(module: &'static Module, names: &'a mut dyn Names) -> Self {
        Self { module, names, given: vec![] }
    }

    /// By its own name, not an alias.
    pub fn get(&self, name: &str) -> Option<&Expression> {
        self.given.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    /// Takes the value as it is.
    pub fn put(&mut self, name: &str, value: Expression) {
        match self.given.iter_mut().find(|(known, _)| known == name) {
            Some((_, known)) => *known = value,
            None => self.given.push((name.into(), value)),
        }
    }

    pub fn parameter(&self, name: &str) -> Option<&'static Field> {
        schema::parameter(self.module, name)
            .or_else(|| schema::parameter(self.module, &name.replace('-', "_")))
    }

    pub fn add(&mut self, name: &str, node: &Node) -> Converted<()> {
        let Some(parameter) = self.parameter(name) else { return self.stray(name, node) };
        if node.is_null() {
            return Ok(());
        }
        let mut value = jinja::value(node, self.names)?;
        // After a lone `{{ }}`, Ansible keeps the last newline if the value is text, as this one must be.
        if parameter.name == "content"
            && node.text().ends_with("}}\n")
            && matches!(value.holds, Holds::Unknown)
        {
            value = Expression::interpolation(vec![Piece::Value(value), Piece::Text("\n".into())]);
        }
        let value = self.fitted(parameter, value).map_err(|error| error.at(&node.span))?;
        self.put(parameter.name, value);
        Ok(())
    }

    fn stray(&mut self, name: &str, node: &Node) -> Converted<()> {
        let offers =
            |field: &&Field| matches!(field.kind, Type::Choice(words) if words.contains(&node.text()));
        let Module { name: module, params, .. } = self.module;
        // Such as `ensure=latest`: a mistake in the original, which `check` will explain.
        if params.iter().filter(offers).any(|field| field.name == "state")
            && name.chars().all(char::is_alphabetic)
        {
            self.put(name, Expression::string(node.text()));
            return Ok(());
        }
        let hint = did_you_mean(name, params.iter().map(|field| field.name)).map(|hint| format!("; {hint}"));
        Err(unsupported(format!("`{module}` has no parameter `{name}`{}", hint.unwrap_or_default()))
            .at(&node.span))
    }

    fn fitted(&mut self, parameter: &Field, value: Expression) -> Converted<Expression> {
        let value = match parameter.kind {
            Type::CommandLine if parameter.name != "cmd" && value.holds.is_collection() => value,
            Type::CommandLine => return line::command(value, self),
            Type::Script => return Ok(line::script(value)),
            Type::Text if parameter.name == "content" && value.holds.is_collection() => {
                value.filter("to_json", vec![])
            }
            kind => value.each_outcome(&|value| typed(kind, value)),
        };
        if let (Type::Mode, Some(mode)) = (parameter.kind, value.plain())
            && mode.len() == 4
            && !mode.starts_with('0')
            && u32::from_str_radix(mode, 8)
                .is_ok_and(|bits| u32::from_str_radix(&bits.to_string(), 8).is_ok() && bits <= 777)
        {
            self.names.note(&format!(
                "Mode {mode} may be a mistake: YAML reads a number without a leading 0 as decimal."
            ));
        }
        match (parameter.kind, value.literal()) {
            (Type::Duration, Some(seconds))
                if seconds.as_i64().is_some_and(|seconds| seconds >= 0) && seconds.is_integer() =>
            {
                Ok(Expression::name(format!("{seconds}s"), Holds::Unknown))
            }
            (kind, Some(literal)) if !literal.is_none() => match schema::to_wire(kind, &literal) {
                Ok(_) => Ok(value),
                Err(why) => {
                    Err(unsupported(format!("`{}` of `{}`: {why}", parameter.name, self.module.name)))
                }
            },
            _ => Ok(value),
        }
    }

    pub fn into_call(mut self) -> Converted<String> {
        let is_given = |name: &str| match self.get(name) {
            Some(value) => value.pieces().is_some().then_some(true),
            None => Some(false),
        };
        let broken = schema::broken_rules(self.module, is_given, |name| self.get(name)?.plain());
        if let Some(broken) = broken.first() {
            return Err(unsupported(broken.message.clone()));
        }
        let first = self.module.params.first().map(|field| field.name);
        self.given.sort_by_key(|(name, _)| Some(name.as_str()) != first);
        let written = self.given.iter().map(|(name, value)| {
            if Some(name.as_str()) == first { value.to_string() } else { format!("{name}={value}") }
        });
        Ok(format!("{}({})", self.module.name, written.collect::<Vec<_>>().join(", ")))
    }
}

fn typed(kind: Type, value: Expression) -> Expression {
    let literal = value.literal();
    let is_bool = matches!(value.holds, Holds::Bool);
    match kind {
        _ if literal.as_ref().is_some_and(Value::is_none) => value,
        Type::Bool => value.into_flag(),
        Type::Int | Type::Float | Type::Duration => {
            value.plain().and_then(|text| text.trim().parse().ok()).map_or(value, Expression::integer)
        }
        Type::Mode if matches!(value.holds, Holds::Number) => match literal.and_then(|bits| bits.as_i64()) {
            Some(bits) => Expression::string(&format!("{bits:04o}")),
            None => Expression::string("%04o").filter("format", vec![value]),
        },
        // YAML has made a boolean of one of the words.
        Type::Choice(words) if is_bool => {
            let word = |choices: [&'static str; 3]| {
                Expression::string(
                    choices.into_iter().find(|word| words.contains(word)).unwrap_or(choices[0]),
                )
            };
            let (yes, no) = (word(["yes", "true", "on"]), word(["no", "false", "off"]));
            match literal {
                Some(flag) => {
                    if flag.is_true() {
                        yes
                    } else {
                        no
                    }
                }
                None => Expression::choice(value, yes, no),
            }
        }
        Type::String | Type::Path | Type::Secret | Type::Regex | Type::Choice(_)
            if is_bool || matches!(value.holds, Holds::Number) =>
        {
            Expression::interpolation(vec![Piece::Value(value)])
        }
        Type::List(item) => match value.items().map(<[_]>::to_vec).or_else(|| separated(&value)) {
            Some(items) => Expression::list(
                items.into_iter().map(|each| each.each_outcome(&|each| typed(*item, each))).collect(),
            ),
            None if value.literal().is_some() => typed(*item, value),
            None => value,
        },
        _ => value,
    }
}

/// Ansible takes a string with commas for a list.
fn separated(value: &Expression) -> Option<Vec<Expression>> {
    let mut items = vec![vec![]];
    for piece in value.pieces()? {
        let Piece::Text(text) = piece else {
            items.last_mut()?.push(piece.clone());
            continue;
        };
        for (index, part) in text.split(',').enumerate() {
            if index > 0 {
                items.push(vec![]);
            }
            items.last_mut()?.push(Piece::Text(if index > 0 { part.trim_start() } else { part }.into()));
        }
    }
    (items.len() > 1).then(|| items.into_iter().map(Expression::interpolation).collect())
}
