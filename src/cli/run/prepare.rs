//! Everything that can refuse a run without connecting.

use std::path::PathBuf;

use super::Arguments;
use crate::cli::{console, extra_variables, invocation, journal};
use crate::diag::Diagnostic;
use crate::graph::{NodeKind, Program, TagFilter};
use crate::inventory::{self, Inventory, Pattern};
use crate::journal::{Invocation, Writer};
use crate::run::{Identity, Journal, Options, Resume, preflight};

pub fn prepare(
    arguments: &Arguments,
) -> Result<(&'static Program, Inventory, Options, Journal), Vec<Diagnostic>> {
    let one = |error| vec![error];
    let (program, hazards) = crate::lint::compile_for_run(&arguments.file)?;
    // Walkers borrow it from tasks of their own, for as long as the process lives.
    let program: &'static Program = Box::leak(program.into());
    let (playbook, mut given) = (journal::absolute(&arguments.file), arguments.invocation());
    let earlier = arguments.resume.as_deref().map(|name| {
        let anchored = Invocation { inventory: invocation::anchored(&given.inventory), ..given.clone() };
        journal::to_resume(Some(name).filter(|name| !name.is_empty()), &playbook, &anchored)?.reopen()
    });
    let earlier = earlier.transpose().map_err(one)?;
    let mut identity = Identity::default();
    if let Some((history, _)) = &earlier {
        if !arguments.hosts_moved {
            invocation::require_same_inventory(&given, history).map_err(one)?;
        }
        given = invocation::inherit(given, &history.invocation);
        identity = Identity { id: history.header.id.clone(), started: history.header.started };
    } else if given.inventory.is_empty() {
        given.inventory = inventory::discover().map_err(one)?;
    }
    let (inventory, options, mut warnings) = check(arguments, program, &given, identity)?;

    given.inventory = invocation::anchored(&given.inventory);
    let stored = invocation::storable(given, program);
    let command = invocation::resume_command(
        &arguments.file,
        &options.identity.id,
        &stored,
        &arguments.password_flags(),
    );
    let (history, writer, resume) = if let Some((history, writer)) = earlier {
        let writer = if options.dry { Writer::discarding(writer.key) } else { writer };
        let Arguments { unknown, hosts_moved, trust_checks, check: dry, .. } = *arguments;
        (history, writer, Some(Resume { unknown, hosts_moved, trust_checks, dry, invocation: stored }))
    } else {
        let (history, writer, unfinished) =
            journal::fresh(&options.identity, playbook, stored, options.dry).map_err(one)?;
        warnings.extend(unfinished);
        (history, writer, None)
    };
    console::diagnose(&[inventory.warnings(), &hazards, &warnings].concat());
    let owner = journal::owner(&history.header);
    Ok((program, inventory, options, Journal { history, writer, resume, owner, command }))
}

/// Holds the playbook against its hosts and inputs. Also gives warnings.
fn check(
    arguments: &Arguments,
    program: &'static Program,
    given: &Invocation,
    identity: Identity,
) -> Result<(Inventory, Options, Vec<Diagnostic>), Vec<Diagnostic>> {
    let one = |error| vec![error];
    arguments.vault.load_with_configured().map_err(one)?;
    let inventory = Inventory::load(&given.inventory, arguments.file.parent()).map_err(one)?;
    let (variables, mut warnings) =
        extra_variables::read(&given.extra, &arguments.extra, program, &inventory).map_err(one)?;
    invocation::require_withheld(given, |name| variables.contains_key(name)).map_err(one)?;
    let mut options = Options {
        identity,
        dry: arguments.check,
        diff: arguments.diff,
        verbosity: arguments.verbose,
        forks: given.forks,
        limit: given.limit.as_deref().map(Pattern::parse_limit).transpose().map_err(one)?,
        narrowed: given.narrowed.as_deref().map(Pattern::parse_limit).transpose().map_err(one)?,
        tags: TagFilter { only: given.tags.clone(), skip: given.skip_tags.clone() },
        variables,
        user: given.user.clone(),
        private_key: given.private_key.as_ref().map(PathBuf::from),
        become_by_default: given.become_by_default,
        ..Options::default()
    };
    inventory.unlocked_within(options.limit.as_ref().or(options.narrowed.as_ref())).map_err(one)?;
    let mut errors = preflight(program, &inventory, &options, true);
    if !errors.is_empty() {
        for error in
            errors.iter_mut().filter(|error| given.inventory.is_empty() && error.code == "unknown-host")
        {
            error.help =
                Some("no inventory was found: pass one with -i, or put inventory.ini in this folder".into());
        }
        return Err(errors);
    }
    // A resume may rightly leave out the only host, and the run itself may fill a group.
    let may_be_empty = arguments.resume.is_some() || program.adds_hosts || !program.group_forms.is_empty();
    if !may_be_empty
        && options
            .limit
            .as_ref()
            .is_some_and(|limit| inventory.select(limit).is_ok_and(|hosts| hosts.is_empty()))
    {
        let message = format!("--limit `{}` leaves no host", given.limit.as_deref().unwrap_or_default());
        return Err(one(Diagnostic::error("usage", message)));
    }
    if program.main.body.nodes.iter().all(|node| matches!(node.kind, NodeKind::Constant(_))) {
        warnings.push(Diagnostic::warning(
            "nothing-to-run",
            format!("{} has no step or play to run", program.main.name),
        ));
    }
    options.ssh_password = arguments.ask_pass.then(|| ask("-k", "SSH")).transpose().map_err(one)?;
    options.become_password =
        arguments.ask_become_pass.then(|| ask("-K", "sudo")).transpose().map_err(one)?;
    Ok((inventory, options, warnings))
}

fn ask(flag: &str, what_for: &str) -> Result<String, Diagnostic> {
    rpassword::prompt_password(format!("{what_for} password: "))
        .map_err(|error| Diagnostic::error("usage", format!("{flag} needs a terminal to ask on: {error}")))
}
