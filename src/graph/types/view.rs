//! A shape as messages, warnings and the editor see it.

use std::fmt;

use super::Kind;
use super::shape::{Form, Origin, Shape};
use crate::schema::{self, Module};

impl Shape {
    /// Unknown if it may be of several kinds, but for `none` and `omit`.
    pub fn kind(&self) -> Kind {
        let forms = self.forms().unwrap_or_default();
        let mut kinds = forms.iter().filter(|form| !form.is_nothing()).map(Form::kind);
        match kinds.next() {
            Some(kind) if kinds.all(|other| other == kind) => kind,
            Some(_) => Kind::Unknown,
            None => forms.first().map_or(Kind::Unknown, Form::kind),
        }
    }

    /// The module whose result it is.
    pub fn module(&self) -> Option<&'static Module> {
        if let Origin::Result(name) = self.as_record()?.origin { schema::module(name) } else { None }
    }

    /// What may follow a dot, each with its documentation.
    pub fn fields(&self) -> Vec<(String, Self, &'static str)> {
        let of_form = |form: &Form| -> Vec<_> {
            match form {
                Form::Map(record) => record
                    .fields
                    .iter()
                    .map(|(name, (shape, doc))| (name.clone(), shape.clone(), *doc))
                    .collect(),
                _ => form.kind().parts().iter().map(|name| ((*name).into(), Kind::part(name), "")).collect(),
            }
        };
        self.forms().unwrap_or_default().iter().flat_map(of_form).collect()
    }

    /// Any item of a list, or value of a map.
    pub fn item(&self) -> Self {
        self.each(|form| match form {
            Form::List(item, _) => item.clone(),
            Form::Map(record) => record.values(),
            _ => Self::never(),
        })
    }

    /// What a filter sees when it goes through it: items, keys or characters.
    pub(super) fn iterated(&self) -> Self {
        self.each(|form| match form {
            Form::List(item, _) => item.clone(),
            Form::Map(record) => record.keys(),
            Form::Scalar(Kind::String, _) => Kind::String.into(),
            _ => Self::never(),
        })
    }

    /// The name of its most specific kind, with an article.
    pub(super) fn describe(&self) -> String {
        self.refusal(|form| Some(form.kind().describe().into())).unwrap_or_default()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Vec::new();
        for form in self.forms().unwrap_or_default() {
            let name = match form {
                Form::List(item, _) if item.kind() != Kind::Unknown => format!("list of {item}"),
                Form::Map(record) if let Origin::Result(module) = record.origin => {
                    format!("result of {module}")
                }
                _ => form.kind().describe().rsplit(' ').next().unwrap_or_default().to_owned(),
            };
            if !names.contains(&name) {
                names.push(name);
            }
        }
        match (self.is_secret(), names.join(" or ").as_str()) {
            (true, "") => f.write_str("secret"),
            (true, names) => write!(f, "secret {names}"),
            (false, "") => f.write_str("any"),
            (false, names) => f.write_str(names),
        }
    }
}
