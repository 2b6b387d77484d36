//! Follows the shapes of values through the graph, and finds what would fail if it were reached.
//!
//! A shape lists every form that a value could take, and an operation is an error only if it fails
//! for all of them.
//!
//! A condition, an empty loop, a `rescue` or an `end()` may be what keeps the run from a mistake. There:
//!
//! - A missing key is an error unless a guard asks for it on a value that lacks it, or another caller's value
//!   has it.
//! - It must also be a letter or two from a key that would do if only a caller's arguments show it, or if the
//!   playbook wrote the map and it is read in a template or behind a guard on another of its keys.
//! - A missing file, other than a template, is an error only if one beside it differs by a letter, or it is in
//!   `files/` or `templates/`. A missing host never is.

mod arguments;
mod calls;
mod catalogue;
mod checker;
mod collections;
mod declared;
mod expectation;
mod files;
mod filters;
mod finding;
mod functions;
mod kind;
mod members;
mod modifiers;
mod operands;
mod operators;
mod predicates;
mod regions;
mod shape;
mod spreads;
mod templates;
mod terms;
#[cfg(test)]
mod tests;
mod union;
mod view;
mod witness;

use std::collections::HashMap;
use std::sync::Arc;

pub(super) use self::declared::unknown_fields;
pub use self::expectation::{Expectation, Expected};
pub use self::finding::Reach;
pub use self::kind::Kind;
pub use self::shape::Shape;
use super::Program;
use crate::diag::{Diagnostic, Source, Span};
use crate::expr::{Ref, Term};

/// `order` has each routine after those that it calls. Without it, calls are not followed.
pub fn check(program: &Program, order: Option<&[usize]>) -> (Types, Vec<Diagnostic>) {
    let (types, mut errors) = checker::Checker::new(program, order.is_some()).program(order);
    declared::forget_conversions();
    errors.extend(files::missing(program, &types));
    (types, errors)
}

/// A span's identity, for as long as its source lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    source: usize,
    start: usize,
    end: usize,
}

impl Place {
    pub fn of(span: &Span) -> Self {
        Self { source: Arc::as_ptr(&span.source).addr(), start: span.start, end: span.end }
    }
}

/// What holds for any caller: in a task or flow, a parameter has only its declared type.
#[derive(Debug, Default)]
pub struct Types {
    shapes: HashMap<Place, Shape>,
    constants: Vec<Shape>,
    inputs: Vec<Shape>,
    /// The program calls an Ansible module.
    has_any_fact: bool,
    /// What the playbook needs of an inventory.
    pub expectations: Vec<Expectation>,
}

impl Types {
    pub fn of(&self, term: &Term) -> Shape {
        term.as_literal().map_or_else(|| self.at(&term.span), Shape::of_value)
    }

    /// The span is that of a node, a parameter's or input's name, or an expression other than a literal.
    pub fn at(&self, span: &Span) -> Shape {
        self.shapes.get(&Place::of(span)).cloned().unwrap_or_default()
    }

    /// Of the shortest such span that ends there.
    pub fn ending_at(&self, source: &Arc<Source>, offset: usize) -> Shape {
        let end = Place::of(&source.span(offset..offset));
        let ending =
            self.shapes.iter().filter(|(place, _)| (place.source, place.end) == (end.source, end.end));
        ending.max_by_key(|(place, _)| place.start).map(|(_, shape)| shape.clone()).unwrap_or_default()
    }

    fn read(&self, name: Ref, slots: &[Shape]) -> Shape {
        let (shapes, index) = match name {
            Ref::Slot(slot) => (slots, slot),
            Ref::Constant(id) => (self.constants.as_slice(), id),
            Ref::Input(id) => (self.inputs.as_slice(), id),
            Ref::Builtin(builtin) => return Shape::builtin(builtin, self.has_any_fact),
        };
        shapes.get(index).cloned().unwrap_or_default()
    }
}
