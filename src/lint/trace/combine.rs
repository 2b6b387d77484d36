//! Makes facts from other facts.

use std::rc::Rc;

use super::fact::{Fact, MAYBE_EMPTY, Marks, Parts, UNKNOWN};

impl<'a> Fact<'a> {
    /// A value that is this or the other.
    pub fn or(&self, other: &Self) -> Self {
        let parts = match (&self.parts, &other.parts) {
            (Parts::Items(ours), Parts::Items(theirs)) if ours.len() == theirs.len() => {
                Self::list(ours.iter().zip(theirs.iter()).map(|(one, other)| one.or(other)).collect()).parts
            }
            (Parts::Fields(ours), Parts::Fields(theirs)) => {
                let only_theirs = theirs.iter().filter(|(name, _)| self.named(name).is_none());
                let names = ours.iter().chain(only_theirs).map(|(name, _)| name);
                Self::map(
                    names.map(|name| (Rc::clone(name), self.field(name).or(&other.field(name)))).collect(),
                )
                .parts
            }
            (Parts::Values(ours), Parts::Values(theirs)) => ours.or(theirs).holder(Parts::Values).parts,
            _ if self.is_list() || other.is_list() => self.mixed_with(other).parts,
            _ => Parts::Unknown,
        };
        Self {
            texts: vec![],
            truth: self.truth.filter(|_| self.truth == other.truth),
            is_none: self.is_none && other.is_none,
            is_item: self.is_item && other.is_item,
            marks: self.marks.with(other.marks),
            skipped: self.skipped.or(other.skipped),
            parts,
        }
        .with_texts(self.variants().chain(other.variants()).map(Rc::from))
    }

    /// This text, and then the other.
    pub fn followed_by(&self, other: &Self) -> Self {
        let texts =
            self.variants().flat_map(|start| other.variants().map(move |end| [start, end].concat().into()));
        Self::derived([self, other]).with_texts(texts)
    }

    /// `self + other`
    pub fn plus(&self, other: &Self) -> Self {
        let is_number = |fact: &Self| fact.known().any(|text| text.starts_with(|c: char| c.is_ascii_digit()));
        match (&self.parts, &other.parts) {
            (Parts::Items(start), Parts::Items(end)) => Self::list([&**start, &**end].concat()),
            // Two items stand for a list of any length, so that a command's other words keep their order.
            (Parts::Items(start), _) => Self::list([&**start, &[other.item(), other.item()]].concat()),
            (_, Parts::Items(end)) => Self::list([&[self.item(), self.item()], &**end].concat()),
            _ if self.is_list() || other.is_list() => self.mixed_with(other),
            _ if is_number(self) || is_number(other) => Self::derived([self, other]),
            _ => self.followed_by(other),
        }
    }

    /// `self | combine(other)`
    pub fn combined(&self, other: &Self) -> Self {
        let fields =
            |map: &Self| if let Parts::Fields(fields) = &map.parts { fields.to_vec() } else { vec![] };
        let mut all = fields(self);
        all.retain(|(name, _)| other.named(name).is_none());
        if !matches!(other.parts, Parts::Fields(_)) {
            for (_, fact) in &mut all {
                *fact = fact.or(&Self::marked(other.marks));
            }
        }
        all.extend(fields(other));
        Self { marks: self.marks.with(other.marks), ..Self::map(all) }
    }

    fn mixed_with(&self, other: &Self) -> Self {
        let filled = [self, other]
            .into_iter()
            .filter(|list| !matches!(&list.parts, Parts::Items(items) if items.is_empty()));
        Self::any_of(filled.map(Self::item)).holder(Parts::Each)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.parts, Parts::Items(_) | Parts::Each(_))
    }

    fn named(&self, name: &str) -> Option<&Self> {
        let Parts::Fields(fields) = &self.parts else { return None };
        fields.iter().rev().find(|(key, _)| &**key == name).map(|(_, fact)| fact)
    }

    pub fn field(&self, name: &str) -> Self {
        match &self.parts {
            Parts::Values(value) => Self::clone(value),
            _ => self.named(name).cloned().unwrap_or_else(|| Self::marked(self.marks)),
        }
    }

    /// Any one item of a list, or value of a map.
    pub fn value(&self) -> Self {
        match &self.parts {
            Parts::Values(value) => Self::clone(value),
            Parts::Fields(fields) => {
                let any = Self::any_of(fields.iter().map(|(_, fact)| fact.clone()));
                Self { marks: any.marks.with(self.marks), ..any }
            }
            _ => self.item(),
        }
    }

    /// Any one item of a list, or key of a map.
    pub fn item(&self) -> Self {
        match &self.parts {
            Parts::Items(items) => Self::any_of(items.iter().cloned()),
            Parts::Each(item) => Self::clone(item),
            Parts::Fields(fields) => Self::any_of(fields.iter().map(|(name, _)| Self::text(name))),
            Parts::Values(_) => Self { is_item: true, ..Self::default() },
            Parts::Unknown => Self { is_item: true, ..Self::marked(self.marks) },
        }
    }

    /// Changes it, and each of its parts.
    pub fn throughout(&self, change: &impl Fn(&mut Self)) -> Self {
        let inner = |fact: &Self| fact.throughout(change);
        let parts = match &self.parts {
            Parts::Unknown => Parts::Unknown,
            Parts::Items(items) => Parts::Items(items.iter().map(inner).collect()),
            Parts::Each(item) => Parts::Each(inner(item).into()),
            Parts::Values(value) => Parts::Values(inner(value).into()),
            Parts::Fields(fields) => {
                Parts::Fields(fields.iter().map(|(name, fact)| (Rc::clone(name), inner(fact))).collect())
            }
        };
        let mut changed = Self { parts, ..self.clone() };
        change(&mut changed);
        changed
    }

    pub fn with_marks(self, marks: Marks<'a>) -> Self {
        if marks == Marks::default() {
            return self;
        }
        self.throughout(&|fact| fact.marks = fact.marks.with(marks))
    }

    /// The same for every host, as the value of a play or of `once` is.
    pub fn shared(&self) -> Self {
        self.throughout(&|fact| fact.marks.per_host = None)
    }

    /// Once the playbook has seen to it that it is not empty.
    pub fn filled(self) -> Self {
        if self.marks.empty.is_none() {
            return self;
        }
        self.throughout(&|fact| {
            let fill = |text: &Rc<str>| match text.trim_matches('/') {
                "" => UNKNOWN.into(),
                _ => text.replace(MAYBE_EMPTY, UNKNOWN).into(),
            };
            fact.texts = fact.texts.iter().map(fill).collect();
            fact.marks.empty = None;
        })
    }
}
