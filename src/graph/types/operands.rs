//! A use of a built-in, with the shapes of its subject and its arguments.

use super::Shape;
use super::checker::Checker;
use crate::diag::Span;
use crate::expr::jinja::{self, Callable, short_name};
use crate::expr::{Arguments, Term};
use crate::value::Value;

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
            name: short_name(&name.shape.text()?).to_owned(),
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
            name: short_name(name).to_owned(),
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
        let is_default = matches!(name, "default" | "d");
        // A template may also say `[a, b] | select("defined")`.
        let sifts =
            || positional.first().and_then(Term::as_literal).and_then(Value::as_str) == Some("defined");
        let subject = match name {
            "select" if self.in_template() && sifts() => Shape::list(self.guarded(subject).iterated()),
            name if jinja::catches_missing(name) => self.guarded(subject),
            _ => self.term(subject),
        };
        let is_lazy = is_default || self.in_template() && matches!(name, "ternary" | "get");
        let is_needed = !is_lazy || is_default && subject.is_never();
        let operands = (positional, arguments.named.as_slice());
        Use {
            subject,
            ..self.operands(name, operands, span, |checker, term| checker.fallback(term, is_needed))
        }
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
}
