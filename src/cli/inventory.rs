//! `rollplay inventory`.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::console;
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::inventory::{Inventory, discover};
use crate::report::{escaped_json, one_line};
use crate::value::{Secret, Secrets};

#[derive(clap::Args)]
pub struct Arguments {
    /// An inventory file or directory, or hosts with commas between them
    #[arg(short, long)]
    inventory: Vec<String>,
    /// Draw the groups and their hosts; this is the default
    #[arg(long, group = "form")]
    graph: bool,
    /// Print everything as JSON, which -i can read
    #[arg(long, group = "form")]
    list: bool,
    /// Print this host's variables as JSON
    #[arg(long, group = "form", value_name = "NAME")]
    host: Option<String>,
    /// Say where each of the host's values is set, and what it overrides
    #[arg(long, requires = "host", conflicts_with_all = ["graph", "list"])]
    explain: bool,
    /// Also read the variables beside a playbook in this directory
    #[arg(long, value_name = "DIR")]
    playbook_dir: Option<PathBuf>,
    #[command(flatten)]
    vault: super::vault::Passwords,
}

pub fn inventory(arguments: &Arguments) -> u8 {
    match show(arguments) {
        Ok(text) => {
            console::print(&text);
            0
        }
        Err(error) => console::refuse(&[error]),
    }
}

fn show(arguments: &Arguments) -> Result<String, Diagnostic> {
    let secrets = Secrets::default();
    let _masking = secrets.enter();
    let sources = if arguments.inventory.is_empty() { discover()? } else { arguments.inventory.clone() };
    if sources.is_empty() {
        return Err(Diagnostic::error("usage", "no inventory was found")
            .help("pass one with -i, or put inventory.ini in this directory"));
    }
    arguments.vault.load_with_configured()?;
    let inventory = Inventory::load(&sources, arguments.playbook_dir.as_deref())?;
    console::diagnose(inventory.warnings());
    if let Some(name) = &arguments.host {
        let host = inventory.host(name).ok_or_else(|| {
            Diagnostic::error("unknown-host", format!("the inventory has no host named `{name}`"))
                .maybe_help(did_you_mean(name, inventory.host_names()))
        })?;
        inventory.unlocked_for(&host)?;
        let json = || escaped_json(&inventory.host_listing(&host));
        return Ok(if arguments.explain { explain(&inventory, &host) } else { json() });
    }
    if !arguments.list {
        let mut text = "@all:\n".to_owned();
        draw(&inventory, "all", "  |", &mut HashSet::new(), &mut text);
        return Ok(text);
    }
    inventory.unlocked_within(None)?;
    let listing = inventory.listing();
    if listing.contains(Secret::MASK) {
        let message =
            format!("secrets are shown as {}, so a copy of this cannot stand in for them", Secret::MASK);
        console::diagnose(&[Diagnostic::warning("inventory", message)]);
    }
    Ok(escaped_json(&listing))
}

/// A group with several parents is drawn in full once, or the drawing could grow without bound.
fn draw(inventory: &Inventory, group: &str, margin: &str, drawn: &mut HashSet<Arc<str>>, text: &mut String) {
    let (children, hosts) = inventory.contents(group);
    for child in children {
        let is_new = drawn.insert(Arc::clone(&child));
        let _ = writeln!(text, "{margin}--@{}:{}", one_line(&child), if is_new { "" } else { " (as above)" });
        if is_new {
            draw(inventory, &child, &format!("{margin}  |"), drawn, text);
        }
    }
    for host in hosts {
        let _ = writeln!(text, "{margin}--{}", one_line(&host));
    }
}

fn explain(inventory: &Inventory, host: &str) -> String {
    let place = |span: &Span| one_line(&format!("{}:{}", span.source.name, span.line()));
    let (mut names, mut text) = (inventory.variable_names(host), String::new());
    names.sort();
    for name in names {
        for (rank, variable) in inventory.definitions(host, &name).into_iter().enumerate() {
            let value = one_line(&variable.shown(&name));
            let origin = variable.origin.as_ref().map_or("an inventory script".into(), place);
            let _ = match rank {
                0 => writeln!(text, "{} = {value}\n  from {origin}", one_line(&name)),
                _ => writeln!(text, "  overrides {value} from {origin}"),
            };
            for earlier in variable.overridden.iter().rev() {
                let _ = writeln!(text, "  overrides a value from {}", place(earlier));
            }
        }
    }
    text
}
