//! From syntax trees to the graph: resolves every name, and matches every call's arguments to its callee.

mod annotation;
mod ansible;
mod call;
mod clauses;
mod custom;
mod declare;
mod frame;
mod function;
mod play;
mod scope;
mod statement;
mod step;
mod term;
mod testing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use self::annotation::RecordState;
use self::call::Callee;
use self::frame::Frame;
pub(super) use self::scope::in_ansible;
use super::load::Unit;
use super::{Constant, Custom, Input, NodeId, Program, Routine, Suite, Types};
use crate::diag::{Diagnostic, Span};
use crate::expr::{Dependencies, Term};
use crate::syntax::{Definition, RecordDeclaration};

/// The program is whole even where there are errors, so that later checks can add theirs.
pub fn lower(units: &[Unit]) -> (Program, Vec<Diagnostic>) {
    let mut lowering = Lowering { units, ..Lowering::default() };
    let mut files: Vec<Routine> = (0..units.len()).map(|unit| lowering.file(unit)).collect();
    lowering.errors.extend(std::mem::take(&mut lowering.input_conflicts).into_values());
    let playbook = &units[units.len() - 1];
    let program = Program {
        doc: playbook.file.doc.clone(),
        directory: playbook.directory.clone(),
        main: files.swap_remove(units.len() - 1),
        routines: lowering.routines,
        inputs: lowering.inputs,
        constants: lowering.constants,
        modules: lowering
            .globals
            .last()
            .into_iter()
            .flat_map(|own| own.modules.values())
            .map(|(custom, _)| custom.module)
            .collect(),
        added_groups: lowering.added_groups,
        group_forms: lowering.group_forms,
        assigned: lowering.assigned,
        type_imports: lowering.type_imports,
        suite: lowering.suite,
        adds_hosts: lowering.adds_hosts,
        types: Types::default(),
    };
    (program, lowering.errors)
}

#[derive(Default)]
struct Lowering<'a> {
    units: &'a [Unit],
    /// One for each unit so far; the last is the current one's.
    globals: Vec<Globals>,
    /// By routine, known before any body is lowered.
    definitions: BTreeMap<usize, (&'a Definition, Arc<OnceLock<Dependencies>>)>,
    /// Those of files that have `use ansible`.
    ansible_routines: BTreeSet<usize>,
    records: Vec<(&'a RecordDeclaration, RecordState)>,
    /// The records whose fields are being resolved, each for the one before.
    open_records: Vec<usize>,
    frame: Frame,
    next_id: NodeId,
    input_ids: HashMap<String, usize>,
    /// The inputs that were last declared by a file which has them from a library too.
    used_inputs: BTreeSet<usize>,
    input_conflicts: BTreeMap<usize, Diagnostic>,
    errors: Vec<Diagnostic>,

    routines: Vec<Routine>,
    inputs: Vec<Input>,
    constants: Vec<Constant>,
    added_groups: BTreeSet<String>,
    group_forms: Vec<super::GroupForm>,
    assigned: BTreeSet<String>,
    adds_hosts: bool,
    type_imports: BTreeSet<String>,
    suite: Suite,
    /// Of the test that is being lowered.
    test_inventory: Option<Term>,
}

/// The names that a whole file shares, each with its number and the place that declares it.
#[derive(Default)]
struct Globals {
    uses_ansible: bool,
    libraries: IndexMap<String, (usize, Span)>,
    routines: IndexMap<String, (usize, Span)>,
    records: IndexMap<String, (usize, Span)>,
    modules: IndexMap<String, (Arc<Custom>, Span)>,
    /// Those of its libraries included.
    inputs: IndexMap<String, (usize, Span)>,
    constants: IndexMap<String, (usize, Span)>,
    /// The file's other `let`s, which its tasks cannot see.
    step_results: BTreeSet<String>,
}

impl Globals {
    /// Of its tasks, flows, functions and modules.
    fn step_names(&self) -> impl Iterator<Item = &String> {
        self.routines.keys().chain(self.modules.keys())
    }

    fn step(&self, name: &str) -> Option<Callee> {
        let custom = || {
            self.modules.get(name).map(|(custom, _)| Callee::Module(custom.module, Some(Arc::clone(custom))))
        };
        self.routines.get(name).map(|(id, _)| Callee::Routine(*id)).or_else(custom)
    }
}

impl<'a> Lowering<'a> {
    fn unit(&self) -> &'a Unit {
        &self.units[self.globals.len() - 1]
    }

    fn here(&self) -> &Globals {
        &self.globals[self.globals.len() - 1]
    }

    fn here_mut(&mut self) -> &mut Globals {
        let current = self.globals.len() - 1;
        &mut self.globals[current]
    }

    fn error(&mut self, code: &'static str, message: impl Into<String>, span: &Span) {
        self.errors.push(Diagnostic::error(code, message).at(span));
    }

    fn error_with(
        &mut self,
        code: &'static str,
        message: impl Into<String>,
        span: &Span,
        help: Option<String>,
    ) {
        self.errors.push(Diagnostic::error(code, message).at(span).maybe_help(help));
    }
}
