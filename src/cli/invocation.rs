//! The part of a command line that a journal keeps, so that a resume acts on the same hosts with the same inputs.

use std::path::Path;

use indexmap::IndexSet;

use super::extra_variables;
use super::journal::absolute;
use crate::diag::Diagnostic;
use crate::graph::{Node, Program};
use crate::inventory::Inventory;
use crate::journal::Invocation;
use crate::syntax::Keyword;
use crate::value::Declared;

/// A variable whose name holds one of these is not written down, whatever its type.
const TELLTALES: [&str; 6] = ["pass", "secret", "token", "key", "credential", "auth"];

/// Stands among the withheld names for `-e @FILE` from a pipe.
const PIPE: &str = "@";

/// A source that names no file is a list of hosts.
pub fn anchored(sources: &[String]) -> Vec<String> {
    let anchor = |source: &String| match std::path::absolute(source) {
        Ok(path) if path.exists() => path.display().to_string(),
        _ => source.clone(),
    };
    sources.iter().map(anchor).collect()
}

/// What is given anew replaces what the earlier attempt had, and `-e` adds to it.
pub fn inherit(given: Invocation, earlier: &Invocation) -> Invocation {
    let either =
        |given: Vec<String>, earlier: &[String]| if given.is_empty() { earlier.into() } else { given };
    Invocation {
        inventory: either(given.inventory, &earlier.inventory),
        extra: [earlier.extra.clone(), given.extra].concat(),
        withheld: earlier.withheld.clone(),
        limit: given.limit.or(earlier.limit.clone()),
        tags: either(given.tags, &earlier.tags),
        skip_tags: either(given.skip_tags, &earlier.skip_tags),
        forks: given.forks.or(earlier.forks),
        user: given.user.or(earlier.user.clone()),
        private_key: given.private_key.or(earlier.private_key.clone()),
        become_by_default: given.become_by_default || earlier.become_by_default,
    }
}

/// Fails unless each variable that the journal could not keep has been given again.
pub fn require_withheld(invocation: &Invocation, is_given: impl Fn(&str) -> bool) -> Result<(), Diagnostic> {
    let from_pipe = invocation.extra.iter().filter_map(|argument| argument.strip_prefix('@')).any(is_pipe);
    let absent = |name: &&String| if *name == PIPE { !from_pipe } else { !is_given(name) };
    invocation.withheld.iter().find(absent).map_or(Ok(()), |name| {
        let message =
            format!("the run was given `-e {}`, which its journal does not keep", placeholder(name));
        Err(Diagnostic::error("missing-input", message).help("give it again"))
    })
}

/// Without any value that may be a secret.
pub fn storable(mut invocation: Invocation, program: &Program, inventory: &Inventory) -> Invocation {
    let mut routines = program.routines.iter().chain([&program.main]);
    // Under `secret`, any text may be the one that must not be shown.
    let conceals = routines.any(|routine| routine.body.nodes.iter().any(has_secret_step));
    let may_be_secret = |name: &String| {
        let declared = program.input_named(name).map(|input| program.inputs[input].parameter.kind.required());
        match declared {
            Some(kind) if kind.holds_secret() => true,
            Some(Declared::Bool | Declared::Duration | Declared::Version) => false,
            _ => conceals || TELLTALES.iter().any(|word| name.to_lowercase().contains(word)),
        }
    };
    let (mut kept, mut withheld) = (IndexSet::new(), IndexSet::new());
    for argument in std::mem::take(&mut invocation.extra) {
        let argument = match argument.strip_prefix('@') {
            Some(file) if is_pipe(file) => Err(vec![PIPE.into()]),
            Some(file) => Ok(format!("@{}", absolute(Path::new(file)))),
            None => {
                let read = extra_variables::read(std::slice::from_ref(&argument), program, inventory);
                let names: Vec<_> =
                    read.into_iter().flat_map(|(variables, _)| variables.into_keys()).collect();
                if names.iter().any(may_be_secret) { Err(names) } else { Ok(argument) }
            }
        };
        match argument {
            // Of two that are the same, the later one counts.
            Ok(argument) => _ = (kept.shift_remove(&argument), kept.insert(argument)),
            Err(names) => withheld.extend(names),
        }
    }
    Invocation { extra: kept.into_iter().collect(), withheld: withheld.into_iter().collect(), ..invocation }
}

fn has_secret_step(node: &Node) -> bool {
    node.modifiers.has(Keyword::Secret) || node.children().any(has_secret_step)
}

fn is_pipe(file: &str) -> bool {
    file.starts_with("/dev/") && !file.starts_with("/dev/shm/") || !Path::new(file).is_file()
}

/// Pasted as it stands, it fails in the shell rather than pass for the value.
fn placeholder(name: &str) -> String {
    if name == PIPE { "@<FILE>".into() } else { format!("{name}=<VALUE>") }
}

/// The command line that continues a run. `flags` are those that ask for, or lead to, a password.
pub fn resume_command(file: &Path, id: &str, stored: &Invocation, flags: &[String]) -> String {
    let quote = |word: &str| shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into);
    let mut words = vec!["rollplay run".into(), quote(&file.display().to_string()), format!("--resume={id}")];
    words.extend(flags.iter().map(|flag| quote(flag)));
    words.extend(stored.withheld.iter().map(|name| format!("-e {}", placeholder(name))));
    words.join(" ")
}
