//! The values that outlive a frame: the inventory, host variables, facts and constants.
//!
//! Templates read these from inside minijinja, which is why they are `Sync` while the scheduler is not.

mod builtins;
mod facts;
mod magic;
mod progress;
mod scope;
mod state;
mod variables;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use indexmap::IndexMap;

use super::Options;
use crate::expr::jinja::{self, TemplateScope};
use crate::expr::{Bindings, CallerScope, Evaluated, Function, Ref, Slot};
use crate::graph::Program;
use crate::inventory::{Inventory, Variable, Variables};
use crate::value::{Blocked, LazyMap, Value};

pub use self::facts::GATHERER;
use self::progress::Progress;
use self::scope::Scoped;
pub use self::scope::{Rank, Role, Source, VariableScope};
pub use self::state::{HostState, SavedState};
pub use self::variables::MISSING_INPUT;

/// The host that steps outside any play belong to.
pub const CONTROLLER: &str = "localhost";

type Assigned = HashMap<Arc<str>, Arc<IndexMap<String, Value>>>;

pub struct World {
    pub program: &'static Program,
    pub id: String,
    /// What never changes of the built-in `run`. Finding the time zone reads many directories.
    run: LazyLock<Value, Box<dyn FnOnce() -> Value + Send>>,
    /// From `-e`.
    extra: IndexMap<String, Variable>,
    /// Ansible's names for the command line's options.
    flags: HashMap<&'static str, Value>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    inventory: Inventory,
    /// What `set` has stored.
    assigned: Assigned,
    /// The same as of the last barrier or play boundary, which is what other hosts see.
    published: Assigned,
    /// Whether the two differ.
    has_unpublished: bool,
    assignments: u64,
    /// What `include_vars` has given each host.
    included: HashMap<Arc<str>, Variables>,
    variable_files: HashMap<PathBuf, Arc<Variables>>,
    /// How often each host has been told to log in again.
    logins: HashMap<Arc<str>, u32>,
    facts: HashMap<Arc<str>, Value>,
    slow_facts: HashMap<Arc<str>, Value>,
    /// What `package_facts` and its like have found.
    added_facts: HashMap<Arc<str>, IndexMap<String, Value>>,
    constants: HashMap<usize, Value>,
    groups: Option<Value>,
    progress: Progress,
    /// What looking a variable up has given, by host, then by whether the view is `published`, then by name.
    resolved: HashMap<Arc<str>, [HashMap<String, Option<Value>>; 2]>,
    /// Defaults that read the clock or the like, by host and input. They are computed only once.
    settled: HashMap<(Arc<str>, usize), Value>,
}

/// The world as one host sees it.
#[derive(Clone)]
pub struct View {
    pub world: Arc<World>,
    pub host: Arc<str>,
    /// Whether this is another host's look at it, through `inventory`.
    published: bool,
    /// Under `use ansible`.
    scoped: Option<Arc<Scoped>>,
}

impl World {
    pub fn new(program: &'static Program, mut inventory: Inventory, options: &Options) -> Arc<Self> {
        for group in &program.added_groups {
            inventory.declare_group(group);
        }
        let id = options.identity.id.clone();
        let started = jiff::Timestamp::from_millisecond(options.identity.started).unwrap_or_default();
        let (name, dry) = (Value::from(id.as_str()), options.dry);
        let limit = options.limit.as_ref().and_then(|limit| inventory.select(limit).ok());
        let run: LazyLock<_, Box<dyn FnOnce() -> Value + Send>> = LazyLock::new(Box::new(move || {
            let started = jinja::timestamp(started.to_zoned(jiff::tz::TimeZone::system()));
            let limit = limit.map_or(Value::from(()), |hosts| hosts.iter().collect());
            Value::from_pairs([("id", name), ("started", started), ("dry", dry.into()), ("limit", limit)])
        }));
        let state = Mutex::new(State { inventory, ..State::default() });
        Arc::new(Self {
            program,
            id,
            run,
            extra: options.variables.clone(),
            flags: magic::flags(options),
            state,
        })
    }

