use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::console;
use crate::diag::{Diagnostic, Source, did_you_mean, printable};
use crate::expr::{Directory, jinja};
use crate::{lint, manual, schema};

#[derive(clap::Args)]
pub struct Arguments {
    /// A module, filter, test, function, keyword or rule, a library or one of its tasks, or a .play file [default: list them all]
    name: Option<String>,
}

pub fn doc(arguments: &Arguments) -> u8 {
    let page = match arguments.name.as_deref().map(|name| (name, Path::new(name))) {
        None => Ok(index()),
        Some((name, file))
            if file.extension().is_some_and(|ending| ending == "play") && !name.starts_with("std/") =>
        {
            playbook(file)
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

fn playbook(path: &Path) -> Result<String, Vec<Diagnostic>> {
    let source = Source::read(path).map_err(|message| vec![Diagnostic::error("unreadable-file", message)])?;
    manual::file(&source, Directory::Disk(PathBuf::new()).beside(&source.name))
}

fn index() -> String {
    let mut page = String::from("Modules:\n");
    for module in schema::modules_by_name() {
        let _ = writeln!(page, "  {:20} {}", module.name, manual::summary(module.doc));
    }
    for (title, names) in [
        ("Filters", jinja::filter_names()),
        ("Tests", jinja::test_names()),
        ("Functions", jinja::function_names()),
        ("Words of the language", manual::keywords().collect()),
        ("Rules", lint::rule_names().collect()),
        ("Libraries", manual::standard_libraries().iter().map(String::as_str).collect()),
    ] {
        let _ = writeln!(page, "\n{title}: {}", names.join(", "));
    }
    page
}

/// A name may have several meanings, as `replace` does.
fn entry(name: &str) -> Result<String, Diagnostic> {
    let builtins = jinja::entries();
    let found = builtins.iter().filter(|entry| entry.names.contains(&name));
    let mut pages: Vec<String> = schema::module(name).map(schema::describe).into_iter().collect();
    pages.extend(found.map(|entry| manual::builtin(name, entry)));
    pages.extend(manual::keyword(name));
    pages.extend(lint::describe(name));
    pages.extend(manual::in_standard_library(name));
    if pages.is_empty() {
        let known = schema::modules()
            .map(|module| module.name)
            .chain(builtins.iter().flat_map(|entry| entry.names.iter().copied()))
            .chain(manual::keywords())
            .chain(lint::rule_names());
        let known = known.map(str::to_owned).chain(manual::standard_names());
        let help = did_you_mean(name, known).unwrap_or("`rollplay doc` lists what there is".into());
        return Err(Diagnostic::error("unknown-name", format!("nothing is called `{name}`")).help(help));
    }
    Ok(pages.join("\n"))
}
