//! Jinja's "tests": what follows `is`.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

use minijinja::value::ValueKind;

use super::args::Args;
use super::data::{self, Outcome};
use super::filters::regex::{self, Reach};
use super::filters::set::{Set, members};
use super::filters::{FILTERS, address, convert};
use super::methods;
use super::table::{Row, Table};
use crate::expr::operators::holds;
use crate::syntax::Comparison::{self, Equal, Greater, GreaterEqual, In, Less, LessEqual, NotEqual};
use crate::value::{self, Value};

pub type Run = fn(&Args) -> Outcome<bool>;
type Rows = &'static [Row<Run>];

#[rustfmt::skip]
const TYPES: Rows = &[
    ("defined", |args| Ok(!args.subject.is_undefined()), "It exists, at any depth."),
    ("undefined", |args| Ok(args.subject.is_undefined()), "It does not exist."),
    ("none", |args| Ok(args.subject.is_none()), "It is `none`."),
    ("boolean", |args| Ok(is_boolean(args)), "It is `true` or `false`."),
    ("true", |args| Ok(is_boolean(args) && args.subject.is_true()), "It is `true` itself."),
    ("false", |args| Ok(is_boolean(args) && !args.subject.is_true()), "It is `false` itself."),
    ("truthy(convert_bool=false)", |args| Ok(is_truthy(args)), "It is not false, zero, empty or `none`; nor, with `convert_bool`, a word such as `no`."),
    ("falsy(convert_bool=false)", |args| Ok(!is_truthy(args)), "It is not truthy."),
    ("number", |args| Ok(args.subject.is_number() || is_boolean(args)), "It is an integer, a float or, as in Python, a boolean."),
    ("integer", |args| Ok(args.subject.is_integer()), "It is an integer."),
    ("float", |args| Ok(args.subject.is_number() && !args.subject.is_integer()), "It is a float."),
    ("nan|isnan", |args| Ok(data::number(&args.subject).is_ok_and(f64::is_nan)), "It is the float that is not a number."),
    ("string", |args| Ok(args.subject.as_str().is_some()), "It is a string."),
    ("mapping", |args| Ok(args.subject.kind() == ValueKind::Map), "It is a map."),
    ("iterable|sequence", |args| Ok(data::is_iterable(&args.subject)), "It is a list, a map or a string."),
    ("filter", |args| Ok(FILTERS.get(&args.string()?).is_some()), "It names a filter."),
    ("test", |args| Ok(TESTS.get(&args.string()?).is_some()), "It names a test."),
];

#[rustfmt::skip]
const COMPARISONS: Rows = &[
    ("==|eq|equalto(other)", |args| against(args, Equal), "It equals `other`."),
    ("!=|ne(other)", |args| against(args, NotEqual), "It differs from `other`."),
    ("<|lt|lessthan(other)", |args| against(args, Less), "It is less than `other`."),
    ("<=|le(other)", |args| against(args, LessEqual), "It is at most `other`."),
    (">|gt|greaterthan(other)", |args| against(args, Greater), "It is greater than `other`."),
    (">=|ge(other)", |args| against(args, GreaterEqual), "It is at least `other`."),
    ("sameas(other)", |args| Ok(args.subject.kind() == args.value("other").kind() && against(args, Equal)?), "It equals `other`, and is of its type."),
    ("version|version_compare(version, operator='eq', strict=false, version_type=none)", version, "Compares as versions, by `<`, `lt`, `<=`, `le`, `>`, `gt`, `>=`, `ge`, `==`, `=`, `eq`, `!=`, `<>` or `ne`. With `version_type='loose'` it takes any text or number and compares as Ansible does, where 3.5 is below 3.5.0."),
    ("odd", |args| Ok(data::integer(&args.subject)? % 2 != 0), "It is odd."),
    ("even", |args| Ok(data::integer(&args.subject)? % 2 == 0), "It is even."),
    ("divisibleby(num)", divisible_by, "It is a multiple of `num`."),
];

#[rustfmt::skip]
const TEXT: Rows = &[
    ("match(pattern, ignorecase=false, multiline=false)", |args| regex::matches(args, Reach::Start), "The regular expression matches at its start."),
    ("search(pattern, ignorecase=false, multiline=false)", |args| regex::matches(args, Reach::Anywhere), "The regular expression matches anywhere in it."),
    ("regex(pattern, ignorecase=false, multiline=false, match_type='search')", |args| regex::matches(args, args.choice("match_type", &Reach::NAMES)?), "As `search`, `match` or `fullmatch`."),
    ("uri(schemes=none)", |args| Ok(uri(args)?.is_some()), "It has one of `schemes` or, without those, is text at all."),
    ("url(schemes=none)", |args| Ok(uri(args)?.is_some_and(|(scheme, netloc)| scheme == "file" || !netloc.is_empty())), "It is a URI with a host, or a `file:` one."),
    ("urn", |args| Ok(uri(args)?.is_some_and(|(scheme, _)| scheme == "urn")), "It is a `urn:` URI."),
    ("lower", methods::is_lower, "It has letters, all in lower case."),
    ("upper", methods::is_upper, "It has letters, all in upper case."),
];

