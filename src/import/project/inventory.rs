//! A glance at `ansible.cfg` and the inventories near the playbook.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::search;
use crate::diag::file;
use crate::inventory::value_in_config;
use crate::syntax::last_word;

const USUAL_PLACES: [&str; 5] = ["group_vars", "host_vars", "inventory", "inventories", "hosts"];

/// The paths that a setting of the folder's `ansible.cfg` lists.
pub fn configured(folder: &Path, setting: &str, separator: char) -> Vec<PathBuf> {
    let config = file::read_text(&folder.join("ansible.cfg")).unwrap_or_default();
    let paths = value_in_config(setting, &config).unwrap_or_default().split(separator);
    paths
        .map(str::trim)
        .filter(|path| !path.is_empty())
        .map(|path| crate::inventory::locate(path, folder))
        .collect()
}

/// It takes in more than variables' names, which costs only an `input` that could have been one.
pub fn names(folders: &[&Path]) -> HashSet<String> {
    let mut names = HashSet::new();
    for folder in folders {
        let endings = ["", ".ini", ".yml", ".yaml"];
        let usual =
            USUAL_PLACES.iter().flat_map(|name| endings.map(|ending| folder.join(format!("{name}{ending}"))));
        for path in
            usual.chain(configured(folder, "inventory", ',')).flat_map(|path| search::files_under(&path))
        {
            let text = file::read_text(&path).unwrap_or_default();
            for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
                let signs = line.match_indices([':', '=']);
                names.extend(signs.map(|(at, _)| last_word(line[..at].trim_end()).to_owned()));
            }
        }
    }
    names
}
