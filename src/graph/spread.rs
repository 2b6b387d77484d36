//! `**map` in a call: matches a map's entries to the callee's parameters.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use minijinja::value::ValueKind;

use super::{Argument, ArgumentValue, Routine, Step};
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::expr::{Call, Evaluated, Ref, Slot, Term, TermKind};
use crate::schema::{self, Field, Module, Type};
use crate::syntax::ansible_form;
use crate::value::{self, Secret, Unknown, Value};

/// Those of a module's call.
#[derive(Debug)]
pub struct Spread {
    pub maps: Vec<Term>,
    /// Holds their entries, by parameter, while the step runs.
    pub slot: Slot,
    /// The step with the entries written out, for each set of parameters and maps so far.
    written_out: Mutex<HashMap<Vec<(&'static str, usize)>, &'static Step>>,
}

/// Where the entries of a call's maps go.
pub(super) struct Matcher<'a> {
    callee: &'a str,
    /// Each parameter's name and aliases, and whether it has been given.
    parameters: Vec<(&'a str, &'a [&'a str], bool)>,
    /// The module, if it takes any argument. Those that it does not declare join `parameters`.
    takes_any: Option<&'static Module>,
}

/// An entry, with the number of its parameter and of its map.
struct Entry {
    parameter: usize,
    name: String,
    map: usize,
    value: Value,
}

impl<'a> Matcher<'a> {
    pub fn of_step(step: &'a Step) -> Self {
        let parameter = |field: &'a Field| (field.name, field.aliases, step.argument(field.name).is_some());
        let (module, written) = (step.module, step.arguments.iter().map(|argument| argument.parameter));
        let undeclared = written.filter(|given| module.params.iter().all(|field| field.name != given.name));
        let parameters = module.params.iter().chain(undeclared).map(parameter).collect();
        Self { callee: module.name, parameters, takes_any: module.takes_any.then_some(module) }
    }

    pub fn of_call(call: &'a Call, routine: &'a Routine) -> Self {
        let parameters = routine.parameters.iter().zip(&call.arguments);
        let parameters =
            parameters.map(|(parameter, given)| (parameter.name.as_str(), &[][..], given.is_some()));
        Self { callee: &call.name, parameters: parameters.collect(), takes_any: None }
    }

    /// The number of the parameter that the key gives.
    pub fn place(&mut self, key: &str) -> Result<usize, Diagnostic> {
        let found =
            self.parameters.iter().position(|(name, aliases, _)| *name == key || aliases.contains(&key));
        let Some(index) = found else {
            if let Some(field) = self.takes_any.and_then(|module| schema::parameter(module, key)) {
                self.parameters.push((field.name, &[], true));
                return Ok(self.parameters.len() - 1);
            }
            let known: Vec<&str> = self.parameters.iter().map(|(name, ..)| *name).collect();
            return Err(unknown_parameter(self.callee, key, &known));
        };
        let (name, _, is_given) = &mut self.parameters[index];
        if std::mem::replace(is_given, true) { Err(given_twice(name)) } else { Ok(index) }
    }

    /// `None` if a dry run cannot tell one of the maps.
    fn entries(mut self, terms: &[Term], maps: &[Value]) -> Evaluated<Option<Vec<Entry>>> {
        let mut entries = Vec::new();
        for (map, (term, whole)) in terms.iter().zip(maps).enumerate() {
            let (plain, is_secret) = (Secret::opened(whole), Secret::of(whole).is_some());
            if Unknown::is(plain) {
                return Ok(None);
            }
            if plain.kind() != ValueKind::Map {
                return Err(not_a_map(value::describe(plain), &term.span).into());
            }
            for (key, value) in value::read_entries(plain)? {
                let parameter = self
                    .place(&key.as_str().map_or_else(|| key.to_string().into(), Cow::Borrowed))
                    .map_err(|error| {
                        let hidden =
                            format!("a key of this secret map is no free parameter of `{}`", self.callee);
                        if is_secret { Diagnostic::error(error.code, hidden) } else { error }.at(&term.span)
                    })?;
                entries.push(Entry {
                    parameter,
                    name: self.parameters[parameter].0.into(),
                    map,
                    value: if is_secret { Secret::wrap(value) } else { value },
                });
            }
        }
        Ok(Some(entries))
    }
}

impl Spread {
    pub(super) fn new(maps: Vec<Term>, slot: Slot) -> Self {
        Self { maps, slot, written_out: Mutex::default() }
    }

    /// Given the values of its maps: the step as if their entries were written out, and the value for `slot`
    /// that it reads them from. `None` if a dry run cannot tell.
    pub fn write_out(&self, step: &Step, maps: &[Value]) -> Evaluated<Option<(&'static Step, Value)>> {
        let Some(mut entries) = Matcher::of_step(step).entries(&self.maps, maps)? else { return Ok(None) };
        entries.sort_by_key(|entry| entry.parameter);
        let field = |entry: Entry| Some((schema::parameter(step.module, &entry.name)?, entry));
        let is_given = |(field, entry): &(&Field, Entry)| !schema::leaves_out(field, &entry.value);
        let entries: Vec<(&Field, Entry)> = entries.into_iter().filter_map(field).filter(is_given).collect();
        for (field, entry) in &entries {
            let is_text = Secret::opened(&entry.value).as_str().is_some();
            if is_text && matches!(field.kind, Type::CommandLine | Type::Script) {
                return Err(Argument::computed_command(&self.maps[entry.map].span).into());
            }
        }
        let key = entries.iter().map(|(field, entry)| (field.name, entry.map)).collect();
        let mut known = self.written_out.lock().unwrap_or_else(PoisonError::into_inner);
        // Like the program, it lasts as long as the run.
        let written = *known.entry(key).or_insert_with(|| {
            let added = entries.iter().map(|(field, entry)| self.argument(field, &self.maps[entry.map].span));
            Box::leak(Box::new(Step {
                module: step.module,
                arguments: step.arguments.iter().cloned().chain(added).collect(),
                spread: None,
                caller_scope: Arc::clone(&step.caller_scope),
                custom: step.custom.clone(),
            }))
        });
        let values = Value::from_pairs(entries.into_iter().map(|(field, entry)| (field.name, entry.value)));
        Ok(Some((written, values)))
    }

    fn argument(&self, parameter: &'static Field, span: &Span) -> Argument {
        let term = |kind| Term { kind, span: span.clone() };
        let all = term(TermKind::Read(Ref::Slot(self.slot)));
        let entry = term(TermKind::Member(all.into(), Term::literal(parameter.name, span).into()));
        Argument { parameter, value: ArgumentValue::Term(entry), span: span.clone() }
    }
}

/// For each parameter, its value and where that is written.
type Given<'a> = Vec<Option<(Value, &'a Span)>>;

impl Routine {
    /// What the call's maps give, from their values. `None` if a dry run cannot tell.
    pub fn spread_arguments<'a>(&self, call: &'a Call, maps: &[Value]) -> Evaluated<Option<Given<'a>>> {
        let mut given = vec![None; self.parameters.len()];
        let Some(last) = call.spreads.last() else { return Ok(Some(given)) };
        let Some(entries) = Matcher::of_call(call, self).entries(&call.spreads, maps)? else {
            return Ok(None);
        };
        for Entry { parameter, map, value, .. } in entries {
            given[parameter] = Some((value, &call.spreads[map].span));
        }
        let is_missing = |slot: &usize| {
            given[*slot].is_none()
                && call.arguments[*slot].is_none()
                && self.parameters[*slot].default.is_none()
        };
        match (0..given.len()).find(is_missing) {
            Some(slot) => {
                Err(missing_argument(&call.name, &self.parameters[slot].name).at(&last.span).into())
            }
            None => Ok(Some(given)),
        }
    }
}

pub(super) fn not_a_map(found: &str, span: &Span) -> Diagnostic {
    Diagnostic::error("type", format!("`**` takes a map, not {found}")).at(span)
}

pub(super) fn given_twice(parameter: &str) -> Diagnostic {
    Diagnostic::error("given-twice", format!("`{parameter}` is given twice"))
}

pub(super) fn missing_argument(callee: &str, parameter: &str) -> Diagnostic {
    Diagnostic::error("missing-argument", format!("`{callee}` needs `{parameter}`"))
}

pub(super) fn unknown_parameter(callee: &str, given: &str, known: &[&str]) -> Diagnostic {
    let listed = if known.is_empty() {
        "it takes no arguments".into()
    } else {
        format!("it takes {}", known.join(", "))
    };
    let help = ansible_form(given).or_else(|| did_you_mean(given, known)).unwrap_or(listed);
    Diagnostic::error("unknown-argument", format!("`{callee}` has no parameter `{given}`")).help(help)
}
