//! One read of a variable.

use super::bindings::{Binding, Meaning, Reach};
use super::inputs::given_locally;
use super::scopes::Parameter;
use super::{FrameKind, Home, Level};
use crate::import::convert::Converter;
use crate::import::jinja::{self, Converted, Expression, Holds, Names, Search};
use crate::import::output::{is_identifier, wrap};
use crate::import::project::Definition;

/// Definitions that read each other, as the run allows.
const LONGEST_CHAIN: usize = 200;

impl Names for Converter<'_> {
    fn variable(&mut self, name: &str, guarded: bool) -> Converted<Expression> {
        self.lessons.structure.read.insert(name.to_owned());
        let (binding, reach) = (self.variables.winner(name), self.variables.reach(name));
        self.spend(1 + reach.names.len() / 20)?;
        let binding = binding.as_deref();
        if self.is_passed(name, guarded, binding, &reach) {
            return self.parameter(name, guarded, binding);
        }
        if binding.is_none_or(|binding| binding.level < Level::Parameter) {
            if let Some(local) = self.own_let(name) {
                self.lessons.result_is_hidden |= self.variables.is_judging && local.to_string() == "result";
                return Ok(local);
            }
            if let Some((holds, is_sure)) = self.stored(name) {
                return self.stored_over(name, binding, &reach, holds, is_sure);
            }
        }
        match binding {
            Some(binding) => self.bound(name, guarded, binding, &reach),
            None => Ok(self.unbound(name, guarded)),
        }
    }

    fn special(&mut self, name: &str) -> Option<Expression> {
        self.place_name(name)
    }

    fn host_variable(&mut self, name: &str) -> Holds {
        self.lessons.always_stored.insert(name.to_owned());
        // What `include_vars` gave is among a host's variables, so its input must be there.
        if self.variables.winner(name).is_some_and(|binding| binding.level == Level::Included) {
            _ = self.variable(name, true);
        }
        self.variables.shape_of(name)
    }

    fn local_file(&mut self, search: Search, path: Expression) -> Converted<Expression> {
        self.bring_along(search, path)
    }

    fn rendering(&mut self) -> &mut jinja::Rendering {
        &mut self.rendering
    }

    fn defined(&mut self) -> Vec<String> {
        let variables = &self.variables;
        let bound = variables.bindings.keys().chain(variables.included.keys());
        bound.filter(|name| variables.is_bound(name)).chain(variables.assignments.keys()).cloned().collect()
    }

    fn is_input(&self, name: &str) -> bool {
        self.output.inputs.contains_key(name)
    }

    fn reads_field(&mut self, name: &str) -> bool {
        self.lessons.structure.fields.contains(name)
    }

    fn note(&mut self, how: &str) {
        self.differs(how);
    }

    fn saw(&mut self, read: jinja::Read) {
        self.lessons.structure.fields.extend(read.fields);
    }

    fn new_template(&mut self, text: String) -> String {
        self.add_template(text)
    }
}

