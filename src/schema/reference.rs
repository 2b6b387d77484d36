//! A module's schema as Markdown, for `rollplay doc` and docs/reference/modules.md.

use std::fmt::Write;

use super::{Field, Module, Type};

pub fn describe(module: &Module) -> String {
    let mut page = format!("## {}\n\n{}\n", module.name, module.doc.trim());
    for (title, fields, are_parameters) in
        [("Parameters", module.params, true), ("Result", module.result, false)]
    {
        if !fields.is_empty() {
            let _ = write!(page, "\n{title}:\n\n");
            list(fields, are_parameters, "", &mut page);
        }
    }
    if module.takes_any {
        page += "\nIt takes any other argument too.\n";
    }
    if module.is_ansible {
        page += "\nIt is an Ansible module, so its result may have any field.\n";
    }
    if !module.actions.is_empty() {
        page += "\n| Action | What it does | Its result |\n|---|---|---|\n";
    }
    for action in module.actions {
        let _ = writeln!(page, "| `{}` | {} | `{}` |", action.name, action.doc, action.result.join("`, `"));
    }
    page
}

pub fn describe_parameter(field: &Field) -> String {
    let mut entry = String::new();
    list(std::slice::from_ref(field), true, "", &mut entry);
    entry
}

/// Fails unless that page of docs/ has this text, which `ROLLPLAY_UPDATE_DOCS=1` first writes there.
#[cfg(test)]
pub fn assert_generated(name: &str, page: &str) {
    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("ROLLPLAY_UPDATE_DOCS").is_some() {
        std::fs::write(&path, page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run this test with ROLLPLAY_UPDATE_DOCS=1");
}

fn list(fields: &[Field], are_parameters: bool, margin: &str, page: &mut String) {
    for field in fields {
        let names = std::iter::once(&field.name).chain(field.aliases).map(|name| format!("`{name}`"));
        let need = match (field.default, field.required, are_parameters) {
            (Some(default), ..) => format!(", default `{default}`"),
            (None, true, true) => ", required".into(),
            (None, false, false) => ", may be absent".into(),
            _ => String::new(),
        };
        let doc = field.doc.split_whitespace().collect::<Vec<_>>().join(" ");
        let _ = writeln!(
            page,
            "{margin}- {} ({}{need}){}{doc}",
            names.collect::<Vec<_>>().join(" or "),
            name(field.kind),
            if doc.is_empty() { "" } else { ": " }
        );
        let mut kind = field.kind;
        while let Type::List(item) | Type::Map(item) = kind {
            kind = *item;
        }
        if let Type::Record(inner) = kind {
            list(inner, are_parameters, &format!("{margin}  "), page);
        }
    }
}

fn name(kind: Type) -> String {
    match kind {
        Type::Any => "any".into(),
        Type::Bool => "bool".into(),
        Type::Int => "int".into(),
        Type::Float => "float".into(),
        Type::String | Type::Text => "string".into(),
        Type::Path => "path".into(),
        Type::Mode => "mode".into(),
        Type::Regex => "regex".into(),
        Type::Duration => "duration".into(),
        Type::Secret => "secret".into(),
        Type::CommandLine => "command line".into(),
        Type::Script => "script".into(),
        Type::Choice(words) => words.join(" / "),
        Type::Map(Type::Any) | Type::Record(_) => "map".into(),
        Type::List(item) => format!("list of {}", name(*item)),
        Type::Map(item) => format!("map of {}", name(*item)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTRODUCTION: &str = "# Module reference\n\n\
        Generated from the modules' own declarations; `rollplay doc NAME` prints one entry. The first parameter may \
        be given by position, and a list parameter also takes a single item. Every result also has `changed`, \
        `skipped` and `failed`. [Modules](../write/modules.md) says what the modules have in common.\n";

    #[test]
    fn the_reference_is_up_to_date() {
        // Another name for a module says so, and need not list the same parameters again.
        let bases = ["package", "service"].map(|name| crate::schema::module(name).unwrap());
        let entries = crate::schema::modules_by_name().into_iter().map(|module| {
            let names = |module: &Module| module.params.iter().map(|field| field.name).collect::<Vec<_>>();
            let is_base = |base: &&Module| base.name != module.name && names(base) == names(module);
            describe(&if bases.iter().any(is_base) {
                Module { params: &[], result: &[], ..*module }
            } else {
                Module { ..*module }
            })
        });
        let page = std::iter::once(INTRODUCTION.to_owned()).chain(entries).collect::<Vec<_>>().join("\n");
        assert_generated("reference/modules.md", &page);
    }
}
