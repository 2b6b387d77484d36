//! Writes an expression with no more brackets than it needs.

use std::fmt;

use super::expression::{Applied, Argument, SPREAD};
use super::{Expression, Piece, quote};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Playbook,
    /// Inside the `{{ }}` of a playbook's string.
    Interpolated,
}

/// How tightly a form binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Choice,
    Or,
    And,
    Not,
    Compare,
    Sum,
    Concat,
    Product,
    Power,
    Filter,
    Negate,
    Atom,
}

/// The operator's own level, which its left side may share, and the least for its right side.
fn levels(operator: &str) -> (Level, Level) {
    match operator {
        "or" => (Level::Or, Level::And),
        "and" => (Level::And, Level::Not),
        "+" | "-" => (Level::Sum, Level::Concat),
        "~" => (Level::Concat, Level::Product),
        "*" | "/" | "//" | "%" => (Level::Product, Level::Power),
        "**" => (Level::Power, Level::Filter),
        _ => (Level::Compare, Level::Sum),
    }
}

/// Whether it may stand after a dot, or as a bare key.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written(Dialect::Playbook))
    }
}

impl Expression {
    pub(super) fn written(&self, dialect: Dialect) -> String {
        dialect.at(Level::Choice, self)
    }
}

impl Dialect {
    fn at(self, least: Level, expression: &Expression) -> String {
        let (level, text) = self.write(expression);
        // Few readers know that `and` binds more tightly than `or`.
        let is_mixed = level == Level::And && matches!(least, Level::Or);
        if level < least || is_mixed { format!("({text})") } else { text }
    }

    fn write(self, expression: &Expression) -> (Level, String) {
        let any = |expression| self.at(Level::Choice, expression);
        match expression {
            Expression::Name(name) => (Level::Atom, name.clone()),
            Expression::Literal(value) => {
                let text = value.to_string().to_lowercase();
                (if text.starts_with('-') { Level::Negate } else { Level::Atom }, text)
            }
            Expression::Text(pieces) => self.text(expression, pieces),
            Expression::List(items) => (Level::Atom, format!("[{}]", listed(items.iter().map(any)))),
            Expression::Map(entries) => {
                let entries = entries.iter().map(|(key, item)| format!("{}: {}", self.key(key), any(item)));
                (Level::Atom, format!("{{{}}}", listed(entries)))
            }
            Expression::Member(parts) => {
                let subject = self.at(Level::Atom, &parts[0]);
                match parts[1].plain().filter(|name| is_name(name)) {
                    Some(name) => (Level::Atom, format!("{subject}.{name}")),
                    None => (Level::Atom, format!("{subject}[{}]", any(&parts[1]))),
                }
            }
            Expression::Slice(subject, bounds) => {
                let [start, stop, step] =
                    bounds.each_ref().map(|bound| bound.as_ref().map(any).unwrap_or_default());
                let step = if step.is_empty() { step } else { format!(":{step}") };
                (Level::Atom, format!("{}[{start}:{stop}{step}]", self.at(Level::Atom, subject)))
            }
            Expression::Call(function, arguments) => {
                (Level::Atom, format!("{function}({})", self.arguments(arguments)))
            }
            Expression::Applied(Applied::Method, subject, name, arguments) => (
                Level::Atom,
                format!("{}.{name}({})", self.at(Level::Atom, subject), self.arguments(arguments)),
            ),
            Expression::Applied(Applied::Filter, subject, name, arguments) => {
                self.postfix(subject, "|", name, arguments)
            }
            Expression::Applied(Applied::Test, subject, name, arguments) => {
                self.postfix(subject, "is", name, arguments)
            }
            Expression::Not(operand) => match &**operand {
                Expression::Applied(Applied::Test, subject, name, arguments) => {
                    self.postfix(subject, "is not", name, arguments)
                }
                Expression::Binary("in", sides) => self.infix("not in", sides),
                Expression::Binary(..) => (Level::Not, format!("not {}", self.at(Level::Filter, operand))),
                _ => (Level::Not, format!("not {}", self.at(Level::Not, operand))),
            },
            Expression::Negate(operand) => (Level::Negate, format!("-{}", self.at(Level::Atom, operand))),
            Expression::Binary(operator, sides) => self.infix(operator, sides),
            Expression::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                let operand = |part: &Expression| match part {
                    Expression::Choice(_) => format!("({})", self.at(Level::Choice, part)),
                    _ => self.at(Level::Choice, part),
                };
                (
                    Level::Choice,
                    format!("{} if {} else {}", operand(then), operand(condition), any(otherwise)),
                )
            }
        }
    }

    fn infix(self, operator: &str, [left, right]: &[Expression; 2]) -> (Level, String) {
        let (own, tighter) = levels(operator);
        let (left_least, right_least) = match (own, right) {
            (Level::Compare, _) => (tighter, tighter),
            (Level::Or, Expression::Binary("and", _)) => (own, own),
            _ => (own, tighter),
        };
        (own, format!("{} {operator} {}", self.at(left_least, left), self.at(right_least, right)))
    }

    fn postfix(
        self,
        subject: &Expression,
        word: &str,
        name: &str,
        arguments: &[Argument],
    ) -> (Level, String) {
        let subject = self.at(Level::Filter, subject);
        let arguments =
            if arguments.is_empty() { String::new() } else { format!("({})", self.arguments(arguments)) };
        (if word == "|" { Level::Filter } else { Level::Not }, format!("{subject} {word} {name}{arguments}"))
    }

    fn arguments(self, arguments: &[Argument]) -> String {
        listed(arguments.iter().map(|(name, value)| match name {
            Some(name) if name == SPREAD => format!("{SPREAD}{}", self.at(Level::Atom, value)),
            Some(name) => format!("{name}={}", value.written(self)),
            None => value.written(self),
        }))
    }

    fn key(self, key: &Expression) -> String {
        match (key.plain(), key) {
            (Some(name), _) if is_name(name) => name.into(),
            (_, Expression::Text(_)) => key.written(self),
            _ if key.literal().is_some_and(|key| key.is_number()) => key.written(self),
            _ => format!("({})", key.written(self)),
        }
    }

    fn text(self, whole: &Expression, pieces: &[Piece]) -> (Level, String) {
        let quoted = |text: &str| quote::playbook(&[Piece::Text(text.into())], self);
        match whole.plain() {
            _ if self == Self::Playbook => (Level::Atom, quote::playbook(pieces, self)),
            Some(text) => (Level::Atom, quoted(text)),
            // `{{ }}` within `{{ }}` would be hard to read.
            None => {
                let part = |piece: &Piece| match piece {
                    Piece::Text(text) => quoted(text),
                    Piece::Value(value) => self.at(Level::Product, value),
                };
                let mut parts: Vec<String> = pieces.iter().map(part).collect();
                parts.resize(parts.len().max(2), "''".into());
                (Level::Concat, parts.join(" ~ "))
            }
        }
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
