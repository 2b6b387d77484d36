//! What a filter gives: the type that its row declares, or what follows from its arguments.

use super::checker::Checker;
use super::operands::{Use, is_among};
use super::shape::{Form, Origin};
use super::{Kind, Shape};
use crate::diag::Span;
use crate::expr::Arguments;
use crate::expr::jinja::{self, Callable};

/// Cheap enough to apply to a literal now, which decides conditions such as `name | length > 0`.
const FOLDED: &str = "length count bool int float string trim lower upper version duration";
/// Whether these fail depends on their arguments, and not on the text that they are given.
const TRIED: &str = "regex_search regex_escape hash urlsplit";

impl Checker<'_> {
    pub fn filter_term(&mut self, name: &str, arguments: &Arguments, span: &Span) -> Shape {
        let call = self.applied(name, arguments, span);
        self.filter(&call)
    }

    pub fn filter(&mut self, call: &Use) -> Shape {
        let (name, subject) = (call.name.as_str(), &call.subject);
        if !self.is_well_formed(call, Callable::Filter)
            || is_among("regex_replace regex_search regex_findall", name) && !self.require_pattern(call)
        {
            return Shape::UNKNOWN;
        }
        if matches!(name, "default" | "d") {
            return defaulted(call);
        }
        let is_folded = is_among(FOLDED, name);
        let tried = match name {
            // Every query has an answer for this address.
            "ipaddr" | "ipv4" => Some("10.0.0.1/30".into()),
            _ if is_among(TRIED, name) => Some("".into()),
            _ => subject.literal().filter(|_| is_folded),
        };
        match tried
            .and_then(|subject| call.literals(subject))
            .map(|values| jinja::apply_filter(name, &values))
        {
            Some(Ok(value)) if is_folded => return Shape::of_value(&value).secret_if(call.is_secret()),
            Some(Err(why)) => {
                self.report("type", why, &call.span);
                return Shape::UNKNOWN;
            }
            _ => {}
        }
        // These fail by the kind of their subject alone.
        let by_kind =
            is_among("int float version duration abs", name) && call.positional.len() + call.named.len() == 0;
        if let Some(why) =
            subject.refusal(|form| by_kind.then(|| jinja::apply_filter(name, &[form.sample()]).err())?)
        {
            self.report("type", why, &call.span);
        }
        let value = if subject.is_never() { Shape::never() } else { self.filtered(call) };
        value.secret_if(call.is_secret())
    }

    fn filtered(&mut self, call: &Use) -> Shape {
        let text = || Shape::from(Kind::String);
        match call.name.as_str() {
            name if let Some(declared) = Shape::named(Callable::Filter.gives(name)) => declared,
            "mandatory" | "raw" | "safe" => call.subject.clone(),
            "ternary" => Shape::union(
                [(0, "true_val"), (1, "false_val"), (2, "none_val")].map(|(at, name)| call.shape(at, name)),
            ),
            "int" => call.shape(0, "default").or(&Kind::Int.into()),
            "float" => call.shape(0, "default").or(&Kind::Float.into()),
            "splitext" => Shape::tuple(vec![text(), text()]),
            "regex_search" if call.positional.len() > 1 => Shape::list(text().or_none()).or_none(),
            "regex_search" => text().or_none(),
            "regex_findall" => Shape::list(text().or(&Shape::strings())),
            "ipwrap" if call.subject.is_all(|form| form.kind() == Kind::String) => text(),
            "urlsplit" => {
                let part = |name| if name == "port" { Kind::Int.into() } else { text() }.or_none();
                let names = "scheme netloc hostname port username password path query fragment".split(' ');
                let parts = Shape::record(Origin::Fixed, names.map(|name| (name, part(name))));
                let found = call
                    .get(0, "query")
                    .map(|query| query.shape.text().map(|name| parts.member(&Shape::of_value(&name.into()))));
                found.map_or(parts, |found| found.filter(|found| !found.is_never()).unwrap_or_default())
            }
            _ => self.collection_filter(call),
        }
    }
}

fn defaulted(call: &Use) -> Shape {
    let fallback =
        call.get(0, "default_value").map_or_else(|| Shape::of_value(&"".into()), |given| given.shape.clone());
    let drops_false = call.shape(1, "boolean").truth() == Some(true);
    call.subject.keep(|form: &Form| !drops_false || form.truth() != Some(false)).or(&fallback)
}
