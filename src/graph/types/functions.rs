//! Functions, lookups and methods.

use std::sync::Arc;

use super::checker::Checker;
use super::operands::{Use, is_among};
use super::shape::{Form, Origin};
use super::{Kind, Shape};
use crate::diag::Span;
use crate::expr::jinja::{Callable, is_lookup};
use crate::expr::{Arguments, CallerScope};

/// The kinds of value that have methods.
const RECEIVERS: [Kind; 4] = [Kind::String, Kind::Map, Kind::List, Kind::Timestamp];

impl Checker<'_> {
    pub fn function(
        &mut self,
        name: &str,
        arguments: &Arguments,
        caller_scope: &Arc<CallerScope>,
        span: &Span,
    ) -> Shape {
        let call = self.operands(name, (&arguments.positional, &arguments.named), span, Self::term);
        if !self.is_well_formed(&call, Callable::Function) {
            return Shape::UNKNOWN;
        }
        let value = match call.name.as_str() {
            "range" => Shape::list(Kind::Int.into()),
            "version" | "duration" => self.filter(&Use {
                subject: call.shape(0, "value"),
                positional: vec![],
                named: vec![],
                ..call.clone()
            }),
            "now" if call.get(1, "fmt").is_none() => Kind::Timestamp.into(),
            "dict" => {
                let named = call.named.iter().map(|(name, given)| (name.as_str(), given.shape.clone()));
                let maps = call.positional.iter().map(|given| given.shape.each(as_map));
                maps.fold(Shape::record(Origin::Written, named), |all, next| all.combined(&next))
            }
            name if is_lookup(name) => self.lookup(&call, caller_scope),
            _ => Shape::UNKNOWN,
        };
        value.secret_if(call.is_secret())
    }

    fn lookup(&mut self, call: &Use, caller_scope: &CallerScope) -> Shape {
        // Ansible may have one that we lack.
        let is_checked = !caller_scope.is_ansible && call.named.iter().all(|(name, _)| name != "all");
        let Some(mut inner) = call.delegate(0, Shape::UNKNOWN).filter(|_| is_checked) else {
            return Shape::UNKNOWN;
        };
        inner.named.retain(|(name, _)| !is_among("wantlist errors", name));
        if !self.is_well_formed(&inner, Callable::Lookup) || inner.named.len() < call.named.len() {
            return Shape::UNKNOWN;
        }
        if inner.name == "password" {
            return Shape::from(if call.name == "lookup" { Kind::String } else { Kind::List })
                .secret_if(true);
        }
        if inner.name == "template" && !self.in_template() {
            for path in inner.positional.iter().filter_map(|path| path.shape.text()) {
                self.template(
                    &path,
                    caller_scope,
                    inner.option("template_vars").map(|vars| &vars.shape),
                    &call.span,
                );
            }
        }
        let is_one = matches!(inner.positional.as_slice(), [term] if term.shape.is_all(|form| form.kind() == Kind::String));
        let finds_text = is_among("env file pipe template", &inner.name) && inner.option("default").is_none();
        match (call.name == "lookup", finds_text) {
            (true, true) if is_one => Kind::String.into(),
            (true, _) => Shape::UNKNOWN,
            (false, true) => Shape::strings(),
            (false, false) => Kind::List.into(),
        }
    }

    pub fn method(&mut self, name: &str, arguments: &Arguments, span: &Span) -> Shape {
        let call = self.applied(name, arguments, span);
        let is_known = call.subject.forms().is_some();
        // In a template, an unknown value may hold macros.
        if !is_known && self.in_template() {
            return Shape::UNKNOWN;
        }
        let receiver = if is_known { call.subject.clone() } else { Shape::union(RECEIVERS.map(Shape::from)) };
        let error_for = |form: &Form| call.misuse(Callable::Method(&form.sample()));
        if let Some(why) = receiver.refusal(error_for) {
            self.report("bad-call", why, span);
            return Shape::UNKNOWN;
        }
        let receiver = receiver.keep(|form| error_for(form).is_none());
        let value = match name {
            "get" => {
                let fallback = call.get(1, "default").map_or(Kind::None.into(), |given| given.shape.clone());
                self.ask(&receiver, &call.shape(0, "key")).or(&fallback)
            }
            "copy" => receiver,
            "keys" => Shape::list(receiver.iterated()),
            "values" => Shape::list(receiver.item()),
            "items" | "iteritems" => Shape::list(receiver.pairs()),
            _ if receiver.is_never() => Shape::UNKNOWN,
            _ => receiver
                .each(|form| Shape::named(Callable::Method(&form.sample()).gives(name)).unwrap_or_default()),
        };
        value.secret_if(call.is_secret())
    }
}

/// A map, or the map that a list of pairs makes.
fn as_map(form: &Form) -> Shape {
    let Form::List(pair, _) = form else { return form.clone().into() };
    let half = |index: usize| {
        pair.each(|form| match form {
            Form::List(_, Some(halves)) => halves.get(index).cloned().unwrap_or_default(),
            Form::List(either, None) => either.clone(),
            _ => Shape::never(),
        })
    };
    Shape::map(half(0), half(1), Origin::Written)
}