    /// Never held while anything is evaluated, as evaluation comes back here.
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn view(self: &Arc<Self>, host: &Arc<str>) -> View {
        View { world: Arc::clone(self), host: Arc::clone(host), published: false, scoped: None }
    }

    pub fn inventory<T>(&self, read: impl FnOnce(&Inventory) -> T) -> T {
        read(&self.state().inventory)
    }

    pub fn edit_inventory<T>(&self, edit: impl FnOnce(&mut Inventory) -> T) -> T {
        let mut state = self.state();
        state.groups = None;
        state.resolved.clear();
        edit(&mut state.inventory)
    }

    pub fn assign(&self, host: &Arc<str>, name: &str, value: Value) {
        let mut state = self.state();
        state.resolved.remove(host);
        state.has_unpublished = true;
        state.assignments += 1;
        Arc::make_mut(state.assigned.entry(Arc::clone(host)).or_default()).insert(name.to_owned(), value);
    }

    pub fn include(&self, host: &Arc<str>, variables: Variables) {
        let mut state = self.state();
        state.resolved.clear();
        state.included.entry(Arc::clone(host)).or_default().extend(variables);
    }

    pub fn logins(&self, host: &str) -> u32 {
        self.state().logins.get(host).copied().unwrap_or_default()
    }

    pub fn log_in_again(&self, host: &Arc<str>) {
        *self.state().logins.entry(Arc::clone(host)).or_default() += 1;
    }

    /// Lets every host see what the others have `set`.
    pub fn publish(&self) {
        let state = &mut *self.state();
        if std::mem::take(&mut state.has_unpublished) {
            state.published.clone_from(&state.assigned);
            state.resolved.clear();
        }
    }
}

impl View {
    /// What a template sees, given the value of each slot, or `None` for one that is pending.
    pub fn scope_with(
        &self,
        caller_scope: &Arc<CallerScope>,
        slot: impl Fn(Slot) -> Option<Value>,
    ) -> TemplateScope {
        if caller_scope.is_ansible {
            return self.ansible_scope(caller_scope.directory.on_disk("."));
        }
        let slots = caller_scope.names.slots().map(|place| (place, slot(place))).collect();
        let names = CallerNames { view: self.clone(), caller_scope: Arc::clone(caller_scope), slots };
        TemplateScope::new(Arc::new(names), caller_scope.directory.clone())
    }
}

/// For terms outside any frame: constants and the defaults of inputs.
impl Bindings for View {
    fn read(&self, name: Ref) -> Evaluated {
        match name {
            Ref::Slot(_) => Ok(Value::UNDEFINED),
            Ref::Constant(constant) => self.constant(constant),
            Ref::Input(input) => self.required_input(input),
            Ref::Builtin(builtin) => Ok(self.builtin(builtin)),
        }
    }

    fn scope(&self, caller_scope: &Arc<CallerScope>) -> TemplateScope {
        self.scope_with(caller_scope, |_| Some(Value::UNDEFINED))
    }

    fn function(&self, routine: usize) -> Option<&dyn Function> {
        Some(self.world.program.routines.get(routine)?)
    }

    fn assign(&self, host: Option<&Value>, name: &str, value: Value) -> Result<(), String> {
        let named = host.map(|host| {
            let known = self.world.inventory(|inventory| inventory.host(host.as_str()?));
            known.ok_or_else(|| format!("there is no host `{host}`"))
        });
        self.world.assign(named.transpose()?.as_ref().unwrap_or(&self.host), name, value);
        self.world.publish();
        Ok(())
    }
}

struct CallerNames {
    view: View,
    caller_scope: Arc<CallerScope>,
    slots: HashMap<Slot, Option<Value>>,
}

impl LazyMap for CallerNames {
    fn keys(&self) -> Vec<String> {
        self.caller_scope.names.listed()
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        let value = match self.caller_scope.names.get(key) {
            Some(Ref::Slot(slot)) => self.slots.get(&slot).cloned().flatten().ok_or(Blocked::Pending)?,
            Some(name) => self.view.read(name)?,
            None => return Ok(None),
        };
        Ok(Some(value).filter(|value| !value.is_undefined()))
    }
}
