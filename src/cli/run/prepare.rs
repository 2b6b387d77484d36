//! Everything that can refuse a run without connecting.

use super::shared::Setting;
use super::{Arguments, Prepared, missing_inputs};
use crate::cli::{console, invocation, journal};
use crate::diag::Diagnostic;
use crate::graph::{NodeKind, Program};
use crate::inventory;
use crate::journal::{Invocation, Writer};
use crate::run::{Bridge, Identity, Journal, Resume};

pub fn prepare(arguments: &Arguments) -> Result<Prepared, Vec<Diagnostic>> {
    let one = |error| vec![error];
    let (program, hazards) = crate::lint::compile_for_run(&arguments.file)?;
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
    let Setting { inventory, options, mut warnings, .. } = check(arguments, program, &mut given, identity)?;

    given.inventory = invocation::anchored(&given.inventory);
    given.audit =
        Some(journal::audit(&program.main.span.source, options.variables.keys().cloned().collect()));
    let stored = invocation::storable(given, program);
    let command = invocation::resume_command(
        &arguments.file,
        &options.identity.id,
        &stored,
        &arguments.shared.password_flags(),
    );
    let (history, writer, resume) = if let Some((history, writer)) = earlier {
        let writer = if options.dry { Writer::discarding(writer.key) } else { writer };
        let Arguments { unknown, hosts_moved, trust_checks, .. } = *arguments;
        let dry = options.dry;
        (history, writer, Some(Resume { unknown, hosts_moved, trust_checks, dry, invocation: stored }))
    } else {
        let (history, writer, unfinished) =
            journal::fresh(&options.identity, playbook, stored, options.dry).map_err(one)?;
        warnings.extend(unfinished);
        (history, writer, None)
    };
    console::diagnose(&[inventory.warnings(), &hazards, &warnings].concat());
    let owner = journal::owner(&history.header);
    Ok(Prepared { program, inventory, options, journal: Journal { history, writer, resume, owner, command } })
}

/// Inputs that are typed in join `given`, so that a resume has them.
fn check(
    arguments: &Arguments,
    program: &'static Program,
    given: &mut Invocation,
    identity: Identity,
) -> Result<Setting, Vec<Diagnostic>> {
    let one = |error| vec![error];
    let mut setting = arguments.shared.load(program, arguments.file.parent(), given, identity)?;
    let options = &mut setting.options;
    (options.verbosity, options.fail_on_change, options.approves) =
        (arguments.verbose, arguments.fail_on_change, arguments.yes);
    invocation::require_withheld(given, |name| options.variables.contains_key(name)).map_err(one)?;
    while let Err(errors) = setting.verify(program, given, arguments.resume.is_some()) {
        let may_ask = !arguments.yes && !arguments.shared.json;
        let typed = may_ask.then(|| missing_inputs::ask(program, &mut setting, &errors)).flatten();
        given.extra.extend(typed.ok_or(errors)?);
    }
    if program.main.body.nodes.iter().all(|node| matches!(node.kind, NodeKind::Constant(_))) {
        let message = format!("{} has no step or play to run", program.main.name);
        setting.warnings.push(Diagnostic::warning("nothing-to-run", message));
    }
    setting.options.bridge = Bridge::prepare(program, &setting.inventory, &setting.options)?.into();
    setting.ask_passwords().map_err(one)?;
    Ok(setting)
}
