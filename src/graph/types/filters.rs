//! What a filter gives: the type that its row declares, or what follows from its arguments.

use super::checker::Checker;
use super::shape::{Form, Origin};
use super::{Kind, Shape};
use crate::diag::Span;
use crate::expr::jinja::{self, Callable};
use crate::expr::{Arguments, Term};
use crate::value::Value;

/// Cheap enough to apply to a literal now, which decides conditions such as `name | length > 0`.
const FOLDED: &str = "length count bool int float string trim lower upper version duration";
/// Whether these fail depends on their arguments, and not on the text that they are given.
const TRIED: &str = "regex_search regex_escape hash urlsplit";

pub(super) fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

#[derive(Clone)]
pub(super) struct Operand {
    pub shape: Shape,
    pub span: Span,
}

/// A use of a filter, test, method or function.
#[derive(Clone)]
pub(super) struct Use {
    pub name: String,
    pub subject: Shape,
    pub positional: Vec<Operand>,
    pub named: Vec<(String, Operand)>,
    pub span: Span,
}

impl Use {
    pub fn get(&self, position: usize, name: &str) -> Option<&Operand> {
        self.positional.get(position).or_else(|| self.option(name))
    }

    pub fn option(&self, name: &str) -> Option<&Operand> {
        self.named.iter().find(|(known, _)| known == name).map(|(_, operand)| operand)
    }

    /// Never, if it was not given.
    pub fn shape(&self, position: usize, name: &str) -> Shape {
        self.get(position, name).map_or_else(Shape::never, |operand| operand.shape.clone())
    }

    pub fn is_secret(&self) -> bool {
        let mut operands = self.positional.iter().chain(self.named.iter().map(|(_, operand)| operand));
        self.subject.is_secret() || operands.any(|operand| operand.shape.is_secret())
    }

    /// The subject, then the arguments as a built-in takes them, if they are all known.
    pub fn literals(&self, subject: Value) -> Option<Vec<Value>> {
        let positional = self.positional.iter().map(|operand| operand.shape.literal());
        let mut values = std::iter::once(Some(subject)).chain(positional).collect::<Option<Vec<_>>>()?;
        let named = self.named.iter().map(|(name, operand)| Some((name.as_str(), operand.shape.literal()?)));
        let named = named.collect::<Option<minijinja::value::Kwargs>>()?;
        values.extend((!self.named.is_empty()).then(|| named.into()));
        Some(values)
    }

    pub fn misuse(&self, callable: Callable) -> Option<String> {
        let keywords: Vec<&str> = self.named.iter().map(|(name, _)| name.as_str()).collect();
        callable.misuse(&self.name, self.positional.len(), &keywords)
    }

    /// The use that its argument at `position` names, as in `map("replace", "a", "b")`.
    pub fn delegate(&self, position: usize, subject: Shape) -> Option<Self> {
        let name = self.positional.get(position)?;
        Some(Self {
            name: short_name(&name.shape.text()?),
            subject,
            positional: self.positional[position + 1..].to_vec(),
            named: self
                .named
                .iter()
                .filter(|(name, _)| position == 0 || name != "attribute")
                .cloned()
                .collect(),
            span: name.span.to(&self.span),
        })
    }
}

pub(super) fn short_name(name: &str) -> String {
    jinja::short_name(name).to_owned()
}

impl Checker<'_> {
    /// `check` gives the shape of each argument. The subject is left unknown.
    pub fn operands(
        &mut self,
        name: &str,
        (positional, named): (&[Term], &[(String, Term)]),
        span: &Span,
        check: impl Fn(&mut Self, &Term) -> Shape,
    ) -> Use {
        let mut operand = |term: &Term| Operand { shape: check(self, term), span: term.span.clone() };
        Use {
            name: short_name(name),
            subject: Shape::UNKNOWN,
            positional: positional.iter().map(&mut operand).collect(),
            named: named.iter().map(|(name, term)| (name.clone(), operand(term))).collect(),
            span: span.clone(),
        }
    }

    /// For a filter, test or method.
    pub fn applied(&mut self, name: &str, arguments: &Arguments, span: &Span) -> Use {
        let Some((subject, positional)) = arguments.positional.split_first() else {
            return self.operands(name, (&[], &arguments.named), span, Self::term);
        };
        let name = short_name(name);
        let is_default = matches!(name.as_str(), "default" | "d");
        // A template may also say `[a, b] | select("defined")`.
        let sifts =
            || positional.first().and_then(Term::as_literal).and_then(Value::as_str) == Some("defined");
        let subject = match name.as_str() {
            "select" if self.in_template() && sifts() => Shape::list(self.guarded(subject).iterated()),
            name if jinja::catches_missing(name) => self.guarded(subject),
            _ => self.term(subject),
        };
        let is_lazy = is_default || self.in_template() && matches!(name.as_str(), "ternary" | "get");
        let is_needed = !is_lazy || is_default && subject.is_never();
        let operands = (positional, arguments.named.as_slice());
        Use {
            subject,
            ..self.operands(&name, operands, span, |checker, term| checker.fallback(term, is_needed))
        }
    }

    pub fn filter_term(&mut self, name: &str, arguments: &Arguments, span: &Span) -> Shape {
        let call = self.applied(name, arguments, span);
        self.filter(&call)
    }

    /// Reports it if no use with such arguments could work.
    pub fn is_well_formed(&mut self, call: &Use, callable: Callable) -> bool {
        let why = call.misuse(callable).map(|why| self.report("bad-call", why, &call.span));
        why.is_none()
    }

    pub fn require_pattern(&mut self, call: &Use) -> bool {
        let Some(pattern) = call.get(0, "pattern") else { return true };
        let why = pattern.shape.text().and_then(|text| rollplay_agent::regex::compile(&text).err());
        why.map(|why| self.report("type", format!("`{}`: {why}", call.name), &pattern.span)).is_none()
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
