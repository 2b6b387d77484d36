//! Which of the journal's entries a region holds, and which of them a value rests on.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use crate::journal::Serial;

/// The entries made in a region, and the values that were read there.
#[derive(Default)]
pub struct Origins {
    serials: RefCell<Vec<Serial>>,
    values: RefCell<Vec<Rc<Origins>>>,
    collected: Cell<bool>,
}

impl Origins {
    pub fn so_far(&self) -> Rc<Self> {
        Rc::new(Self { serials: self.serials.clone(), values: self.values.clone(), ..Self::default() })
    }
}

#[derive(Default)]
pub struct JournalScope {
    pub origins: Rc<Origins>,
    /// What the region's own arguments and conditions read. All that is done inside has used it.
    given: RefCell<Vec<Rc<Origins>>>,
    /// If a resume is to start the region again: how many of its entries the journal has been told of.
    redo_reported: Cell<Option<usize>>,
    /// Something in it was done in this attempt, and not replayed.
    live: Cell<bool>,
    /// `None` for the whole run, which keeps no list.
    outer: Option<Rc<JournalScope>>,
}

impl JournalScope {
    pub fn inner(self: &Rc<Self>) -> Rc<Self> {
        Rc::new(Self { outer: Some(Rc::clone(self)), ..Self::default() })
    }

    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.outer.as_deref())
            .filter(|scope| scope.outer.is_some())
    }

    pub fn serials(&self) -> Vec<Serial> {
        self.origins.serials.borrow().clone()
    }

    pub fn was_replayed(&self) -> bool {
        !self.live.get() && !self.origins.serials.borrow().is_empty()
    }

    pub fn is_live(&self) -> bool {
        self.live.get()
    }

    /// For work that a validation pass leaves out.
    pub fn mark_live(&self) {
        self.outwards().for_each(|scope| scope.live.set(true));
    }

    pub fn add(&self, serial: Serial, live: bool) {
        for scope in self.outwards() {
            scope.origins.serials.borrow_mut().push(serial);
            scope.live.update(|earlier| earlier || live);
        }
    }

    pub fn mark_for_redo(&self) {
        self.redo_reported.update(|reported| reported.or(Some(0)));
    }

    /// The entries of doomed regions, here and further out, that have not been given before.
    pub(super) fn take_to_redo(&self) -> Vec<Serial> {
        let mut unreported = Vec::new();
        for scope in self.outwards() {
            let serials = scope.origins.serials.borrow();
            if let Some(reported) = scope.redo_reported.get() {
                unreported.extend(serials.iter().skip(reported));
                scope.redo_reported.set(Some(serials.len()));
            }
        }
        unreported
    }

    pub fn reads(&self, value: &Rc<Origins>) {
        if self.outer.is_some() {
            self.given.borrow_mut().push(Rc::clone(value));
        }
        self.outwards().for_each(|scope| scope.origins.values.borrow_mut().push(Rc::clone(value)));
    }

    /// What a change that is made here has used. Each value is given only the first time.
    pub(super) fn take_given(&self) -> Vec<Rc<Origins>> {
        self.outwards().flat_map(|scope| scope.given.take()).collect()
    }
}

/// Adds the entries that these values rest on, however indirectly.
pub(super) fn collect(mut values: Vec<Rc<Origins>>, used: &mut HashSet<Serial>) {
    while let Some(value) = values.pop() {
        if !value.collected.replace(true) {
            used.extend(value.serials.borrow().iter());
            values.extend(value.values.borrow().iter().cloned());
        }
    }
}
