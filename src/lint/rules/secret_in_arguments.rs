use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::trace::NotCompared;

rule! {
    /// A secret is among a program's arguments.
    ///
    /// Every user of the host can read those with `ps`, and the `secret` modifier hides them only from rollplay's
    /// output. `stdin`, `env` and a script's own text never reach the process list, so in a `shell` a secret may
    /// stand in an assignment, a here-document, or a builtin such as `printf`.
    ///
    /// ```play
    /// input token: secret
    /// command("podman login --username ci --password {{ token }} registry.example")
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// input token: secret
    /// command("podman login --username ci --password-stdin registry.example", stdin=token)
    /// ```
    name: "secret-in-arguments",
    is_hazard: true,
}

/// The shell runs these itself, so no process gets their arguments.
const BUILTINS: [&str; 12] =
    ["echo", "printf", "test", "[", "export", "local", "readonly", "declare", "set", "for", "cd", ":"];

fn check(linter: &Linter) {
    linter.each_node(|node, instance| {
        for command in instance.commands(node) {
            if command.in_script
                && command.words.first().is_some_and(|program| program.fact.may_be(&BUILTINS))
            {
                continue;
            }
            for word in &command.words {
                let Some(NotCompared(origin)) = word.fact.marks.secret else { continue };
                let warning =
                    linter.warning("any user of the host can see this secret in the process list", word.span);
                linter.report(
                    warning
                        .note(origin, "it is a secret")
                        .help("pass it with `stdin=` or `env`, or in a file"),
                );
            }
        }
    });
}
