use crate::graph::{ArgumentValue, LinePiece};
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::terms::step_of;
use crate::lint::trace::NotCompared;

rule! {
    /// `raw` makes a command's syntax of text that a host returned.
    ///
    /// Whoever can name a file or write a line on that host can then run a command, perhaps on other hosts. Such
    /// text is a step's result, a fact, an `error`, and all that is computed from those. Numbers, booleans,
    /// versions and what has been through `quote` are safe.
    ///
    /// ```play
    /// let stale = command("cat /var/lib/app/stale") readonly
    /// shell("ls -l {{ stale.stdout | raw }}")
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// let stale = command("cat /var/lib/app/stale") readonly
    /// shell("ls -l -- {{ stale.stdout_lines }}")
    /// ```
    name: "raw-host-value",
    is_hazard: true,
}

fn check(linter: &Linter) {
    linter.each_node(|node, instance| {
        let line = step_of(node, &["command", "shell", "raw"]).and_then(|step| step.first_argument());
        let Some(ArgumentValue::Line(pieces)) = line.map(|line| &line.value) else { return };
        for piece in pieces {
            if let LinePiece::Raw(term) = piece
                && let Some(NotCompared(origin)) = instance.fact(term).marks.from_host
            {
                let warning = linter.warning("`raw` lets a host's text be run as a command", &term.span);
                let help = "leave out `raw`, so that it is quoted; a list gives a word for each item";
                linter.report(warning.note(origin, "the text comes from the host").help(help));
            }
        }
    });
}
