//! What is known of a value before the run. It decides where a conversion or `| raw` is needed.

use std::mem::discriminant;

use super::expression::Applied;
use super::{Expression, Form};
use crate::schema::{Field, Module, Type};

#[derive(Debug, Clone, Default)]
pub enum Holds {
    #[default]
    Unknown,
    /// It may well be `none`.
    Optional,
    Bool,
    Number,
    /// Text that a shell would read as one word, and as itself.
    Word,
    /// Text with blanks or a shell's syntax in it.
    Line,
    Text,
    /// The name of a variable: one of these of the playbook's, or one in `host.vars`.
    Variable(Vec<String>),
    Map,
    /// A map whose keys are known.
    Record(Vec<(String, Holds)>),
    List(Box<Holds>),
    Result(&'static Module),
    /// A registered loop: the list of its passes' results.
    Passes(Box<Holds>),
    /// `groups`.
    Groups,
    /// `hostvars`, which has become `inventory`.
    Hosts,
    /// One of `hostvars`, which has become one of `inventory`.
    Host,
    /// `ansible_facts`.
    Facts,
}

impl Holds {
    pub fn list(item: Self) -> Self {
        Self::List(item.into())
    }

    pub fn of_text(text: &str) -> Self {
        let is_plain = |letter: char| letter.is_alphanumeric() || "_-./:=@%+,".contains(letter);
        match text {
            "" => Self::Text,
            _ if text.chars().all(is_plain) => Self::Word,
            _ => Self::Line,
        }
    }

    pub(super) fn of_type(kind: Type) -> Self {
        match kind {
            Type::Bool => Self::Bool,
            Type::Int | Type::Float => Self::Number,
            Type::Path | Type::Mode | Type::Choice(_) => Self::Word,
            Type::String | Type::Text => Self::Text,
            Type::List(item) => Self::list(Self::of_type(*item)),
            Type::Map(_) => Self::Map,
            Type::Record(fields) => {
                let entry = |field: &Field| (field.name.to_owned(), Self::of_type(field.kind));
                Self::Record(fields.iter().map(entry).collect())
            }
            _ => Self::Unknown,
        }
    }

    /// What a loop over it binds.
    pub fn item(&self) -> Self {
        match self {
            Self::List(item) | Self::Passes(item) => (**item).clone(),
            Self::Groups | Self::Hosts => Self::Word,
            _ => Self::Unknown,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Word | Self::Line | Self::Text | Self::Variable(_))
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::Map | Self::Record(_) | Self::List(_) | Self::Passes(_))
    }

    /// What a value holds that is one or the other.
    pub fn or(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::List(one), Self::List(other)) => Self::list(one.or(other)),
            (Self::Record(one), Self::Record(other)) => {
                let mut fields = one.clone();
                for (name, holds) in other {
                    match fields.iter_mut().find(|(known, _)| known == name) {
                        Some((_, known)) => *known = known.or(holds),
                        None => fields.push((name.clone(), holds.clone())),
                    }
                }
                Self::Record(fields)
            }
            (Self::Result(one), Self::Result(other)) if one.name != other.name => Self::Unknown,
            (Self::Variable(one), Self::Variable(other)) if one != other => Self::Text,
            _ if discriminant(self) == discriminant(other) => self.clone(),
            (Self::Optional, _) | (_, Self::Optional) => Self::Optional,
            (Self::Line, text) | (text, Self::Line) if text.is_text() => Self::Line,
            _ if self.is_text() && other.is_text() => Self::Text,
            (Self::Map | Self::Record(_), Self::Map | Self::Record(_)) => Self::Map,
            _ => Self::Unknown,
        }
    }

    /// What texts hold once they are joined.
    pub(super) fn joined<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        parts.into_iter().fold(Self::Word, |sofar, part| match part {
            Self::Word | Self::Line => sofar.or(part),
            Self::Number | Self::Bool => sofar,
            _ => sofar.or(&Self::Text),
        })
    }
}

impl Expression {
    /// Whether it is one word to a shell: by what it holds or, failing that, by what it is called.
    pub fn is_word(&self) -> bool {
        const WORDS: [&str; 32] = [
            "addr",
            "address",
            "arch",
            "bin",
            "conf",
            "config",
            "dest",
            "device",
            "dir",
            "directory",
            "domain",
            "file",
            "filename",
            "fqdn",
            "group",
            "host",
            "hostname",
            "id",
            "iface",
            "image",
            "interface",
            "ip",
            "name",
            "namespace",
            "password",
            "path",
            "port",
            "src",
            "token",
            "url",
            "user",
            "version",
        ];
        let called = |name: &str| name.rsplit(['_', '.']).next().is_some_and(|last| WORDS.contains(&last));
        match (&self.holds, &self.form) {
            (Holds::Word | Holds::Variable(_) | Holds::Number | Holds::Bool, _) => true,
            (Holds::Unknown | Holds::Text, Form::Name(name)) => called(name),
            (Holds::Unknown | Holds::Text, Form::Member(parts)) => parts[1].plain().is_some_and(called),
            (_, Form::Choice(parts)) => parts[1].is_word() && parts[2].is_word(),
            (_, Form::Applied(Applied::Filter, subject, name, arguments)) => match name.as_str() {
                "default" | "d" => {
                    subject.is_word() && arguments.first().is_some_and(|(_, value)| value.is_word())
                }
                "lower" | "upper" | "trim" | "string" | "basename" | "dirname" | "ipwrap" => {
                    subject.is_word()
                }
                _ => false,
            },
            _ => false,
        }
    }
}
