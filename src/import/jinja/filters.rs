//! Filters, tests and methods.

use super::expression::{Applied, Argument};
use super::outcome::KEEPS_ITEMS;
use super::parse::NO_ELSE;
use super::translate::Translator;
use super::{Converted, Expression, Form, Holds, Piece, short_name, unsupported};
use crate::expr::jinja::{entries, filter_names, test_names};

impl Translator<'_> {
    /// A filter or a test.
    pub fn filter(
        &mut self,
        kind: Applied,
        subject: &Expression,
        name: &str,
        arguments: &[Argument],
    ) -> Converted<Expression> {
        let (kind, name) = known(kind, short_name(name))?;
        let asks = matches!(name, "defined" | "undefined");
        if asks && let Some(exists) = self.existence(subject)? {
            return Ok(if name == "defined" { exists } else { exists.negated() });
        }
        let is_default = matches!(name, "default" | "d");
        if let (Form::Choice(parts), [(None, fallback), ..]) = (&subject.form, arguments)
            && is_default
            && parts[2].is_named(NO_ELSE)
        {
            let filled = Expression::choice(parts[0].clone(), parts[1].clone(), fallback.clone());
            return self.filter(kind, &filled, name, arguments);
        }
        if is_default
            && matches!(arguments, [(None, Expression { form: Form::Call(function, _), .. })] if function == "undef")
        {
            return self.under_guard(true, subject);
        }
        let subject = self.under_guard(self.guarded || asks || is_default, subject)?;
        // A variable's default has been written in its place.
        if asks && !self.in_template && is_always_there(&subject) {
            return Ok(Expression::boolean(name == "defined"));
        }
        let mut arguments = self.arguments(arguments)?;
        let picked = self.follow_items(&subject, name, &mut arguments)?;
        let keeps_host = asks || KEEPS_ITEMS.contains(&name) || ["first", "last", "length"].contains(&name);
        let subject = if picked.is_some() || keeps_host { subject } else { subject.settled() };
        Ok(match (kind, name) {
            (Applied::Filter, "bool") if matches!(subject.holds, Holds::Bool) => subject,
            (Applied::Test, "version" | "version_compare") => {
                let arguments =
                    arguments.into_iter().map(|(name, value)| (name, version_text(value))).collect();
                version_text(subject).applied(kind, "version", arguments)
            }
            _ => {
                let applied = subject.applied(kind, name, arguments);
                match picked {
                    Some(picked) if name == "map" => applied.holding(Holds::list(picked)),
                    Some(picked) if name == "extract" => applied.holding(picked),
                    _ => applied,
                }
            }
        })
    }

    /// Rewrites the arguments that name a filter, a test or a part of each item. Gives what that part holds.
    fn follow_items(
        &mut self,
        subject: &Expression,
        name: &str,
        arguments: &mut Vec<Argument>,
    ) -> Converted<Option<Holds>> {
        let inner = match name {
            "map" => Some((0, Applied::Filter)),
            "select" | "reject" => Some((0, Applied::Test)),
            "selectattr" | "rejectattr" => Some((1, Applied::Test)),
            _ => None,
        };
        if let Some((position, kind)) = inner
            && let Some((None, named)) = arguments.get_mut(position)
            && let Some(written) = named.plain()
        {
            *named = Expression::string(known(kind, short_name(written))?.1);
        }
        let first = arguments.first().and_then(|(_, first)| first.plain());
        if name == "extract" || name == "map" && first == Some("extract") {
            return self.extraction(arguments, usize::from(name == "map"));
        }
        let is_first = ["selectattr", "rejectattr", "groupby"].contains(&name);
        let position = arguments.iter().position(|(name, _)| name.as_deref() == Some("attribute"));
        let Some((_, attribute)) = position.or(is_first.then_some(0)).and_then(|at| arguments.get_mut(at))
        else {
            return Ok(None);
        };
        let Some(path) = attribute.plain() else { return Ok(None) };
        let keys: Vec<_> = path.split('.').map(Expression::string).collect();
        let is_skipped = path == "skipped";
        let (keys, holds) = self.keys_from(subject.holds.item(), &keys)?;
        let path: Vec<_> = keys.iter().filter_map(Expression::plain).collect();
        if path.is_empty() {
            return Err(unsupported(format!("results are flat here, and have no {attribute}")));
        }
        *attribute = Expression::string(&path.join("."));
        // Ansible's results have `skipped` only when it is true.
        if is_skipped && let Some((None, test)) = arguments.get_mut(1) {
            match test.plain() {
                Some("defined") => *test = Expression::string("true"),
                Some("undefined") => *test = Expression::string("false"),
                _ => {}
            }
        }
        Ok(Some(holds))
    }

    /// `extract(hostvars, keys)`, whose container is the argument at `at`.
    fn extraction(&mut self, arguments: &mut Vec<Argument>, at: usize) -> Converted<Option<Holds>> {
        if !arguments.get(at).is_some_and(|(_, container)| matches!(container.holds, Holds::Hosts)) {
            return Ok(None);
        }
        let Some((_, keys)) = arguments.get(at + 1) else { return Ok(Some(Holds::Host)) };
        let (keys, holds) =
            self.keys_from(Holds::Host, keys.items().unwrap_or(std::slice::from_ref(keys)))?;
        arguments.truncate(at + 1);
        arguments
            .push((None, if let [only] = keys.as_slice() { only.clone() } else { Expression::list(keys) }));
        Ok(Some(holds))
    }

    pub fn method(
        &mut self,
        receiver: &Expression,
        name: &str,
        written: &[Argument],
    ) -> Converted<Expression> {
        let subject = if receiver.is_named("vars") { None } else { Some(self.subject(receiver)?) };
        let is_reshaped = subject.as_ref().is_none_or(|subject| {
            matches!(subject.holds, Holds::Host | Holds::Facts | Holds::Result(_) | Holds::Passes(_))
        });
        match (name, written) {
            ("get", [(None, key), rest @ ..]) if is_reshaped => {
                let none = Expression::constant(&().into())?;
                let fallback = rest.first().map_or(none, |(_, fallback)| fallback.clone());
                let read = receiver.clone().index(key.clone());
                return self.filter(Applied::Filter, &read, "default", &[(None, fallback)]);
            }
            ("has_key", [(None, key)]) => return self.value(&key.clone().binary("in", receiver.clone())),
            _ => {}
        }
        let name = match name {
            "iteritems" | "iterkeys" | "itervalues" => &name["iter".len()..],
            _ => name,
        };
        // A template also has the methods of `loop`, of imported macros, and of its own lists and maps.
        let is_known =
            entries().iter().any(|entry| entry.kind.ends_with("method") && entry.names.contains(&name));
        if !is_known && !self.in_template {
            return Err(unsupported(format!("there is no method `{name}`")));
        }
        let subject = subject.map_or_else(|| self.subject(receiver), Ok)?.settled();
        Ok(subject.applied(Applied::Method, name, self.arguments(written)?))
    }
}

/// Old playbooks write tests as filters.
pub fn known(kind: Applied, name: &str) -> Converted<(Applied, &str)> {
    match kind {
        // Ours of this name makes a version; Ansible's compares one.
        Applied::Filter if name != "version" && filter_names().contains(&name) => Ok((kind, name)),
        _ if test_names().contains(&name) => Ok((Applied::Test, name)),
        Applied::Filter => Err(unsupported(format!("there is no filter `{name}`"))),
        _ => Err(unsupported(format!("there is no test `{name}`"))),
    }
}

fn is_always_there(value: &Expression) -> bool {
    match &value.form {
        Form::Applied(Applied::Filter, _, name, arguments) if name == "default" => {
            matches!(arguments.as_slice(), [(_, fallback)] if fallback.literal().is_some())
        }
        _ => value.literal().is_some(),
    }
}

/// Our `version` test refuses a float.
fn version_text(value: Expression) -> Expression {
    match value.holds {
        Holds::Number if value.literal().is_some() => Expression::interpolation(vec![Piece::Value(value)]),
        Holds::Number if value.without_filter("int").is_none() => value.filter("string", vec![]),
        _ => value,
    }
}
