//! Record types, and the conversion of values that have parts.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object, ObjectExt, ValueKind};

use super::{
    Blocked, Declared, FLAGS, Lazy, Memo, Provenance, Secret, StepResult, Unknown, Value, entries, items,
};
use crate::diag::{Diagnostic, did_you_mean};

/// The code of the one error that `default` and `is defined` catch.
pub const MISSING: &str = "missing-value";

#[derive(Debug, PartialEq, Eq)]
pub struct RecordType {
    pub name: String,
    pub fields: Vec<RecordField>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct RecordField {
    pub name: String,
    pub kind: Declared,
    /// What it holds if it is left out.
    pub default: Option<Value>,
}

impl RecordType {
    pub fn field(&self, name: &str) -> Option<&RecordField> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn unknown_field(&self, name: &str) -> Diagnostic {
        let known: Vec<&str> = self.fields.iter().map(|field| field.name.as_str()).collect();
        let help =
            did_you_mean(name, &known).unwrap_or_else(|| format!("its fields are {}", known.join(", ")));
        Diagnostic::error("type", format!("the type `{}` has no field `{name}`", self.name)).help(help)
    }

    pub fn missing_field(&self, field: &RecordField) -> String {
        format!("the type `{}` needs the field `{}`", self.name, field.name)
    }

    fn convert(self: &Arc<Self>, value: &Value, provenance: Provenance) -> Result<Value, Blocked> {
        let known = value.downcast_object_ref::<Record>().map(|record| &record.kind);
        let known = known.or_else(|| StepResult::of(value)?.fits.as_ref());
        if provenance == Provenance::Computed && known.is_some_and(|known| Arc::ptr_eq(known, self)) {
            return Ok(value.clone());
        }
        let Some(result) = StepResult::of(value) else {
            let mut fields: RecordFields = read_entries(value)?.into_iter().collect();
            self.require_known(fields.keys(), provenance)?;
            for field in &self.fields {
                let key = Value::from(field.name.as_str());
                let part = self.convert_field(field, fields.get(&key), None, provenance)?;
                fields.insert(key, part);
            }
            return Ok(Value::from_object(Record { kind: Arc::clone(self), fields, memo: Memo::default() }));
        };
        self.require_known(value.try_iter().into_iter().flatten(), provenance)?;
        let mut converted = StepResult { fits: Some(Arc::clone(self)), ..result.clone() };
        converted.fields.retain(|name, _| !FLAGS.contains(&name.as_str()));
        for field in &self.fields {
            if let Some(error) = result.unmocked_read(&field.name) {
                return Err(error.into());
            }
            if FLAGS.contains(&field.name.as_str()) {
                let flag = value.get_attr(&field.name).ok().filter(|flag| !flag.is_undefined());
                self.convert_field(field, flag.as_ref(), Some(result), provenance)?;
            } else if let Some(part) = converted.fields.get_mut(&field.name) {
                *part = self.convert_field(field, Some(part), Some(result), provenance)?;
            } else {
                let part = self.convert_field(field, None, Some(result), provenance)?;
                converted.fields.insert(field.name.clone(), part);
            }
        }
        Ok(converted.into())
    }

    /// Only what the playbook computed may have more fields than the type.
    fn require_known(
        &self,
        names: impl Iterator<Item = impl ToString>,
        provenance: Provenance,
    ) -> Result<(), Diagnostic> {
        if provenance == Provenance::Computed {
            return Ok(());
        }
        let unknown = names.map(|name| name.to_string()).find(|name| self.field(name).is_none());
        unknown.map_or(Ok(()), |name| Err(self.unknown_field(&name)))
    }

