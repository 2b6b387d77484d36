//! One task's module and arguments, as the text of one call.
//!
//! The modules' schemas decide how each argument is written. `forms` has what they cannot say.

mod argument;
#[cfg(test)]
mod coverage;
mod forms;
mod line;
mod pairs;
mod spread;
#[cfg(test)]
mod tests;

use self::argument::Arguments;
use super::jinja::{Converted, Names, placed, short_name, unsupported};
use crate::diag::Span;
use crate::schema::{self, Module};
use crate::value::yaml::{Kind, Node};

#[derive(Debug, Clone)]
pub struct Action {
    /// Without its collection, if that is one of Ansible's own.
    pub module: String,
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
        for (name, value) in more {
            if action.argument(&name).is_none() {
                action.set(&name, value);
            }
        }
        Ok(action)
    }

    /// A module's name followed by its arguments.
    fn take_line(&mut self, line: &Node) {
        let text = line.text().trim_start();
        let end = pairs::words(text).first().map_or(0, |word| word.end);
        self.module = short_name(&text[..end]).into();
        self.take_pairs(&text[end..], line);
    }

    /// The value of `args`, which is never a command line.
    fn take_args(&mut self, given: &Node) -> Converted<()> {
        if spread::lone_expression(given).is_none() {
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

    pub fn call(&self, names: &mut dyn Names) -> Converted<String> {
        let missing = || unsupported(format!("there is no module `{}`", self.module)).at(&self.span);
        let (module, mut action) = (self.schema().ok_or_else(missing)?, self.clone());
        let whole =
            action.free_form.take_if(|text| !self.is_command() && spread::lone_expression(text).is_some());
        for map in whole.iter().chain(&self.spread) {
            action.spread_out(map, names)?;
        }
        let mut arguments = Arguments::new(module, names);
        placed(forms::convert(&action, &mut arguments).and_then(|()| arguments.into_call()), &self.span)
    }
}
