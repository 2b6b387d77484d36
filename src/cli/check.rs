mod github;
mod sarif;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{console, playbooks};
use crate::diag::{Diagnostic, Severity};
use crate::inventory::{Inventory, unchecked};
use crate::lint::{self, Checked};
use crate::report;
use crate::run::{Options, preflight};
use crate::value::vault;

pub(super) const EXIT_MISTAKES: u8 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// Playbooks, or directories to search for them
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Also check host patterns and variables against this inventory
    #[arg(short, long)]
    inventory: Vec<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// The units that must not stop on several hosts at once
    #[arg(long, value_delimiter = ',', value_name = "UNITS", default_values = lint::QUORUM_SERVICES)]
    quorum_services: Vec<String>,
    #[command(flatten)]
    vault: super::vault::Passwords,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0
    Sarif,
}

pub fn check(arguments: &Arguments) -> u8 {
    if let Err(error) = arguments.vault.load() {
        return console::refuse(&[error]);
    }
    let files = match playbooks::under(&arguments.paths, |_| false) {
        Ok(files) => files,
        Err(error) => return console::refuse(&[error]),
    };
    let mut found = Vec::new();
    for file in &files {
        match check_file(file, arguments) {
            Ok(diagnostics) => found.extend(diagnostics),
            Err(error) => return console::refuse(&[error]),
        }
    }
    // A library's mistake is found again through each file that uses it.
    let mut seen = HashSet::new();
    found.retain(|mistake| {
        seen.insert((mistake.span.as_ref().map(ToString::to_string), mistake.message.clone()))
    });
    let errors = found.iter().filter(|mistake| mistake.severity == Severity::Error).count();
    match arguments.format {
        Format::Json => console::print(&format!("{:#}\n", serde_json::json!(found))),
        Format::Sarif => console::print(&format!("{:#}\n", sarif::log(&found))),
        Format::Github => console::print(&found.iter().map(github::annotation).collect::<String>()),
        Format::Text => {
            found.iter_mut().for_each(lint::name_its_rule);
            console::diagnose(&found);
            let counts = [(files.len(), "file"), (errors, "error"), (found.len() - errors, "warning")];
            let [files, errors, warnings] = counts.map(|(count, noun)| report::count(count, noun));
            console::print(&format!("checked {files}: {errors}, {warnings}\n"));
        }
    }
    if errors > 0 || arguments.deny_warnings && !found.is_empty() { EXIT_MISTAKES } else { 0 }
}

/// The error is an inventory that cannot be read.
fn check_file(file: &Path, arguments: &Arguments) -> Result<Vec<Diagnostic>, Diagnostic> {
    let services = arguments.quorum_services.iter().map(|unit| unit.trim());
    let services: Vec<&str> = services.filter(|unit| !unit.is_empty()).collect();
    let Checked { program, mut errors, mut warnings } = lint::check_file(file, &services);
    if let Some(program) = program.filter(|_| !arguments.inventory.is_empty()) {
        let mut inventory = match Inventory::load(&arguments.inventory, file.parent()) {
            Err(error) if error.code == vault::LOCKED => {
                return Ok([errors, warnings, vec![unchecked(error)]].concat());
            }
            loaded => loaded?,
        };
        inventory.overlook_locks();
        let mut found = preflight(Box::leak(program.into()), &inventory, &Options::default(), false);
        // Beside other errors, only the names of hosts and groups can be judged.
        found.retain(|found| errors.is_empty() || matches!(found.code, "unknown-host" | "unknown-group"));
        errors.extend(found);
        warnings.extend_from_slice(inventory.warnings());
    }
    Ok([errors, warnings].concat())
}
