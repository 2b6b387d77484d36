//! Reads such as `a.b[c]`: of variables, of other hosts, and of results, whose shapes differ from Ansible's.

use super::expression::Applied;
use super::magic::{NO_LOCAL_FACTS, computed_fact, fact, of_host, own_host};
use super::translate::Translator;
use super::{Converted, Expression, Form, Holds, Piece, Read, unsupported};
use crate::schema::{self, Module};
use crate::value::FLAGS;

impl Translator<'_> {
    /// A name with what is read from it.
    pub fn path(&mut self, written: &Expression) -> Converted<Expression> {
        let (mut root, mut keys) = (written, Vec::new());
        while let Form::Member(parts) = &root.form {
            root = &parts[0];
            keys.push(self.value(&parts[1])?);
        }
        keys.reverse();
        let Form::Name(name) = &root.form else {
            let subject = self.subject(root)?;
            return self.members(subject, &keys);
        };
        let local = self.locals.iter().rev().find(|(own, _)| own == name).map(|(_, read)| read.clone());
        if local.is_some() && self.uncertain.contains(name) && !self.inherited.contains(name) {
            self.inherited.push(name.clone());
        }
        let (subject, keys) = match (local, name.as_str(), keys.as_slice()) {
            (Some(local), _, keys) => (local, keys),
            (_, "vars", [key, rest @ ..]) => (self.by_name(key, rest)?, rest),
            (_, "hostvars", [host, rest @ ..]) if host.to_string() == "host.name" => (own_host(), rest),
            (_, name, keys) => (self.variable(name, keys)?, keys),
        };
        self.members(subject, keys)
    }

    pub fn variable(&mut self, name: &str, keys: &[Expression]) -> Converted<Expression> {
        if let Some(value) = self.magic(name)? {
            return Ok(value);
        }
        self.saw(name, false, keys);
        let value = self.names.variable(name, self.guarded)?;
        if self.in_template && value.to_string().contains("host.") {
            self.needs("host");
        }
        Ok(value)
    }

    fn saw(&mut self, name: &str, of_another_host: bool, keys: &[Expression]) {
        let fields = keys.iter().map_while(Expression::literal).map(|key| key.to_string()).collect();
        self.names.saw(Read { name: name.into(), guarded: self.guarded, of_another_host, fields });
    }

    pub fn members(&mut self, mut subject: Expression, keys: &[Expression]) -> Converted<Expression> {
        for (index, key) in keys.iter().enumerate() {
            subject = self.member(subject, key, &keys[index + 1..])?;
        }
        Ok(subject)
    }

    fn member(
        &mut self,
        subject: Expression,
        key: &Expression,
        rest: &[Expression],
    ) -> Converted<Expression> {
        let is_of_stat = |key: &Expression| {
            schema::module("stat").zip(key.plain()).is_some_and(|(stat, name)| field(stat, name).is_some())
        };
        if key.plain() == Some("ansible_local") {
            self.names.note(NO_LOCAL_FACTS);
        }
        Ok(match (subject.holds.clone(), key.plain()) {
            (Holds::Host, Some("groups")) => Expression::name("groups", Holds::Groups),
            (Holds::Host, Some(name)) if let Some(known) = of_host(subject.clone(), name, self.guarded)? => {
                known
            }
            (Holds::Host, Some(name)) => {
                self.saw(name, true, rest);
                subject.settled().attribute(name).holding(self.names.host_variable(name))
            }
            (Holds::Host, None) => {
                computed_fact(&subject, key).unwrap_or_else(|| subject.settled().index(key.clone()))
            }
            (Holds::Facts, Some(name)) => fact(subject, name)?,
            (Holds::Passes(pass), Some("results")) => subject.holding(Holds::List(pass)),
            (Holds::Passes(_), Some(flag)) if FLAGS.contains(&flag) => subject.test(flag, vec![]),
            (Holds::Passes(_), Some(name)) if !self.guarded => {
                return Err(unsupported(format!("the result of a loop has no `{name}`")));
            }
            (Holds::Result(module), Some(name)) => of_result(subject, module, name),
            (Holds::Unknown, Some("stat")) if rest.first().is_some_and(is_of_stat) => {
                subject.holding(schema::module("stat").map_or(Holds::Unknown, Holds::Result))
            }
            (Holds::Unknown, Some(flag)) if FLAGS.contains(&flag) => {
                subject.attribute(flag).holding(Holds::Bool)
            }
            _ => subject.index(key.clone()),
        })
    }

    /// Whether `a.b` exists, where that is not said as `a.b is defined`.
    pub fn existence(&mut self, written: &Expression) -> Converted<Option<Expression>> {
        let Form::Member(parts) = &written.form else { return Ok(None) };
        let Some(name @ ("skipped" | "stat")) = parts[1].plain() else { return Ok(None) };
        let subject = self.under_guard(true, &parts[0])?;
        Ok(match (&subject.holds, name) {
            // Ansible's results have `skipped` only when it is true.
            (Holds::Result(_) | Holds::Passes(_), "skipped") => Some(subject.test("skipped", vec![])),
            (Holds::Unknown, "skipped") => {
                let flag = subject.attribute(name).filter("default", vec![Expression::boolean(false)]);
                Some(flag.holding(Holds::Bool))
            }
            (Holds::Result(_), _) => Some(subject.attribute("exists").test("defined", vec![])),
            _ => None,
        })
    }

    /// `key in value`, where the value's keys are not Ansible's.
    pub fn membership(&mut self, [key, container]: &[Expression; 2]) -> Converted<Option<Expression>> {
        if container.is_named("hostvars") {
            return Ok(Some(self.value(key)?.binary("in", self.subject(container)?)));
        }
        let is_path = matches!(container.form, Form::Name(_) | Form::Member(_));
        if key.plain().is_none() || !is_path {
            return Ok(None);
        }
        let is_reshaped = container.is_named("vars")
            || matches!(self.subject(container)?.holds, Holds::Host | Holds::Passes(_))
            || matches!(key.plain(), Some("skipped" | "stat"))
                && matches!(self.subject(container)?.holds, Holds::Result(_));
        let read = container.clone().index(key.clone());
        is_reshaped.then(|| self.filter(Applied::Test, &read, "defined", &[])).transpose()
    }

    /// The keys that lead to the same thing here, from a value that holds `start`, and what is there.
    pub fn keys_from(&mut self, start: Holds, keys: &[Expression]) -> Converted<(Vec<Expression>, Holds)> {
        const START: &str = "<start>";
        let end = self.members(Expression::name(START, start), keys)?;
        let (mut at, mut found) = (&end, Vec::new());
        while let Form::Member(parts) = &at.form {
            found.insert(0, parts[1].clone());
            at = &parts[0];
        }
        if at.is_named(START) {
            return Ok((found, end.holds));
        }
        let path =
            keys.iter().fold(Expression::name("…", Holds::Unknown), |path, key| path.index(key.clone()));
        Err(unsupported(format!("`{path}` cannot be read from each item here; use a loop")))
    }
}

