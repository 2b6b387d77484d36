//! The fields of a simulated result that no mock gave. A boolean is assumed, and any other cannot be read.
//!
//! Results are read inside minijinja and pass through the journal, so each carries only a number.

use std::cell::RefCell;

use indexmap::IndexSet;
use rollplay_agent::schema::{Field, Module, Type};

use super::StepResult;
use super::step_result::FLAGS;
use crate::diag::{Diagnostic, Span};

/// The code of the error.
pub const UNMOCKED: &str = "unmocked";

/// The field in which a reply gives the number.
pub const UNMOCKED_FIELD: &str = "#unmocked";

pub struct Unmocked {
    pub module: &'static Module,
    pub step: Span,
    pub missing: Vec<&'static Field>,
    pub assumed: Vec<&'static str>,
    /// The real module could give any other field too.
    pub lacks_any: bool,
}

thread_local! {
    static RESULTS: RefCell<Vec<Unmocked>> = RefCell::default();
    static READ: RefCell<IndexSet<(usize, &'static str)>> = RefCell::default();
}

pub fn register(result: Unmocked) -> usize {
    RESULTS.with_borrow_mut(|results| {
        results.push(result);
        results.len() - 1
    })
}

/// Forgets this thread's results, and gives the assumed fields that were read, each with its step.
pub fn take_reads() -> Vec<(Span, &'static str)> {
    let results = RESULTS.take();
    READ.take().into_iter().filter_map(|(id, field)| Some((results.get(id)?.step.clone(), field))).collect()
}

impl StepResult {
    pub(super) fn unmocked_read(&self, name: &str) -> Option<Diagnostic> {
        let id = self.unmocked?;
        RESULTS.with_borrow(|results| {
            let Unmocked { module, step, missing, assumed, lacks_any } = results.get(id)?;
            READ.with_borrow_mut(|read| {
                read.extend(assumed.iter().find(|it| **it == name).map(|it| (id, *it)));
            });
            let is_lacking = *lacks_any && !FLAGS.contains(&name) && !self.fields.contains_key(name);
            let kind = missing.iter().find(|field| field.name == name).map(|field| field.kind);
            let kind = kind.or(is_lacking.then_some(Type::String))?;
            let mock = if module.name == "setup" { "facts" } else { module.name };
            let help = format!("add to the test: mock {mock} {{ yield {{{name}: {}}} }}", example(kind));
            let error = Diagnostic::error(
                UNMOCKED,
                format!("the playbook reads `{name}` of `{mock}`, which no mock gives"),
            );
            Some(error.help(help).note(step, "the step is"))
        })
    }
}

fn example(kind: Type) -> &'static str {
    match kind {
        Type::Bool => "true",
        Type::Int | Type::Float | Type::Duration => "0",
        Type::List(_) | Type::CommandLine => "[]",
        Type::Map(_) | Type::Record(_) | Type::Any => "{}",
        _ => "\"…\"",
    }
}
