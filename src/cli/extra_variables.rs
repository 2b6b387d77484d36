//! Reads `-e`.

use std::path::Path;

use indexmap::IndexMap;

use super::process_list;
use super::variable_readers::{Readers, Reading};
use crate::diag::{Diagnostic, Privacy, Source, closest};
use crate::graph::Program;
use crate::inventory::{Inventory, Variable, is_password, read_variables};
use crate::value::vault;

type Variables = IndexMap<String, Variable>;

/// Later values win. Only those that are `new` on this command line are held against the playbook, as a resume
/// cannot drop the others. Also gives warnings.
pub fn read(
    arguments: &[String],
    new: &[String],
    program: &Program,
    inventory: &Inventory,
) -> Result<(Variables, Vec<Diagnostic>), Diagnostic> {
    let (mut variables, mut warnings, readers) =
        (Variables::new(), Vec::new(), Readers::new(program, inventory));
    for argument in arguments {
        let (given, file) = (parse(argument)?, argument.strip_prefix('@'));
        if let Some(path) = file.filter(|_| given.is_empty()) {
            let error = Diagnostic::error("empty-input", format!("-e @{path} sets no variable"));
            return Err(
                error.help("every input would keep its default; leave the option out if that is meant")
            );
        }
        if file.is_none() && given.keys().any(|name| is_secret(name, program)) {
            process_list::mask(argument);
        }
        for name in given.keys().filter(|_| new.contains(argument)) {
            warnings.extend(check_name(name, file.is_some(), readers.reading(name), program)?);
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

pub fn parse(argument: &str) -> Result<Variables, Diagnostic> {
    match argument.strip_prefix('@') {
        Some(path) => read_variables(&vault::read_source(Path::new(path), "usage")?),
        None if argument.trim_start().starts_with('{') => {
            read_variables(&Source::with_privacy("-e", argument, Privacy::Data))
        }
        None => pairs(argument),
    }
}

pub fn is_secret(name: &str, program: &Program) -> bool {
    is_password(name) || program.is_secret_input(name)
}

/// A wrong name would leave the input at its default. A file may rightly serve several playbooks.
fn check_name(
    name: &str,
    in_file: bool,
    reading: Reading,
    program: &Program,
) -> Result<Option<Diagnostic>, Diagnostic> {
    if reading == Reading::Certain {
        return Ok(None);
    }
    let inputs = || program.inputs.iter().map(|input| input.parameter.name.as_str());
    let typo = closest(name, inputs()).map(ToString::to_string);
    let longer = || inputs().find(|input| input.ends_with(&format!("_{name}"))).map(str::to_owned);
    let help = typo.or_else(longer).map(|meant| format!("did you mean `{meant}`?"));
    let message = format!("-e sets `{name}`, which the playbook does not read");
    match (in_file, help) {
        (false, None) if reading == Reading::Possible => {
            Ok(Some(Diagnostic::warning("unknown-input", message)))
        }
        (false, help) => Err(Diagnostic::error("unknown-input", message)
            .help(help.unwrap_or_else(|| "`rollplay doc` of the playbook lists its inputs".into()))),
        (true, help) => Ok(help.map(|help| Diagnostic::warning("unknown-input", message).help(help))),
    }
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
