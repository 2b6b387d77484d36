//! POSIX paths as text. Rust's `Path` would drop a trailing slash, which Python keeps.

use std::path::PathBuf;

use super::Rows;
use crate::expr::Directory;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("basename -> string", |args| Ok(split(&args.string()?).1.into()), "What follows the last slash."),
    ("dirname -> string", dirname, "What precedes the last slash."),
    ("splitext", splitext, "A list of the path without its extension, and the extension."),
    ("path_join -> string", path_join, "Joins a list of paths; an absolute one starts afresh."),
    ("normpath -> string", normpath, "Without `.`, `..` and doubled slashes."),
    ("relpath(start) -> string", relpath, "The way from `start` to the path."),
    ("local expanduser -> string", expanduser, "With a leading `~` replaced by the home directory on the controller."),
    ("local expandvars -> string", expandvars, "With `$NAME` and `${NAME}` replaced from the controller's environment, where they are set."),
    ("impure realpath -> string", realpath, "The absolute path with the controller's symbolic links followed, as far as it exists."),
    ("commonpath -> string", commonpath, "The longest path that each of a list starts with."),
    ("win_basename -> string", |args| Ok(split_windows(&args.string()?)[2].into()), "What follows the last slash or backslash."),
    ("win_dirname -> string", win_dirname, "What precedes it."),
    ("win_splitdrive", win_splitdrive, "A list of the drive or network share, and the rest."),
];

fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn dirname(args: &Args) -> Outcome {
    let path = args.string()?;
    let (directory, _) = split(&path);
    Ok(Some(directory.trim_end_matches('/'))
        .filter(|trimmed| !trimmed.is_empty())
        .unwrap_or(directory)
        .into())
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
            "the way from `{start}` to `{path}` depends on the current directory; make both absolute"
        ));
    }
    Ok(or_here(&[&vec![".."; from.len() - shared], &to[shared..]].concat().join("/")))
}

fn expanduser(args: &Args) -> Outcome {
    let path = args.string()?;
    let expanded = Directory::Disk(PathBuf::new()).on_disk(&path).unwrap_or_default();
    let expanded = expanded.to_string_lossy();
    Ok(if path == "~" { expanded.trim_end_matches('/') } else { &expanded }.into())
}

fn expandvars(args: &Args) -> Outcome {
    let text = args.string()?;
    let expand = |(index, piece): (usize, &str)| {
        let is_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let bare = || piece.split_at(piece.find(|character| !is_name(character)).unwrap_or(piece.len()));
        let (name, rest) = piece.strip_prefix('{').and_then(|rest| rest.split_once('}')).unwrap_or_else(bare);
        Ok(match std::env::var(name) {
            _ if index == 0 => piece.to_owned(),
            Ok(found) => found + rest,
            Err(_) => format!("${piece}"),
        })
    };
    data::concatenate(text.split('$').enumerate().map(expand), "")
}

fn realpath(args: &Args) -> Outcome {
    let path = args.string()?;
    if !path.starts_with('/') {
        return Err(format!("`{path}` is not absolute, and a filter does not know which file called it"));
    }
    let mut real = PathBuf::from("/");
    for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
        if step == ".." {
            real.pop();
        } else {
            real.push(step);
        }
        if real.is_symlink() {
            real = real.canonicalize().unwrap_or(real);
        }
    }
    Ok(real.to_string_lossy().into())
}

fn commonpath(args: &Args) -> Outcome {
    let paths = data::list(&args.subject)?.iter().map(data::text).collect::<Outcome<Vec<_>>>()?;
    let is_absolute = paths.first().ok_or("the list is empty")?.starts_with('/');
    if paths.iter().any(|path| path.starts_with('/') != is_absolute) {
        return Err("some of the paths are absolute, and some are not".into());
    }
    let shared = paths.iter().map(|path| steps(path)).reduce(|shared, next| {
        shared.into_iter().zip(next).take_while(|(one, other)| one == other).map(|(step, _)| step).collect()
    });
    Ok(format!("{}{}", if is_absolute { "/" } else { "" }, shared.unwrap_or_default().join("/")).into())
}

const WINDOWS_SEPARATORS: [char; 2] = ['/', '\\'];

/// The drive, the directory and the name.
fn split_windows(path: &str) -> [&str; 3] {
    let drive = match path.as_bytes() {
        [b'/' | b'\\', b'/' | b'\\', ..] => {
            path.match_indices(WINDOWS_SEPARATORS).nth(3).map_or(path.len(), |(at, _)| at)
        }
        [_, b':', ..] => 2,
        _ => 0,
    };
    let (drive, rest) = path.split_at(drive);
    let (directory, name) = rest.split_at(rest.rfind(WINDOWS_SEPARATORS).map_or(0, |at| at + 1));
    [drive, directory, name]
}

fn win_dirname(args: &Args) -> Outcome {
    let path = args.string()?;
    let [drive, directory, _] = split_windows(&path);
    let trimmed = Some(directory.trim_end_matches(WINDOWS_SEPARATORS)).filter(|trimmed| !trimmed.is_empty());
    Ok([drive, trimmed.unwrap_or(directory)].concat().into())
}

fn win_splitdrive(args: &Args) -> Outcome {
    let path = args.string()?;
    Ok(Value::from_iter(<[&str; 2]>::from(path.split_at(split_windows(&path)[0].len()))))
}
