//! Lookups read from the controller. What they find is data, and is never rendered.

mod ansible;
mod answer;
mod loops;
mod merged;
mod password;
mod paths;
mod random_string;
mod settings;
mod tables;
mod terms;
mod tree;
mod url;

use std::sync::{Arc, LazyLock};

pub use self::answer::READING_LOOKUPS;
use self::answer::answer;
use self::settings::Settings;
use self::terms::terms;
use super::args::Args;
use super::data::{self, Outcome};
use super::dispatch;
use super::filters::{convert, regex};
use super::pipe::pipe;
use super::query::{Lookup, Values};
use super::render_limits::off_the_clock;
use super::scope::TemplateScope;
use super::spacing::Spacing;
use super::table::{Row, Table, short_name, suggesting};
use crate::expr::directory::Directory;
use crate::expr::error::failure;
use crate::value::{self, Blocked, Lazy, LazyMap, Value};

#[rustfmt::skip]
const OUTSIDE: &[Row<Lookup>] = &[
    ("env(*names, default='')", |args, _| each(args, |name| env(name, args).map_err(failure)), "Environment variables."),
    ("file(*paths, lstrip=false, rstrip=true)", |args, scope| each(args, |path| file(path, args, &scope.directory)), "The text of files. That of an encrypted one is a secret."),
    ("unvault(*paths)", |args, scope| each(args, |path| Ok(scope.directory.read_opened(path)?.0.into())), "The same, with their last line ends."),
    ("pipe(*commands, timeout=60)", commands, "What shell commands print. They run in a dry run too, and nothing in them is quoted for you. Each may take `timeout`, in seconds or as a duration."),
    ("lines(*commands, timeout=60)", lines, "As `pipe`, with an item for each line."),
    ("url(*urls, split_lines=true, timeout=10, headers=none, http_agent='rollplay', username=none, password=none, force_basic_auth=false, use_netrc=true, use_proxy=true, validate_certs=true, ca_path=none)", |args, scope| pages(args, &scope.directory).map_err(failure), "The lines that web servers answer, or without `split_lines` their text. Each may take `timeout`."),
    ("template(*paths, template_vars=none, convert_data=false, jinja2_native=false, **settings)", template, "Template files, rendered with the caller's names and `template_vars`. The result is text, whatever `convert_data` and `jinja2_native` say. `settings` are those of a `#jinja2:` line."),
    ("ini(*keys, file='ansible.ini', section='global', type='ini', default='', re=false, case_sensitive=false)", |args, scope| in_table(args, scope, tables::ini), "Values in an INI file or, with `type='properties'`, a Java one. With `re`, those of all keys that match."),
    ("csvfile(*keys, file='ansible.csv', col=1, keycol=0, delimiter='TAB', default=none)", |args, scope| in_table(args, scope, tables::csvfile), "Column `col` of the first row that has the key in column `keycol`."),
    ("password(*paths, length=20, chars=none, encrypt=none, seed=none)", |args, scope| each(args, |term| password::password(&Settings::read(term, args).map_err(failure)?, &scope.directory)), "The password in a file, as a secret. A missing file is made, in a dry run too, unless it is `/dev/null`. With `encrypt` (`sha512_crypt` or `sha256_crypt`), its hash."),
    ("ansible(kind, plugin, arguments, options)", ansible::lookup, "What a `filter`, `test` or `lookup` of the Ansible on the controller gives for a list of arguments and a map of options. Under `use ansible`, one that rollplay lacks is called so."),
    ("random_string(length=8, upper=true, lower=true, numbers=true, special=true, min_numeric=0, min_upper=0, min_lower=0, min_special=0, override_special=none, override_all=none, ignore_similar_chars=false, similar_chars='il1LoO0', base64=false, seed=none)", |args, _| Ok(vec![random_string::random_string(args).map_err(failure)?]), "Random text, fit for a password unless it has a `seed`."),
    ("filetree(*folders)", |args, scope| terms(args).and_then(|roots| tree::filetree(&roots, &scope.directory)).map_err(failure), "A map for all that is under the directories: `root`, `path`, `state`, `src`, `mode`, `owner`, `group`, `uid`, `gid`, `size`, `mtime` and `ctime`."),
    ("fileglob(*patterns)", |args, scope| paths::fileglob(args, &scope.directory).map_err(failure), "The absolute paths of the files that match, in order."),
    ("first_found(*terms, files=none, paths=none, skip=false)", |args, scope| paths::first_found(args, &scope.directory).map_err(failure), "The path of the first file that exists, trying each in each of `paths`. An error if none does, unless `skip`."),
    ("vars(*names, default=none)", |args, scope| each(args, |name| variable(name, args, scope)), "The values of names."),
    ("varnames(*patterns)", |args, scope| varnames(args, scope).map_err(failure), "The names that match regular expressions."),
    ("merge_variables(*patterns, pattern_type='regex', initial_value=none, override='error', groups=none)", merged::merge_variables, "For each pattern, the lists or maps of the variables that it matches, merged in the order of their names. `pattern_type` may be `prefix` or `suffix`. With `groups`, those of their hosts."),
    ("inventory_hostnames(*patterns)", inventory_hostnames, "The names of the hosts that [patterns](../operate/inventory.md#patterns) select."),
];

