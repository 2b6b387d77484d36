use std::collections::HashMap;

use crate::expr::Ref;
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::syntax::StatementKind;

rule! {
    /// A playbook declares an input that nothing reads.
    ///
    /// An operator who sets it is ignored. A read in a library or a template counts. A library's inputs are left
    /// alone, since they may be for the files that use it. The rule does not see the inventory, so allow it for
    /// an input that only a variable there reads.
    ///
    /// ```play
    /// input port: int = 8080
    /// wait_for(8080)
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// input port: int = 8080
    /// wait_for(port)
    /// ```
    name: "unused-input",
    is_hazard: false,
}

fn check(linter: &Linter) {
    let Some(usage) = linter.usage().filter(|_| linter.is_playbook()) else { return };
    let inputs = linter.program.inputs.iter().enumerate();
    let ids: HashMap<&str, usize> = inputs.map(|(id, input)| (input.parameter.name.as_str(), id)).collect();
    for statement in &linter.file.file.body {
        let StatementKind::Input(input) = &statement.kind else { continue };
        let name = input.name.text.as_str();
        if ids.get(name).is_some_and(|id| !usage.reads.contains(&Ref::Input(*id)))
            && !usage.variables.contains(name)
        {
            let warning = linter.warning(format!("nothing reads the input `{name}`"), &input.name.span);
            linter.report(warning.help("use it, or remove it"));
        }
    }
}
