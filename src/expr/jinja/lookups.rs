//! Lookups read from the controller. What they find is data, and is never rendered.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::args::Args;
use super::data::{self, Outcome};
use super::filters::{convert, regex};
use super::pipe::pipe;
use super::table::{Row, Table, suggesting};
use super::template::off_the_clock;
use super::{Scope, failure, render_file};
use crate::expr::Folder;
use crate::value::{self, Blocked, LazyMap, Value};

type Found = Result<Vec<Value>, Blocked>;
pub type Run = fn(&Args, &Scope) -> Found;

#[rustfmt::skip]
const ROWS: &[Row<Run>] = &[
    ("env(*names, default='')", |args, _| each(args, |name| env(name, args).map_err(failure)), "Environment variables."),
    ("file(*paths, lstrip=false, rstrip=true)", |args, scope| each(args, |path| file(path, args, &scope.folder)), "The text of files. That of an encrypted one is a secret."),
    ("pipe(*commands, timeout=60)", commands, "What shell commands print. They run in a dry run too, and nothing in them is quoted for you. The whole run waits for each, for at most `timeout`, in seconds or as a duration."),
    ("template(*paths, template_vars=none)", template, "Template files, rendered with the caller's names and `template_vars`."),
    ("fileglob(*patterns)", |args, scope| fileglob(args, &scope.folder).map_err(failure), "The absolute paths of the files that match, in order."),
    ("first_found(*terms, files=none, paths=none, skip=false)", |args, scope| first_found(args, &scope.folder).map_err(failure), "The path of the first file that exists, trying each in each of `paths`. An error if none does, unless `skip`."),
    ("vars(*names, default=none)", |args, scope| each(args, |name| variable(name, args, scope)), "The values of names."),
    ("varnames(*patterns)", |args, scope| varnames(args, scope).map_err(failure), "The names that match regular expressions."),
];

pub static LOOKUPS: LazyLock<Table<Run>> = LazyLock::new(|| Table::new("lookup", &[("", ROWS)]));

pub fn lookup(args: &Args, scope: &Scope) -> Result<Value, Blocked> {
    let (signature, run) = LOOKUPS.find(&args.text("name").map_err(failure)?).map_err(failure)?;
    let is_strict =
        args.choice("errors", &[("strict", true), ("ignore", false), ("warn", false)]).map_err(failure)?;
    let terms = Args::bind(signature, &Value::UNDEFINED, &args.forward(&args.rest)).map_err(failure)?;
    if value::is_provisional() {
        return Err(failure("its arguments are not known yet".into()));
    }
    let found = match run(&terms, scope) {
        Err(Blocked::Error(_)) if !is_strict && !args.flag("wantlist") => return Ok(().into()),
        Err(Blocked::Error(_)) if !is_strict => Vec::new(),
        found => found?,
    };
    let texts: Option<Vec<_>> = found.iter().map(Value::as_str).collect();
    Ok(match (found.as_slice(), texts) {
        ([only], _) if !args.flag("wantlist") => only.clone(),
        ([_, ..], Some(texts)) if !args.flag("wantlist") => texts.join(",").into(),
        _ => found.into(),
    })
}

fn terms(args: &Args) -> Outcome<Vec<String>> {
    args.rest.iter().flat_map(data::one_or_many).map(|term| data::text(&term)).collect()
}

fn each(args: &Args, find: impl Fn(&str) -> Result<Value, Blocked>) -> Found {
    terms(args).map_err(failure)?.iter().map(|term| find(term)).collect()
}

fn env(name: &str, args: &Args) -> Outcome {
    match std::env::var_os(name) {
        Some(found) => found.to_str().map(Value::from).ok_or_else(|| format!("${name} is not UTF-8")),
        None => Ok(args.value("default")),
    }
}

fn file(path: &str, args: &Args, folder: &Folder) -> Result<Value, Blocked> {
    let (text, _) = folder.read_opened(path)?;
    let text = if args.flag("lstrip") { text.trim_start() } else { &text };
    Ok(if args.flag("rstrip") { text.trim_end() } else { text }.into())
}

