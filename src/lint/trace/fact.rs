//! What is known of a value before the run.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use minijinja::value::ValueKind;

use crate::diag::Span;
use crate::graph::{Node, NodeId};
use crate::value::{Unknown, Value};

/// In a text, stands for a part that is not known.
pub const UNKNOWN: &str = "\u{fdd0}";
/// The same for a part that could well be empty.
pub const MAYBE_EMPTY: &str = "\u{fdd1}";

// These keep a fact small, whatever a playbook builds from others.
const MOST_TEXTS: usize = 32;
const LONGEST_TEXT: usize = 2048;
const MOST_PARTS: usize = 200;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Fact<'a> {
    /// What it may be, as text. None are listed if nothing is known.
    pub texts: Vec<Rc<str>>,
    /// Set if it is surely this boolean.
    pub truth: Option<bool>,
    /// It is surely `none`.
    pub is_none: bool,
    /// It is one item of a list of which nothing is known.
    pub is_item: bool,
    pub marks: Marks<'a>,
    pub skipped: Option<NotCompared<Skip<'a>>>,
    pub parts: Parts<'a>,
}

/// Where a value, or any part of it, came from.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Marks<'a> {
    /// A host chose its text.
    pub from_host: Option<NotCompared<&'a Span>>,
    /// It differs from one host of the play to the next.
    pub per_host: Option<NotCompared<&'a Span>>,
    pub secret: Option<NotCompared<&'a Span>>,
    pub empty: Option<NotCompared<&'a Span>>,
    /// It differs from one pass of this loop to the next.
    pub per_pass: Option<NodeId>,
}

/// A node that may not have run.
#[derive(Clone, Copy)]
pub struct Skip<'a> {
    pub node: &'a Node,
    /// The last call whose value it was.
    pub call: Option<&'a Node>,
}

/// A detail that does not tell two facts apart, so that calls which differ only in it are traced once.
#[derive(Clone, Copy)]
pub struct NotCompared<T>(pub T);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Parts<'a> {
    #[default]
    Unknown,
    /// A list of just these.
    Items(Rc<[Fact<'a>]>),
    /// A list of any number like this.
    Each(Rc<Fact<'a>>),
    /// A map with at least these.
    Fields(Rc<[(Rc<str>, Fact<'a>)]>),
    /// A map from hosts to values like this.
    Values(Rc<Fact<'a>>),
}

impl<T> PartialEq for NotCompared<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for NotCompared<T> {}

impl<T> Hash for NotCompared<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Marks<'_> {
    pub fn with(self, other: Self) -> Self {
        Self {
            from_host: self.from_host.or(other.from_host),
            per_host: self.per_host.or(other.per_host),
            secret: self.secret.or(other.secret),
            empty: self.empty.or(other.empty),
            per_pass: self.per_pass.or(other.per_pass),
        }
    }
}

impl<'a> Fact<'a> {
    pub fn marked(marks: Marks<'a>) -> Self {
        Self { marks, ..Self::default() }
    }

    /// Computed from these in a way that is not followed.
    pub fn derived<'f>(operands: impl IntoIterator<Item = &'f Self>) -> Self
    where
        'a: 'f,
    {
        Self::marked(operands.into_iter().fold(Marks::default(), |marks, fact| marks.with(fact.marks)))
    }

    pub fn text(text: &str) -> Self {
        Self::default().with_texts([text.into()])
    }

    pub fn maybe_empty(cause: &'a Span) -> Self {
        Self {
            marks: Marks { empty: Some(NotCompared(cause)), ..Marks::default() },
            ..Self::text(MAYBE_EMPTY)
        }
    }

    pub fn literal(value: &Value, span: &'a Span) -> Self {
        match value.kind() {
            _ if Unknown::is(value) => Self::default(),
            ValueKind::None => Self { is_none: true, ..Self::default() },
            ValueKind::Bool => Self { truth: Some(value.is_true()), ..Self::default() },
            _ if value.as_str() == Some("") => Self { texts: vec!["".into()], ..Self::maybe_empty(span) },
            _ => Self::text(&value.to_string()),
        }
    }

    pub fn list(items: Vec<Self>) -> Self {
        if items.iter().map(Self::size).sum::<usize>() > MOST_PARTS {
            return Self::any_of(items).holder(Parts::Each);
        }
        let marks = Self::derived(&items).marks;
        Self { marks, parts: Parts::Items(items.into()), ..Self::default() }
    }

    pub fn map(fields: Vec<(Rc<str>, Self)>) -> Self {
        let whole = Self::derived(fields.iter().map(|(_, fact)| fact));
        Self { parts: Parts::Fields(fields.into()), ..whole }.bounded()
    }

    /// A list or map of any number of these.
    pub fn holder(self, parts: fn(Rc<Self>) -> Parts<'a>) -> Self {
        Self { marks: self.marks, parts: parts(self.into()), ..Self::default() }.bounded()
    }

    pub fn any_of(facts: impl IntoIterator<Item = Self>) -> Self {
        facts.into_iter().reduce(|one, other| one.or(&other)).unwrap_or_default()
    }

    fn bounded(self) -> Self {
        if self.size() > MOST_PARTS { Self { parts: Parts::Unknown, ..self } } else { self }
    }

    fn size(&self) -> usize {
        1 + match &self.parts {
            Parts::Unknown => 0,
            Parts::Items(items) => items.iter().map(Self::size).sum(),
            Parts::Each(item) | Parts::Values(item) => item.size(),
            Parts::Fields(fields) => fields.iter().map(|(_, fact)| fact.size()).sum(),
        }
    }

    pub(super) fn with_texts(mut self, texts: impl IntoIterator<Item = Rc<str>>) -> Self {
        self.texts = vec![];
        for text in texts {
            let is_too_much = text.len() > LONGEST_TEXT || self.texts.len() >= MOST_TEXTS;
            let text = if is_too_much { UNKNOWN.into() } else { text };
            if !self.texts.contains(&text) {
                self.texts.push(text);
            }
            if self.texts.len() > MOST_TEXTS {
                break;
            }
        }
        if matches!(self.texts.as_slice(), [only] if &**only == UNKNOWN) {
            self.texts.clear();
        }
        self
    }

    /// Never none: a value of which nothing is known has the text [`UNKNOWN`].
    pub fn variants(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(|text| &**text).chain(self.texts.is_empty().then_some(UNKNOWN))
    }

    /// The texts that it may be, of those that are known in full.
    pub fn known(&self) -> impl Iterator<Item = &str> {
        self.variants().filter(|text| !text.contains(UNKNOWN) && !text.contains(MAYBE_EMPTY))
    }

    pub fn certain(&self) -> Option<&str> {
        self.known().next().filter(|_| self.texts.len() == 1)
    }

    pub fn may_be(&self, words: &[&str]) -> bool {
        self.variants().any(|text| words.contains(&text))
    }
}
