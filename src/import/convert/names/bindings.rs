//! The definitions in force, and which of them wins.

use std::collections::HashSet;
use std::rc::Rc;

use super::{Time, Variables};
use crate::import::jinja::{Expression, Read};
use crate::import::output::Behind;
use crate::import::project::Definition;

/// Ansible's precedence, lowest first. The inventory comes after `Default`, and `set_fact` and `register` after
/// `Included`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Default,
    Play,
    /// The `vars` of an `import_playbook`.
    Playbook,
    Role,
    /// The `vars` of a block or a task.
    Task,
    Included,
    /// A role's parameters, and the `vars` of a dynamic include.
    Parameter,
    /// A loop's item, and a result in its own step's verdict.
    Item,
}

/// Where a definition that is no input may be worked out ahead of its reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// At the start of each routine that reads it. Its input would be in this library.
    Library(usize),
    /// At the start of the next scope, which is its play or block.
    Scope,
    Step,
    /// In the call that it is an argument of.
    Call,
}

pub(super) struct Binding {
    pub time: Time,
    pub level: Level,
    pub home: Home,
    pub meaning: Meaning,
}

pub(super) enum Meaning {
    /// Evaluated at each read.
    Lazy(Rc<Definition>),
    Local(Expression),
}

/// All that reading some names would read in turn.
#[derive(Default)]
pub struct Reach {
    pub names: HashSet<String>,
    /// The time of the newest binding or assignment among them.
    pub(super) newest: Time,
    /// One that belongs to a task, a loop or a call.
    pub(super) local: Option<String>,
    /// Evaluating ahead of need could fail, as one may well be undefined, or give another value.
    pub(super) is_risky: bool,
    pub(super) behind: Behind,
}

impl Level {
    pub(super) fn is_local(self) -> bool {
        matches!(self, Self::Task | Self::Parameter | Self::Item)
    }
}

impl Variables {
    pub fn bind(&mut self, definitions: &[Rc<Definition>], level: Level, home: Home) {
        for definition in definitions {
            let is_it = |binding: &Rc<Binding>| {
                binding.level == level
                    && matches!(&binding.meaning, Meaning::Lazy(own) if own.digest == definition.digest)
            };
            // A play binds its roles' variables, and each role then binds its own again.
            if level.is_local() || !self.winner(&definition.name).as_ref().is_some_and(is_it) {
                self.push(&definition.name, level, home, Meaning::Lazy(Rc::clone(definition)));
            }
        }
    }

    pub fn bind_local(&mut self, name: &str, value: Expression) {
        self.push(name, Level::Item, Home::Call, Meaning::Local(value));
    }

    /// Binds it for the rest of the playbook. Tells whether that replaces another value.
    pub fn include(&mut self, definition: &Rc<Definition>, library: usize) -> bool {
        let is_same = |earlier: &Rc<Binding>| matches!(&earlier.meaning, Meaning::Lazy(own) if own.digest == definition.digest);
        if let Some(earlier) = self.included.get(&definition.name) {
            return !is_same(earlier);
        }
        let (time, meaning) = (self.tick(), Meaning::Lazy(Rc::clone(definition)));
        let binding = Binding { time, level: Level::Included, home: Home::Library(library), meaning };
        self.included.insert(definition.name.clone(), Rc::new(binding));
        false
    }

    fn push(&mut self, name: &str, level: Level, home: Home, meaning: Meaning) {
        let binding = Rc::new(Binding { time: self.tick(), level, home, meaning });
        self.bindings.entry(name.to_owned()).or_default().push(binding);
        self.bound.push(name.to_owned());
    }

    /// A definition that names itself reads the next one down.
    fn bindings_of(&self, name: &str) -> impl Iterator<Item = &Rc<Binding>> {
        let all = self.bindings.get(name).into_iter().flatten().chain(self.included.get(name));
        all.filter(|binding| !self.expanding.contains(&binding.time))
    }

    pub(super) fn winner(&self, name: &str) -> Option<Rc<Binding>> {
        self.bindings_of(name).max_by_key(|binding| (binding.level, binding.time)).cloned()
    }

    pub fn is_bound(&self, name: &str) -> bool {
        self.winner(name).is_some()
    }

    pub fn definition(&self, name: &str) -> Option<Rc<Definition>> {
        match &self.winner(name)?.meaning {
            Meaning::Lazy(definition) => Some(Rc::clone(definition)),
            Meaning::Local(_) => None,
        }
    }

    pub fn reach_of(&self, reads: &[Read]) -> Reach {
        let mut reach = Reach::default();
        for read in reads.iter().filter(|read| !read.of_another_host) {
            self.follow(&read.name, &mut reach);
        }
        reach
    }

    pub(super) fn reach(&self, name: &str) -> Reach {
        let mut reach = Reach::default();
        self.follow(name, &mut reach);
        reach
    }

    fn follow(&self, name: &str, reach: &mut Reach) {
        let mut open = vec![name.to_owned()];
        while let Some(name) = open.pop() {
            if reach.names.contains(&name) {
                continue;
            }
            let binding = self.winner(&name);
            if binding.as_ref().is_none_or(|binding| binding.level < Level::Parameter) {
                reach.newest = reach.newest.max(self.last_assigned(&name).unwrap_or_default());
            }
            if let Some(binding) = binding {
                reach.newest = reach.newest.max(binding.time);
                if binding.level.is_local() {
                    reach.local.get_or_insert_with(|| name.clone());
                }
                if let Meaning::Lazy(definition) = &binding.meaning {
                    reach.behind.insert(name.clone(), Some(definition.digest));
                    reach.is_risky |= definition.is_unsteady;
                    for read in &definition.reads {
                        let is_bound = !read.of_another_host && self.bindings_of(&read.name).next().is_some();
                        reach.is_risky |= !read.guarded && !is_bound;
                        if read.guarded && !is_bound && !read.of_another_host {
                            reach.behind.insert(read.name.clone(), None);
                        }
                        open.extend((!read.of_another_host).then(|| read.name.clone()));
                    }
                }
            }
            reach.names.insert(name);
        }
    }
}
