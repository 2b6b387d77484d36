//! A test's mocks and invariants, and the state that they share.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use rollplay_agent::protocol::Fields;
use tokio::time::Instant;

use super::services::Services;
use crate::diag::Diagnostic;
use crate::expr::jinja::{Found, Query};
use crate::expr::outside::{self, Draw, Outside, Owner};
use crate::expr::truth;
use crate::graph::{FUNCTION_FAILED, Mocked, Program, Routine, RoutineKind};
use crate::inventory::Inventory;
use crate::run::{CONTROLLER, HostState, Options, SavedState};
use crate::schema::{self, Module};
use crate::value::{Blocked, StepResult, Value};

/// 2025-01-01, in microseconds. Every simulated clock starts from it, so that a replay sees the same times.
const EPOCH: i64 = 1_735_689_600_000_000;

/// A mock or an invariant, with the values of the test's names.
#[derive(Clone)]
pub struct Part {
    routine: &'static Routine,
    mocked: Option<Mocked>,
    captured: Vec<Value>,
    reads_down: bool,
}

impl Part {
    pub fn new(program: &'static Program, id: usize, captured: Vec<Value>) -> Option<Self> {
        let routine = program.routines.get(id)?;
        let reads_down = routine.slots_read().contains(&(captured.len() + 1));
        Some(Self { routine, mocked: program.suite.mocked.get(&id).copied(), captured, reads_down })
    }
}

/// All that a run starts from.
#[derive(Clone)]
pub struct Setup {
    pub program: &'static Program,
    pub inventory: Inventory,
    /// In the order of their declaration.
    pub parts: Vec<Part>,
    pub state: SavedState,
    pub services: std::collections::BTreeMap<Arc<str>, Services>,
    /// How many runs came before. Each starts an hour after the last.
    pub runs: u32,
    pub seed: u64,
}

impl Setup {
    pub fn new(program: &'static Program, inventory: Inventory, seed: u64) -> Self {
        let parts = program.suite.parts.iter().filter_map(|id| Part::new(program, *id, vec![])).collect();
        let (state, services, runs) = Default::default();
        Self { program, inventory, parts, state, services, runs, seed }
    }

    /// In microseconds since 1970.
    pub fn start_time(&self) -> i64 {
        EPOCH + i64::from(self.runs) * 3_600_000_000
    }

    pub fn captured(&self) -> impl Iterator<Item = &Value> {
        self.parts.iter().flat_map(|part| &part.captured)
    }
}

/// The simulated clock and chance. It also serves a mock, which may read the controller's files and run nothing.
pub struct Clock {
    start: i64,
    began: Cell<Option<Instant>>,
    seed: Cell<u64>,
}

impl Clock {
    pub fn new(setup: &Setup) -> Rc<Self> {
        let seed = setup.seed.wrapping_add(u64::from(setup.runs) << 32);
        Rc::new(Self { start: setup.start_time(), began: Cell::default(), seed: seed.into() })
    }

    /// The paused clock can be read only inside its runtime.
    pub fn start(&self) {
        self.began.set(self.began.get().or_else(|| Some(Instant::now())));
    }

    pub fn now(&self) -> Draw {
        let elapsed = self.began.get().map_or(0, |began| began.elapsed().as_micros());
        self.seed.update(|seed| seed.wrapping_add(1));
        Draw {
            microseconds: self.start.saturating_add(elapsed.try_into().unwrap_or(0)),
            seed: self.seed.get(),
        }
    }
}

impl Outside for Clock {
    fn draw(&self, _: bool) -> (Draw, u64) {
        (self.now(), 0)
    }

    fn find(&self, query: Query) -> Result<Found, Blocked> {
        Ok(unmocked_lookup(&query))
    }

    fn enter(&self, _: Owner) {}

    fn leave(&self) {}
}

pub fn unmocked_lookup(query: &Query) -> Found {
    let values = match query.name {
        "pipe" | "lines" | "url" => {
            let (name, code) = (query.name, crate::value::UNMOCKED);
            let error = Diagnostic::error(
                code,
                format!("the lookup `{name}` cannot run in a test, and no mock answers it"),
            );
            Err(error.help(format!("add to the test: mock {name} {{ yield \"…\" }}")))
        }
        // The real one writes a file.
        "password" => Ok(vec!["simulated-password".into()]),
        _ => return query.perform(),
    };
    Found { values, decrypted: false }
}

