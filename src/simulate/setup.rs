//! All that a simulated run starts from.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::mocks::Cache;
use super::services::Services;
use crate::graph::{Mocked, Program, Routine};
use crate::inventory::Inventory;
use crate::run::SavedState;
use crate::value::Value;

/// 2025-01-01, in microseconds. Every simulated clock starts from it, so that a replay sees the same times.
const EPOCH: i64 = 1_735_689_600_000_000;

/// A mock or an invariant, with the values of the test's names.
#[derive(Clone)]
pub struct Part {
    pub routine: &'static Routine,
    pub mocked: Option<Mocked>,
    pub captured: Vec<Value>,
    pub reads_down: bool,
}

impl Part {
    pub fn new(program: &'static Program, id: usize, captured: Vec<Value>) -> Option<Self> {
        let routine = program.routines.get(id)?;
        let reads_down = routine.slots_read().contains(&(captured.len() + 1));
        Some(Self { routine, mocked: program.suite.mocked.get(&id).copied(), captured, reads_down })
    }
}

#[derive(Clone)]
pub struct Setup {
    pub program: &'static Program,
    pub inventory: Inventory,
    /// In the order of their declaration.
    pub parts: Vec<Part>,
    pub state: SavedState,
    pub services: BTreeMap<Arc<str>, Services>,
    /// How many runs came before. Each starts an hour after the last.
    pub runs: u32,
    pub seed: u64,
    /// Shared by the runs of one exploration, whose mocks are the same.
    pub cache: Option<Arc<Cache>>,
}

impl Setup {
    pub fn new(program: &'static Program, inventory: Inventory, seed: u64) -> Self {
        let parts = program.suite.parts.iter().filter_map(|id| Part::new(program, *id, vec![])).collect();
        let (state, services, runs) = Default::default();
        Self { program, inventory, parts, state, services, runs, seed, cache: None }
    }

    /// In microseconds since 1970.
    pub fn start_time(&self) -> i64 {
        EPOCH + i64::from(self.runs) * 3_600_000_000
    }

    pub fn captured(&self) -> impl Iterator<Item = &Value> {
        self.parts.iter().flat_map(|part| &part.captured)
    }
}
