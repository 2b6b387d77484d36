//! `--list-hosts` and `--list-tags`.

use std::fmt::Write;

use super::Arguments;
use crate::cli::console;
use crate::diag::Diagnostic;
use crate::graph::{Program, Selection, compile_file};
use crate::inventory::discover;
use crate::report::{count, one_line};
use crate::run::{Identity, PlayHosts, play_hosts};

pub fn list(arguments: &Arguments) -> Result<(), Vec<Diagnostic>> {
    let program: &'static Program = Box::leak(compile_file(&arguments.file)?.into());
    let mut text = if arguments.list_hosts { hosts(arguments, program)? } else { String::new() };
    if arguments.list_tags {
        text.extend(Selection::tags_in(program).iter().map(|tag| one_line(tag) + "\n"));
    }
    console::print(&text);
    Ok(())
}

fn hosts(arguments: &Arguments, program: &'static Program) -> Result<String, Vec<Diagnostic>> {
    let mut given = arguments.invocation();
    if given.inventory.is_empty() {
        given.inventory = discover().map_err(|error| vec![error])?;
    }
    let setting = arguments.shared.load(program, arguments.file.parent(), &given, Identity::default())?;
    console::diagnose(&[setting.inventory.warnings(), &setting.warnings].concat());
    let mut text = String::new();
    for PlayHosts { label, written, hosts } in play_hosts(program, &setting.inventory, &setting.options)? {
        let unknown = || format!("only the run can tell: {}", one_line(&written));
        let size = hosts.as_ref().map_or_else(unknown, |hosts| count(hosts.len(), "host"));
        let _ = writeln!(text, "Play: {}  ({size})", one_line(&label));
        for host in hosts.unwrap_or_default() {
            let _ = writeln!(text, "  {}", one_line(&host));
        }
    }
    Ok(text)
}
