//! Under `use ansible`: the variables that plays, roles, blocks and loops define, and which of them wins.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::magic::AnsibleNames;
use super::{View, World};
use crate::diag::Diagnostic;
use crate::expr::jinja::{self, TemplateScope};
use crate::expr::{Directory, Evaluated, SearchPath, Term, evaluate};
use crate::inventory::{Variable, Variables, read_variable_files};
use crate::value::{self, Value};

/// Ansible's precedence, weakest first. Of two with one rank, the inner wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    OtherRolesDefaults,
    Defaults,
    Inventory,
    Fact,
    Play,
    OtherRolesVariables,
    Role,
    Task,
    Included,
    Set,
    Parameter,
    Extra,
    /// A loop's item, `role_path` and the like.
    Magic,
}

#[derive(Clone)]
pub enum Source {
    /// A map that is written out. Each value is worked out where it is read.
    Terms(&'static [(Term, Term)]),
    Variables(Arc<Variables>),
}

struct Layer {
    rank: Rank,
    source: Source,
    outer: Option<Arc<Layer>>,
}

#[derive(Clone, Default)]
pub struct VariableScope {
    innermost: Option<Arc<Layer>>,
    /// The directories of the roles that have been entered, outermost first.
    pub roles: Vec<PathBuf>,
    pub playbook: Option<PathBuf>,
    /// The directory that the task's own files belong in, unless it is `files`.
    pub file_kind: Option<&'static str>,
    /// Maps of one name are merged, where otherwise the strongest wins.
    pub merges: bool,
}

/// A scope for the length of one evaluation, in which no variable changes.
#[derive(Default)]
pub(super) struct Scoped {
    scope: Arc<VariableScope>,
    pub is_in_hostvars: bool,
    known: Mutex<HashMap<String, Option<Value>>>,
}

enum Definition {
    Term(&'static Term),
    Variable(Variable),
}

impl Source {
    pub fn of<'a>(values: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let variables = values.into_iter().map(|(name, value)| (name.to_owned(), Variable::data(value)));
        Self::Variables(Arc::new(variables.collect()))
    }

    fn get(&self, name: &str) -> Option<Definition> {
        match self {
            Self::Terms(entries) => entries
                .iter()
                .rfind(|(key, _)| name_of(key) == Some(name))
                .map(|(_, term)| Definition::Term(term)),
            Self::Variables(variables) => variables.get(name).cloned().map(Definition::Variable),
        }
    }
}

fn name_of(key: &Term) -> Option<&str> {
    key.as_literal()?.as_str()
}

impl VariableScope {
    pub fn push(&mut self, rank: Rank, source: Source) {
        self.innermost = Some(Arc::new(Layer { rank, source, outer: self.innermost.take() }));
    }

    pub fn defines(&self, name: &str) -> bool {
        self.layers().any(|layer| layer.source.get(name).is_some())
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        std::iter::successors(self.innermost.as_deref(), |layer| layer.outer.as_deref())
    }
}

impl Scoped {
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.scope.layers().flat_map(|layer| match &layer.source {
            Source::Terms(entries) => {
                entries.iter().filter_map(|(key, _)| name_of(key)).map(str::to_owned).collect()
            }
            Source::Variables(variables) => variables.keys().cloned().collect::<Vec<_>>(),
        })
    }
}

impl World {
    /// Each file or directory is read once.
    pub fn variables_in(&self, path: &Path) -> Result<Arc<Variables>, Diagnostic> {
        if let Some(known) = self.state().variable_files.get(path) {
            return Ok(Arc::clone(known));
        }
        let variables = Arc::new(read_variable_files(path)?);
        self.state().variable_files.insert(path.to_owned(), Arc::clone(&variables));
        Ok(variables)
    }
}

impl View {
    #[must_use]
    pub fn within(&self, scope: &Arc<VariableScope>) -> Self {
        let scoped = Scoped { scope: Arc::clone(scope), ..Scoped::default() };
        Self { scoped: Some(Arc::new(scoped)), ..self.clone() }
    }