fn commands(args: &Args, scope: &Scope) -> Found {
    let timeout = convert::duration(&args.value("timeout")).map_err(failure)?;
    each(args, |command| off_the_clock(|| pipe(command, timeout, &scope.folder)).map_err(failure))
}

struct Overlay {
    over: Value,
    under: Arc<dyn LazyMap>,
}

impl LazyMap for Overlay {
    fn keys(&self) -> Vec<String> {
        let added = data::iterate(&self.over).unwrap_or_default();
        added.iter().map(Value::to_string).chain(self.under.keys()).collect()
    }

    fn get(&self, key: &str) -> Result<Option<Value>, Blocked> {
        match self.over.get_attr(key) {
            Ok(value) if !value.is_undefined() => Ok(Some(value)),
            _ => self.under.get(key),
        }
    }
}

fn template(args: &Args, scope: &Scope) -> Found {
    let added =
        args.optional("template_vars").map(data::map).transpose().map_err(failure)?.unwrap_or_default();
    let names = Arc::new(Overlay { over: Value::from_pairs(added), under: Arc::clone(&scope.names) });
    let scope = Scope { names, folder: scope.folder.clone() };
    each(args, |path| Ok(value::open(&render_file(path, &scope)?)))
}

fn absolute(path: &Path) -> Value {
    std::path::absolute(path).unwrap_or_else(|_| path.into()).to_string_lossy().into()
}

fn fileglob(args: &Args, folder: &Folder) -> Outcome<Vec<Value>> {
    // The calling file's folder is no pattern, whatever is in its name.
    let literal = match folder {
        Folder::Disk(path) => Folder::Disk(glob::Pattern::escape(&path.to_string_lossy()).into()),
        Folder::Embedded(_) => folder.clone(),
    };
    let mut files = Vec::new();
    for pattern in terms(args)? {
        let full = literal.on_disk(&pattern).ok_or("the standard library's files cannot be listed")?;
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
    }
    Ok(files)
}

fn first_found(args: &Args, folder: &Folder) -> Outcome<Vec<Value>> {
    let listed = |value: Option<Value>| {
        value.filter(|value| !value.is_none()).as_ref().map(data::one_or_many).unwrap_or_default()
    };
    let mut skip = args.flag("skip");
    let mut tried = Vec::new();
    for term in args.rest.iter().flat_map(data::one_or_many).chain(listed(args.optional("files").cloned())) {
        // A term is a file, or a map of this lookup's options.
        let option = |name: &str| data::item(&term, &name.into()).ok();
        skip |= option("skip").is_some_and(|skip| skip.is_true());
        let paths = listed(option("paths").or_else(|| args.optional("paths").cloned()));
        let files = listed(option("files").or_else(|| Some(term.clone())));
        for path in if paths.is_empty() { vec!["".into()] } else { paths } {
            for file in &files {
                tried.push(
                    Path::new(&data::text(&path)?).join(data::text(file)?).to_string_lossy().into_owned(),
                );
            }
        }
    }
    match tried.iter().find(|path| folder.exists(path)) {
        Some(path) => Ok(vec![folder.on_disk(path).map_or_else(|| path.into(), |file| absolute(&file))]),
        None if skip => Ok(Vec::new()),
        None => Err(format!("none of these files exists: {}", tried.join(", "))),
    }
}

fn variable(name: &str, args: &Args, scope: &Scope) -> Result<Value, Blocked> {
    let found = scope.names.get(name)?.filter(|value| !value.is_undefined());
    let found = found.as_ref().map(value::open).or_else(|| args.given("default").cloned());
    found.ok_or_else(|| failure(suggesting(&format!("`{name}` is undefined"), name, scope.names.keys())))
}

fn varnames(args: &Args, scope: &Scope) -> Outcome<Vec<Value>> {
    let mut names = Vec::new();
    for pattern in terms(args)? {
        for name in scope.names.keys() {
            if regex::occurs(&pattern, &name)? {
                names.push(name.into());
            }
        }
    }
    Ok(names)
}
