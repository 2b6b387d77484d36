use std::collections::HashSet;
use std::sync::Arc;

use crate::diag::Span;
use crate::expr::{Ref, TermKind};
use crate::graph::{Node, NodeKind, Routine};
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::usage::Usage;
use crate::syntax::StatementKind;

rule! {
    /// Nothing reads a `let`, a parameter, a loop's item, or a library.
    ///
    /// Often the wrong name is read in its place, or a result goes unchecked. A read in a template counts. Left
    /// alone are a name that starts with `_`, a library's constants, and the counter of a `range`.
    ///
    /// ```play
    /// let old = stat("/etc/app.conf")
    /// let new = stat("/etc/app.conf.new")
    /// debug("from {{ old.size }} to {{ old.size }} bytes")
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// let old = stat("/etc/app.conf")
    /// let new = stat("/etc/app.conf.new")
    /// debug("from {{ old.size }} to {{ new.size }} bytes")
    /// ```
    name: "unused-name",
    is_hazard: false,
}

fn check(linter: &Linter) {
    let Some(usage) = linter.usage() else { return };
    let is_playbook = linter.is_playbook();
    let report = |name: &str, span: &Span| {
        if !name.starts_with('_') {
            let warning = linter.warning(format!("nothing reads `{name}`"), span);
            linter.report(warning.help(format!("remove it, or call it `_{name}` if that is meant")));
        }
    };
    for routine in linter.own_routines() {
        for (slot, parameter) in routine.parameters.iter().enumerate() {
            if !usage.reads_slot(routine, slot) && !routine.kind.is_for_tests() {
                report(&parameter.name, &parameter.span);
            }
        }
        for node in routine.body.descendants() {
            let bound = match (&node.kind, node.binds) {
                (NodeKind::Constant(id), _) if is_playbook && !usage.reads.contains(&Ref::Constant(*id)) => {
                    Some(&linter.program.constants[*id].name)
                }
                (_, slot) => {
                    slot.filter(|slot| !usage.reads_slot(routine, *slot)).map(|slot| &routine.slots[slot])
                }
            };
            if let Some(name) = bound {
                report(name, &name_before(name, &node.span));
            }
            if let Some((name, span)) = unused_item(node, routine, usage) {
                report(name, &span);
            }
        }
    }
    unused_libraries(linter, usage, is_playbook);
}

/// The graph keeps the place of a value, and its name stands just before that.
fn name_before(name: &str, value: &Span) -> Span {
    let start = value.source.text[..value.start].rfind(name).unwrap_or(value.start);
    value.source.span(start..start + name.len())
}

fn unused_item<'a>(node: &'a Node, routine: &Routine, usage: &Usage) -> Option<(&'a str, Span)> {
    let NodeKind::For { names, counter, items, .. } = &node.kind else { return None };
    let counts = matches!(&items.kind, TermKind::Function(name, ..) if name == "range");
    let is_read =
        names.iter().map(|(_, slot)| slot).chain([counter]).any(|slot| usage.reads_slot(routine, *slot));
    let (name, _) = names.first().filter(|_| !counts && !is_read)?;
    Some((name, node.span.source.span(node.span.start..items.span.end)))
}

fn unused_libraries(linter: &Linter, usage: &Usage, is_playbook: bool) {
    let program = linter.program;
    let constants = usage.own_reads.iter().filter_map(|name| match name {
        Ref::Constant(id) => Some(&program.constants[*id].value.span),
        _ => None,
    });
    let routines = usage.own_calls.iter().map(|id| &program.routines[*id].span);
    let used: HashSet<_> = constants.chain(routines).map(|span| Arc::as_ptr(&span.source)).collect();
    // A library may bring inputs and mocks in for the files that use it.
    let inputs = program
        .inputs
        .iter()
        .enumerate()
        .filter(|(id, _)| !is_playbook || usage.reads.contains(&Ref::Input(*id)));
    let wanted: HashSet<&str> = inputs.map(|(_, input)| input.parameter.name.as_str()).collect();
    let read: HashSet<&str> = usage
        .own_reads
        .iter()
        .filter(|name| matches!(name, Ref::Input(_)))
        .map(|name| program.name_of(*name, &program.main))
        .collect();
    // Each unit comes after those that it uses.
    let mut brings_input: Vec<bool> = Vec::new();
    for unit in linter.units {
        let only_declares = !unit.file.body.iter().any(|statement| {
            matches!(statement.kind, StatementKind::Definition(_) | StatementKind::Module(_))
        });
        let matters = |name: &str| read.contains(name) || (only_declares && wanted.contains(name));
        let declares = unit.file.body.iter().any(|statement| match &statement.kind {
            StatementKind::Input(input) => matters(&input.name.text),
            kind => matches!(kind, StatementKind::Mock { .. } | StatementKind::Invariant { .. }),
        });
        brings_input.push(declares || unit.imports.iter().any(|(_, library)| brings_input[*library]));
    }
    for (alias, library) in &linter.file.imports {
        if !used.contains(&Arc::as_ptr(&linter.units[*library].source))
            && !brings_input[*library]
            && !program.type_imports.contains(&alias.text)
            && !alias.text.starts_with('_')
        {
            let warning =
                linter.warning(format!("nothing of the library `{}` is used", alias.text), &alias.span);
            linter.report(warning.help("remove the `use`; none of a library's own steps run"));
        }
    }
}
