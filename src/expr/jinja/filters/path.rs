//! POSIX paths as text. Rust's `Path` would drop a trailing slash, which Python keeps.

use std::path::PathBuf;

use super::Rows;
use crate::expr::Folder;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("basename", |args| Ok(split(&args.string()?).1.into()), "What follows the last slash."),
    ("dirname", dirname, "What precedes the last slash."),
    ("splitext", splitext, "A list of the path without its extension, and the extension."),
    ("path_join", path_join, "Joins a list of paths; an absolute one starts afresh."),
    ("normpath", normpath, "Without `.`, `..` and doubled slashes."),
    ("relpath(start)", relpath, "The way from `start` to the path."),
    ("expanduser", expanduser, "With a leading `~` replaced by the home folder on the controller."),
];

fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn dirname(args: &Args) -> Outcome {
    let path = args.string()?;
    let (folder, _) = split(&path);
    Ok(Some(folder.trim_end_matches('/')).filter(|trimmed| !trimmed.is_empty()).unwrap_or(folder).into())
}

fn splitext(args: &Args) -> Outcome {
    let path = args.string()?;
    let name = split(&path).1.trim_start_matches('.');
    let (stem, extension) = path.split_at(path.len() - name.rfind('.').map_or(0, |dot| name.len() - dot));
    Ok(Value::from_iter([stem, extension]))
}

fn path_join(args: &Args) -> Outcome {
    let joined = data::one_or_many(&args.subject).iter().map(data::text).collect::<Outcome<PathBuf>>()?;
    Ok(joined.to_string_lossy().into())
}

fn steps(path: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|last| *last != "..") || path.starts_with('/') => {
                steps.pop();
            }
            _ => steps.push(step),
        }
    }
    steps
}

fn or_here(path: &str) -> Value {
    if path.is_empty() { "." } else { path }.into()
}

fn normpath(args: &Args) -> Outcome {
    let path = args.string()?;
    Ok(or_here(&format!("{}{}", if path.starts_with('/') { "/" } else { "" }, steps(&path).join("/"))))
}

fn relpath(args: &Args) -> Outcome {
    let (path, start) = (args.string()?, args.text("start")?);
    let (to, from) = (steps(&path), steps(&start));
    let shared = to.iter().zip(&from).take_while(|(to, from)| to == from).count();
    if path.starts_with('/') != start.starts_with('/') || from[shared..].contains(&"..") {
        return Err(format!(
            "the way from `{start}` to `{path}` depends on the current folder; make both absolute"
        ));
    }
    Ok(or_here(&[&vec![".."; from.len() - shared], &to[shared..]].concat().join("/")))
}

fn expanduser(args: &Args) -> Outcome {
    let path = args.string()?;
    let expanded = Folder::Disk(PathBuf::new()).on_disk(&path).unwrap_or_default();
    let expanded = expanded.to_string_lossy();
    Ok(if path == "~" { expanded.trim_end_matches('/') } else { &expanded }.into())
}
