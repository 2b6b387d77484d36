//! The variables of simulated hosts, which mocks read and `set`. The playbook under test has its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::World;
use crate::expr::{Evaluated, Term, evaluate};
use crate::graph::{Program, Routine};
use crate::inventory::Inventory;
use crate::run::Options;
use crate::value::Value;

/// What mocks have set, by host.
pub type SavedState = BTreeMap<Arc<str>, Arc<IndexMap<String, Value>>>;

pub struct HostState(Arc<World>);

impl HostState {
    pub fn new(
        program: &'static Program,
        inventory: Inventory,
        options: &Options,
        saved: SavedState,
    ) -> Self {
        let state = Self(World::new(program, inventory, options));
        state.restore(saved);
        state
    }

    pub fn save(&self) -> SavedState {
        self.0.state().assigned.clone().into_iter().collect()
    }

    pub fn restore(&self, saved: SavedState) {
        {
            let mut state = self.0.state();
            (state.assigned, state.has_unpublished) = (saved.into_iter().collect(), true);
            state.assignments += 1;
        }
        self.0.publish();
    }

    /// Grows with each change.
    pub fn version(&self) -> u64 {
        self.0.state().assignments
    }

    pub fn variable(&self, host: &Arc<str>, name: &str) -> Option<Value> {
        self.0.view(host).variable(name).ok()?
    }

    pub fn call(
        &self,
        host: &str,
        routine: &Routine,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Evaluated {
        routine.evaluate(arguments, &self.0.view(&host.into()))
    }

    pub fn evaluate(&self, term: &Term) -> Evaluated {
        evaluate(term, &self.0.view(&super::CONTROLLER.into()))
    }
}
