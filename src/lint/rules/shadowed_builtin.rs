use crate::expr::jinja;
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::schema;
use crate::syntax::{BUILTIN, CustomModule, Definition, StatementKind};

rule! {
    /// A task, flow or custom module has the name of a built-in module or function.
    ///
    /// In its file the name means the definition, and a reader may take it for the built-in. That one is still
    /// there as `builtin.NAME`.
    ///
    /// ```play
    /// task copy(name: string) { builtin.copy("/etc/{{ name }}", content="") }
    /// copy("motd")
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// task empty(name: string) { copy("/etc/{{ name }}", content="") }
    /// empty("motd")
    /// ```
    name: "shadowed-builtin",
    is_hazard: false,
}

fn check(linter: &Linter) {
    for statement in &linter.file.file.body {
        let (StatementKind::Definition(Definition { name, .. })
        | StatementKind::Module(CustomModule { name, .. })) = &statement.kind
        else {
            continue;
        };
        let (name, span) = (name.text.as_str(), &name.span);
        let kind = match schema::module(name) {
            Some(_) => "module",
            None if jinja::function_names().contains(&name) => "function",
            None => continue,
        };
        let warning = linter.warning(format!("this hides the built-in {kind} `{name}`"), span);
        linter.report(warning.help(format!("rename it, or call the {kind} as `{BUILTIN}.{name}(…)`")));
    }
}
