//! Shapes against the types that parameters, fields and `->` declare.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::checker::{Checker, Mode};
use super::finding::Finding;
use super::shape::{Form, Origin, Record};
use super::terms::written_value;
use super::{Kind, Shape};
use crate::diag::Diagnostic;
use crate::expr::{Term, TermKind};
use crate::graph::{Block, NodeKind, Parameter, Routine};
use crate::value::{Declared, RecordType};

/// Each keeps its type, so that no other can have its address.
type Conversions = HashMap<(Shape, *const RecordType), (Arc<RecordType>, Result<Shape, String>)>;

thread_local! {
    /// A library passes the same few large records from call to call.
    static CONVERSIONS: RefCell<Conversions> = RefCell::default();
}

/// For the end of a check.
pub(super) fn forget_conversions() {
    CONVERSIONS.take();
}

fn remembered(
    from: &Shape,
    to: &Arc<RecordType>,
    convert: impl FnOnce() -> Result<Shape, String>,
) -> Result<Shape, String> {
    let key = (from.clone(), Arc::as_ptr(to));
    CONVERSIONS.with_borrow(|known| Some(known.get(&key)?.1.clone())).unwrap_or_else(|| {
        let converted = convert();
        CONVERSIONS.with_borrow_mut(|known| known.insert(key, (Arc::clone(to), converted.clone())));
        converted
    })
}

impl Shape {
    /// Whatever an input or a parameter could be given.
    pub(super) fn declared(parameter: &Parameter) -> Self {
        Self::of_type(&parameter.effective_kind())
    }

    fn of_type(kind: &Declared) -> Self {
        match kind {
            Declared::String => Kind::String.into(),
            Declared::Int => Kind::Int.into(),
            Declared::Float => Kind::Float.into(),
            Declared::Bool => Kind::Bool.into(),
            Declared::List => Kind::List.into(),
            Declared::Map => Kind::Map.into(),
            Declared::Duration => Kind::Duration.into(),
            Declared::Version => Kind::Version.into(),
            Declared::Secret => Self::UNKNOWN.secret_if(true),
            Declared::Any => Self::UNKNOWN,
            Declared::ListOf(item) => Self::list(Self::of_type(item)),
            Declared::MapOf(item) => Self::map(Self::UNKNOWN, Self::of_type(item), Origin::Written),
            Declared::Record(record) => {
                let fields = record.fields.iter().map(|field| (&field.name, Self::of_type(&field.kind)));
                remembered(&Self::UNKNOWN, record, || Ok(Self::record(Origin::Declared, fields)))
                    .unwrap_or_default()
            }
            Declared::Optional(inner) => {
                Self::of_type(inner).or_none().secret_if(**inner == Declared::Secret)
            }
        }
    }

    /// What it becomes as that type. It is an error if none of its forms can.
    pub(super) fn converted(&self, kind: &Declared) -> Result<Self, String> {
        // Converting a value to `secret` would have its text masked everywhere.
        if matches!(kind.required(), Declared::Any | Declared::Secret) {
            let shape = if self.may_be(Kind::Omit) { Self::UNKNOWN } else { self.clone() };
            return Ok(shape.secret_if(*kind.required() == Declared::Secret));
        }
        let Some(forms) = self.forms() else { return Ok(Self::of_type(kind).secret_if(self.is_secret())) };
        match kind.required() {
            Declared::Record(record) if !self.may_be(Kind::None) && !self.may_be(Kind::Omit) => {
                remembered(self, record, || self.forms_converted(forms, kind))
            }
            _ => self.forms_converted(forms, kind),
        }
    }

    fn forms_converted(&self, forms: &[Form], kind: &Declared) -> Result<Self, String> {
        let each: Vec<_> = forms.iter().map(|form| form.converted(kind)).collect();
        if each.iter().all(Result::is_err) {
            let telling = forms.iter().position(|form| !form.is_nothing()).unwrap_or(0);
            return each.into_iter().nth(telling).unwrap_or_else(|| Ok(Self::never()));
        }
        Ok(Self::union(each.into_iter().flatten()).secret_if(self.is_secret()))
    }
}

impl Form {
    fn converted(&self, kind: &Declared) -> Result<Shape, String> {
        let part =
            |name: &str, shape: &Shape, kind| shape.converted(kind).map_err(|why| format!("{name}: {why}"));
        Ok(match (kind.required(), self) {
            (_, Self::Scalar(Kind::Omit, _)) => Shape::of_type(kind),
            (Declared::ListOf(kind), Self::List(_, Some(items))) => {
                let items =
                    items.iter().enumerate().map(|(index, item)| part(&format!("item {index}"), item, kind));
                Shape::tuple(items.collect::<Result<_, _>>()?)
            }
            (Declared::ListOf(kind), Self::List(item, None)) => Shape::list(part("an item", item, kind)?),
            (Declared::MapOf(kind), Self::Map(record)) => {
                let mut record = record.clone();
                for (name, (shape, _)) in &mut record.fields {
                    *shape = part(&format!("`{name}`"), shape, kind)?;
                }
                if let Some((_, shape)) = &mut record.rest {
                    *shape = part("a value", shape, kind)?;
                }
                record.into()
            }
            (Declared::Record(declared), Self::Map(record)) => record.converted(declared)?.into(),
            _ => match (kind.fit(&self.witness())?, self) {
                (fitted, Self::Scalar(_, Some(_))) => Shape::of_value(&fitted),
                (fitted, Self::Scalar(..)) => Kind::of(&fitted).into(),
                _ => self.clone().into(),
            },
        })
    }
}

