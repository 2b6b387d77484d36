//! Finds the files that a path may name, when parts of it are known only in the run.

use std::path::{Component, Path, PathBuf};

use glob::Pattern;
use walkdir::WalkDir;

pub fn directory_of(file: &Path) -> PathBuf {
    file.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned()
}

pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Absolute, and with `..` worked out. A link keeps its own name.
pub fn spelled(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
    }
    plain
}

/// From the current directory, if it lies there.
pub fn shown(path: &Path) -> String {
    let (real, here) = (identity(path), identity(Path::new(".")));
    real.strip_prefix(here).unwrap_or(&real).display().to_string()
}

/// The path itself if it is a file. In order, and through links.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    walk(path, usize::MAX).filter(|path| path.is_file()).collect()
}

pub fn yaml_files_under(path: &Path) -> Vec<PathBuf> {
    let is_yaml = |file: &PathBuf| {
        file.extension().is_none_or(|ending| ["yml", "yaml", "json"].iter().any(|yaml| ending == *yaml))
    };
    files_under(path).into_iter().filter(is_yaml).collect()
}

pub fn walk(path: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(path).max_depth(depth).follow_links(true).sort_by_file_name();
    entries.into_iter().filter_map(Result::ok).map(walkdir::DirEntry::into_path)
}

/// The text with a `*` for what Jinja would fill in.
pub fn wildcards(text: &str) -> String {
    let mut pattern = String::new();
    let mut rest = text.trim();
    while let Some(start) = ["{{", "{%"].iter().filter_map(|mark| rest.find(mark)).min() {
        let end = if rest[start..].starts_with("{{") {
            rest[start..].find("}}")
        } else {
            rest[start..].rfind("%}")
        };
        pattern.extend([&rest[..start], "*"]);
        rest = end.map_or("", |end| &rest[start + end + 2..]);
    }
    pattern + rest
}

/// A `*` also matches a `/`.
pub fn matches(pattern: &str, text: &str) -> bool {
    // The crate gives `**` a meaning of its own.
    let mut single: Vec<char> = pattern.chars().collect();
    single.dedup_by(|one, other| *one == '*' && *other == '*');
    pattern == text || Pattern::new(&String::from_iter(single)).is_ok_and(|pattern| pattern.matches(text))
}

/// The directories at the start of a pattern that hold no wildcard, with the last `/`, and the rest.
fn split(pattern: &str) -> (&str, &str) {
    let fixed = pattern.find(['*', '?', '[']).unwrap_or(pattern.len());
    pattern.split_at(pattern[..fixed].rfind('/').map_or(0, |slash| slash + 1))
}

/// What the pattern names in the directory, each as it would be written and as it is found.
pub fn matching(directory: &Path, pattern: &str, is_deep: bool) -> Vec<(String, PathBuf)> {
    if !pattern.contains('*') && spelled(&directory.join(pattern)).exists() {
        return vec![(pattern.to_owned(), spelled(&directory.join(pattern)))];
    }
    let (fixed, rest) = split(pattern);
    if !rest.contains(['*', '?', '[']) {
        return vec![];
    }
    let start = directory.join(fixed);
    let depth = if is_deep { usize::MAX } else { rest.split('/').count() };
    let found = walk(&start, depth).filter(|path| path.is_file()).filter_map(|path| {
        let inside = path.strip_prefix(&start).ok()?.to_str()?.to_owned();
        matches(rest, &inside).then(|| (format!("{fixed}{inside}"), path))
    });
    found.collect()
}