#[rustfmt::skip]
const LOOPS: &[Row<Lookup>] = &[
    ("list(*terms)", |args, _| Ok(args.rest.clone()), "The terms."),
    ("items(*terms)", |args, _| Ok(loops::items(args)), "The terms, with each list replaced by its items."),
    ("flattened(*terms)", |args, _| loops::flattened(args).map_err(failure), "The same, at any depth."),
    ("indexed_items(*terms)", |args, _| Ok(loops::indexed_items(args)), "As `items`, in pairs of a position and an item."),
    ("dict(*maps)", |args, _| loops::dict(args).map_err(failure), "A map of `key` and `value` for each entry."),
    ("nested|cartesian(*lists)", |args, _| loops::rows(args, "product").map_err(failure), "Every way to pick one item from each list."),
    ("together(*lists)", |args, _| loops::rows(args, "zip_longest").map_err(failure), "The items at each position, with `none` where a list has ended."),
    ("subelements(items, key, flags=none)", |args, _| loops::subelements(args).map_err(failure), "Pairs each item, less its list at `key`, with each element of that list. `flags` may have `skip_missing`."),
    ("sequence(*terms, start=1, end=none, count=none, stride=1, format='%d')", |args, _| loops::sequence(args).map_err(failure), "Numbers as text, with `end` included. A term may be short: `2-10/2:web%02d`."),
    ("random_choice(*terms)", |args, _| loops::random_choice(args).map_err(failure), "One of the terms."),
];

pub static LOOKUPS: LazyLock<Table<Lookup>> =
    LazyLock::new(|| Table::new("lookup", &[("Reading", OUTSIDE), ("For loops", LOOPS)]));

