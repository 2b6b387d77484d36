//! Finds files on the controller.

use std::path::Path;

use super::terms;
use crate::expr::Directory;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::Value;

pub fn absolute(path: &Path) -> Value {
    std::path::absolute(path).unwrap_or_else(|_| path.into()).to_string_lossy().into()
}

/// Each pattern's files are those of the first place that has any.
pub fn fileglob(args: &Args, directory: &Directory) -> Outcome<Vec<Value>> {
    let mut files = Vec::new();
    for pattern in terms(args)? {
        let mut found = directory.places().into_iter().map(|place| matching(&pattern, &place));
        files.extend(found.find(|found| !found.as_ref().is_ok_and(Vec::is_empty)).transpose()?);
    }
    Ok(files.concat())
}

fn matching(pattern: &str, directory: &Directory) -> Outcome<Vec<Value>> {
    // The calling file's directory is no pattern, whatever is in its name.
    let literal = match directory {
        Directory::Disk(path) => Directory::Disk(glob::Pattern::escape(&path.to_string_lossy()).into()),
        _ => directory.clone(),
    };
    let mut files = Vec::new();
    let full = literal.on_disk(pattern).ok_or("the standard library's files cannot be listed")?;
    let matches = glob::glob(&full.to_string_lossy())
        .map_err(|error| format!("`{pattern}` is not a pattern: {}", error.msg))?;
    let wants_hidden = pattern.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
    for path in matches {
        let path = path.map_err(|error| error.to_string())?;
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if path.is_file() && is_hidden == wants_hidden {
            files.push(absolute(&path));
        }
    }
    Ok(files)
}

pub fn first_found(args: &Args, directory: &Directory) -> Outcome<Vec<Value>> {
    let listed = |value: Option<Value>| {
        value.filter(|value| !value.is_none()).as_ref().map(data::one_or_many).unwrap_or_default()
    };
    let mut skip = args.flag("skip");
    let mut tried = Vec::new();
    for term in args.rest.iter().flat_map(data::one_or_many).chain(listed(args.optional("files").cloned())) {
        // A term is a file, or a map of this lookup's options.
        let option = |name: &str| data::item(&term, &name.into()).ok();
        skip |= option("skip").is_some_and(|skip| skip.is_true());
        let paths = split(&listed(option("paths").or_else(|| args.optional("paths").cloned())), ",;:")?;
        let files = split(&listed(option("files").or_else(|| Some(term.clone()))), ",;")?;
        for path in if paths.is_empty() { vec![String::new()] } else { paths } {
            tried.extend(files.iter().map(|file| Path::new(&path).join(file).to_string_lossy().into_owned()));
        }
    }
    match tried.iter().find(|path| directory.exists(path)) {
        Some(path) => Ok(vec![directory.on_disk(path).map_or_else(|| path.into(), |file| absolute(&file))]),
        None if skip => Ok(Vec::new()),
        None => Err(format!("none of these files exists: {}", tried.join(", "))),
    }
}

fn split(names: &[Value], separators: &str) -> Outcome<Vec<String>> {
    let joined = names.iter().map(data::text).collect::<Outcome<Vec<_>>>()?.join(",");
    Ok(joined
        .split(|next| separators.contains(next))
        .filter(|name| !name.is_empty())
        .map(Into::into)
        .collect())
}