#[rustfmt::skip]
const LISTS: Rows = &[
    ("in(other)", |args| against(args, In), "It is an item, a key or a substring of `other`."),
    ("contains(item)", |args| holds(&args.value("item"), In, &args.subject), "`item` is in it."),
    ("subset|issubset(other)", |args| includes(&args.value("other"), &args.subject), "All its items are in `other`."),
    ("superset|issuperset(other)", |args| includes(&args.subject, &args.value("other")), "It has all the items of `other`."),
    ("any", |args| Ok(args.items()?.iter().any(Value::is_true)), "Some item is truthy."),
    ("all", |args| Ok(args.items()?.iter().all(Value::is_true)), "Every item is truthy."),
];

#[rustfmt::skip]
const RESULTS: Rows = &[
    ("changed|change", |args| flagged(&args.subject, "changed"), "The step changed something. For a loop's value: some pass did."),
    ("failed|failure", |args| flagged(&args.subject, "failed"), "The step failed. For a loop's value: some pass did."),
    ("succeeded|success|successful", |args| Ok(!flagged(&args.subject, "failed")?), "It has not failed; a skipped step counts."),
    ("skipped|skip", |args| flagged(&args.subject, "skipped"), "The step was skipped. For a loop's value: every pass was."),
    ("unreachable", |args| flagged(&args.subject, "unreachable"), "Its `unreachable` is true."),
    ("reachable", |args| Ok(!flagged(&args.subject, "unreachable")?), "It is not."),
    ("timedout", |args| flagged(&args.subject, "timedout"), "Its `timedout` is true."),
    ("finished", |args| unless_denied(&args.subject, "finished"), "Its `finished` is true, or it has none."),
    ("started", |args| unless_denied(&args.subject, "started"), "Its `started` is true, or it has none."),
];

#[rustfmt::skip]
const PATHS: Rows = &[
    ("abs|is_abs", |args| Ok(args.string()?.starts_with('/')), "The path is absolute."),
    ("impure exists", |args| on_controller(args, |_| true), "The absolute path exists on the controller."),
    ("impure file|is_file", |args| on_controller(args, Metadata::is_file), "The absolute path is a file on the controller."),
    ("impure directory|is_dir", |args| on_controller(args, Metadata::is_dir), "The absolute path is a directory on the controller."),
    ("impure link|is_link", |args| Ok(absolute(args)?.is_symlink()), "The absolute path is a symbolic link on the controller."),
    ("impure link_exists", |args| Ok(absolute(args)?.symlink_metadata().is_ok()), "As `exists`, and a broken link counts."),
    ("impure mount|is_mount", is_mount, "The absolute path is a mount point on the controller."),
    ("impure same_file|is_same_file(other)", |args| Ok(identity(&absolute(args)?)? == identity(Path::new(&args.text("other")?))?), "The two paths lead to one file on the controller."),
];

pub static TESTS: LazyLock<Table<Run>> = LazyLock::new(|| {
    let groups = [
        ("Types", TYPES),
        ("Comparisons", COMPARISONS),
        ("Text", TEXT),
        ("Addresses and networks", address::TESTS),
        ("Lists", LISTS),
        ("Results of steps", RESULTS),
        ("Paths", PATHS),
    ];
    Table::new("test", &groups)
});

fn is_boolean(args: &Args) -> bool {
    args.subject.kind() == ValueKind::Bool
}

fn is_truthy(args: &Args) -> bool {
    let is_no =
        |text: &str| ["n", "no", "off", "0", "f", "false"].contains(&text.trim().to_lowercase().as_str());
    args.subject.is_true() && !(args.flag("convert_bool") && args.subject.as_str().is_some_and(is_no))
}

fn against(args: &Args, comparison: Comparison) -> Outcome<bool> {
    holds(&args.subject, comparison, &args.value("other"))
}

