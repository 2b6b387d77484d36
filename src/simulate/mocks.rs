//! Asks a test's mocks and invariants, over the state that they share.

use std::cell::{Cell, LazyCell, RefCell};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use rollplay_agent::protocol::Fields;

use super::clock::Clock;
use super::log::Request;
use super::results;
use super::setup::{Part, Setup};
use crate::diag::Diagnostic;
use crate::expr::jinja::Query;
use crate::expr::{outside, truth};
use crate::graph::{FUNCTION_FAILED, Mocked, Routine, RoutineKind};
use crate::run::{CONTROLLER, HostState, Options, SavedState};
use crate::schema::{self, Module};
use crate::value::{Blocked, StepResult, Value};

/// Runs differ only after their faults, so most of what they ask has been asked before in the same state.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<u64, Arc<Remembered>>>);

struct Remembered {
    answer: Answer<Fields>,
    /// With its hash, if the mock has set anything.
    state: Option<(SavedState, u64)>,
}

fn hash(subject: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    subject.hash(&mut hasher);
    hasher.finish()
}

/// What the mocks make of a step.
#[derive(Clone)]
pub enum Answer<T> {
    None,
    Result(T),
    Failure(String),
}

pub struct Mocks {
    pub state: HostState,
    pub clock: Rc<Clock>,
    pub parts: RefCell<Vec<Part>>,
    cache: Option<Arc<Cache>>,
    /// Mocks can tell the runs apart, by `run`.
    run: u32,
    /// A version of the state, and its hash.
    hashed: Cell<Option<(u64, u64)>>,
}

impl Mocks {
    pub fn new(setup: &Setup, options: &Options) -> Self {
        let state = HostState::new(setup.program, setup.inventory.clone(), options, setup.state.clone());
        Self {
            state,
            clock: Clock::new(setup),
            parts: setup.parts.clone().into(),
            cache: setup.cache.clone(),
            run: setup.runs,
            hashed: Cell::default(),
        }
    }

    pub fn state_hash(&self) -> u64 {
        let version = self.state.version();
        let known = self.hashed.get().filter(|(hashed, _)| *hashed == version);
        let known = known.unwrap_or_else(|| (version, hash(format!("{:?}", self.state.save()))));
        self.hashed.set(Some(known));
        known.1
    }

    fn cached(
        &self,
        question: impl Hash,
        ask: impl FnOnce() -> Result<Answer<Fields>, Diagnostic>,
    ) -> Result<Answer<Fields>, Diagnostic> {
        let Some(cache) = self.cache.as_ref().filter(|_| !self.parts.borrow().is_empty()) else {
            return ask();
        };
        let (key, all) = (hash((self.run, self.state_hash(), question)), || {
            cache.0.lock().unwrap_or_else(PoisonError::into_inner)
        });
        let known = all().get(&key).cloned();
        if let Some(known) = known {
            if let Some((state, hash)) = &known.state {
                self.state.restore(state.clone());
                self.hashed.set(Some((self.state.version(), *hash)));
            }
            return Ok(known.answer.clone());
        }
        let (version, draws) = (self.state.version(), self.clock.uses());
        let answer = ask()?;
        if self.clock.uses() == draws {
            let state = (self.state.version() != version).then(|| (self.state.save(), self.state_hash()));
            all().insert(key, Arc::new(Remembered { answer: answer.clone(), state }));
        }
        Ok(answer)
    }

    pub fn step(&self, host: &str, request: &Request, down: &Value) -> Result<Answer<Fields>, Diagnostic> {
        let origin = &request.origin;
        let question = (host, origin.module.name, &origin.arguments, &request.content, down.to_string());
        self.cached(question, || self.module(origin.module, host, &|| results::arguments(request), down))
    }

    /// While the run goes on.
    pub fn check_state(&self, down: &Value) -> Result<(), Diagnostic> {
        self.cached(down.to_string(), || self.check_invariants(&|| ().into(), down).map(|()| Answer::None))
            .map(drop)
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
        let arguments = LazyCell::new(arguments);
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
        let ended = LazyCell::new(ended);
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
