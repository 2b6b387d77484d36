//! What is known of a value before the run: every form that it could take.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use super::{Kind, Place};
use crate::value::Value;

/// A larger or deeper shape is forgotten, so that each operation on shapes has a bounded cost.
const MAX_SIZE: usize = 4096;
const MAX_DEPTH: usize = 32;
const LONGEST_LITERAL: usize = 256;
/// How many literals of one kind, or items of a list, are told apart.
pub(super) const MOST_DISTINCT: usize = 16;

/// The default is unknown. A shape with no forms is that of a value which is never computed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    forms: Option<Arc<Forms>>,
    secret: bool,
}

#[derive(Debug, PartialEq, Eq)]
struct Forms {
    hash: u64,
    size: usize,
    depth: usize,
    all: Vec<Form>,
}

impl Hash for Forms {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// With its value, if that is known.
    Scalar(Kind, Option<Value>),
    /// Any item, and each item in turn if the length is known.
    List(Shape, Option<Vec<Shape>>),
    Map(Record),
    /// With what `await` gives.
    Job(Shape),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Record {
    /// The keys that it may have, each with its documentation.
    pub fields: BTreeMap<String, (Shape, &'static str)>,
    /// The keys and values of its other entries, if it may have others.
    pub rest: Option<(Shape, Shape)>,
    pub origin: Origin,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// Made by the playbook, whose author may add a key at any time.
    #[default]
    Written,
    /// Built in, or part of a result.
    Fixed,
    /// The flags of a step that was skipped, or of a block with no step.
    Flags,
    Result(&'static str),
    /// Of a record type. It may have other fields, which only a guard may ask for.
    Declared,
    Groups,
    Inventory,
    /// The value of the play whose label stands here.
    Play(Place),
}

impl From<Kind> for Shape {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Unknown => Self::UNKNOWN,
            Kind::None => Form::Scalar(kind, Some(().into())).into(),
            Kind::List => Self::list(Self::UNKNOWN),
            Kind::Map => Self::map(Self::UNKNOWN, Self::UNKNOWN, Origin::Written),
            Kind::Job => Form::Job(Self::UNKNOWN).into(),
            _ => Form::Scalar(kind, None).into(),
        }
    }
}

impl From<Form> for Shape {
    fn from(form: Form) -> Self {
        Self::of_forms(vec![form])
    }
}

impl From<Record> for Shape {
    fn from(record: Record) -> Self {
        Form::Map(record).into()
    }
}

impl Shape {
    pub(super) const UNKNOWN: Self = Self { forms: None, secret: false };

    /// No two of the forms may overlap.
    pub(super) fn of_forms(all: Vec<Form>) -> Self {
        let (mut size, mut depth) = (all.len(), 0);
        for part in all.iter().flat_map(Form::parts) {
            size += part.forms.as_ref().map_or(1, |forms| forms.size);
            depth = depth.max(part.forms.as_ref().map_or(0, |forms| forms.depth) + 1);
        }
        if size > MAX_SIZE || depth > MAX_DEPTH {
            return Self::UNKNOWN;
        }
        let hash = foldhash::quality::FixedState::default().hash_one(&all);
        Self { forms: Some(Arc::new(Forms { hash, size, depth, all })), secret: false }
    }

    pub(super) fn never() -> Self {
        Self::of_forms(vec![])
    }

    /// Exact for a scalar; of a list or a map, only the kind.
    pub(super) fn of_value(value: &Value) -> Self {
        let kind = Kind::of(value);
        let is_short = value.as_str().is_some_and(|text| text.len() <= LONGEST_LITERAL);
        if is_short || matches!(kind, Kind::Bool | Kind::Int | Kind::Float) {
            Form::Scalar(kind, Some(value.clone())).into()
        } else {
            kind.into()
        }
    }

    pub(super) fn of_truth(truth: Option<bool>) -> Self {
        Form::Scalar(Kind::Bool, truth.map(Value::from)).into()
    }

    pub(super) fn list(item: Self) -> Self {
        Form::List(item, None).into()
    }

    pub(super) fn tuple(items: Vec<Self>) -> Self {
        let item = Self::union(items.iter().cloned());
        Form::List(item, Some(items).filter(|items| (1..=MOST_DISTINCT).contains(&items.len()))).into()
    }

    pub(super) fn map(key: Self, value: Self, origin: Origin) -> Self {
        Record { rest: Some((key, value)), origin, ..Record::default() }.into()
    }

    pub(super) fn record<K: Into<String>>(
        origin: Origin,
        fields: impl IntoIterator<Item = (K, Self)>,
    ) -> Self {
        let fields = fields.into_iter().map(|(name, shape)| (name.into(), (shape, ""))).collect();
        Record { fields, rest: None, origin }.into()
    }

    /// `None` if it is unknown.
    pub(super) fn forms(&self) -> Option<&[Form]> {
        self.forms.as_ref().map(|forms| forms.all.as_slice())
    }

    pub(super) fn is_never(&self) -> bool {
        self.forms().is_some_and(<[Form]>::is_empty)
    }

    /// Whether it is surely computed from a secret.
    pub fn is_secret(&self) -> bool {
        self.secret
    }

    /// A secret's text is forgotten, so that no message can quote it.
    pub(super) fn secret_if(self, secret: bool) -> Self {
        if !secret || self.secret {
            return self;
        }
        let vague = self
            .each(|form| if form.kind() == Kind::String { Kind::String.into() } else { form.clone().into() });
        Self { secret, ..vague }
    }

    /// Whether it is known, may be computed, and has only forms that pass.
    pub(super) fn is_all(&self, test: impl Fn(&Form) -> bool) -> bool {
        self.forms().is_some_and(|forms| !forms.is_empty() && forms.iter().all(test))
    }

    pub(super) fn may_be(&self, kind: Kind) -> bool {
        self.forms().is_none_or(|forms| forms.iter().any(|form| form.kind() == kind))
    }

    pub(super) fn keep(&self, test: impl Fn(&Form) -> bool) -> Self {
        match self.forms() {
            Some(forms) if !forms.iter().all(&test) => {
                Self::of_forms(forms.iter().filter(|form| test(form)).cloned().collect())
                    .secret_if(self.secret)
            }
            _ => self.clone(),
        }
    }

    /// The union of what each form gives.
    pub(super) fn each(&self, convert: impl FnMut(&Form) -> Self) -> Self {
        self.forms()
            .map_or(Self::UNKNOWN, |forms| Self::union(forms.iter().map(convert)))
            .secret_if(self.secret)
    }

    pub(super) fn as_record(&self) -> Option<&Record> {
        self.forms()?.iter().find_map(|form| if let Form::Map(record) = form { Some(record) } else { None })
    }
}

impl Form {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Scalar(kind, _) => *kind,
            Self::List(..) => Kind::List,
            Self::Map(_) => Kind::Map,
            Self::Job(_) => Kind::Job,
        }
    }

    /// Whether it leaves an optional argument out.
    pub fn is_nothing(&self) -> bool {
        matches!(self.kind(), Kind::None | Kind::Omit)
    }

    fn parts(&self) -> Vec<&Shape> {
        match self {
            Self::Scalar(..) => vec![],
            Self::List(item, each) => each.iter().flatten().chain([item]).collect(),
            Self::Map(Record { fields, rest, .. }) => {
                let rest = rest.iter().flat_map(|(key, value)| [key, value]);
                fields.values().map(|(shape, _)| shape).chain(rest).collect()
            }
            Self::Job(value) => vec![value],
        }
    }
}