/// What the mocks make of a step.
pub enum Answer<T> {
    None,
    Result(T),
    Failure(String),
}

pub struct Mocks {
    pub state: HostState,
    pub clock: Rc<Clock>,
    pub parts: std::cell::RefCell<Vec<Part>>,
}

impl Mocks {
    pub fn new(setup: &Setup, options: &Options) -> Self {
        let state = HostState::new(setup.program, setup.inventory.clone(), options, setup.state.clone());
        Self { state, clock: Clock::new(setup), parts: setup.parts.clone().into() }
    }

    fn call(&self, part: &Part, host: &str, given: [&Value; 2]) -> Result<Value, Diagnostic> {
        let arguments = part.captured.iter().chain(given).cloned();
        let called =
            outside::with(Rc::clone(&self.clock) as _, || self.state.call(host, part.routine, arguments));
        called.map_err(|blocked| match blocked {
            Blocked::Error(error) => error,
            _ => Diagnostic::error(
                "bad-mock",
                format!("a {} cannot read `host.facts`", part.routine.kind.word()),
            )
            .at(&part.routine.span),
        })
    }

    /// Asks the newest mock first. One that yields nothing leaves the step to the one before it.
    fn ask<T>(
        &self,
        is_for: impl Fn(Mocked) -> bool,
        (host, arguments, down): (&str, &dyn Fn() -> Value, &Value),
        read: impl Fn(&Value) -> Result<Option<T>, Diagnostic>,
    ) -> Result<Answer<T>, Diagnostic> {
        let arguments = std::cell::LazyCell::new(arguments);
        for part in self.parts.borrow().iter().rev().filter(|part| part.mocked.is_some_and(&is_for)) {
            match self.call(part, host, [&arguments, down]) {
                Ok(value)
                    if let Some(result) = read(&value).map_err(|error| error.at(&part.routine.span))? =>
                {
                    return Ok(Answer::Result(result));
                }
                Ok(_) => {}
                Err(error) if error.code == FUNCTION_FAILED => return Ok(Answer::Failure(error.to_string())),
                Err(error) => return Err(error),
            }
        }
        Ok(Answer::None)
    }

    pub fn module(
        &self,
        module: &'static Module,
        host: &str,
        arguments: &dyn Fn() -> Value,
        down: &Value,
    ) -> Result<Answer<Fields>, Diagnostic> {
        self.ask(is_module(module), (host, arguments, down), |value| schema::testing::result(module, value))
    }

    pub fn lookup(&self, query: &Query, down: &Value) -> Result<Answer<Value>, Diagnostic> {
        let is_for =
            |mocked| matches!(mocked, Mocked::Lookup(name) if name.is_none_or(|name| name == query.name));
        let arguments = || {
            let mut arguments = query.arguments();
            arguments["name"] = query.name.into();
            crate::value::from_json(&arguments)
        };
        let read =
            |value: &Value| Ok((!value.is_none() && StepResult::of(value).is_none()).then(|| value.clone()));
        self.ask(is_for, (CONTROLLER, &arguments, down), read)
    }

    /// Whether a mock says for itself what the module gives for a host that is down.
    pub fn knows_down(&self, module: &Module) -> bool {
        self.parts.borrow().iter().any(|part| part.reads_down && part.mocked.is_some_and(is_module(module)))
    }

    /// The first that does not hold, or that cannot be evaluated.
    pub fn check_invariants(&self, ended: &dyn Fn() -> Value, down: &Value) -> Result<(), Diagnostic> {
        let ended = std::cell::LazyCell::new(ended);
        for part in self.parts.borrow().iter().filter(|part| part.routine.kind == RoutineKind::Invariant) {
            let Routine { name, span, body, .. } = part.routine;
            let condition = body.value.as_ref().map_or(span, |term| &term.span);
            match truth(&self.call(part, CONTROLLER, [&ended, down])?, condition) {
                Ok(Some(true)) => {}
                Err(Blocked::Error(error)) => return Err(error),
                _ => {
                    return Err(Diagnostic::error(
                        "invariant",
                        format!("the invariant \"{name}\" does not hold"),
                    )
                    .at(condition));
                }
            }
        }
        Ok(())
    }
}

/// A playbook's own module is compiled once for the test and once for the playbook, so only names can be compared.
fn is_module(module: &Module) -> impl Fn(Mocked) -> bool {
    |mocked| matches!(mocked, Mocked::Module(own) if own.name == module.name)
}