    /// No play, role or task defines anything there.
    pub(super) fn in_hostvars(self) -> Self {
        Self { scoped: Some(Arc::new(Scoped { is_in_hostvars: true, ..Scoped::default() })), ..self }
    }

    pub(super) fn playbook_directory(&self) -> PathBuf {
        let own = self.scoped.as_ref().and_then(|scoped| scoped.scope.playbook.clone());
        own.or_else(|| self.world.program.directory.on_disk(".")).unwrap_or_default()
    }

    /// For text that was written for Ansible, in a file of this directory.
    pub fn ansible_scope(&self, directory: Option<PathBuf>) -> TemplateScope {
        let base = self.scoped.as_ref().map_or_else(
            || self.world.program.directory.clone(),
            |scoped| {
                let before = scoped.scope.roles.iter().rev().cloned().chain(directory).collect();
                let search = SearchPath { before, playbook: self.playbook_directory() };
                Directory::Searched(Arc::new(search), scoped.scope.file_kind.unwrap_or("files"))
            },
        );
        TemplateScope { names: Arc::new(AnsibleNames(self.clone())), directory: base }
    }

    pub(super) fn scoped_variable(&self, scoped: &Scoped, name: &str) -> Evaluated<Option<Value>> {
        let known = || scoped.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known().get(name) {
            return Ok(value.clone());
        }
        let label = if scoped.is_in_hostvars { format!("hostvars[…].{name}") } else { name.to_owned() };
        let value = self.without_cycle(&label, || self.strongest(&scoped.scope, name))?;
        known().insert(name.to_owned(), value.clone());
        Ok(value)
    }

    fn strongest(&self, scope: &VariableScope, name: &str) -> Evaluated<Option<Value>> {
        let mut definitions = self.definitions(scope, name)?;
        definitions.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        let mut whole: Option<Value> = None;
        for (_, definition) in definitions {
            let value = match definition {
                Definition::Term(term) => evaluate(term, self)?,
                Definition::Variable(variable) => self.worked_out(name, &variable)?,
            };
            let is_map = value::entries(&value).is_some();
            whole = Some(match whole {
                Some(stronger) if is_map => merged(value, stronger)?,
                stronger => stronger.unwrap_or(value),
            });
            if !(scope.merges && is_map) {
                break;
            }
        }
        Ok(whole)
    }

    /// Within one rank, the strongest is first.
    fn definitions(&self, scope: &VariableScope, name: &str) -> Evaluated<Vec<(Rank, Definition)>> {
        let fact = self.world.added_fact(&self.host, name);
        let state = self.world.state();
        let assigned = if self.published { &state.published } else { &state.assigned };
        let own = [
            (Rank::Extra, self.world.extra.get(name).cloned()),
            (Rank::Set, assigned.get(&self.host).and_then(|all| all.get(name)).cloned().map(Variable::data)),
            (Rank::Included, state.included.get(&self.host).and_then(|all| all.get(name)).cloned()),
            (Rank::Fact, fact.map(Variable::data)),
        ];
        state.inventory.unlocked_for(&self.host)?;
        let inventory = state.inventory.definitions(&self.host, name).into_iter();
        let own = own.into_iter().filter_map(|(rank, variable)| Some((rank, variable?)));
        let own = own.chain(inventory.map(|variable| (Rank::Inventory, variable.clone())));
        let layers = scope.layers().filter_map(|layer| Some((layer.rank, layer.source.get(name)?)));
        Ok(layers.chain(own.map(|(rank, variable)| (rank, Definition::Variable(variable)))).collect())
    }
}

fn merged(weaker: Value, stronger: Value) -> Evaluated {
    let options = minijinja::value::Kwargs::from_iter([("recursive", Value::from(true))]);
    let merged = jinja::apply_filter("combine", &[weaker, stronger, options.into()]);
    Ok(merged.map_err(|why| Diagnostic::error("evaluation", why))?)
}
