//! The slots of the routine that is being lowered, and which of them are visible.

use std::collections::HashMap;

use crate::diag::Span;
use crate::expr::{Names, Ref, Slot};

#[derive(Default)]
pub(super) struct Frame {
    pub place: Place,
    pub slots: Vec<String>,
    /// All that is visible, for a template that may read any of it.
    pub names: Names,
    /// The visible slots in the order of their binding, so that a scope ends by truncation.
    bound: Vec<Slot>,
    /// A stack for each name, because `result`, `error` and `loop` may hide an outer one.
    by_name: HashMap<String, Vec<(Slot, Span)>>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    #[default]
    File,
    Flow,
    Play,
    Task,
    Function,
    Test,
    Mock,
}

impl Frame {
    pub fn new(place: Place, names: Names) -> Self {
        Self { place, names, ..Self::default() }
    }

    pub fn allocate(&mut self, name: &str) -> Slot {
        self.slots.push(name.to_owned());
        self.slots.len() - 1
    }

    /// Makes the slot visible, even over another of its name.
    pub fn expose(&mut self, slot: Slot, span: &Span) {
        self.by_name.entry(self.slots[slot].clone()).or_default().push((slot, span.clone()));
        self.names.push(&self.slots[slot], Ref::Slot(slot));
        self.bound.push(slot);
    }

    pub fn scope_start(&self) -> usize {
        self.bound.len()
    }

    pub fn end_scope(&mut self, start: usize) {
        for slot in self.bound.drain(start..) {
            self.by_name.get_mut(&self.slots[slot]).and_then(Vec::pop);
            self.names.pop();
        }
    }

    /// Lets a second name stand for the slot until `remove_alias`.
    pub fn alias(&mut self, name: &str, slot: Slot, span: &Span) {
        self.by_name.entry(name.to_owned()).or_default().push((slot, span.clone()));
        self.names.push(name, Ref::Slot(slot));
    }

    pub fn remove_alias(&mut self, name: &str) {
        self.by_name.get_mut(name).and_then(Vec::pop);
        self.names.pop();
    }

    pub fn visible(&self) -> Vec<(String, Slot, Span)> {
        let nearest = |slot: &Slot| {
            let name = &self.slots[*slot];
            self.find(name)
                .filter(|(found, _)| found == slot)
                .map(|(_, span)| (name.clone(), *slot, span.clone()))
        };
        self.bound.iter().filter_map(nearest).collect()
    }

    /// The last so many of the visible slots.
    pub fn latest(&self, most: usize) -> impl Iterator<Item = &String> {
        self.bound[self.bound.len().saturating_sub(most)..].iter().map(|slot| &self.slots[*slot])
    }

    /// Whether it was bound at some time, if only in a block that has ended.
    pub fn has_had(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn find(&self, name: &str) -> Option<&(Slot, Span)> {
        self.by_name.get(name)?.last()
    }
}
