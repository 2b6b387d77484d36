//! Each directory of src/ imports only from those above it in the table of docs/architecture.md.

use std::fs;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The directories that the code names after `crate::`, alone or in braces. Its tests may name any.
fn imported(code: &str) -> Vec<&str> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(|path| path.trim_start().split(|c: char| !c.is_ascii_lowercase()).next().unwrap()).collect()
}

#[test]
fn each_directory_imports_only_from_those_above_it() {
    let page = fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|row| row.strip_prefix("| `src/")?.split(['`', '/']).next());
    let layers: Vec<&str> = rows.collect();
    let (source, mut imports, mut upward) = (Path::new(ROOT).join("src"), 0, Vec::new());
    let is_checked = |entry: &walkdir::DirEntry| {
        !["agent", "fuzz", "tests", "tests.rs"]
            .iter()
            .any(|name| entry.depth() > 0 && entry.file_name() == *name)
    };
    for entry in walkdir::WalkDir::new(&source).into_iter().filter_entry(is_checked).map(Result::unwrap) {
        let path = entry.path().strip_prefix(&source).unwrap();
        if entry.depth() < 2 || path.extension().is_none_or(|ending| ending != "rs") {
            continue;
        }
        let own = layers.iter().position(|layer| path.starts_with(layer));
        let own = own.unwrap_or_else(|| panic!("the table lacks the directory of {}", path.display()));
        for directory in imported(&fs::read_to_string(entry.path()).unwrap()) {
            imports += 1;
            upward.extend(
                layers[own + 1..].contains(&directory).then(|| format!("{}: {directory}", path.display())),
            );
        }
    }
    assert!(imports > 500 && upward.is_empty(), "of {imports} imports: {upward:#?}");
}
