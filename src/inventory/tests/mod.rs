//! Expected values and orders are those that ansible-core 2.19 gives, unless a test says otherwise.

mod formats;
mod mistakes;
mod patterns;
mod variables;

use std::fs;

use super::{Inventory, Pattern};
use crate::diag::Diagnostic;
use crate::value::to_json;

/// Writes the files into a new directory, whose `play` directory stands for the playbook's.
fn load_from(sources: &[&str], files: &[(&str, &str)]) -> Result<Inventory, Diagnostic> {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let sources: Vec<_> =
        sources.iter().map(|name| directory.path().join(name).display().to_string()).collect();
    Inventory::load(&sources, Some(&directory.path().join("play")))
}

fn load(text: &str) -> Inventory {
    load_from(&["hosts"], &[("hosts", text)]).unwrap()
}

fn select(inventory: &Inventory, pattern: &str) -> String {
    inventory.select(&Pattern::parse(pattern).unwrap()).unwrap().join(" ")
}

fn variables(inventory: &Inventory, host: &str) -> serde_json::Value {
    let entry = |name: &String| (name.clone(), to_json(&inventory.variable(host, name).unwrap().value));
    inventory.variable_names(host).iter().map(entry).collect()
}