pub fn lookup(args: &Args, scope: &TemplateScope) -> Result<Value, Blocked> {
    let name = args.text("name").map_err(failure)?;
    let is_strict =
        args.choice("errors", &[("strict", true), ("ignore", false), ("warn", false)]).map_err(failure)?;
    let spread = args.optional("all").map(|all| value::items(all).unwrap_or_else(|| vec![all.clone()]));
    let given = [args.rest.clone(), spread.unwrap_or_default()].concat();
    if value::is_provisional() {
        return Err(failure("its arguments are not known yet".into()));
    }
    let found = match LOOKUPS.find(&name) {
        Ok((signature, run)) => {
            let terms =
                dispatch::bind(signature, &Value::UNDEFINED, &args.forward(&given)).map_err(failure)?;
            answer(short_name(&name), *run, terms, scope)
        }
        Err(_) if scope.is_ansible() => call_plugin("lookup", &name, &args.forward(&given), scope)
            .map(|all| value::items(&all).unwrap_or_default()),
        Err(why) => return Err(failure(why)),
    };
    let found = match found {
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

/// `kind` is `filter`, `test` or `lookup`. The operands are as for a built-in one.
pub fn call_plugin(
    kind: &str,
    name: &str,
    operands: &[Value],
    scope: &TemplateScope,
) -> Result<Value, Blocked> {
    let (positional, named) = match operands {
        [positional @ .., last] if last.is_kwargs() => (positional, value::entries(last).unwrap_or_default()),
        all => (all, vec![]),
    };
    let (signature, run) = LOOKUPS.find("ansible").map_err(failure)?;
    let given = [kind.into(), name.into(), positional.iter().cloned().collect(), Value::from_pairs(named)];
    let args = dispatch::bind(signature, &Value::UNDEFINED, &given).map_err(failure)?;
    Ok(answer("ansible", *run, args, scope)?.pop().unwrap_or_default())
}

fn each(args: &Args, find: impl Fn(&str) -> Result<Value, Blocked>) -> Values {
    terms(args).map_err(failure)?.iter().map(|term| find(term)).collect()
}

fn env(name: &str, args: &Args) -> Outcome {
    match std::env::var_os(name) {
        Some(found) => found.to_str().map(Value::from).ok_or_else(|| format!("${name} is not UTF-8")),
        None => Ok(args.value("default")),
    }
}

fn file(path: &str, args: &Args, directory: &Directory) -> Result<Value, Blocked> {
    let (text, _) = directory.read_opened(path)?;
    let text = if args.flag("lstrip") { text.trim_start() } else { &text };
    Ok(if args.flag("rstrip") { text.trim_end() } else { text }.into())
}

fn each_printed(args: &Args, scope: &TemplateScope) -> Outcome<Vec<String>> {
    let timeout = convert::duration(&args.value("timeout"))?;
    terms(args)?.iter().map(|command| off_the_clock(|| pipe(command, timeout, &scope.directory))).collect()
}

fn commands(args: &Args, scope: &TemplateScope) -> Values {
    Ok(each_printed(args, scope).map_err(failure)?.iter().map(|text| text.trim_end().into()).collect())
}

fn lines(args: &Args, scope: &TemplateScope) -> Values {
    let mut lines = Vec::new();
    for printed in each_printed(args, scope).map_err(failure)? {
        data::check_length(lines.len() + printed.lines().count()).map_err(failure)?;
        lines.extend(printed.lines().map(Value::from));
    }
    Ok(lines)
}

fn pages(args: &Args, directory: &Directory) -> Outcome<Vec<Value>> {
    let pages =
        terms(args)?.iter().map(|address| url::url(address, args, directory)).collect::<Outcome<Vec<_>>>()?;
    Ok(pages.concat())
}

fn in_table(args: &Args, scope: &TemplateScope, find: fn(&str, &Settings) -> Outcome<Vec<Value>>) -> Values {
    let mut found = Vec::new();
    for term in terms(args).map_err(failure)? {
        let settings = Settings::read(&term, args).map_err(failure)?;
        let (text, _) = scope.directory.read_opened(&settings.value("file").to_string())?;
        found.extend(find(&text, &settings).map_err(failure)?);
    }
    Ok(found)
}

fn inventory_hostnames(args: &Args, scope: &TemplateScope) -> Values {
    let name = if scope.is_ansible() { "hostvars" } else { "inventory" };
    let inventory = scope.names.get(name)?.unwrap_or_default();
    let inventory = Lazy::of(&inventory).ok_or_else(|| failure("`inventory` is hidden here".into()))?;
    Ok(inventory.0.select(&terms(args).map_err(failure)?.join(","))?.into_iter().map(Value::from).collect())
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

fn template(args: &Args, scope: &TemplateScope) -> Values {
    let added =
        args.optional("template_vars").map(data::map).transpose().map_err(failure)?.unwrap_or_default();
    let names = Arc::new(Overlay { over: Value::from_pairs(added), under: Arc::clone(&scope.names) });
    let scope =
        TemplateScope { names, directory: scope.directory.searching("templates"), renderer: scope.renderer };
    let mut spacing = Spacing::default();
    for (name, value) in &args.options {
        spacing.set(name, &value.to_string()).map_err(failure)?;
    }
    each(args, |path| Ok(value::open(&(scope.renderer.file)(path, &spacing, &scope)?)))
}

fn variable(name: &str, args: &Args, scope: &TemplateScope) -> Result<Value, Blocked> {
    let found = scope.names.get(name)?.filter(|value| !value.is_undefined());
    let found = found.as_ref().map(value::open).or_else(|| args.given("default").cloned());
    let missing = || suggesting(&format!("`{name}` is undefined"), name, scope.names.keys());
    found.ok_or_else(|| crate::diag::Diagnostic::error(value::MISSING, missing()).into())
}

fn varnames(args: &Args, scope: &TemplateScope) -> Outcome<Vec<Value>> {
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