    fn convert_field(
        &self,
        field: &RecordField,
        given: Option<&Value>,
        result: Option<&StepResult>,
        provenance: Provenance,
    ) -> Result<Value, Blocked> {
        match (given, &field.default, result) {
            (Some(part), ..) => {
                within(format_args!("`{}`", field.name), field.kind.convert(part, provenance))
            }
            (None, Some(default), _) => Ok(default.clone()),
            // As when the field is read: a step that failed early, or was skipped, lacks most of its result.
            (None, None, Some(result)) if result.failed || result.skipped => {
                let why = if result.failed { "failed" } else { "was skipped" };
                let message = format!("{}, but the step {why}", self.missing_field(field));
                Err(Diagnostic::error(MISSING, message).into())
            }
            (None, None, _) => Err(Diagnostic::error("type", self.missing_field(field)).into()),
        }
    }
}

type RecordFields = IndexMap<Value, Value, foldhash::fast::RandomState>;

/// A map that is known to fit its type, so that passing it on converts nothing.
pub(super) struct Record {
    kind: Arc<RecordType>,
    fields: RecordFields,
    pub memo: Memo,
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fields.fmt(f)
    }
}

impl Object for Record {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.fields.get(key).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.mapped_key_value_enumerator(|record| {
            Box::new(record.fields.iter().map(|(key, part)| (key.clone(), part.clone())))
        })
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.fields.len())
    }
}

impl Declared {
    /// For `list[T]`, `map[T]` and records. A secret part stays wrapped by itself.
    pub(super) fn convert_parts(&self, value: &Value, provenance: Provenance) -> Result<Value, Blocked> {
        let mismatch = |why: String| Blocked::from(Diagnostic::error("type", why));
        if let Some(secret) = Secret::of(value) {
            let hidden = |blocked| match blocked {
                Blocked::Error(_) => {
                    mismatch(format!("expected {}, found a secret that is not one", self.describe()))
                }
                other => other,
            };
            return self.convert_parts(secret.reveal(), provenance).map(Secret::wrap).map_err(hidden);
        }
        let provenance =
            if provenance == Provenance::Computed { provenance } else { Provenance::OutsidePart };
        let is_map = value.kind() == ValueKind::Map;
        match (self, value.as_str()) {
            _ if Unknown::is(value) => Ok(value.clone()),
            (_, Some(text)) if provenance != Provenance::Computed => {
                let hidden = |_| format!("expected {}, found text that is not one", self.describe());
                let parsed =
                    self.parse(text).map_err(|why| if self.holds_secret() { hidden(why) } else { why });
                self.convert_parts(&parsed.map_err(mismatch)?, provenance)
            }
            (Self::ListOf(kind), _) if let Some(items) = items(value) => {
                let item =
                    |(index, item)| within(format_args!("item {index}"), kind.convert(item, provenance));
                items.iter().enumerate().map(item).collect()
            }
            (Self::MapOf(kind), _) if is_map => {
                let entry = |(key, item): (Value, Value)| {
                    within(format_args!("`{key}`"), kind.convert(&item, provenance)).map(|item| (key, item))
                };
                read_entries(value)?
                    .into_iter()
                    .map(entry)
                    .collect::<Result<Vec<_>, _>>()
                    .map(Value::from_pairs)
            }
            (Self::Record(record), _) if is_map => record.convert(value, provenance),
            _ => Err(mismatch(self.mismatch(value))),
        }
    }
}

/// Says in an error which part it is about.
pub fn within(part: impl fmt::Display, converted: Result<Value, Blocked>) -> Result<Value, Blocked> {
    converted.map_err(|mut blocked| {
        if let Blocked::Error(error) = &mut blocked {
            error.message = format!("{part}: {error}");
        }
        blocked
    })
}

/// A map's entries, for which a lazy one is read.
pub fn read_entries(map: &Value) -> Result<Vec<(Value, Value)>, Blocked> {
    let Some(lazy) = Lazy::of(map) else { return Ok(entries(map).unwrap_or_default()) };
    let entry = |key: String| Ok(lazy.0.get(&key)?.map(|item| (Value::from(key), item)));
    lazy.0.exact_keys()?.into_iter().filter_map(|key| entry(key).transpose()).collect()
}