fn of_result(result: Expression, module: &'static Module, name: &str) -> Expression {
    match (module.name, name, field(module, name)) {
        ("stat", "stat", _) | (_, "ansible_facts", _) => result,
        ("setup", fact, None) if let Some(bare) = fact.strip_prefix("ansible_") => result.attribute(bare),
        ("getent", database, None) if database.starts_with("getent_") => result.attribute("entries"),
        ("user", "groups", _) => result.attribute(name).filter("join", vec![Expression::string(",")]),
        (_, _, Some(holds)) => result.attribute(name).holding(holds),
        _ if FLAGS.contains(&name) => result.attribute(name).holding(Holds::Bool),
        ("uri", header, _) if !["msg", "item", "attempts"].contains(&header) => {
            result.attribute("headers").attribute(header)
        }
        _ => result.attribute(name),
    }
}

fn field(module: &Module, name: &str) -> Option<Holds> {
    module.result.iter().find(|field| field.name == name).map(|field| Holds::of_type(field.kind))
}

impl Expression {
    /// To Ansible a host is its variables.
    pub(super) fn settled(self) -> Self {
        match (&self.holds, self.holds.item()) {
            (Holds::Host, _) => self.attribute("vars").holding(Holds::Map),
            (_, Holds::Host) => {
                let variables = vec![(Some("attribute".into()), Self::string("vars"))];
                self.applied(Applied::Filter, "map", variables).holding(Holds::list(Holds::Map))
            }
            _ => self,
        }
    }

    /// Its parts, if it joins text with `+` or `~`.
    pub(super) fn concatenated(&self) -> Vec<Piece> {
        match &self.form {
            Form::Text(pieces) => pieces.clone(),
            Form::Binary("+" | "~", sides) if self.holds.is_text() => {
                sides.iter().flat_map(Self::concatenated).collect()
            }
            _ => vec![Piece::Value(self.clone())],
        }
    }

    /// The value of a string that has nothing else.
    pub(super) fn unwrapped(self) -> Self {
        match self.pieces() {
            Some([Piece::Value(only)]) => only.clone(),
            _ => self,
        }
    }
}
