use std::collections::HashSet;

use crate::expr::{Ref, Term, TermKind, jinja};
use crate::graph::{Block, Node, NodeKind};
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::terms::{any_part, field};
use crate::schema::Transfer;

rule! {
    /// A step's result is stored with `set`, and replaced by another before anything reads it.
    ///
    /// A step that is skipped gives a result too. So where two steps have opposite conditions and one name, the
    /// first's result is lost on just those hosts where it ran. Ansible's `register` has the same trap, and
    /// `rollplay import` keeps it.
    ///
    /// ```play
    /// input packaged: bool = true
    /// let old = command("app --version") when packaged
    /// set version = old
    /// let new = command("podman exec app app --version") when not packaged
    /// set version = new
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// input packaged: bool = true
    /// let found = if packaged { command("app --version") } else { command("podman exec app app --version") }
    /// set version = found
    /// ```
    name: "overwritten-result",
    is_hazard: false,
}

fn check(linter: &Linter) {
    for routine in linter.own_routines() {
        block(&routine.body, linter);
        routine
            .body
            .descendants()
            .for_each(|node| node.blocks().into_iter().for_each(|inner| block(inner, linter)));
    }
}

fn block(block: &Block, linter: &Linter) {
    // Each `set` that nothing can have read yet.
    let mut unread: Vec<(&str, &Node)> = Vec::new();
    let mut results = HashSet::new();
    for node in &block.nodes {
        unread.retain(|(name, _)| !may_read(node, name, linter));
        match &node.kind {
            NodeKind::Step(_) => results.extend(node.binds),
            NodeKind::Set(name, value) => {
                let earlier =
                    unread.iter().position(|(earlier, _)| earlier == name).map(|place| unread.remove(place));
                if let Some((_, first)) = earlier.filter(|_| node.modifiers.when.is_none()) {
                    let warning = linter
                        .warning(format!("this replaces `{name}` before anything has read it"), &node.span);
                    let help = "a skipped step gives a result too; store only that of the step that ran";
                    linter.report(warning.note(&first.span, "the lost result is stored").help(help));
                }
                if matches!(value.kind, TermKind::Read(Ref::Slot(slot)) if results.contains(&slot)) {
                    unread.push((name, node));
                }
            }
            _ => {}
        }
    }
}

fn may_read(node: &Node, name: &str, linter: &Linter) -> bool {
    let names_it = |part: &Term| match &part.kind {
        TermKind::Read(Ref::Input(input)) => linter.program.inputs[*input].parameter.name == name,
        TermKind::Function(function, ..) => jinja::is_lookup(function),
        _ => field(part).is_some_and(|(_, key)| key == name),
    };
    match &node.kind {
        NodeKind::Step(step) if step.module.transfer == Transfer::Render => true,
        NodeKind::Step(_) | NodeKind::Let(_) | NodeKind::Set(..) => {
            node.terms().into_iter().any(|term| any_part(term, names_it))
        }
        _ => true,
    }
}
