//! Playbooks and libraries, from their own `#!` and `##` comments.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use crate::diag::{Diagnostic, Source};
use crate::expr::Directory;
use crate::graph::{compile, default_alias, read_library};
use crate::syntax::{self, CustomModule, Name, Parameter, Statement, StatementKind};

/// A name that a statement brings in.
pub struct Declaration<'a> {
    pub name: &'a Name,
    /// `task`, `flow`, `module`, `input` or `let`.
    pub kind: &'static str,
    /// What follows the name: the parameters, or the type and default.
    pub signature: String,
    pub doc: &'a str,
}

impl<'a> Declaration<'a> {
    pub fn of(statement: &'a Statement) -> Option<Self> {
        let (name, kind, signature) = match &statement.kind {
            StatementKind::Input(input) => (&input.name, "input", type_and_default(input)),
            StatementKind::Let(name, _) => (name, "let", String::new()),
            StatementKind::Definition(definition) => {
                let kind = definition.kind.word();
                (&definition.name, kind, bracketed(&definition.parameters, false))
            }
            StatementKind::Module(CustomModule { name, parameters, takes_any, result, .. }) => {
                let result = (!result.is_empty()).then(|| format!(" -> {}", bracketed(result, false)));
                (name, "module", bracketed(parameters, *takes_any) + &result.unwrap_or_default())
            }
            _ => return None,
        };
        Some(Self { name, kind, signature, doc: &statement.doc })
    }

    pub fn parameter(parameter: &'a Parameter) -> Self {
        Self {
            name: &parameter.name,
            kind: "parameter",
            signature: type_and_default(parameter),
            doc: &parameter.doc,
        }
    }

    pub fn page(&self) -> String {
        let Self { name, kind, signature, doc } = self;
        let page = format!("## {}{signature} ({kind} in {})\n\n{doc}", name.text, name.span.source.name);
        format!("{}\n", page.trim_end())
    }
}

fn bracketed(parameters: &[Parameter], takes_any: bool) -> String {
    let each = parameters.iter().map(|one| one.name.text.clone() + &type_and_default(one));
    let each: Vec<_> = each.chain(takes_any.then(|| "**".into())).collect();
    format!("({})", each.join(", "))
}

fn type_and_default(parameter: &Parameter) -> String {
    let default = parameter.default.as_ref().map(|default| format!(" = {}", one_line(default.span.text())));
    format!(": {}{}", parameter.annotation.span.text(), default.unwrap_or_default())
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// Its purpose, its inputs with those of its libraries, and its own tasks, flows and modules.
pub fn file(source: &Arc<Source>, directory: Directory) -> Result<String, Vec<Diagnostic>> {
    let (program, tree) = (compile(source, directory)?, syntax::parse(source)?);
    let inputs = program.inputs.iter().map(|input| {
        let parameter = &input.parameter;
        let default =
            parameter.default.as_ref().map(|default| format!("default `{}`", one_line(default.span.text())));
        let need = default.unwrap_or("required".into());
        (format!("`{}` ({}, {need})", parameter.name, parameter.kind), input.doc.as_str())
    });
    let routines =
        tree.body.iter().filter_map(Declaration::of).filter(|one| matches!(one.kind, "task" | "flow"));
    let routines =
        routines.map(|one| (format!("`{}{}` ({})", one.name.text, one.signature, one.kind), one.doc));
    let mut page = format!("## {}\n\n{}\n", source.name, program.doc);
    for (title, entries) in [("Inputs", inputs.collect::<Vec<_>>()), ("Tasks and flows", routines.collect())]
    {
        if !entries.is_empty() {
            let _ = writeln!(page, "\n{title}:\n");
        }
        for (head, doc) in entries {
            let _ = writeln!(page, "- {head}{}{}", if doc.is_empty() { "" } else { ": " }, one_line(doc));
        }
    }
    page.extend(program.modules.iter().flat_map(|module| ["\n#".into(), crate::schema::describe(module)]));
    Ok(page)
}

/// Each as `use` names it, those in directories included.
pub fn standard_libraries() -> Vec<String> {
    let files = Directory::embedded_files().into_iter();
    files.filter_map(|(path, _)| Some(format!("std/{}", path.to_str()?.strip_suffix(".play")?))).collect()
}

fn read_standard(path: &str) -> Option<(Arc<Source>, Directory)> {
    read_library(path, &Directory::Embedded(PathBuf::new())).ok()
}

/// Each library, and each name in it with and without the library's.
pub fn standard_names() -> Vec<String> {
    let mut names = standard_libraries();
    for (source, _) in standard_libraries().iter().filter_map(|path| read_standard(path)) {
        let tree = syntax::parse(&source).unwrap_or_default();
        for Declaration { name, .. } in tree.body.iter().filter_map(Declaration::of) {
            names.extend([name.text.clone(), format!("{}.{}", default_alias(&source.name), name.text)]);
        }
    }
    names
}

/// The pages for a library (`etcd`, `std/etcd`), or for a task, flow or input (`roll`, `etcd.roll`).
pub fn in_standard_library(name: &str) -> Vec<String> {
    let name = name.strip_suffix(".play").unwrap_or(name);
    let (qualifier, member) =
        name.rsplit_once('.').map_or((None, name), |(library, member)| (Some(library), member));
    let mut pages = Vec::new();
    for path in standard_libraries() {
        let Some((source, directory)) = read_standard(&path) else { continue };
        let is_path = |written: &str| path == written || path.strip_prefix("std/") == Some(written);
        if is_path(name) {
            pages.extend(file(&source, directory));
        } else if qualifier.is_none_or(|library| is_path(library) || default_alias(&path) == library)
            && source.text.contains(member)
        {
            let tree = syntax::parse(&source).unwrap_or_default();
            let declared = tree.body.iter().filter_map(Declaration::of);
            pages.extend(declared.filter(|one| one.name.text == member).map(|one| one.page()));
        }
    }
    pages
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTRODUCTION: &str = "# Library reference\n\n\
        Generated from the comments in [stdlib/](../stdlib). `rollplay doc std/etcd` prints one library, and \
        `rollplay doc etcd.roll` one task, flow or input. Both also work for the parts in stdlib's directories, such as \
        `std/etcd/member`. `rollplay doc FILE.play` lists the inputs of a playbook.\n";

    #[test]
    fn the_reference_is_up_to_date() {
        let outermost = standard_libraries().into_iter().filter(|path| path.matches('/').count() == 1);
        let entries = outermost.map(|path| {
            let (source, directory) = read_standard(&path).unwrap();
            file(&source, directory).unwrap()
        });
        let page = std::iter::once(INTRODUCTION.to_owned()).chain(entries).collect::<Vec<_>>().join("\n");
        crate::schema::assert_generated("library.md", &page);
    }

    /// Or the order of a playbook's `use` lines would choose between their defaults.
    #[test]
    fn libraries_that_share_an_input_declare_it_alike() {
        let mut first = std::collections::HashMap::new();
        for path in standard_libraries() {
            let tree = syntax::parse(&read_standard(&path).unwrap().0).unwrap();
            for input in tree.body.iter().filter_map(Declaration::of).filter(|one| one.kind == "input") {
                let name = &input.name.text;
                let known = first.entry(name.clone()).or_insert_with(|| input.signature.clone());
                assert_eq!(*known, input.signature, "{name} in {path}");
            }
        }
        assert_eq!(first["etcd_address"], ": string = none");
    }
}