impl Record {
    fn converted(&self, declared: &RecordType) -> Result<Self, String> {
        let origin = if let Origin::Result(_) = self.origin { self.origin } else { Origin::Declared };
        let mut record = Self { fields: self.fields.clone(), rest: None, origin };
        for field in &declared.fields {
            let given = self.get(&field.name).filter(|shape| !shape.is_never());
            let shape = match (given.map(|shape| shape.converted(&field.kind)), &field.default) {
                (None, None) => return Err(declared.missing_field(field)),
                (Some(Err(why)), default) if default.is_none() || self.fields.contains_key(&field.name) => {
                    return Err(format!("`{}`: {why}", field.name));
                }
                (Some(Ok(shape)), None) => shape,
                // A key that a map may have may also be missing.
                _ => Shape::of_type(&field.kind),
            };
            record.fields.entry(field.name.clone()).or_default().0 = shape;
        }
        Ok(record)
    }
}

/// A map that is written where a record is declared has no fields but the record's.
pub fn unknown_fields(term: &Term, kind: &Declared) -> Vec<Diagnostic> {
    let parts: Vec<(&Term, &Declared)> = match (&term.kind, kind.required()) {
        (TermKind::Conditional { then, otherwise, .. }, _) => vec![(then, kind), (otherwise, kind)],
        (TermKind::List(items), Declared::ListOf(kind)) => items.iter().map(|item| (item, &**kind)).collect(),
        (TermKind::Map(entries), Declared::MapOf(kind)) => {
            entries.iter().map(|(_, item)| (item, &**kind)).collect()
        }
        (TermKind::Comprehension(whole), Declared::ListOf(kind) | Declared::MapOf(kind)) => {
            vec![(&whole.item, kind)]
        }
        (TermKind::Map(entries), Declared::Record(record)) => {
            let entry = |(key, item): &(Term, Term)| {
                let name = key.as_literal()?.as_str()?;
                Some(match record.field(name) {
                    Some(field) => unknown_fields(item, &field.kind),
                    None => vec![record.unknown_field(name).at(&key.span)],
                })
            };
            return entries.iter().filter_map(entry).flatten().collect();
        }
        _ => vec![],
    };
    parts.into_iter().flat_map(|(part, kind)| unknown_fields(part, kind)).collect()
}

impl Checker<'_> {
    /// What the parameter holds when it is given the term.
    pub fn passed(&mut self, parameter: &Parameter, term: &Term) -> Shape {
        let (kind, name) = (parameter.effective_kind(), format!("`{}`", parameter.name));
        let given =
            self.each_choice(term, &|checker, term, shape| checker.require_fit(&name, term, shape, &kind));
        let held = given.converted(&kind).ok().filter(|held| !held.is_never());
        held.unwrap_or_else(|| Shape::of_type(&kind).secret_if(given.is_secret()))
    }

    /// The body's value, as the routine's `->` holds it.
    pub fn returned(&mut self, routine: &Routine, value: Shape) -> Shape {
        let Some(result) = &routine.result else { return value };
        let converted = value.converted(&result.kind);
        if self.frame.mode == Mode::General {
            let reported = self.errors.len() + self.frame.summary.findings.len();
            self.require_yields(&routine.result_name().to_string(), &routine.body, &result.kind);
            if let (Err(why), true) =
                (&converted, reported == self.errors.len() + self.frame.summary.findings.len())
            {
                self.report("type", format!("{}: {why}", routine.result_name()), &result.span);
            }
        }
        converted.unwrap_or_else(|_| Shape::of_type(&result.kind))
    }

    /// Each term that may be the block's value is meant to fit.
    fn require_yields(&mut self, name: &str, block: &Block, kind: &Declared) {
        if let Some(value) = &block.value {
            let mut choices = vec![value];
            while let Some(term) = choices.pop() {
                match &term.kind {
                    TermKind::Conditional { then, otherwise, .. } => choices.extend([&**otherwise, &**then]),
                    _ => self.require_fit(name, term, &self.types.of(term), kind),
                }
            }
            return;
        }
        let Some(last) = block.nodes.iter().rfind(|node| node.gives_a_value()) else { return };
        let (blocks, kind) = match (&last.kind, kind.required()) {
            (NodeKind::If { otherwise: None, .. }, _) if Shape::skipped().converted(kind).is_err() => {
                let error = Diagnostic::error(
                    "type",
                    format!("{name}: this `if` gives nothing when no condition holds"),
                );
                return self.report_always(error.at(&last.span).help("give it an `else`"));
            }
            (NodeKind::If { .. }, _) => (last.blocks(), kind),
            (NodeKind::Do { body, rescue, .. }, _) => ([body].into_iter().chain(rescue).collect(), kind),
            (NodeKind::For { .. }, Declared::ListOf(item)) | (NodeKind::Play(_), Declared::MapOf(item)) => {
                (last.blocks(), &**item)
            }
            _ => return,
        };
        for block in blocks {
            self.require_yields(name, block, kind);
        }
    }

    fn require_fit(&mut self, name: &str, term: &Term, shape: &Shape, kind: &Declared) {
        let unknown = unknown_fields(term, kind);
        if !unknown.is_empty() {
            return unknown.into_iter().for_each(|error| self.report_always(error));
        }
        let error = |why| Diagnostic::error("type", format!("{name}: {why}")).at(&term.span);
        match written_value(term).filter(|_| !kind.holds_secret()) {
            Some(written) => {
                kind.fit(&written).err().into_iter().for_each(|why| self.report_always(error(why)));
            }
            None => {
                shape.converted(kind).err().into_iter().for_each(|why| self.find(Finding::new(error(why))));
            }
        }
    }
}
