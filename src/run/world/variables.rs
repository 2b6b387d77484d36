//! Works out a host's variables and inputs, and the program's constants.

use std::cell::RefCell;
use std::sync::Arc;

use super::{CONTROLLER, View};
use crate::diag::Diagnostic;
use crate::expr::jinja;
use crate::expr::outside::{self, Owner};
use crate::expr::{Evaluated, evaluate};
use crate::graph::Parameter;
use crate::inventory::{Variable, is_password};
use crate::value::{self, Blocked, Omit, Provenance, Unknown, Value, vault};

pub const MISSING_INPUT: &str = "missing-input";

/// Long enough for any real chain of variables that use each other, and short enough for the stack.
const LONGEST_CHAIN: usize = 200;

thread_local! {
    /// The values being worked out, each with its host.
    static UNDER_WAY: RefCell<Vec<(Arc<str>, String)>> = RefCell::default();
}

impl View {
    /// `host.vars.name`. An input has its declared type and its default here too.
    pub fn variable(&self, name: &str) -> Evaluated<Option<Value>> {
        if self.scoped.is_some() {
            return Self { scoped: None, ..self.clone() }.variable(name);
        }
        let side = usize::from(self.published);
        if let Some(value) =
            self.world.state().resolved.get(&self.host).and_then(|known| known[side].get(name))
        {
            return Ok(value.clone());
        }
        let value = self.without_cycle(name, || {
            outside::owned_by(Owner::Variable { host: &self.host, name }, || self.resolve(name))
        })?;
        let mut state = self.world.state();
        state.resolved.entry(Arc::clone(&self.host)).or_default()[side]
            .insert(name.to_owned(), value.clone());
        Ok(value)
    }

    pub(super) fn variable_names(&self) -> Vec<String> {
        let state = self.world.state();
        let assigned = if self.published { &state.published } else { &state.assigned }.get(&self.host);
        let defaulted = self
            .world
            .program
            .inputs
            .iter()
            .map(|input| &input.parameter)
            .filter(|input| input.default.is_some());
        let mut names = state.inventory.variable_names(&self.host);
        names.extend(
            assigned.iter().flat_map(|assigned| assigned.keys()).chain(self.world.extra.keys()).cloned(),
        );
        names
            .extend(state.included.get(&self.host).into_iter().flat_map(|included| included.keys().cloned()));
        names.extend(defaulted.map(|input| input.name.clone()));
        names.sort();
        names.dedup();
        names
    }

    pub fn required_input(&self, input: usize) -> Evaluated {
        let Parameter { name, span, .. } = &self.world.program.inputs[input].parameter;
        self.variable(name)?.ok_or_else(|| {
            let error = Diagnostic::error(
                MISSING_INPUT,
                format!("the input `{name}` has no value for {}", self.host),
            );
            let help = if self.world.inventory(|inventory| inventory.is_implicit_localhost(&self.host)) {
                format!(
                    "pass `-e {name}=…`, or set it for the group `all`: outside a play, and in a constant, \
                     no other group's variables count"
                )
            } else {
                format!("pass `-e {name}=…`, or set it in the inventory")
            };
            error.at(span).help(help).into()
        })
    }

    pub(super) fn constant(&self, id: usize) -> Evaluated {
        if let Some(value) = self.world.state().constants.get(&id) {
            return Ok(value.clone());
        }
        let (constant, controller) = (&self.world.program.constants[id], self.world.view(&CONTROLLER.into()));
        let name = format!("{} ({})", constant.name, constant.value.span);
        let value = controller.without_cycle(&name, || {
            outside::owned_by(Owner::Constant(id), || evaluate(&constant.value, &controller))
        })?;
        self.world.state().constants.insert(id, value.clone());
        Ok(value)
    }

    fn resolve(&self, name: &str) -> Evaluated<Option<Value>> {
        let input = self.world.program.input_named(name);
        let Some(variable) = self.given(name)? else {
            return input.map_or(Ok(None), |input| self.default(input));
        };
        let value = self.worked_out(name, &variable)?;
        self.converted(name, &variable, value)
    }

    /// With its templates filled in.
    pub(super) fn worked_out(&self, name: &str, variable: &Variable) -> Evaluated {
        let placed = |blocked| match (blocked, &variable.origin) {
            // Both the message and the line that it points at could quote the value.
            (Blocked::Error(error), origin) if variable.decrypted && error.code != vault::LOCKED => {
                let message = format!(
                    "`{name}` cannot be worked out; the reason is withheld because its file is encrypted"
                );
                let mut withheld = Diagnostic::error(error.code, message);
                withheld.span.clone_from(origin);
                withheld.into()
            }
            // Unless the variable is a secret, the message may quote its template.
            (Blocked::Error(mut error), Some(origin)) if error.span.is_none() && !self.is_secret(name) => {
                error.span = Some(origin.clone());
                error.into()
            }
            (Blocked::Error(error), Some(origin)) if error.span.is_none() => error.at(origin).into(),
            (Blocked::Error(error), Some(origin)) => {
                error.note(origin, format!("while working out `{name}`, set")).into()
            }
            (other, _) => other,
        };
        let value = if variable.templated {
            self.render(&variable.value).map_err(placed)?
        } else {
            variable.value.clone()
        };
        Ok(variable.protect(name, value)?)
    }

