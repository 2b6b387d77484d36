//! A call's arguments, bound to a signature's names.

use minijinja::value::Kwargs;

use super::data::{self, MAX_ITEMS, Outcome};
use super::table::{Row, Signature, suggesting};
use crate::value::{self, Value};

pub type Run = fn(&Args) -> Outcome;
pub type Test = fn(&Args) -> Outcome<bool>;
pub type Rows = &'static [Row<Run>];

/// Lets one built-in call another by its name, as `map` and `select` do.
pub struct Builtins {
    pub apply_filter: fn(&str, &[Value]) -> Outcome,
    pub perform_test: fn(&str, &[Value]) -> Outcome<bool>,
    pub call_method: fn(&Value, &str, &[Value]) -> Outcome,
    /// These two fail if there is none of that name.
    pub require_filter: fn(&str) -> Outcome<()>,
    pub require_test: fn(&str) -> Outcome<()>,
}

pub struct Args {
    /// What is filtered or tested, or the receiver of a method.
    pub subject: Value,
    pub rest: Vec<Value>,
    pub options: Vec<(String, Value)>,
    pub builtins: &'static Builtins,
    bound: Vec<Bound>,
}

struct Bound {
    name: &'static str,
    value: Value,
    given: bool,
}

impl Args {
    pub fn bind(
        signature: &Signature,
        subject: &Value,
        args: &[Value],
        builtins: &'static Builtins,
    ) -> Outcome<Self> {
        let (positional, keywords) = match args {
            [positional @ .., last] if last.is_kwargs() => {
                (positional, value::entries(last).unwrap_or_default())
            }
            _ => (args, Vec::new()),
        };
        let parameters = &signature.parameters;
        let (named, rest) =
            positional.split_at(signature.rest_after.unwrap_or(parameters.len()).min(positional.len()));
        if !rest.is_empty() && signature.rest_after.is_none() {
            return Err(format!(
                "too many arguments; it takes {}",
                Some(signature.text).filter(|text| !text.is_empty()).unwrap_or("none")
            ));
        }
        let mut slots: Vec<_> = named.iter().cloned().map(Some).collect();
        slots.resize(parameters.len(), None);
        let mut options = Vec::new();
        for (keyword, value) in keywords {
            let keyword = keyword.to_string();
            match parameters.iter().position(|(name, _)| *name == keyword) {
                Some(index) if slots[index].is_some() => return Err(format!("`{keyword}` is given twice")),
                Some(index) => slots[index] = Some(value),
                None if signature.takes_options => options.push((keyword, value)),
                None => {
                    let known = parameters.iter().map(|(name, _)| name);
                    return Err(suggesting(&format!("there is no argument `{keyword}`"), &keyword, known));
                }
            }
        }
        let bound = parameters.iter().zip(slots).map(|((name, default), slot)| {
            let given = slot.is_some();
            let value = slot.or_else(|| default.clone()).ok_or_else(|| format!("`{name}` is required"))?;
            Ok(Bound { name, value, given })
        });
        Ok(Self {
            subject: subject.clone(),
            rest: rest.to_vec(),
            options,
            builtins,
            bound: bound.collect::<Outcome<_>>()?,
        })
    }

    /// Arguments for another built-in: `positional`, then this call's options.
    pub fn forward(&self, positional: &[Value]) -> Vec<Value> {
        let options =
            (!self.options.is_empty()).then(|| self.options.iter().cloned().collect::<Kwargs>().into());
        positional.iter().cloned().chain(options).collect()
    }

    /// The subject as text, whatever it is, as in Jinja.
    pub fn string(&self) -> Outcome<String> {
        data::text(&self.subject)
    }

    pub fn items(&self) -> Outcome<Vec<Value>> {
        data::iterate(&self.subject)
    }

    /// `None` if the argument is `none`.
    pub fn optional(&self, name: &str) -> Option<&Value> {
        self.slot(name).map(|bound| &bound.value).filter(|value| !value.is_none())
    }

    /// `None` if the caller left it out, for an argument where `none` means something.
    pub fn given(&self, name: &str) -> Option<&Value> {
        self.slot(name).filter(|bound| bound.given).map(|bound| &bound.value)
    }

    pub fn value(&self, name: &str) -> Value {
        self.optional(name).cloned().into()
    }

    pub fn text(&self, name: &str) -> Outcome<String> {
        data::text(&self.value(name))
    }

    pub fn optional_text(&self, name: &str) -> Outcome<Option<String>> {
        self.optional(name).map(data::text).transpose()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.value(name).is_true()
    }

    pub fn integer(&self, name: &str) -> Outcome<i64> {
        data::integer(&self.value(name)).map_err(|error| format!("`{name}`: {error}"))
    }

    /// A width or a number of items. Less than none is none.
    pub fn size(&self, name: &str) -> Outcome<usize> {
        let size = usize::try_from(self.integer(name)?).unwrap_or(0);
        if size > MAX_ITEMS {
            return Err(format!("`{name}` is over the limit of {MAX_ITEMS}"));
        }
        Ok(size)
    }

    /// A most, where `none` or a negative number means that there is none.
    pub fn limit(&self, name: &str) -> Outcome<usize> {
        let given = self.optional(name).map(|_| self.integer(name)).transpose()?;
        Ok(given.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX))
    }

    /// What the argument's word stands for.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Outcome<T> {
        let word = self.text(name)?;
        choices.iter().find(|(choice, _)| *choice == word).map(|(_, meaning)| *meaning).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(choice, _)| *choice).collect();
            format!("`{name}` cannot be `{word}`; use one of: {}", words.join(", "))
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.bound.iter().map(|bound| bound.name)
    }

    fn slot(&self, name: &str) -> Option<&Bound> {
        self.bound.iter().find(|bound| bound.name == name)
    }
}
