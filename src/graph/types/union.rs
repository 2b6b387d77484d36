//! The shape of a value that may be one thing or another.

use super::shape::{Form, MOST_DISTINCT, Origin, Record, Shape};

impl Shape {
    pub(super) fn union(shapes: impl IntoIterator<Item = Self>) -> Self {
        shapes.into_iter().reduce(|all, next| all.or(&next)).unwrap_or_else(Self::never)
    }

    pub(super) fn or(&self, other: &Self) -> Self {
        let either = match (self.forms(), other.forms()) {
            (Some([]), _) => return other.clone(),
            (_, Some([])) => return self.clone(),
            _ if self == other => return self.clone(),
            (Some(these), Some(those)) => {
                let mut all = these.to_vec();
                for form in those {
                    add(&mut all, form);
                }
                Self::of_forms(all)
            }
            _ => Self::UNKNOWN,
        };
        either.secret_if(self.is_secret() && other.is_secret())
    }
}

fn add(all: &mut Vec<Form>, form: &Form) {
    let kind = form.kind();
    if let Form::Scalar(_, literal) = form {
        if all.contains(form) || all.contains(&Form::Scalar(kind, None)) {
            return;
        }
        if literal.is_some() && all.iter().filter(|known| known.kind() == kind).count() < MOST_DISTINCT {
            return all.push(form.clone());
        }
        all.retain(|known| known.kind() != kind);
        return all.push(Form::Scalar(kind, None));
    }
    match (all.iter_mut().find(|known| known.kind() == kind), form) {
        (Some(Form::List(item, each)), Form::List(other, others)) => {
            *item = item.or(other);
            *each =
                each.take().zip(others.as_ref()).filter(|(these, those)| these.len() == those.len()).map(
                    |(these, those)| these.iter().zip(those).map(|(this, that)| this.or(that)).collect(),
                );
        }
        (Some(Form::Map(record)), Form::Map(other)) => record.widen(other),
        (Some(Form::Job(value)), Form::Job(other)) => *value = value.or(other),
        _ => all.push(form.clone()),
    }
}

impl Record {
    /// Makes it describe the other map too.
    pub fn widen(&mut self, other: &Self) {
        if let Some((_, value)) = &other.rest {
            for (_, (shape, _)) in
                self.fields.iter_mut().filter(|(name, _)| !other.fields.contains_key(*name))
            {
                *shape = shape.or(value);
            }
        }
        for (name, (shape, doc)) in &other.fields {
            let field = self.get(name).map_or_else(|| shape.clone(), |own| own.or(shape));
            self.fields.entry(name.clone()).or_insert((Shape::UNKNOWN, doc)).0 = field;
        }
        self.rest = match (self.rest.take(), &other.rest) {
            (Some((key, value)), Some((other_key, other_value))) => {
                Some((key.or(other_key), value.or(other_value)))
            }
            (own, others) => own.or_else(|| others.clone()),
        };
        self.origin = match (self.origin, other.origin) {
            (own, others) if own == others => own,
            (Origin::Flags, origin @ Origin::Result(_)) | (origin @ Origin::Result(_), Origin::Flags) => {
                origin
            }
            (Origin::Written, _) | (_, Origin::Written) => Origin::Written,
            _ => Origin::Fixed,
        };
    }

    /// `None` if it surely has no such key.
    pub fn get(&self, name: &str) -> Option<&Shape> {
        self.fields.get(name).map(|(shape, _)| shape).or(self.rest.as_ref().map(|(_, value)| value))
    }

    pub fn keys(&self) -> Shape {
        let named = (!self.fields.is_empty()).then(|| super::Kind::String.into());
        Shape::union(named.into_iter().chain(self.rest.iter().map(|(key, _)| key.clone())))
    }

    pub fn values(&self) -> Shape {
        let rest = self.rest.iter().map(|(_, value)| value);
        Shape::union(self.fields.values().map(|(shape, _)| shape).chain(rest).cloned())
    }
}