    /// To the type of its input, if it has one.
    fn converted(&self, name: &str, variable: &Variable, value: Value) -> Evaluated<Option<Value>> {
        let input = self.world.program.input_named(name);
        let Some(parameter) = input.map(|input| &self.world.program.inputs[input].parameter) else {
            return Ok(Some(value));
        };
        if Unknown::is(&value) {
            return Ok(Some(value));
        }
        let written = variable.text.as_deref().filter(|_| !variable.templated);
        // What `set` stored may be a step's result, which has more fields than a record declares.
        let is_computed = variable.origin.is_none() && self.world.program.assigned.contains(name);
        let kind = parameter.effective_kind();
        let computed = is_computed.then(|| kind.convert(&value, Provenance::Computed).ok()).flatten();
        computed.map_or_else(|| kind.convert(&value, Provenance::Outside(written)), Ok).map(Some).map_err(
            |blocked| {
                let Blocked::Error(mut error) = blocked else { return blocked };
                error.span = Some(variable.origin.as_ref().unwrap_or(&parameter.span).clone());
                error.message = format!("the input `{name}` for {}: {error}", self.host);
                let is_from_extra = self.world.extra.contains_key(name) && error.help.is_none();
                error
                    .maybe_help(
                        is_from_extra
                            .then(|| "that value comes from -e, or from a file that -e names".to_owned()),
                    )
                    .into()
            },
        )
    }

    fn is_secret(&self, name: &str) -> bool {
        self.world.program.is_secret_input(name) || is_password(name)
    }

    fn given(&self, name: &str) -> Evaluated<Option<Variable>> {
        let state = self.world.state();
        let assigned = if self.published { &state.published } else { &state.assigned };
        let overriding = (self.world.extra.get(name).cloned())
            .or_else(|| assigned.get(&self.host)?.get(name).cloned().map(Variable::data))
            .or_else(|| state.included.get(&self.host)?.get(name).cloned());
        if overriding.is_none() {
            state.inventory.unlocked_for(&self.host)?;
        }
        Ok(overriding.or_else(|| state.inventory.variable(&self.host, name).cloned()))
    }

    fn default(&self, input: usize) -> Evaluated<Option<Value>> {
        let parameter = &self.world.program.inputs[input].parameter;
        let Some(default) = &parameter.default else { return Ok(None) };
        let key = (Arc::clone(&self.host), input);
        if let Some(value) = self.world.state().settled.get(&key) {
            return Ok(Some(value.clone()));
        }
        let value = parameter.convert(&evaluate(default, self)?, &default.span)?;
        if default.is_impure() {
            self.world.state().settled.insert(key, value.clone());
        }
        Ok(Some(value))
    }

    /// Renders every string inside an inventory value. As in Ansible, its paths start at the playbook.
    fn render(&self, value: &Value) -> Evaluated {
        if let Some(text) = value.as_str().filter(|text| text.contains("{{") || text.contains("{%")) {
            return jinja::render_inline(text, &self.ansible_scope(None));
        }
        if let Some(entries) = value::entries(value) {
            let entries = entries.into_iter().map(|(key, item)| Ok((key, self.render(&item)?)));
            return Ok(Value::from_pairs(
                entries.collect::<Evaluated<Vec<_>>>()?.into_iter().filter(|(_, item)| !Omit::is(item)),
            ));
        }
        value::items(value)
            .map_or_else(|| Ok(value.clone()), |items| items.iter().map(|item| self.render(item)).collect())
    }

    pub(super) fn without_cycle<T>(
        &self,
        name: &str,
        resolve: impl FnOnce() -> Evaluated<T>,
    ) -> Evaluated<T> {
        UNDER_WAY.with_borrow_mut(|chain| {
            if let Some(start) = chain.iter().position(|(host, open)| *host == self.host && open == name) {
                let cycle: Vec<&str> =
                    chain[start..].iter().map(|(_, name)| name.as_str()).chain([name]).collect();
                return Err(Diagnostic::error(
                    "variable-cycle",
                    format!("these values need each other: {}", cycle.join(" → ")),
                ));
            }
            if chain.len() >= LONGEST_CHAIN {
                return Err(Diagnostic::error(
                    "too-deep",
                    format!("`{name}` ends a chain of more than {LONGEST_CHAIN} variables"),
                ));
            }
            chain.push((Arc::clone(&self.host), name.to_owned()));
            Ok(())
        })?;
        let resolved = resolve();
        UNDER_WAY.with_borrow_mut(Vec::pop);
        resolved
    }
}
