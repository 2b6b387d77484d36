use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::shell::Command;
use crate::lint::terms::step_of;
use crate::syntax::Keyword;

rule! {
    /// A pipeline hides the failure of every command but its last.
    ///
    /// `dump | gzip > file` succeeds, and writes an empty backup, when `dump` fails. Debian 12's `/bin/sh` has no
    /// `pipefail`, so ask for bash too.
    ///
    /// Left alone are a pipe from `echo`, `printf` or `yes`, a script that reads `PIPESTATUS`, and a failure that
    /// is expected: in the condition of an `if` or a loop, before `|| true`, or under `ignore_errors` or
    /// `failed_when false`.
    ///
    /// ```play
    /// shell("pg_dump app | gzip > app.sql.gz")
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// shell("set -o pipefail; pg_dump app | gzip > app.sql.gz", executable="/bin/bash")
    /// ```
    name: "pipe-without-pipefail",
    is_hazard: false,
}

fn check(linter: &Linter) {
    linter.each_node(|node, instance| {
        let Some(script) = step_of(node, &["command", "shell", "raw"]).and_then(|step| step.first_argument())
        else {
            return;
        };
        let sets_it = |command: &Command| command.words.iter().any(|word| word.fact.may_be(&["pipefail"]));
        let may_fail = |command: &&Command| {
            command.feeds_pipe
                && !command.is_tested
                && !matches!(command.program(), Some("echo" | "printf" | "yes"))
        };
        let mut unguarded = instance.commands(node).iter().take_while(|command| !sets_it(command));
        let Some(command) = unguarded.find(may_fail) else { return };
        let never_fails = node
            .modifiers
            .failed_when
            .as_ref()
            .is_some_and(|verdict| instance.fact(verdict).truth == Some(false));
        if never_fails
            || node.modifiers.has(Keyword::IgnoreErrors)
            || script.span.text().contains("PIPESTATUS")
        {
            return;
        }
        let culprit =
            command.program().map_or("the command before the pipe".into(), |name| format!("`{name}`"));
        let warning = linter.warning(format!("this pipeline succeeds even if {culprit} fails"), &script.span);
        linter.report(
            warning.help("start the script with `set -o pipefail`, and pass `executable=\"/bin/bash\"`"),
        );
    });
}
