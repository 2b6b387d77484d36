//! Makes real booleans of what Ansible takes for true or false.

use super::expression::Applied;
use super::{Expression, Form, Holds};

impl Expression {
    pub fn and(self, other: Self) -> Self {
        match other.form {
            // `a and b and c` needs no brackets, whichever way it was grouped.
            Form::Binary("and", sides) => {
                let [left, right] = *sides;
                self.and(left).and(right)
            }
            _ => self.binary("and", other),
        }
    }

    pub fn negated(self) -> Self {
        match self.form {
            Form::Not(operand) if matches!(operand.holds, Holds::Bool) => *operand,
            Form::Literal(value) => Self::boolean(!value.is_true()),
            Form::Binary("==", sides) => Form::Binary("!=", sides).holding(Holds::Bool),
            Form::Binary("!=", sides) => Form::Binary("==", sides).holding(Holds::Bool),
            _ => Form::Not(self.into()).holding(Holds::Bool),
        }
    }

    /// Whether it is true as Python judges: not false, zero, empty or `none`.
    pub fn truth(self) -> Self {
        if let Some(value) = self.literal() {
            return Self::boolean(value.is_true());
        }
        match (self.form, self.holds) {
            (form, Holds::Bool) => form.holding(Holds::Bool),
            (Form::Binary(operator @ ("and" | "or"), sides), _) => {
                let [left, right] = *sides;
                left.truth().binary(operator, right.truth())
            }
            (Form::Choice(parts), _) => {
                let [condition, then, otherwise] = *parts;
                Self::choice(condition, then.truth(), otherwise.truth())
            }
            (form, holds) => {
                let is_count =
                    matches!(&form, Form::Applied(_, _, name, _) if name == "length" || name == "count");
                match form.holding(holds) {
                    count if is_count => count.binary(">", Self::integer(0)),
                    number if matches!(number.holds, Holds::Number) => number.binary("!=", Self::integer(0)),
                    text if text.holds.is_text() => text.binary("!=", Self::string("")),
                    other => other.test("truthy", vec![]),
                }
            }
        }
    }

    /// As Ansible reads a boolean argument, where `"no"` is false.
    pub fn into_flag(self) -> Self {
        self.each_outcome(&|value| match value.literal() {
            Some(word) if !word.is_none() => Self::boolean(matches!(
                word.to_string().trim().to_lowercase().as_str(),
                "yes" | "y" | "true" | "t" | "on" | "1" | "1.0"
            )),
            _ if matches!(value.holds, Holds::Bool) => value,
            _ => value.filter("bool", vec![]),
        })
    }

    /// Left out where it is undefined.
    pub fn or_omit(self) -> Self {
        self.filter("default", vec![Self::name("omit", Holds::Unknown)])
    }

    /// The subject, if this is what [`Self::or_omit`] gives.
    pub fn without_omit(&self) -> Option<&Self> {
        let Form::Applied(Applied::Filter, subject, name, arguments) = &self.form else { return None };
        let is_omit = matches!(arguments.as_slice(), [(None, fallback)] if fallback.is_named("omit"));
        (is_omit && matches!(name.as_str(), "default" | "d")).then_some(subject)
    }

    /// Converts whichever value it gives, and leaves an `omit` as it is.
    pub fn each_outcome(self, convert: &dyn Fn(Self) -> Self) -> Self {
        let may_omit = |arguments: &[(_, Self)]| arguments.iter().any(|(_, value)| value.is_named("omit"));
        match self.form {
            Form::Name(ref name) if name == "omit" => self,
            Form::Choice(parts) => {
                let [condition, then, otherwise] = *parts;
                Self::choice(condition, then.each_outcome(convert), otherwise.each_outcome(convert))
            }
            Form::Applied(Applied::Filter, subject, name, arguments) if name == "ternary" => {
                let arguments =
                    arguments.into_iter().map(|(name, value)| (name, value.each_outcome(convert)));
                subject.applied(Applied::Filter, &name, arguments.collect())
            }
            Form::Applied(Applied::Filter, subject, name, arguments) if may_omit(&arguments) => {
                subject.each_outcome(convert).applied(Applied::Filter, &name, arguments)
            }
            _ => convert(self),
        }
    }
}
