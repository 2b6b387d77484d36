//! Walks an expression as Ansible's text had it, and builds the one that means the same here.

use super::expression::{Applied, Argument};
use super::parse::{self, NO_ELSE};
use super::{Converted, Expression, Form, Holds, Names, Piece};

pub struct Translator<'a> {
    pub names: &'a mut dyn Names,
    /// What a template has bound, innermost last: its own name for each, and the expression that reads it.
    pub locals: Vec<(String, Expression)>,
    /// Those of `locals` that only some branches bind. On the others, the name still means the variable.
    pub uncertain: Vec<String>,
    /// Those of `uncertain` that were read.
    pub inherited: Vec<String>,
    /// A template's conditions may be any value, and it has loops, macros and mutable lists.
    pub in_template: bool,
    /// The names of ours, such as `host`, that were needed where a template had bound them to something else.
    pub hidden: Vec<&'static str>,
    /// `default` or `is defined` stands around what is being read.
    pub guarded: bool,
    /// Ansible renders the strings in a condition that has `{{ }}`, and in a lookup's terms, once more.
    pub renders_strings: bool,
}

impl<'a> Translator<'a> {
    pub fn new(names: &'a mut dyn Names) -> Self {
        Self {
            names,
            locals: vec![],
            uncertain: vec![],
            inherited: vec![],
            in_template: false,
            hidden: vec![],
            guarded: false,
            renders_strings: false,
        }
    }

    pub fn bare(&mut self, text: &str, guarded: bool) -> Converted<Expression> {
        (self.guarded, self.renders_strings) = (guarded, true);
        self.value(&parse::bare(&braces_to_brackets(text.trim()))?)
    }

    /// For a place where the whole value is used.
    pub fn value(&mut self, written: &Expression) -> Converted<Expression> {
        self.subject(written).map(Expression::settled)
    }

    pub fn under_guard(&mut self, guarded: bool, written: &Expression) -> Converted<Expression> {
        let outer = std::mem::replace(&mut self.guarded, guarded);
        let translated = self.subject(written);
        self.guarded = outer;
        translated
    }

    pub fn condition(&mut self, written: &Expression) -> Converted<Expression> {
        let value = self.value(written)?;
        Ok(if self.in_template { value } else { value.truth() })
    }

    pub fn arguments(&mut self, written: &[Argument]) -> Converted<Vec<Argument>> {
        written.iter().map(|(name, value)| Ok((name.clone(), self.value(value)?))).collect()
    }

    /// For a place that goes on to read from the value, which may be a host rather than its variables.
    pub fn subject(&mut self, written: &Expression) -> Converted<Expression> {
        Ok(match &written.form {
            Form::Name(name) if name == NO_ELSE => Expression::string(""),
            Form::Name(_) | Form::Member(_) => self.path(written)?,
            Form::Text(_) => match written.plain().filter(|text| self.renders_strings && text.contains("{{"))
            {
                Some(text) => self.nested(text)?,
                None => written.clone(),
            },
            Form::Literal(_) => written.clone(),
            Form::List(items) => {
                Expression::list(items.iter().map(|item| self.value(item)).collect::<Converted<_>>()?)
            }
            Form::Map(entries) => {
                let entries = entries.iter().map(|(key, item)| Ok((self.value(key)?, self.value(item)?)));
                Expression::map(entries.collect::<Converted<_>>()?)
            }
            Form::Slice(subject, bounds) => {
                let subject = self.subject(subject)?;
                let [start, stop, step] =
                    bounds.each_ref().map(|bound| bound.as_ref().map(|bound| self.value(bound)).transpose());
                let holds = subject.holds.clone();
                Form::Slice(subject.into(), [start?, stop?, step?].into()).holding(holds)
            }
            Form::Call(function, arguments) => self.function(function, arguments)?,
            Form::Applied(Applied::Method, subject, name, arguments) => {
                self.method(subject, name, arguments)?
            }
            Form::Applied(kind, subject, name, arguments) => self.filter(*kind, subject, name, arguments)?,
            Form::Not(operand) => self.value(operand)?.negated(),
            Form::Negate(operand) => Form::Negate(self.value(operand)?.into()).holding(Holds::Number),
            Form::Binary("in", sides) if let Some(test) = self.membership(sides)? => test,
            Form::Binary(operator, sides) => self.value(&sides[0])?.binary(operator, self.value(&sides[1])?),
            Form::Choice(parts) => {
                let then = self.value(&parts[1])?;
                Expression::choice(self.condition(&parts[0])?, then, self.value(&parts[2])?)
            }
        })
    }

    /// A string inside an expression, which has `{{ }}` of its own.
    fn nested(&mut self, text: &str) -> Converted<Expression> {
        self.renders_strings = false;
        let value = self.inline(text);
        self.renders_strings = true;
        Ok(Expression::interpolation(vec![Piece::Value(value?)]))
    }
}

/// Ansible once filled in a condition's `{{ }}` before it read the condition.
fn braces_to_brackets(text: &str) -> String {
    let (mut out, mut quote, mut is_open) = (String::new(), None, false);
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\\', Some(_)) => out.extend(std::iter::once(letter).chain(letters.next())),
            ('{', None) if !is_open && letters.next_if_eq(&'{').is_some() => {
                is_open = true;
                out.push('(');
            }
            ('}', None) if is_open && letters.next_if_eq(&'}').is_some() => {
                is_open = false;
                out.push(')');
            }
            _ => {
                quote = match quote {
                    None if matches!(letter, '\'' | '"') => Some(letter),
                    _ => quote.filter(|open| *open != letter),
                };
                out.push(letter);
            }
        }
    }
    out
}