fn version(args: &Args) -> Outcome<bool> {
    #[rustfmt::skip]
    let operators = [
        ("<", Less), ("lt", Less), ("<=", LessEqual), ("le", LessEqual),
        (">", Greater), ("gt", Greater), (">=", GreaterEqual), ("ge", GreaterEqual),
        ("==", Equal), ("=", Equal), ("eq", Equal), ("!=", NotEqual), ("<>", NotEqual), ("ne", NotEqual),
    ];
    let operator = args.choice("operator", &operators)?;
    let types = ["loose", "strict", "pep440", "semver", "semantic"].map(|name| (name, name));
    let kind = args.optional("version_type").map(|_| args.choice("version_type", &types)).transpose()?;
    if kind == Some("loose") && !args.flag("strict") {
        return holds(&loose_parts(&args.subject)?, operator, &loose_parts(&args.value("version"))?);
    }
    let is_semantic = matches!(kind, Some("semver" | "semantic"));
    let read = |value: &Value| match value.as_str().filter(|_| is_semantic) {
        // There, build data does not count, and whatever follows a dash is a pre-release.
        Some(text) => convert::version(&text.split('+').next().unwrap_or(text).replacen('-', "~", 1).into()),
        None => convert::version(value),
    };
    holds(&read(&args.subject)?.into(), operator, &read(&args.value("version"))?.into())
}

/// Each run of digits as a number, and each run of small letters or of anything but dots as text.
fn loose_parts(version: &Value) -> Outcome {
    let letters: Vec<_> = data::text(version)?.chars().collect();
    if letters.is_empty() {
        return Err("a version cannot be empty".into());
    }
    let class = |letter: &char| (letter.is_ascii_digit(), letter.is_ascii_lowercase(), *letter == '.');
    let runs = letters.chunk_by(|one, next| class(one) == class(next)).filter(|run| run[0] != '.');
    Ok(runs
        .map(String::from_iter)
        .map(|run| run.parse::<u128>().map_or_else(|_| run.into(), Value::from))
        .collect())
}

/// Its scheme and its host, unless the scheme is not among those wanted.
fn uri(args: &Args) -> Outcome<Option<(String, String)>> {
    let Ok(parts) = super::apply_filter("urlsplit", std::slice::from_ref(&args.subject)) else {
        return Ok(None);
    };
    let part = |name: &str| data::item(&parts, &name.into());
    let is_wanted =
        args.optional("schemes").map_or(Ok(true), |schemes| holds(&part("scheme")?, In, schemes))?;
    Ok(is_wanted.then_some((part("scheme")?.to_string(), part("netloc")?.to_string())))
}

fn divisible_by(args: &Args) -> Outcome<bool> {
    let remainder =
        data::integer(&args.subject)?.unsigned_abs().checked_rem(args.integer("num")?.unsigned_abs());
    Ok(remainder.ok_or("division by zero")? == 0)
}

fn includes(whole: &Value, part: &Value) -> Outcome<bool> {
    let whole = Set::of(&members(whole)?);
    Ok(members(part)?.iter().all(|item| whole.contains(item)))
}

fn flagged(result: &Value, flag: &str) -> Outcome<bool> {
    if let Some(passes) = value::items(result) {
        let flags = passes.iter().map(|pass| flagged(pass, flag)).collect::<Outcome<Vec<_>>>()?;
        return Ok(if flag == "skipped" { !flags.contains(&false) } else { flags.contains(&true) });
    }
    if result.kind() != ValueKind::Map {
        return Err(data::expected("the result of a step", result));
    }
    Ok(result.get_attr(flag).is_ok_and(|flag| flag.is_true()))
}

fn unless_denied(result: &Value, flag: &str) -> Outcome<bool> {
    Ok(flagged(result, flag)? || data::item(result, &flag.into()).is_err())
}

/// A test does not know which file called it, so it cannot tell where a relative path starts.
fn absolute(args: &Args) -> Outcome<std::path::PathBuf> {
    let path = args.string()?;
    crate::expr::Directory::Embedded(std::path::PathBuf::new()).on_disk(&path).ok_or_else(|| {
        format!("`{path}` is not absolute; for a path beside this file, use `query('first_found', path, skip=true)`")
    })
}

fn on_controller(args: &Args, is_wanted: fn(&Metadata) -> bool) -> Outcome<bool> {
    Ok(absolute(args)?.metadata().is_ok_and(|metadata| is_wanted(&metadata)))
}

fn identity(path: &Path) -> Outcome<(u64, u64)> {
    let metadata = path.metadata().map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok((metadata.dev(), metadata.ino()))
}

fn is_mount(args: &Args) -> Outcome<bool> {
    let path = absolute(args)?;
    let (Ok(own), Ok(parent)) = (identity(&path), identity(&path.join(".."))) else { return Ok(false) };
    Ok(!path.is_symlink() && (own.0 != parent.0 || own == parent))
}
