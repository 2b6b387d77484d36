//! Names for tasks, libraries and files.

use std::path::{Component, Path, PathBuf};

use crate::expr::jinja::function_names;
use crate::import::jinja::is_name;
use crate::schema;
use crate::syntax::{BUILTIN, all_words};

const EXPRESSION_WORDS: [&str; 13] =
    ["and", "or", "not", "in", "is", "if", "else", "true", "false", "none", "True", "False", "None"];

pub fn is_identifier(name: &str) -> bool {
    is_name(name) && !EXPRESSION_WORDS.contains(&name)
}

/// A name for a task or a library. `noun` is added to one that would not do.
pub fn identifier(text: &str, noun: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_lowercase();
    let is_reserved = all_words().chain(function_names()).any(|word| word == name)
        || schema::module(&name).is_some()
        || [BUILTIN, "order", "groups", "omit", "host", "inventory", "run"].contains(&name.as_str());
    match name.as_str() {
        "" => noun.to_owned(),
        _ if is_reserved => format!("{name}_{noun}"),
        _ if !is_identifier(&name) => format!("{noun}_{name}"),
        _ => name,
    }
}

/// The name itself, or the first of `name_2`, `name_3`… that is free.
pub fn numbered(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let others = (2..usize::MAX).map(|number| format!("{name}_{number}"));
    [name.to_owned()].into_iter().chain(others).find(|name| !is_taken(name)).unwrap_or_default()
}

/// The way from a directory to a path. Both are absolute, and have no `..`.
pub fn relative(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(one, other)| one == other).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(to.components().skip(shared)).collect();
    if way.starts_with("..") { way.display().to_string() } else { format!("./{}", way.display()) }
}
