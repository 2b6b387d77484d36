use std::fmt::Write;
use std::path::Path;

use super::console;
use crate::diag::{Diagnostic, did_you_mean, printable};
use crate::expr::jinja;
use crate::graph::{Program, compile_file};
use crate::schema;

#[derive(clap::Args)]
pub struct Arguments {
    /// A module, filter, test or function, or a .play file [default: list them all]
    name: Option<String>,
}

pub fn doc(arguments: &Arguments) -> u8 {
    let page = match arguments.name.as_deref().map(|name| (name, Path::new(name))) {
        None => Ok(index()),
        Some((_, file)) if file.extension().is_some_and(|ending| ending == "play") => {
            compile_file(file).map(|program| playbook(&program))
        }
        Some((name, _)) => entry(name).map_err(|error| vec![error]),
    };
    page.map_or_else(
        |errors| console::refuse(&errors),
        |page| {
            console::print(&printable(&page));
            0
        },
    )
}

fn index() -> String {
    let mut page = String::from("Modules:\n");
    for module in schema::modules_by_name() {
        let summary = module.doc.trim().split("\n\n").next().unwrap_or_default().replace('\n', " ");
        let _ = writeln!(
            page,
            "  {:20} {}",
            module.name,
            summary.split_inclusive(". ").next().unwrap_or_default().trim()
        );
    }
    for (title, names) in [
        ("Filters", jinja::filter_names()),
        ("Tests", jinja::test_names()),
        ("Functions", jinja::function_names()),
    ] {
        let _ = writeln!(page, "\n{title}: {}", names.join(", "));
    }
    page
}

/// A name may have several meanings, as `replace` does.
fn entry(name: &str) -> Result<String, Diagnostic> {
    let builtins = jinja::entries();
    let found = builtins.iter().filter(|entry| entry.names.contains(&name)).map(|entry| {
        let subject = if entry.heading.is_empty() {
            String::new()
        } else {
            format!("; {}", entry.heading.to_lowercase())
        };
        format!("## {name}{} ({}{subject})\n\n{}\n", entry.parameters, entry.kind, entry.doc)
    });
    let pages: Vec<String> = schema::module(name).map(schema::describe).into_iter().chain(found).collect();
    if pages.is_empty() {
        let known = schema::modules()
            .map(|module| module.name)
            .chain(builtins.iter().flat_map(|entry| entry.names.iter().copied()));
        let help = did_you_mean(name, known).unwrap_or("`rollplay doc` lists what there is".into());
        return Err(Diagnostic::error("unknown-name", format!("nothing is called `{name}`")).help(help));
    }
    Ok(pages.join("\n"))
}

fn playbook(program: &Program) -> String {
    let mut page = format!("## {}\n\n{}\n", program.main.name, program.doc);
    if !program.inputs.is_empty() {
        page.push_str("\nInputs:\n\n");
    }
    for input in &program.inputs {
        let parameter = &input.parameter;
        let need = parameter
            .default
            .as_ref()
            .map_or("required".into(), |default| format!("default `{}`", default.span.text()));
        let _ = writeln!(
            page,
            "- `{}` ({}, {need}): {}",
            parameter.name,
            parameter.kind.name(),
            input.doc.replace('\n', " ")
        );
    }
    page
}
