//! `a.b` and `a[b]`, and the guards that excuse a key for being missing.

use super::catalogue::FLAGS;
use super::checker::{Checker, Mode};
use super::finding::Finding;
use super::shape::{Form, Origin, Record};
use super::{Expected, Kind, Place, Reach, Shape};
use crate::diag::{Diagnostic, Span, closest};
use crate::expr::{Builtin, Ref, Term, TermKind, missing_key_help};

impl Shape {
    /// Never, if there is surely no such member.
    pub(super) fn member(&self, key: &Self) -> Self {
        let is_flag = key.text().is_some_and(|name| crate::value::FLAGS.contains(&name.as_str()));
        let is_result = self.as_record().is_some_and(|record| matches!(record.origin, Origin::Result(_)));
        if is_flag && is_result {
            return Kind::Bool.into();
        }
        let found = self.each(|form| match key.forms() {
            Some(keys) => Self::union(keys.iter().map(|key| form.member(Some(key)))),
            None => form.member(None),
        });
        found.secret_if(key.is_secret())
    }
}

impl Form {
    fn member(&self, key: Option<&Self>) -> Shape {
        let literal = key.and_then(Self::literal);
        let name = literal.as_ref().and_then(|key| key.as_str());
        let is_text = key.is_some_and(|key| key.kind() == Kind::String);
        match (self, name) {
            (Self::Map(record), Some(name)) => record.get(name).cloned().unwrap_or_else(Shape::never),
            (Self::Map(record), None) => record.values(),
            (Self::List(item, each), _) if !is_text => {
                let nth = || {
                    let (each, index) = (each.as_ref()?, isize::try_from(literal.as_ref()?.as_i64()?).ok()?);
                    each.get(usize::try_from(index).ok().or(each.len().checked_add_signed(index))?)
                };
                // An unknown item could be `omit`, and would then shift those after it.
                let is_exact = each.iter().flatten().all(|item| item.forms().is_some());
                nth().filter(|_| is_exact).unwrap_or(item).clone()
            }
            (Self::Scalar(Kind::String, _), _) if !is_text => Kind::String.into(),
            (_, Some(name)) if self.kind().parts().contains(&name) => Kind::part(name),
            (_, None) if !self.kind().parts().is_empty() => Shape::number(),
            _ => Shape::never(),
        }
    }
}

impl Checker<'_> {
    pub fn member(&mut self, subject: &Term, key: &Term, span: &Span) -> Shape {
        let (container, index) = (self.term(subject), self.term(key));
        if self.frame.guarded {
            return self.ask(&container, &index);
        }
        match (container.as_record().map(|record| record.origin), index.text()) {
            (Some(Origin::Groups), Some(name)) => self.expect(Expected::Group(name), span),
            (Some(Origin::Inventory), Some(name)) => self.expect(Expected::Host(name), span),
            (Some(Origin::Play(play)), name) if name.is_some() || self.is_own_name(key) => {
                self.expect(Expected::InPlay(play, name), span);
            }
            _ => {}
        }
        self.required_member(&container, &index, &format!("`{}`", subject.span.text()), span)
    }

    fn is_own_name(&self, key: &Term) -> bool {
        let TermKind::Member(subject, field) = &key.kind else { return false };
        let is_host = match subject.kind {
            TermKind::Read(Ref::Slot(_)) => self.in_template() && subject.span.text() == "host",
            TermKind::Read(name) => name == Ref::Builtin(Builtin::Host),
            _ => false,
        };
        is_host && field.as_literal().is_some_and(|field| field.as_str() == Some("name"))
    }

    /// A read that may find nothing.
    pub fn ask(&mut self, container: &Shape, key: &Shape) -> Shape {
        let found = container.member(key);
        let Some(name) = key.text() else { return found };
        if container.as_record().is_some_and(|record| record.origin == Origin::Groups) {
            self.optional_groups.insert(name.clone());
        }
        if found.is_never() && container.as_record().is_some_and(|record| record.origin == Origin::Declared) {
            return Shape::UNKNOWN;
        }
        // Whatever the tags leave out gives a skipped result instead of its value.
        let is_flag = FLAGS.iter().any(|(flag, ..)| *flag == name);
        self.note_guard(container, name, found.is_never() && !container.is_never());
        if is_flag && found.is_never() { Shape::UNKNOWN } else { found }
    }

    pub fn note_guard(&mut self, container: &Shape, name: String, is_absent: bool) {
        if is_absent {
            self.optional_keys.absent.insert(name.clone());
        }
        self.frame.asked.entry(container.keep(|form| form.kind() == Kind::Map)).or_default().insert(name);
    }

    /// `called` is what messages call the container.
    pub fn required_member(&mut self, container: &Shape, key: &Shape, called: &str, span: &Span) -> Shape {
        let found = container.member(key);
        if !found.is_never() || container.is_never() || key.is_never() {
            let is_named = |record: &Record| key.text().is_some_and(|name| record.fields.contains_key(&name));
            if self.frame.mode != Mode::General && container.as_record().is_some_and(is_named) {
                self.optional_keys.satisfied.insert(Place::of(span));
            }
            return found;
        }
        let record = container.as_record();
        let Some(name) = key.text() else {
            // An empty map, or a list's item, may be read under a test of the length.
            if record.is_none() && !container.may_be(Kind::List)
                || key.kind() == Kind::String && record.is_none()
            {
                let message =
                    format!("{called} is {}, so it cannot be indexed like this", container.describe());
                self.report("type", message, span);
            }
            return Shape::UNKNOWN;
        };
        if record.is_some_and(|record| record.get(&name).is_some()) {
            return Shape::UNKNOWN;
        }
        let keys: Vec<String> = container.fields().into_iter().map(|(key, ..)| key).collect();
        let message = match record.map(|record| record.origin) {
            _ if container.may_be(Kind::Job) => {
                format!("{called} is a job, which has no `{name}`; `await` it first")
            }
            Some(Origin::Result(module)) => {
                format!("{called} is a result of `{module}`, which has no `{name}`")
            }
            Some(_) => format!("{called} has no key `{name}`"),
            None => format!("{called} is {}, which has no `{name}`", container.describe()),
        };
        let is_fixed = record.is_none_or(|record| record.origin != Origin::Written);
        let help = (name == "stat" && is_fixed).then(|| "results are flat: leave out `.stat`".to_owned());
        let error = Diagnostic::error("unknown-field", message).at(span);
        let error = error.maybe_help(help.or_else(|| missing_key_help(&name, &keys)));
        let finding = self.missing(error, container, name, &keys);
        // One template may serve callers whose maps differ.
        self.find(Finding {
            is_unguarded: is_fixed || finding.is_unguarded && !self.in_template(),
            ..finding
        });
        Shape::UNKNOWN
    }

    /// A guard on one of the container's other `keys` may be what keeps the run away from this one.
    pub fn missing(&self, error: Diagnostic, container: &Shape, name: String, keys: &[String]) -> Finding {
        let asked = self.frame.asked.get(&container.keep(|form| form.kind() == Kind::Map));
        let is_asked = |key: &String| asked.is_some_and(|asked| asked.contains(key));
        let is_typo = closest(&name, keys).is_some_and(|meant| !is_asked(meant));
        Finding {
            error,
            reach: Reach::Sure,
            is_unguarded: !keys.iter().any(is_asked),
            is_typo,
            missing: Some(name),
        }
    }
}
