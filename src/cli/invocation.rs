//! The part of a command line that a journal keeps, so that a resume acts on the same hosts with the same inputs.

use std::path::Path;

use indexmap::IndexSet;

use super::console::shell_word;
use super::extra_variables;
use super::journal::absolute;
use crate::diag::Diagnostic;
use crate::graph::Program;
use crate::journal::{History, Invocation};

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

/// What is given anew replaces what the earlier attempt had, but `-e` adds to it, and `-l` only narrows.
pub fn inherit(given: Invocation, earlier: &Invocation) -> Invocation {
    let either =
        |given: Vec<String>, earlier: &[String]| if given.is_empty() { earlier.into() } else { given };
    Invocation {
        inventory: either(given.inventory, &earlier.inventory),
        extra: [earlier.extra.clone(), given.extra].concat(),
        withheld: earlier.withheld.clone(),
        limit: earlier.limit.clone(),
        narrowed: given.limit.or(earlier.narrowed.clone()),
        tags: either(given.tags, &earlier.tags),
        skip_tags: either(given.skip_tags, &earlier.skip_tags),
        forks: given.forks.or(earlier.forks),
        user: given.user.or(earlier.user.clone()),
        private_key: given.private_key.or(earlier.private_key.clone()),
        become_by_default: given.become_by_default || earlier.become_by_default,
        audit: None,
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

/// A journal of format 1 has no addresses, so only the inventory's path can tell that the hosts are others.
pub fn require_same_inventory(given: &Invocation, history: &History) -> Result<(), Diagnostic> {
    let (given, earlier) = (anchored(&given.inventory), &history.invocation.inventory);
    // An inventory that was moved is still the same one.
    let is_there = |source: &String| Path::new(source).exists() || !source.starts_with('/');
    if history.header.named_by_label
        && history.addresses.is_empty()
        && !given.is_empty()
        && given != *earlier
        && earlier.iter().all(is_there)
    {
        let message = format!(
            "the run began with the inventory {}, in a journal of format 1, which keeps no addresses",
            earlier.join(", ")
        );
        return Err(
            Diagnostic::error("resume", message).help("if these are the same machines, add --hosts-moved")
        );
    }
    Ok(())
}

/// Without the value of any secret input.
pub fn storable(mut invocation: Invocation, program: &Program) -> Invocation {
    let (mut kept, mut withheld) = (IndexSet::new(), IndexSet::new());
    for argument in std::mem::take(&mut invocation.extra) {
        let argument = match argument.strip_prefix('@') {
            Some(file) if is_pipe(file) => Err(vec![PIPE.into()]),
            Some(file) => Ok(format!("@{}", absolute(Path::new(file)))),
            None => {
                let names: Vec<_> =
                    extra_variables::parse(&argument).unwrap_or_default().into_keys().collect();
                if names.iter().any(|name| extra_variables::is_secret(name, program)) {
                    Err(names)
                } else {
                    Ok(argument)
                }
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

fn is_pipe(file: &str) -> bool {
    file.starts_with("/dev/") && !file.starts_with("/dev/shm/") || !Path::new(file).is_file()
}

/// Pasted as it stands, it fails in the shell rather than pass for the value.
fn placeholder(name: &str) -> String {
    if name == PIPE { "@<FILE>".into() } else { format!("{name}=<VALUE>") }
}

/// The command line that continues a run. `flags` are those that ask for, or lead to, a password.
pub fn resume_command(file: &Path, id: &str, stored: &Invocation, flags: &[String]) -> String {
    let mut words =
        vec!["rollplay run".into(), shell_word(&file.display().to_string()), format!("--resume={id}")];
    words.extend(flags.iter().map(|flag| shell_word(flag)));
    words.extend(stored.withheld.iter().map(|name| format!("-e {}", placeholder(name))));
    words.join(" ")
}
