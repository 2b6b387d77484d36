use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::shell::{Command, Word};
use crate::lint::terms::step_of;
use crate::lint::trace::{MAYBE_EMPTY, NotCompared};

rule! {
    /// A path to be deleted could be empty, `/`, or a directory of the system such as `/var/lib`.
    ///
    /// `rm -r {{ directory }}/*` empties the disk if `directory` is empty. The rule looks at `file` with `state="absent"`,
    /// `rm` with `-r` or a `*`, and `find` with `-delete`. What could be empty is the `stdout` of a command other
    /// than `mktemp`, an environment variable, a string input with no default, and `""` as a default or an argument.
    ///
    /// A name counts as checked if the playbook compares or tests it anywhere, or passes it to a task that does.
    ///
    /// ```play
    /// input cache: string
    /// shell("rm -rf {{ cache }}/*")
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// input cache: string
    /// assert(cache is match('/var/cache/\w+$'))
    /// shell("rm -rf {{ cache }}/*")
    /// ```
    name: "unsafe-delete",
    is_hazard: true,
}

const SYSTEM_DIRECTORIES: [&str; 12] =
    ["bin", "boot", "etc", "home", "lib", "opt", "root", "srv", "usr", "usr/lib", "var", "var/lib"];

fn check(linter: &Linter) {
    linter.each_node(|node, instance| {
        if let Some(step) =
            step_of(node, &["file"]).filter(|step| instance.argument(step, "state").may_be(&["absent"]))
            && let Some(path) = step.term("path")
        {
            judge(&Word { fact: instance.fact(path), span: &path.span }, linter);
        }
        instance
            .commands(node)
            .iter()
            .flat_map(|command| removed(command).chain(find_roots(command)))
            .for_each(|path| judge(path, linter));
    });
}

fn removed<'c, 'a>(command: &'c Command<'a>) -> impl Iterator<Item = &'c Word<'a>> {
    let arguments = command.arguments_of(&["rm"]).unwrap_or_default();
    let recurses = arguments
        .iter()
        .any(|word| word.has_flag('r') || word.has_flag('R') || word.fact.may_be(&["--recursive"]));
    arguments.iter().filter(move |word| {
        !word.is_option() && (recurses || word.fact.variants().any(|path| path.ends_with('*')))
    })
}

/// Where a `find` that deletes starts. Its tests narrow it, so a directory that is written out is taken to be meant.
fn find_roots<'c, 'a>(command: &'c Command<'a>) -> impl Iterator<Item = &'c Word<'a>> {
    let arguments = command.arguments_of(&["find"]).unwrap_or_default();
    let deletes = arguments.iter().any(|word| word.fact.may_be(&["-delete", "rm"]));
    let starts = arguments.iter().take_while(move |word| deletes && !word.is_option());
    starts.filter(|start| start.fact.marks.empty.is_some())
}

fn judge(path: &Word, linter: &Linter) {
    let mut worst_cases = path.fact.variants().map(|text| text.replace(MAYBE_EMPTY, ""));
    let Some(worst) = worst_cases.find(|path| is_system_path(path)) else { return };
    let verb = if path.fact.certain().is_some() { "is" } else { "could be" };
    let shown = if worst.is_empty() { "empty".into() } else { format!("`{worst}`") };
    let warning = linter.warning(format!("the path to delete {verb} {shown}"), path.span);
    linter.report(match path.fact.marks.empty {
        Some(NotCompared(origin)) if origin.start != path.span.start => {
            warning.note(origin, "it may get an empty value").help("check the value first, as with `assert`")
        }
        _ => warning,
    });
}

fn is_system_path(path: &str) -> bool {
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | "." | "*")).collect();
    path.is_empty()
        || (path.starts_with('/')
            && (parts.is_empty() || SYSTEM_DIRECTORIES.contains(&parts.join("/").as_str())))
}
