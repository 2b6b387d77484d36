//! `rollplay exec`: a playbook of one play and one step, made up from the command line.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::run::{Prepared, Shared, launch};
use super::{console, journal};
use crate::diag::{Diagnostic, Source};
use crate::expr::Directory;
use crate::graph::{self, Program};
use crate::run::event::Sink;
use crate::run::{Identity, Journal};
use crate::{inventory, lint, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// The hosts
    pattern: String,
    /// A line for /bin/sh, which gets it exactly as it is
    #[arg(required_unless_present = "module")]
    line: Option<String>,
    /// A step as a playbook would have it, such as 'stat("/etc/hosts")'
    #[arg(short, long, value_name = "CALL", conflicts_with = "line")]
    module: Option<String>,
    #[command(flatten)]
    shared: Shared,
}

pub fn exec(arguments: &Arguments) -> u8 {
    let shared = &arguments.shared;
    let sink = || -> Rc<dyn Sink> {
        if shared.json {
            report::reporter(report::Options { json: true, ..report::Options::default() })
        } else {
            Rc::new(report::Grouped::new(shared.check))
        }
    };
    prepare(arguments)
        .and_then(|prepared| launch(prepared, shared, sink))
        .unwrap_or_else(|errors| console::refuse(&errors))
}

fn prepare(arguments: &Arguments) -> Result<Prepared, Vec<Diagnostic>> {
    let one = |error| vec![error];
    let (program, hazards) = compile(arguments)?;
    let (shared, identity) = (&arguments.shared, Identity::default());
    let mut given = shared.invocation();
    if given.inventory.is_empty() {
        given.inventory = inventory::discover().map_err(one)?;
    }
    let mut setting = shared.load(program, Some(Path::new(".")), &given, identity)?;
    setting.verify(program, &given, false)?;
    setting.ask_passwords().map_err(one)?;
    console::diagnose(&[setting.inventory.warnings(), &hazards, &setting.warnings].concat());
    let (history, writer) =
        journal::unwritten(&setting.options.identity, "rollplay exec".into(), given).map_err(one)?;
    let owner = journal::owner(&history.header);
    let journal = Journal { history, writer, resume: None, owner, command: String::new() };
    Ok(Prepared { program, inventory: setting.inventory, options: setting.options, journal })
}

/// Also gives the warnings that `run` would.
fn compile(arguments: &Arguments) -> Result<(&'static Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    let line = || format!("shell({})", literal(arguments.line.as_deref().unwrap_or_default()));
    let (hosts, step) = (literal(&arguments.pattern), arguments.module.clone().unwrap_or_else(line));
    if step.trim().is_empty() {
        return Err(vec![
            Diagnostic::error("usage", "-m is empty").help(r#"for example: -m 'stat("/etc/hosts")'"#),
        ]);
    }
    let text = format!("play \"exec\" {{\n  hosts {hosts}\n  max_fail \"100%\"\n  {step}\n}}\n");
    let (source, directory) = (Source::new("exec", &text), Directory::Disk(PathBuf::new()));
    let program = graph::compile(&source, directory.clone())?;
    let mut hazards = lint::diagnose(&source, directory);
    hazards.retain(|warning| lint::rule(warning.code).is_some_and(|rule| rule.is_hazard));
    for hazard in &mut hazards {
        hazard.span = None;
    }
    Ok((Box::leak(program.into()), hazards))
}

/// A string of the language that stands for exactly this text.
fn literal(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        if matches!(character, '"' | '\\') {
            quoted.extend(['\\', character]);
        } else if character == '{' || character.is_control() {
            let _ = write!(quoted, "\\u{:04x}", u32::from(character));
        } else {
            quoted.push(character);
        }
    }
    quoted + "\""
}