impl Converter<'_> {
    /// Whether the caller works the value out, which it can if nothing in this routine bears on it.
    fn is_passed(&self, name: &str, guarded: bool, binding: Option<&Binding>, reach: &Reach) -> bool {
        let frame = &self.variables.frame;
        let FrameKind::Routine(site) = frame.kind else { return false };
        if reach.newest > frame.start {
            return false;
        }
        let is_outranked = binding.is_none_or(|binding| binding.level < Level::Parameter);
        if is_outranked && self.variables.last_assigned(name).is_some() {
            return self.variables.is_in_a_let(name);
        }
        let Some(binding) = binding else { return false };
        let is_callers = match binding.home {
            Home::Library(_) => false,
            _ => binding.level.is_local() || self.lessons.contextual.contains_key(name),
        };
        if reach.is_risky {
            return is_callers && binding.home == Home::Call && !guarded;
        }
        is_callers || self.lessons.parameters.get(&site).is_some_and(|names| names.contains(name))
    }

    fn parameter(&mut self, name: &str, guarded: bool, binding: Option<&Binding>) -> Converted<Expression> {
        let variable = (name.to_owned(), binding.map(|binding| binding.time));
        if let Some(known) = self.variables.frame.parameters.iter().find(|known| known.variable == variable) {
            return Ok(known.name.clone());
        }
        let (callee, is_judging) = (self.variables.leave(), std::mem::take(&mut self.variables.is_judging));
        let argument = self.variable(name, guarded);
        if let FrameKind::Routine(site) = callee.kind {
            self.lessons.parameters.entry(site).or_default().insert(name.to_owned());
        }
        self.variables.resume(callee);
        self.variables.is_judging = is_judging;
        self.lessons.result_is_hidden |= is_judging && name == "result";
        let argument = argument?;
        // Another caller may pass something else, and should be able to share the routine.
        let holds = match &argument.holds {
            Holds::Bool | Holds::Number | Holds::Text | Holds::Optional => Holds::Unknown,
            holds => holds.clone(),
        };
        let name = Expression::name(self.declare(name, 0), holds);
        self.variables.frame.parameters.push(Parameter { variable, name: name.clone(), argument });
        Ok(name)
    }

    /// What `set` has stored, or else what the definition under it gives.
    fn stored_over(
        &mut self,
        name: &str,
        under: Option<&Binding>,
        reach: &Reach,
        holds: Holds,
        is_sure: bool,
    ) -> Converted<Expression> {
        let Some((binding, Meaning::Lazy(definition))) = under.map(|binding| (binding, &binding.meaning))
        else {
            return Ok(host_variable(name).holding(holds));
        };
        if let Some(input) = self.input(name, binding, reach) {
            return Ok(if is_sure || matches!(holds, Holds::Result(_) | Holds::Passes(_)) {
                input.holding(holds)
            } else {
                input
            });
        }
        if is_sure {
            return Ok(host_variable(name).holding(holds));
        }
        // An input's default would answer before the fallback.
        self.lessons.rule_out_input(name, "a task or block defines it where a fact may outrank that");
        Ok(host_variable(name).filter("default", vec![self.expand(binding, definition)?]))
    }

    fn unbound(&mut self, name: &str, guarded: bool) -> Expression {
        if self.output.inputs.get(name).is_some_and(|input| input.definition.is_none()) {
            return self.read_input(name);
        }
        // The playbook expects it to be undefined here, which an input never is.
        if guarded && self.lessons.inputs.contains(name) {
            self.lessons.rule_out_input(name, "elsewhere it is expected to be undefined");
        }
        host_variable(name)
    }

    fn bound(
        &mut self,
        name: &str,
        guarded: bool,
        binding: &Binding,
        reach: &Reach,
    ) -> Converted<Expression> {
        if let (FrameKind::Default(input), true) = (&self.variables.frame.kind, binding.level.is_local()) {
            self.lessons.rule_out_input(input, given_locally(name));
        }
        let definition = match &binding.meaning {
            Meaning::Local(value) => return Ok(value.clone()),
            Meaning::Lazy(definition) => definition,
        };
        if let Some(input) = self.input(name, binding, reach) {
            return Ok(input);
        }
        let is_settled_by = |scope: &usize| reach.newest < *scope && !reach.is_risky;
        let scope = match binding.home {
            // An input's default is one expression, with no place for a `let`.
            _ if matches!(self.variables.frame.kind, FrameKind::Default(_)) => None,
            Home::Library(_) => self.variables.frame.top.filter(is_settled_by),
            Home::Scope => self
                .variables
                .frame
                .scopes
                .iter()
                .map(|scope| scope.id)
                .find(|id| *id > binding.time)
                .filter(is_settled_by),
            Home::Step => self.variables.step.filter(|_| !(guarded && reach.is_risky)),
            Home::Call => None,
        };
        let depth = scope.and_then(|scope| self.variables.frame.depth_of(scope));
        if let Some(known) =
            depth.and_then(|depth| self.variables.frame.scopes[depth].hoisted.get(&binding.time))
        {
            return Ok(known.clone());
        }
        let mut value = self.expand(binding, definition)?;
        if binding.level == Level::Default {
            let holds = if matches!(value.holds, Holds::Bool) { Holds::Unknown } else { value.holds.clone() };
            value = host_variable(name).filter("default", vec![value]).holding(holds);
        }
        let Some(depth) = depth else { return Ok(value) };
        let local = self.declare(name, depth);
        let line = format!("let {local} = {}", wrap(&value.to_string(), local.len() + 9));
        let comments = if binding.level == Level::Play { &definition.comments } else { &[][..] };
        let local = Expression::name(local, value.holds);
        let scope = &mut self.variables.frame.scopes[depth];
        scope.lets.push([comments, &[line]].concat().join("\n"));
        scope.hoisted.insert(binding.time, local.clone());
        Ok(local)
    }

    pub(super) fn expand(&mut self, binding: &Binding, definition: &Definition) -> Converted<Expression> {
        if self.variables.expanding.len() > LONGEST_CHAIN {
            return Err(jinja::unsupported(format!(
                "`{}` ends too long a chain of variables",
                definition.name
            )));
        }
        self.variables.expanding.push(binding.time);
        let value = jinja::value(&definition.value, self);
        self.variables.expanding.pop();
        value
    }
}

fn host_variable(name: &str) -> Expression {
    let all = Expression::name("host.vars", Holds::Unknown);
    if is_identifier(name) {
        Expression::name(format!("{all}.{name}"), Holds::Unknown)
    } else {
        all.attribute(name)
    }
}
