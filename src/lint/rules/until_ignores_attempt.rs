use crate::expr::{Builtin, Ref, Term};
use crate::graph::{Node, NodeKind};
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::terms::{has_mistake, looks_outside};

rule! {
    /// An `until` reads nothing that an attempt can change.
    ///
    /// A name keeps its value, so the condition holds at once or never. It should read `result`, or the step's
    /// own `let` name. A lookup, a test of a path, and a variable that a block may `set` also count.
    ///
    /// ```play
    /// let first = stat("/run/ready")
    /// stat("/run/ready") until first.exists retries 10
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// stat("/run/ready") until result.exists retries 10
    /// ```
    name: "until-ignores-attempt",
    is_hazard: false,
}

fn check(linter: &Linter) {
    for routine in linter.own_routines() {
        for node in routine.body.descendants() {
            let until = node.modifiers.retry.as_ref().and_then(|retry| retry.until.as_ref());
            if let Some(until) = until.filter(|until| !may_change(until, node, linter)) {
                let warning = linter.warning("no attempt can change this condition", &until.span);
                linter
                    .report(warning.help("test `result`; to try again after a failure, `retries` is enough"));
            }
        }
    }
}

fn may_change(until: &Term, node: &Node, linter: &Linter) -> bool {
    let program = linter.program;
    let may_set = !matches!(node.kind, NodeKind::Step(_));
    let changes = |name: &Ref| match *name {
        Ref::Slot(slot) => node.modifiers.result == Some(slot),
        Ref::Input(id) => may_set && program.assigned.contains(&program.inputs[id].parameter.name),
        Ref::Builtin(Builtin::Host) => {
            (may_set && !program.assigned.is_empty()) || until.span.text().contains("facts")
        }
        Ref::Builtin(Builtin::Groups | Builtin::Inventory) => program.adds_hosts,
        Ref::Builtin(_) | Ref::Constant(_) => false,
    };
    looks_outside(until) || until.reads().iter().any(changes) || has_mistake(until)
}
