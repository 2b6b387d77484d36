//! What one walk found out too late to use.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use indexmap::IndexSet;

use crate::graph::Place;
use crate::import::output::Output;

#[derive(Clone, Default, PartialEq)]
pub struct Lessons {
    pub structure: Structure,
    /// Each `register` or `set_fact` whose value is read where its `let` is out of sight.
    pub stored: HashSet<(Place, String)>,
    /// Names that are read at some unknown time: by another host, a handler, or an input's default.
    pub always_stored: HashSet<String>,
    /// Names with different definitions in different places, which therefore cannot be inputs; each with its reason.
    pub contextual: HashMap<String, String>,
    /// Each `register` whose `let` is read.
    pub read_results: HashSet<Place>,
    /// Names to which `include_vars` gives different values, and so must `set`.
    pub included_twice: HashSet<String>,
    /// For each task file, the names that some caller binds. All callers pass them, so that one `task` serves all.
    pub parameters: HashMap<Place, BTreeSet<String>>,
    /// Blocks and imports that change what their own condition reads. It must be tested for each task.
    pub retested: HashSet<Place>,
    /// Whether a step's verdict reads another step's result that is called `result`.
    pub result_is_hidden: bool,
    pub inputs: HashSet<String>,
    pub aliases: HashSet<String>,
}

/// The lessons that do not depend on other lessons.
#[derive(Clone, Default, PartialEq)]
pub struct Structure {
    /// Each play's roles, and whether their variables are the whole play's.
    pub roles: HashMap<Place, IndexSet<(PathBuf, bool)>>,
    /// What each loop assigns, and what each play's handlers do.
    pub assigned_in: HashMap<Place, IndexSet<(Place, String)>>,
    pub assigned: HashSet<String>,
    pub read: HashSet<String>,
    /// What is read from any variable.
    pub fields: HashSet<String>,
}

impl Lessons {
    pub fn structure_only(self) -> Self {
        Self { structure: self.structure, inputs: self.inputs, aliases: self.aliases, ..Self::default() }
    }

    pub fn rule_out_input(&mut self, name: &str, reason: impl Into<String>) {
        self.contextual.entry(name.to_owned()).or_insert_with(|| reason.into());
    }

    pub fn note_names(&mut self, output: &Output) {
        self.inputs = output.inputs.keys().cloned().collect();
        self.aliases = output.libraries.iter().map(|library| library.alias.clone()).collect();
    }

    /// The `ansible_` variables say how to connect, and are read by the run itself.
    pub fn is_stored(&self, site: Place, name: &str) -> bool {
        self.always_stored.contains(name)
            || self.inputs.contains(name)
            || name.starts_with("ansible_")
            || self.stored.contains(&(site, name.to_owned()))
    }
}
