use crate::lint::Linter;
use crate::lint::rule::rule;

rule! {
    /// A playbook defines a task or flow that it never calls.
    ///
    /// A file with no step or play of its own is a library, and is left alone.
    ///
    /// ```play
    /// task back_up() { command("backup --now") }
    /// package("app", state="latest")
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// task back_up() { command("backup --now") }
    /// back_up()
    /// package("app", state="latest")
    /// ```
    name: "unused-task",
    is_hazard: false,
}

fn check(linter: &Linter) {
    let Some(usage) = linter.usage().filter(|_| linter.is_playbook()) else { return };
    for (id, routine) in linter.program.routines.iter().enumerate() {
        if linter.is_own(&routine.span) && !routine.kind.is_for_tests() && !usage.own_calls.contains(&id) {
            let kind = routine.kind.word();
            let warning =
                linter.warning(format!("nothing calls the {kind} `{}`", routine.name), &routine.span);
            linter.report(warning.help("call it, or remove it"));
        }
    }
}
