//! Template files, checked against the names that their caller gives them.

use std::rc::Rc;

use super::checker::{Checker, Frame, Mode};
use super::finding::Finding;
use super::shape::Form;
use super::{Kind, Place, Reach, Shape};
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::expr::jinja::{self, Binding, Outline, Part};
use crate::expr::{CallerScope, Names, Slot};

/// Stands for the caller's names, as the map that a guard on one of them asks.
const NAMES: Shape = Shape::UNKNOWN;

pub(super) struct Template {
    outline: Rc<Outline>,
    walks: usize,
    work: usize,
}

/// The template that is being walked.
pub(super) struct Rendering {
    outline: Rc<Outline>,
    /// The caller's.
    names: Names,
    /// Its `vars`.
    extra: Shape,
}

impl Checker<'_> {
    /// `extra` is its `vars`. A file that cannot be read is left to `files`, as a step may yet write it.
    pub fn template(&mut self, path: &str, caller: &CallerScope, extra: Option<&Shape>, span: &Span) {
        if caller.is_ansible {
            return;
        }
        // An empty path often stands for no template.
        if let (Err(why), false) = (caller.directory.require_regular(path), path.is_empty()) {
            return self.report("unreadable-file", why, span);
        }
        let name = caller.directory.name_of(path);
        if !self.templates.contains_key(&name) {
            let Some(outline) = jinja::outline(&caller.directory, path) else { return };
            self.templates.insert(name.clone(), Template { outline: outline.into(), walks: 0, work: 0 });
        }
        let Template { outline, walks, work } = &self.templates[&name];
        if self.reach() == Reach::Never || !self.is_within_budget(*walks, *work) {
            return;
        }
        let outline = Rc::clone(outline);
        let extra = extra.map_or_else(Shape::never, |extra| extra.keep(|form| form.kind() == Kind::Map));
        let given = |name: &str| {
            let outer = caller.names.get(name).map(|target| self.read(target));
            extra.member(&Shape::of_value(&name.into())).or(&outer.unwrap_or_else(Shape::never))
        };
        let slots = outline.names.iter().map(|(name, binding)| match binding {
            Binding::Caller => given(name),
            Binding::Own | Binding::Unsure => Shape::UNKNOWN,
        });
        let frame = Frame {
            mode: Mode::Template,
            slots: slots.collect(),
            rendering: Some(Rendering { outline: Rc::clone(&outline), names: caller.names.clone(), extra }),
            ..Frame::default()
        };
        let summary = self.walk(frame, |checker| checker.parts(&outline.parts)).summary;
        let errors = outline.errors.iter().cloned().map(Finding::new);
        for finding in errors.chain(summary.findings.iter().cloned()) {
            self.find(Finding { error: finding.error.note(span, "the template is rendered"), ..finding });
        }
        self.take_on(&summary);
        if let Some(template) = self.templates.get_mut(&name) {
            (template.walks, template.work) = (template.walks + 1, summary.work);
        }
    }

    fn parts(&mut self, parts: &[Part]) -> Shape {
        for part in parts {
            match part {
                Part::Value(term) => _ = self.term(term),
                // A missing value may be stored, and guarded where it is used.
                Part::Set(slot, term) => {
                    let shape = self.guarded(term);
                    self.frame.slots[*slot] = if shape.is_never() { Shape::UNKNOWN } else { shape };
                }
                Part::If(condition, then, otherwise) => {
                    let holds = self.condition(condition);
                    self.branch(holds, |checker| checker.parts(then));
                    self.branch(holds.map(|holds| !holds), |checker| checker.parts(otherwise));
                }
                Part::For(slots, items, body) => {
                    let source = self.term(items);
                    let is_scalar =
                        |form: &Form| !matches!(form.kind(), Kind::List | Kind::Map | Kind::String);
                    if source.is_all(is_scalar) {
                        self.report(
                            "type",
                            format!("`for` needs a list, not {}", source.describe()),
                            &items.span,
                        );
                    }
                    self.passes(slots, &source.iterated(), items, Reach::Likely, |checker| {
                        checker.parts(body)
                    });
                }
                Part::MaybeRun(parts) => _ = self.branch(None, |checker| checker.parts(parts)),
            }
        }
        Shape::UNKNOWN
    }

    pub fn template_name(&mut self, slot: Slot, span: &Span) -> Shape {
        let Some(Rendering { outline, names, extra }) = &self.frame.rendering else { return Shape::UNKNOWN };
        let (shape, (name, binding)) = (self.frame.slots[slot].clone(), outline.names[slot].clone());
        match binding {
            Binding::Unsure => return Shape::UNKNOWN,
            Binding::Own => return shape,
            Binding::Caller if self.frame.guarded => self.note_guard(&NAMES, name, shape.is_never()),
            Binding::Caller if !shape.is_never() => _ = self.optional_keys.satisfied.insert(Place::of(span)),
            Binding::Caller => {
                let mut visible = names.listed();
                visible.extend(extra.fields().into_iter().map(|(name, ..)| name));
                let help = did_you_mean(&name, &visible)
                    .or_else(|| crate::graph::lower::in_ansible(&name))
                    .unwrap_or(format!(
                        "pass it in `vars`, declare `input {name}: …`, or guard it with `| default(…)`"
                    ));
                let error =
                    Diagnostic::error("unknown-name", format!("the template's caller has no `{name}`"));
                self.find(self.missing(error.at(span).help(help), &NAMES, name, &visible));
                return Shape::UNKNOWN;
            }
        }
        shape
    }
}
