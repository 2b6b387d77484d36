//! Types as they are written, and the records that a file declares.

use std::sync::Arc;

use super::Lowering;
use crate::diag::{Diagnostic, did_you_mean};
use crate::expr::constant_value;
use crate::syntax::{Annotation, Name, Parameter, RecordDeclaration};
use crate::value::{Declared, RecordField, RecordType, Unknown, Value};

/// These bound every walk of a type.
const MAX_DEPTH: usize = 32;
const MAX_SIZE: usize = 2000;

pub(super) enum RecordState {
    Declared,
    Resolved(Declared),
}

impl<'a> Lowering<'a> {
    pub(super) fn declare_record(&mut self, record: &'a RecordDeclaration) {
        let Name { text, span } = &record.name;
        let taken =
            |by| Diagnostic::error("name-bound-twice", format!("the type `{text}` is already {by}")).at(span);
        if let Some((_, first)) = self.here().records.get(text) {
            self.errors.push(taken("defined").note(first, "first defined"));
        } else if Declared::ALL.iter().any(|(name, _)| name == text) {
            self.errors.push(taken("built in").help("choose another name"));
        }
        let id = self.records.len();
        self.records.push((record, RecordState::Declared));
        self.here_mut().records.insert(text.clone(), (id, span.clone()));
    }

    /// Those that nothing uses are checked too.
    pub(super) fn resolve_records(&mut self) {
        for (id, span) in self.here().records.values().cloned().collect::<Vec<_>>() {
            self.record(id, &Name { text: span.text().into(), span });
        }
    }

    /// `any` after an error.
    pub(super) fn annotation(&mut self, written: &Annotation) -> Declared {
        let named = self.named_type(&written.name);
        let kind = match (named, written.item.as_ref().map(|item| self.annotation(item))) {
            (None, _) => Declared::Any,
            (Some(kind), None) => kind,
            (Some(Declared::List), Some(item)) => Declared::ListOf(item.into()),
            (Some(Declared::Map), Some(item)) => Declared::MapOf(item.into()),
            (Some(_), Some(_)) => {
                self.error("unknown-type", "only `list` and `map` take a type in brackets", &written.span);
                Declared::Any
            }
        };
        if written.is_optional { kind.or_none() } else { kind }
    }

    fn named_type(&mut self, name: &Name) -> Option<Declared> {
        if let Some((_, kind)) = Declared::ALL.into_iter().find(|(known, _)| *known == name.text) {
            return Some(kind);
        }
        let found = match name.text.split_once('.') {
            Some((alias, inner)) => self
                .here()
                .libraries
                .get(alias)
                .and_then(|(library, _)| self.globals[*library].records.get(inner)),
            None => self.here().records.get(&name.text),
        };
        if let Some(&(id, _)) = found {
            if self.globals.len() == self.units.len() {
                self.type_imports.extend(name.text.split_once('.').map(|(alias, _)| alias.to_owned()));
            }
            return self.record(id, name);
        }
        let mut known: Vec<String> = Declared::ALL.map(|(name, _)| name.to_owned()).into();
        let listed = format!("the types are {}, and those that `type` declares", known.join(", "));
        known.extend(self.here().records.keys().take(self.suggestion_range()).cloned());
        for (alias, (library, _)) in &self.here().libraries {
            known.extend(self.globals[*library].records.keys().map(|name| format!("{alias}.{name}")));
        }
        let qualified = known.iter().find(|known| known.ends_with(&format!(".{}", name.text)));
        let help = qualified.map(|meant| format!("did you mean `{meant}`?"));
        let help = help.or_else(|| did_you_mean(&name.text, &known)).unwrap_or(listed);
        self.error_with("unknown-type", format!("unknown type `{}`", name.text), &name.span, Some(help));
        None
    }

    /// `used` is where it is named.
    fn record(&mut self, id: usize, used: &Name) -> Option<Declared> {
        let written = match &self.records[id] {
            (_, RecordState::Resolved(kind)) => return Some(kind.clone()),
            (written, RecordState::Declared) => *written,
        };
        if let Some(start) = self.open_records.iter().position(|open| *open == id) {
            let cycle = self.open_records[start..].iter().chain([&id]);
            let cycle: Vec<&str> = cycle.map(|id| self.records[*id].0.name.text.as_str()).collect();
            let message = format!("a type cannot contain itself: {}", cycle.join(" → "));
            self.error_with("type-cycle", message, &used.span, Some("write `map` or `any` here".into()));
            return None;
        }
        if self.open_records.len() >= MAX_DEPTH {
            self.error("type-cycle", format!("types nest more than {MAX_DEPTH} deep here"), &used.span);
            return None;
        }
        self.open_records.push(id);
        self.require_distinct(&written.fields);
        let fields = written.fields.iter().map(|field| self.field(field)).collect();
        self.open_records.pop();
        let mut kind = Declared::Record(Arc::new(RecordType { name: written.name.text.clone(), fields }));
        if kind.size() > MAX_SIZE {
            let message = format!("this type has more than {MAX_SIZE} fields, with those of the types in it");
            self.error("type", message, &written.name.span);
            kind = Declared::Any;
        }
        self.records[id].1 = RecordState::Resolved(kind.clone());
        Some(kind)
    }

    fn field(&mut self, written: &Parameter) -> RecordField {
        let mut kind = self.annotation(&written.annotation);
        let default = written.default.as_ref().map(|default| {
            let term = self.term(default);
            let value = constant_value(&term);
            if value.as_ref().is_ok_and(Value::is_none) {
                kind = kind.clone().or_none();
            }
            self.errors.extend(crate::graph::types::unknown_fields(&term, &kind));
            value.and_then(|value| kind.fit(&value)).unwrap_or_else(|why| {
                self.error("type", format!("this default: {why}"), &term.span);
                Unknown.into()
            })
        });
        let default = default.or_else(|| matches!(kind, Declared::Optional(_)).then(|| ().into()));
        RecordField { name: written.name.text.clone(), kind, default }
    }

    pub(super) fn require_distinct(&mut self, members: &[Parameter]) {
        let mut seen = std::collections::HashSet::new();
        for Parameter { name, .. } in members.iter().filter(|member| !seen.insert(&member.name.text)) {
            self.given_twice(&name.text, name);
        }
    }
}
