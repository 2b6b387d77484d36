use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::console;
use crate::diag::{Diagnostic, Severity};
use crate::graph::compile_file;
use crate::inventory::Inventory;
use crate::run::{Options, preflight};

const EXIT_MISTAKES: u8 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// Playbooks, or folders to search for them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Also check host patterns and variables against this inventory
    #[arg(short, long)]
    inventory: Vec<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn check(arguments: &Arguments) -> u8 {
    let mut files = Vec::new();
    for path in &arguments.paths {
        if let Err(message) = collect(path, &mut files) {
            return console::refuse(&[Diagnostic::error("usage", message)]);
        }
    }
    let mut found = Vec::new();
    for file in &files {
        match check_file(file, &arguments.inventory) {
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
        Format::Text => {
            console::diagnose(&found);
            let counts = [(files.len(), "file"), (errors, "error"), (found.len() - errors, "warning")];
            let [files, errors, warnings] =
                counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
            console::print(&format!("checked {files}: {errors}, {warnings}\n"));
        }
    }
    if errors > 0 || arguments.deny_warnings && !found.is_empty() { EXIT_MISTAKES } else { 0 }
}

/// The error is an inventory that cannot be read.
fn check_file(file: &Path, inventories: &[String]) -> Result<Vec<Diagnostic>, Diagnostic> {
    Ok(match compile_file(file) {
        Err(errors) => errors,
        Ok(_) if inventories.is_empty() => vec![],
        Ok(program) => {
            let inventory = Inventory::load(inventories, file.parent())?;
            let errors = preflight(Box::leak(program.into()), &inventory, &Options::default(), false);
            [inventory.warnings(), &errors].concat()
        }
    })
}

pub(super) fn collect(path: &Path, files: &mut Vec<PathBuf>) -> Result<(), String> {
    let metadata = path.metadata().map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    if !metadata.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let before = files.len();
    let walk = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    for entry in walk
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let file = entry.map_err(|error| error.to_string())?.into_path();
        files.extend(
            Some(file)
                .filter(|file| file.extension().is_some_and(|ending| ending == "play") && !file.is_dir()),
        );
    }
    if files.len() == before { Err(format!("there is no .play file in {}", path.display())) } else { Ok(()) }
}
