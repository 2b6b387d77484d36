//! Warnings: what compiles, and is still likely to go wrong.
//!
//! `trace` follows values through the graph and its calls, and each file in `rules` reads what it found.

mod comments;
mod linter;
mod outage;
mod rule;
mod rules;
mod shell;
mod terms;
#[cfg(test)]
mod tests;
mod trace;
mod usage;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

pub use rule::Rule;
pub use rules::RULES;

use self::linter::Linter;
use crate::diag::{Diagnostic, Source};
use crate::expr::Directory;
use crate::graph::{self, Analysis, Place, Program};

/// The units that lose their quorum if several stop at once, unless the user names others.
pub const QUORUM_SERVICES: [&str; 2] = ["etcd", "etcd_container"];

pub struct Checked {
    /// There if it can be walked, but fit to run only if there are no errors.
    pub program: Option<Program>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

pub fn check_file(path: &Path, quorum_services: &[&str]) -> Checked {
    match graph::read(path) {
        Ok((source, directory)) => check(&source, directory, quorum_services),
        Err(errors) => Checked { program: None, errors, warnings: vec![] },
    }
}

/// Every error and warning of a text. Some may lie in a library that it uses.
pub fn diagnose(source: &Arc<Source>, directory: Directory) -> Vec<Diagnostic> {
    let Checked { errors, warnings, .. } = check(source, directory, &QUORUM_SERVICES);
    [errors, warnings].concat()
}

/// Compiles a playbook that is about to run, and gives the warnings that its operator should see.
pub fn compile_for_run(path: &Path) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    let Checked { program, errors, mut warnings } = check_file(path, &QUORUM_SERVICES);
    warnings.retain(|warning| rule(warning.code).is_some_and(|rule| rule.is_hazard));
    for warning in &mut warnings {
        name_its_rule(warning);
        // A run never shows the source line of a `secret` step.
        if let Some(span) = warning.span.take() {
            warning.message = format!("{span}: {warning}");
        }
    }
    Ok((program.filter(|_| errors.is_empty()).ok_or(errors)?, warnings))
}

pub fn rule(name: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.name == name)
}

pub fn rule_names() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.name)
}

/// A rule's entry in the manual, as Markdown.
pub fn describe(name: &str) -> Option<String> {
    rule(name).map(Rule::describe)
}

/// For plain text, where the code has no field of its own.
pub fn name_its_rule(diagnostic: &mut Diagnostic) {
    if let Some(rule) = rule(diagnostic.code) {
        diagnostic.message = format!("{diagnostic} [{}]", rule.name);
    }
}

fn check(source: &Arc<Source>, directory: Directory, quorum_services: &[&str]) -> Checked {
    let Analysis { program, units, errors } = graph::analyse(source, directory);
    // The walks here follow calls, so those must end.
    let is_bounded = !errors.iter().any(|error| matches!(error.code, "recursion" | "too-deep"));
    let program = program.filter(|_| is_bounded);
    let mut warnings = match (&program, units.last()) {
        (Some(program), Some(file)) => {
            Linter::new(program, &units, file, quorum_services, errors.is_empty()).run()
        }
        _ => vec![],
    };
    // Where there is an error, that is what to fix.
    let place = |found: &Diagnostic| found.span.as_ref().map(Place::of);
    let mistaken: HashSet<_> = errors.iter().map(place).collect();
    warnings.retain(|warning| !mistaken.contains(&place(warning)));
    Checked { program, errors, warnings }
}
