use crate::diag::did_you_mean;
use crate::expr::TermKind;
use crate::expr::jinja::catches_missing;
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::terms::field;

rule! {
    /// `default` or `is defined` guards a field that the module's result never has.
    ///
    /// Without the guard that is an error. With it, the default is always taken, and nothing says so.
    ///
    /// ```play
    /// let probe = command("probe") ignore_errors
    /// debug(probe.stdot | default("no answer"))
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// let probe = command("probe") ignore_errors
    /// debug(probe.stdout | default("no answer"))
    /// ```
    name: "default-hides-typo",
    is_hazard: false,
}

fn check(linter: &Linter) {
    linter.each_term(|term, _| {
        let (TermKind::Filter(name, arguments) | TermKind::Test(name, arguments)) = &term.kind else {
            return;
        };
        let Some(guarded) = arguments.positional.first().filter(|_| catches_missing(name)) else { return };
        guarded.walk(&mut |part| {
            let Some((result, name)) = field(part) else { return };
            let shape = linter.program.types.of(result);
            let Some(module) = shape.module() else { return };
            let known: Vec<String> = shape.fields().into_iter().map(|(name, ..)| name).collect();
            if !known.iter().any(|known| known == name) {
                let message = format!("the result of `{}` never has `{name}`", module.name);
                let help = did_you_mean(name, &known)
                    .unwrap_or(format!("`rollplay doc {}` lists its fields", module.name));
                linter.report(linter.warning(message, &part.span).help(help));
            }
        });
    });
}
