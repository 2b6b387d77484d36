//! One task's module and arguments, as one call.
//!
//! The modules' schemas decide how each argument is written. `forms` has what they cannot say.

mod argument;
mod catalogue;
#[cfg(test)]
mod coverage;
mod forms;
mod pairs;
#[cfg(test)]
mod tests;

use self::argument::Arguments;
pub use self::catalogue::{Catalogue, declaration};
use super::jinja::{self, Converted, Expression, SPREAD, placed, short_name, unsupported};
use super::project::search::wildcards;
use crate::diag::Span;
use crate::schema::{self, Module};
use crate::value::yaml::{Kind, Node};

#[derive(Debug, Clone)]
pub struct Action {
    /// Without its collection, if that is one of Ansible's own.
    pub module: String,
    pub written: String,
    pub arguments: Vec<(String, Node)>,
    /// What is left of a string of arguments once its `k=v` pairs are taken out.
    pub free_form: Option<Node>,
    /// A template that gives a map of more arguments.
    pub spread: Option<Node>,
    /// It was written as `local_action`.
    pub is_local: bool,
    /// The module's name.
    pub span: Span,
}

impl Action {
    /// `entries` are those of a task that are not keywords, with `action`, `local_action` and `args`.
    pub fn parse(entries: &[(Node, Node)]) -> Converted<Self> {
        let (extra, named): (Vec<_>, Vec<_>) = entries.iter().partition(|(key, _)| key.text() == "args");
        let (key, given) = match named.as_slice() {
            [only] => only,
            [] => return Err(unsupported("this task names no module")),
            [(first, _), (second, _), ..] => {
                let message = format!("this task has both `{}` and `{}`", first.text(), second.text());
                return Err(unsupported(message).at(&second.span));
            }
        };
        let mut action = Self {
            module: short_name(key.text()).into(),
            written: key.text().into(),
            arguments: vec![],
            free_form: None,
            spread: None,
            is_local: key.text() == "local_action",
            span: key.span.clone(),
        };
        match (key.text(), &given.kind) {
            ("action" | "local_action", Kind::Map(entries)) => {
                let (module, rest): (Vec<_>, Vec<_>) =
                    entries.iter().partition(|(key, _)| key.text() == "module");
                let (_, module) =
                    module.first().ok_or_else(|| unsupported("this action has no `module`").at(&key.span))?;
                action.take_line(module);
                for (key, value) in rest {
                    if key.text() == "args" {
                        action.take_args(value)?;
                    } else {
                        action.set(key.text(), value.clone());
                    }
                }
            }
            ("action" | "local_action", _) => action.take_line(given),
            _ => action.take(given)?,
        }
        // What stands beside the module's name wins over `args`.
        let own = std::mem::take(&mut action.arguments);
        for (_, more) in extra {
            action.take_args(more)?;
        }
        let more = std::mem::replace(&mut action.arguments, own);
        action.fall_back_on(more);
        if !action.is_command()
            && !action.module.starts_with("include")
            && !action.module.starts_with("import_")
        {
            action.spread = action.free_form.take_if(|text| is_lone_expression(text)).or(action.spread);
        }
        Ok(action)
    }

    /// Adds those that it lacks.
    pub fn fall_back_on(&mut self, more: impl IntoIterator<Item = (String, Node)>) {
        let canonical = |module: Option<&'static Module>, name: &str| {
            module
                .and_then(|module| schema::parameter(module, name))
                .map_or(name, |field| field.name)
                .to_owned()
        };
        for (name, value) in more {
            let module = self.schema();
            if !self.arguments.iter().any(|(own, _)| canonical(module, own) == canonical(module, &name)) {
                self.set(&name, value);
            }
        }
    }

    /// A module's name followed by its arguments.
    fn take_line(&mut self, line: &Node) {
        let text = line.text().trim_start();
        let end = pairs::words(text).first().map_or(0, |word| word.end);
        (self.module, self.written) = (short_name(&text[..end]).into(), text[..end].into());
        self.take_pairs(&text[end..], line);
    }

    /// The value of `args`, which is never a command line.
    fn take_args(&mut self, given: &Node) -> Converted<()> {
        if !is_lone_expression(given) {
            return self.take(given);
        }
        self.spread = Some(given.clone());
        Ok(())
    }

    fn take(&mut self, given: &Node) -> Converted<()> {
        match &given.kind {
            Kind::Map(entries) => entries.iter().for_each(|(key, value)| self.set(key.text(), value.clone())),
            Kind::List(_) => {
                let message = format!("the arguments of `{}` are a list, where a map is needed", self.module);
                return Err(unsupported(message).at(&given.span));
            }
            Kind::Scalar(_) if given.is_null() => {}
            Kind::Scalar(_) => self.take_pairs(given.text(), given),
        }
        Ok(())
    }

    fn take_pairs(&mut self, text: &str, place: &Node) {
        let (pairs, rest) = pairs::split(text, self.is_command());
        for (name, value) in pairs {
            self.set(name, pairs::node(&value, place));
        }
        if !rest.trim().is_empty() {
            self.free_form = Some(pairs::node(&rest, place));
        }
    }

    fn is_command(&self) -> bool {
        matches!(self.module.as_str(), "command" | "shell" | "raw" | "script")
    }

    fn set(&mut self, name: &str, value: Node) {
        if name == "_raw_params" {
            self.free_form = Some(value);
            return;
        }
        self.arguments.retain(|(known, _)| known != name);
        self.arguments.push((name.into(), value));
    }

    pub fn argument(&self, name: &str) -> Option<&Node> {
        self.arguments.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    /// The module of ours that does its work.
    pub fn schema(&self) -> Option<&'static Module> {
        schema::module(&self.module).or_else(|| schema::module(forms::counterpart(&self.module)?))
    }

    /// The call of the module of ours.
    pub fn call(&self) -> Converted<Expression> {
        let missing = || unsupported(format!("there is no module `{}`", self.module)).at(&self.span);
        let mut arguments = Arguments::new(self.schema().ok_or_else(missing)?);
        let spread = self.spread_argument()?;
        placed(forms::convert(self, &mut arguments).and_then(|()| arguments.into_call(spread)), &self.span)
    }

    /// What is written out wins over the map.
    fn spread_argument(&self) -> Converted<Option<jinja::Argument>> {
        let Some(map) = &self.spread else { return Ok(None) };
        let mut map = jinja::inline(map.text().trim())?;
        let own = self.arguments.iter().map(|(name, _)| Expression::string(name));
        if !self.arguments.is_empty() {
            let test =
                vec![Expression::string("key"), Expression::string("in"), Expression::List(own.collect())];
            map = map.filter("dict2items", vec![]).filter("rejectattr", test).filter("items2dict", vec![]);
        }
        Ok(Some((Some(SPREAD.into()), map)))
    }
}

fn is_lone_expression(node: &Node) -> bool {
    node.scalar().is_some() && wildcards(node.text()) == "*"
}
