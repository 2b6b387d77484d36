use crate::graph::NodeKind;
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::terms::field;
use crate::lint::trace::NotCompared;
use crate::value::FLAGS;

rule! {
    /// A field is read from a step that may have been skipped.
    ///
    /// A skipped result has only `changed`, `skipped` and `failed`, so the read fails on just those hosts where
    /// the condition was false. The value of an `if` without `else` is such a result too. The rule follows it
    /// through `let`, parameters, `yield`, loops and plays' values.
    ///
    /// A read is guarded by `default` or `is defined`, by a test of those three fields, or by the step's own
    /// condition: in a `when`, `if`, `and` or `or` around the read, or in an `assert`, `fail` or `end` before it.
    ///
    /// ```play
    /// input verbose: bool = false
    /// let status = command("uptime") when verbose
    /// debug(status.stdout)
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// input verbose: bool = false
    /// let status = command("uptime") when verbose
    /// debug(status.stdout) when not status.skipped
    /// ```
    name: "skipped-result",
    is_hazard: false,
}

fn check(linter: &Linter) {
    linter.each_term(|term, instance| {
        let Some((result, name)) = field(term).filter(|(_, name)| !FLAGS.contains(name)) else { return };
        let Some(NotCompared(skip)) = instance.fact(result).skipped else { return };
        let (cause, why) = match (&skip.node.modifiers.when, &skip.node.kind) {
            (Some(condition), _) => (&condition.span, "it depends on the condition"),
            (None, NodeKind::If { .. }) => (&skip.node.span, "there is no `else` for the `if`"),
            (None, _) => (&skip.node.span, "the step is"),
        };
        let result = result.span.text();
        let warning =
            linter.warning(format!("`{result}` has no `{name}` if its step was skipped"), &term.span);
        linter.report(
            warning.note(cause, why).help(format!("test `{result}.skipped` first, or add `| default(…)`")),
        );
    });
}
