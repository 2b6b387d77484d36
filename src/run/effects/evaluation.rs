//! Gives one evaluation its lookups, time and randomness: from the journal if that has them, and else into it.
//!
//! An expression cannot wait. So a lookup that has yet to run ends the round, the walker runs it, and the next
//! round finds its answer here.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use tokio::sync::OnceCell;

use crate::expr::jinja::{Found, Query};
use crate::expr::outside::{self, Draw, Outside, Owner};
use crate::journal::Key;
use crate::run::resume::JournalScope;
use crate::run::shared::Run;
use crate::run::walk::StepPath;
use crate::value::Blocked;

/// After so many, the rounds would cost more than the waits.
const MOST_ROUNDS: u32 = 64;

/// The lookups and draws of a statement, or of all of a run's constants and variables.
#[derive(Default)]
pub struct Remembered {
    lookups: RefCell<HashMap<Key, Rc<Lookup>>>,
    /// Each with its key in the journal, and whether its time has been read.
    draws: RefCell<HashMap<Key, (Key, Draw, bool)>>,
}

struct Lookup {
    key: Key,
    scope: Rc<JournalScope>,
    found: OnceCell<Found>,
}

pub struct Evaluation {
    run: Rc<Run>,
    /// `None` outside a play.
    host: Option<Arc<str>>,
    step_path: Rc<StepPath>,
    scope: Rc<JournalScope>,
    own: Remembered,
    rounds: Cell<u32>,
    statement: RefCell<Place>,
    /// The constants and variables that it is working out.
    places: RefCell<Vec<Place>>,
    wanted: RefCell<Option<(Rc<Lookup>, Query)>>,
    marks: RefCell<Vec<String>>,
}

/// What one round has asked for at a place.
#[derive(Default)]
struct Place {
    /// `None` for the statement.
    owner: Option<Key>,
    draws: u64,
    lookups: HashMap<String, u32>,
}

impl Evaluation {
    pub fn new(
        run: &Rc<Run>,
        host: Option<Arc<str>>,
        step_path: &Rc<StepPath>,
        scope: &Rc<JournalScope>,
    ) -> Rc<Self> {
        let (own, rounds, statement, places, wanted, marks) = Default::default();
        let (run, step_path, scope) = (Rc::clone(run), Rc::clone(step_path), Rc::clone(scope));
        Rc::new(Self { run, host, step_path, scope, own, rounds, statement, places, wanted, marks })
    }

    pub fn round<T>(self: &Rc<Self>, compute: impl FnOnce() -> T) -> T {
        self.rounds.update(|rounds| rounds + 1);
        self.statement.take();
        outside::with(Rc::clone(self) as Rc<dyn Outside>, compute)
    }

    /// The names that it has reserved in the step path since it was last asked.
    pub fn take_marks(&self) -> Vec<String> {
        self.marks.take()
    }

    /// The name of the lookup that ended the last round.
    pub fn wanted(&self) -> Option<&'static str> {
        self.wanted.borrow().as_ref().map(|(_, query)| query.name)
    }

    /// Runs that lookup, or waits for the host that is running it.
    pub async fn supply(&self) {
        let Some((lookup, query)) = self.wanted.take() else { return };
        let (name, run) = (query.name, &self.run);
        let look_up = || async {
            let found = run.effects.look_up(query).await;
            run.journal.keep_lookup(&lookup.key, name, &found, &lookup.scope);
            found
        };
        lookup.found.get_or_init(look_up).await;
    }

    /// Where the thing is remembered, and under what name.
    fn memory(&self, owner: Option<&Key>, name: &str) -> (&Remembered, Key) {
        match owner {
            Some((host, id)) => (&self.run.remembered, (host.clone(), format!("{id}/{name}"))),
            None => (&self.own, (String::new(), name.into())),
        }
    }

    fn mark(&self, kind: &str) -> Key {
        self.marks.borrow_mut().push(kind.into());
        (self.host.as_deref().unwrap_or_default().into(), self.step_path.mark(kind))
    }

    /// A constant or a variable outlives the block that first needs it, so it does not start again with that.
    fn scope_of(&self, owner: Option<&Key>) -> Rc<JournalScope> {
        if owner.is_some() { Rc::default() } else { Rc::clone(&self.scope) }
    }
}

