//! What each of Ansible's variables becomes.
//!
//! Ansible looks a name up when it is read, in one namespace for each host, by the precedence of its definitions.
//! The walk keeps the same definitions in the same order, and at each read chooses the plainest form that gives the
//! same value: an input, a `let`, a parameter, `host.vars`, or the definition's own expression in place.

mod assignments;
mod bindings;
mod inputs;
mod read;
mod scopes;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use self::assignments::Assignment;
pub use self::assignments::Origin;
use self::bindings::Binding;
pub use self::bindings::{Home, Level};
pub use self::scopes::{Frame, FrameKind, ScopeId};

/// Orders bindings, assignments and scopes by when the walk met them.
pub type Time = usize;

pub struct Variables {
    now: Time,
    /// For each name, oldest first.
    bindings: HashMap<String, Vec<Rc<Binding>>>,
    /// The names of those that end with their scope, in the order of their binding.
    bound: Vec<String>,
    /// Those of `include_vars`, which last.
    included: HashMap<String, Rc<Binding>>,
    /// The bindings whose values are being converted.
    expanding: Vec<Time>,
    assignments: HashMap<String, Vec<Assignment>>,
    /// The names that `set_fact` has given a value so far.
    pub facts: HashSet<String>,
    /// The routine that is being written, and those that call it.
    frame: Frame,
    callers: Vec<Frame>,
    /// Where a task's own variables may become `let`s. There is none while its conditions are converted.
    pub step: Option<ScopeId>,
    /// When the handler that is being converted began.
    pub handler: Option<Time>,
    /// Whether `result` means the step's own.
    pub is_judging: bool,
}

/// How far the stacks reach.
#[derive(Clone, Copy)]
pub struct Extent {
    bound: usize,
    scopes: usize,
    step: Option<ScopeId>,
}

impl Variables {
    pub fn new(library: usize) -> Self {
        Self {
            now: 0,
            bindings: HashMap::new(),
            bound: vec![],
            included: HashMap::new(),
            expanding: vec![],
            assignments: HashMap::new(),
            facts: HashSet::new(),
            frame: Frame::new(FrameKind::File, library, 0),
            callers: vec![],
            step: None,
            handler: None,
            is_judging: false,
        }
    }

    pub fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub fn extent(&self) -> Extent {
        Extent { bound: self.bound.len(), scopes: self.frame.scopes.len(), step: self.step }
    }

    pub fn return_to(&mut self, extent: Extent) {
        for name in self.bound.split_off(extent.bound.min(self.bound.len())) {
            self.bindings.get_mut(&name).and_then(Vec::pop);
        }
        self.frame.scopes.truncate(extent.scopes);
        self.step = extent.step;
    }
}
