//! Slots, and the values in them that may still be on their way.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use crate::expr::Slot;
use crate::graph::Routine;
use crate::run::resume::Origins;
use crate::value::Value;

/// Filled when a step that was sent ahead is answered; with undefined if it never ran.
pub type Promise = Rc<OnceCell<Value>>;

#[derive(Clone)]
pub struct SlotValue {
    value: Promise,
    /// In a dry run: it was read after a change that was not made, so a real run might see another value.
    pub doubtful: bool,
    /// In a validation pass: the journal's entries that it was made from.
    pub origins: Option<Rc<Origins>>,
}

impl SlotValue {
    pub fn ready(value: impl Into<Value>) -> Self {
        Self::promised(&Rc::new(OnceCell::from(value.into())))
    }

    pub fn promised(promise: &Promise) -> Self {
        Self { value: Rc::clone(promise), doubtful: false, origins: None }
    }

    #[must_use]
    pub fn doubted(mut self, doubtful: bool) -> Self {
        self.doubtful |= doubtful;
        self
    }

    pub fn is(&self, promise: &Promise) -> bool {
        Rc::ptr_eq(&self.value, promise)
    }

    /// `None` while it is pending.
    pub fn get(&self) -> Option<Value> {
        self.value.get().cloned()
    }
}

/// The slots of one call of a task or flow, or of the playbook. Clones share them.
#[derive(Clone)]
pub struct Frame(Rc<RefCell<Vec<Option<SlotValue>>>>);

impl Frame {
    pub fn new(routine: &Routine) -> Self {
        Self(Rc::new(RefCell::new(vec![None; routine.slots.len()])))
    }

    /// A copy that another walker can bind names in.
    pub fn fork(&self) -> Self {
        Self(Rc::new(RefCell::new(self.0.borrow().clone())))
    }

    pub fn bind(&self, slot: Option<Slot>, slot_value: SlotValue) {
        if let Some(slot) = slot {
            self.0.borrow_mut()[slot] = Some(slot_value);
        }
    }

    /// Forgets what an earlier pass or attempt bound.
    pub fn clear(&self, slots: Range<Slot>) {
        self.0.borrow_mut()[slots].fill(None);
    }

    pub fn slot_value(&self, slot: Slot) -> Option<SlotValue> {
        self.0.borrow()[slot].clone()
    }

    /// `None` while it is pending, and undefined if its `let` was not reached.
    pub fn get(&self, slot: Slot) -> Option<Value> {
        self.slot_value(slot).map_or(Some(Value::UNDEFINED), |slot_value| slot_value.get())
    }
}
