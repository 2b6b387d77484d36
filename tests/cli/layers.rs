//! Each directory of src/ imports only from those above it in the table of docs/develop/architecture.md, and the modules
//! of src/expr import one another in no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each file by its path under src/, without comments. Tests are left out, as they may import anything.
fn sources() -> Vec<(PathBuf, String)> {
    let source = Path::new(ROOT).join("src");
    let is_checked = |entry: &walkdir::DirEntry| {
        !["agent", "fuzz", "cases", "tests", "tests.rs"]
            .iter()
            .any(|name| entry.depth() > 0 && entry.file_name() == *name)
    };
    let entries = walkdir::WalkDir::new(&source).into_iter().filter_entry(is_checked).map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let text = fs::read_to_string(entry.path()).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        (entry.path().strip_prefix(&source).unwrap().to_owned(), code)
    };
    entries.filter(|entry| entry.path().extension().is_some_and(|ending| ending == "rs")).map(read).collect()
}

/// The directories that the code names after `crate::`, alone or in braces.
fn imported(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(|path| path.trim_start().split(|c: char| !c.is_ascii_lowercase()).next().unwrap()).collect()
}

#[test]
fn each_directory_imports_only_from_those_above_it() {
    let page = fs::read_to_string(format!("{ROOT}/docs/develop/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|row| row.strip_prefix("| `src/")?.split(['`', '/']).next());
    let layers: Vec<&str> = rows.collect();
    let (mut imports, mut upward) = (0, Vec::new());
    for (path, code) in sources().iter().filter(|(path, _)| path.iter().count() > 1) {
        let own = layers.iter().position(|layer| path.starts_with(layer));
        let own = own.unwrap_or_else(|| panic!("the table lacks the directory of {}", path.display()));
        for directory in imported(code) {
            imports += 1;
            upward.extend(
                layers[own + 1..].contains(&directory).then(|| format!("{}: {directory}", path.display())),
            );
        }
    }
    assert!(imports > 500 && upward.is_empty(), "of {imports} imports: {upward:#?}");
}

/// The paths that the code names from `crate` or `super`, one for each item of a `{…}`.
fn named_paths<'a>(module: &[&'a str], code: &'a str) -> Vec<Vec<&'a str>> {
    let is_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let mut paths = Vec::new();
    for (start, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        if code[..start].ends_with(is_path) {
            continue;
        }
        let (path, rest) = code[start..].split_at(code[start..].find(|c| !is_path(c)).unwrap());
        let items = rest.strip_prefix('{').filter(|_| path.ends_with("::"));
        for item in items.map_or("", |items| items.split(';').next().unwrap()).split(',') {
            let item = item.trim_start().split(|c| !is_path(c)).next().unwrap();
            let mut full = module.to_vec();
            for part in path.split("::").chain(item.split("::")) {
                match part {
                    "crate" => full.clear(),
                    "super" => _ = full.pop(),
                    "" | "self" => {}
                    name => full.push(name),
                }
            }
            paths.push(full);
        }
    }
    paths
}

/// A directory counts as one module among its siblings, and its mod.rs stands above all that it holds.
#[test]
fn the_modules_of_expr_import_one_another_in_no_cycle() {
    let sources = sources();
    let mut modules = BTreeMap::new();
    for (path, code) in sources.iter().filter(|(path, _)| path.starts_with("expr")) {
        let name = path.to_str().unwrap().trim_end_matches(".rs").trim_end_matches("/mod");
        modules.insert(name.split('/').collect::<Vec<_>>(), code);
    }
    let mut imports = BTreeSet::new();
    for (module, code) in &modules {
        imports.insert((module[..module.len() - 1].join("::"), module.join("::")));
        for path in named_paths(module, code).iter().filter(|path| path.starts_with(&["expr"])) {
            let length = (1..=path.len()).rfind(|length| modules.contains_key(&path[..*length])).unwrap();
            let shared = module.iter().zip(&path[..length]).take_while(|(one, other)| one == other).count();
            let sibling = |path: &[&str]| path[..path.len().min(shared + 1)].join("::");
            imports.insert((sibling(module), sibling(&path[..length])));
        }
    }
    assert!(imports.len() > 300, "only {} imports were found", imports.len());
    // What remains once the ends are taken off, again and again, lies on a cycle or between two.
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = imports.iter().cloned().unzip();
        let before = imports.len();
        imports.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if imports.len() == before {
            break;
        }
    }
    assert!(imports.is_empty(), "{imports:#?}");
}