impl Outside for Evaluation {
    fn draw(&self, clock: bool) -> (Draw, u64) {
        let (journal, mut statement, mut places) =
            (&self.run.journal, self.statement.borrow_mut(), self.places.borrow_mut());
        // In format 1, only statements had draws.
        let Place { owner, draws, .. } =
            places.last_mut().filter(|_| !journal.names_by_label).unwrap_or(&mut statement);
        let (scope, (memory, name)) = (self.scope_of(owner.as_ref()), self.memory(owner.as_ref(), "draw"));
        let mut remembered = memory.draws.borrow_mut();
        let (key, draw, has_time) = remembered.entry(name).or_insert_with_key(|name| {
            let key = if owner.is_some() { name.clone() } else { self.mark("draw") };
            let (draw, has_time) = journal.replay_draw(&key, &scope).unwrap_or_else(|| {
                let draw = self.run.effects.draw();
                journal.keep_draw(key.clone(), draw, clock, &scope);
                (draw, clock)
            });
            (key, draw, has_time)
        });
        if clock && !std::mem::replace(has_time, true) {
            draw.microseconds = self.run.effects.draw().microseconds;
            journal.keep_draw(key.clone(), *draw, true, &scope);
        }
        *draws += 1;
        (*draw, *draws - 1)
    }

    fn find(&self, query: Query) -> Result<Found, Blocked> {
        // Its arguments may lead back here, through a variable.
        let (journal, arguments) = (&self.run.journal, query.arguments());
        if self.wanted.borrow().is_some() {
            return Err(Blocked::Pending);
        }
        let kind = format!("lookup-{}-", journal.hash(&(query.name, arguments)));
        let (owner, repeat) =
            match self.places.borrow_mut().last_mut().unwrap_or(&mut self.statement.borrow_mut()) {
                // The environment is the same throughout a run, also for the hosts that only a resume reaches.
                Place { owner, lookups, .. } if query.name != "env" => {
                    (owner.clone(), *lookups.entry(kind.clone()).and_modify(|count| *count += 1).or_insert(1))
                }
                _ => (Some((String::new(), "#environment".into())), 1),
            };
        let (memory, name) = self.memory(owner.as_ref(), &format!("{kind}{repeat}"));
        let lookup = Rc::clone(memory.lookups.borrow_mut().entry(name).or_insert_with_key(|name| {
            let key = if owner.is_some() { name.clone() } else { self.mark(&kind) };
            let scope = self.scope_of(owner.as_ref());
            Rc::new(Lookup {
                found: OnceCell::new_with(journal.replay_lookup(&key, query.name, &scope)),
                key,
                scope,
            })
        }));
        if let Some(found) = lookup.found.get() {
            return Ok(found.clone());
        }
        // Another host may be running the same constant's or variable's lookup.
        if self.rounds.get() > MOST_ROUNDS
            && owner.is_none()
            && let Some(found) = self.run.effects.look_up_at_once(&query)
        {
            journal.keep_lookup(&lookup.key, query.name, &found, &lookup.scope);
            let _ = lookup.found.set(found.clone());
            return Ok(found);
        }
        self.wanted.replace(Some((lookup, query)));
        Err(Blocked::Pending)
    }

    fn enter(&self, owner: Owner) {
        let key = match owner {
            Owner::Variable { host, name } => (host.into(), format!("#variable {name}")),
            Owner::Constant(id) => {
                let constants = &self.run.world.program.constants;
                let same_name =
                    constants[..id].iter().filter(|other| other.name == constants[id].name).count();
                (String::new(), format!("#constant {}#{}", constants[id].name, same_name + 1))
            }
        };
        self.places.borrow_mut().push(Place { owner: Some(key), ..Place::default() });
    }

    fn leave(&self) {
        self.places.borrow_mut().pop();
    }
}
