//! Reads `-e`.

use std::path::Path;

use indexmap::IndexMap;

use super::process_list;
use crate::diag::{Diagnostic, Privacy, Source, closest};
use crate::graph::Program;
use crate::inventory::{Inventory, Variable, is_password, read_variables};
use crate::value::{Declared, vault};

/// Later values win. Also gives warnings.
pub fn read(
    arguments: &[String],
    program: &Program,
    inventory: &Inventory,
) -> Result<(IndexMap<String, Variable>, Vec<Diagnostic>), Diagnostic> {
    let mut variables = IndexMap::new();
    let mut warnings = Vec::new();
    for argument in arguments {
        let file = argument.strip_prefix('@');
        let given = match file {
            Some(path) => read_variables(&vault::read_source(Path::new(path), "usage")?)?,
            None if argument.trim_start().starts_with('{') => {
                read_variables(&Source::with_privacy("-e", argument, Privacy::Data))?
            }
            None => pairs(argument)?,
        };
        if let Some(path) = file.filter(|_| given.is_empty()) {
            warnings.push(Diagnostic::warning("empty-input", format!("-e @{path} sets no variable")));
        }
        if file.is_none() && given.keys().any(|name| is_secret(name, program)) {
            process_list::conceal(argument);
        }
        for name in given.keys().filter(|name| !is_used(name, program, inventory)) {
            let meant = closest(name, program.inputs.iter().map(|input| &input.parameter.name));
            let help = meant.map(|meant| format!("did you mean `{meant}`?"));
            let message = format!("-e sets `{name}`, which the playbook does not read");
            // A slip in a name would leave the input at its default. A file may rightly serve several playbooks.
            match (file, help) {
                (None, Some(help)) => return Err(Diagnostic::error("unknown-input", message).help(help)),
                (None, None) => warnings.push(Diagnostic::warning("unknown-input", message)),
                (Some(_), Some(help)) => {
                    warnings.push(Diagnostic::warning("unknown-input", message).help(help));
                }
                (Some(_), None) => {}
            }
        }
        // The origin would put the value, which may be a secret, in an error's source line.
        variables.extend(
            given
                .into_iter()
                .map(|(name, given)| (name, Variable { templated: false, origin: None, ..given })),
        );
    }
    Ok((variables, warnings))
}

fn is_secret(name: &str, program: &Program) -> bool {
    let declared = program.input_named(name).map(|input| &program.inputs[input].parameter.kind);
    is_password(name) || declared.is_some_and(Declared::holds_secret)
}

fn is_used(name: &str, program: &Program, inventory: &Inventory) -> bool {
    let mentioned = || {
        program.routines.iter().chain([&program.main]).any(|routine| {
            routine
                .span
                .source
                .text
                .split(|character: char| !character.is_alphanumeric() && character != '_')
                .any(|word| word == name)
        })
    };
    program.input_named(name).is_some()
        || name.starts_with("ansible_")
        || inventory.knows_variable(name)
        || mentioned()
}

/// `a=1 b="two words"`, as in Ansible. If it does not split that way, it is one name and all the rest.
fn pairs(argument: &str) -> Result<IndexMap<String, Variable>, Diagnostic> {
    let pair = |text: &str| {
        let (name, value) = text.split_once('=')?;
        let is_name =
            !name.is_empty() && name.chars().all(|character| character.is_alphanumeric() || character == '_');
        is_name.then(|| (name.to_owned(), Variable::data(value.into())))
    };
    let quoted = argument.split_once('=').is_some_and(|(_, value)| value.starts_with(['"', '\'']));
    let words =
        shlex::split(argument).filter(|words| (words.len() > 1 || quoted) && !argument.contains(" #"));
    let several = words.and_then(|words| words.iter().map(|word| pair(word)).collect());
    several.or_else(|| pair(argument).map(|only| [only].into())).ok_or_else(|| {
        Diagnostic::error("usage", "-e takes name=value, a JSON map or @file")
            .help("for example: -e etcd_version=3.5")
    })
}
