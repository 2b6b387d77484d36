//! Inventory scripts: programs that print hosts and groups as JSON.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use indexmap::IndexSet;
use rustix::fs::{Access, access};
use serde_json::{Map, Value as Json};

use super::directory::unreadable;
use super::loader::Loader;
use super::variable::{Variables, has_template};
use super::{ALL, GroupId, Variable};
use crate::diag::{Diagnostic, Source, Span, did_you_mean};
use crate::expr::jinja::capture;
use crate::value::{self, Duration};

const TIMEOUT: Duration = Duration { millis: 600_000 };
const GROUP_KEYS: [&str; 3] = ["hosts", "vars", "children"];

type Object = Map<String, Json>;

/// An inventory of text is often executable by accident, so its first bytes decide. A pipe is left unread.
pub fn is_script(file: &Path) -> bool {
    let mut start = [0; 4];
    let is_read = file.is_file() && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_read && [&b"#!/"[..], b"#! /", b"\x7fELF"].iter().any(|mark| start.starts_with(mark))
}

pub fn read(loader: &mut Loader, file: &Path) -> Result<(), Diagnostic> {
    let name = file.display().to_string();
    if access(file, Access::EXEC_OK).is_err() {
        return Err(
            unreadable(format!("the inventory script {name} is not executable")).help("`chmod +x` it")
        );
    }
    // Its output may hold passwords, so no error shows that.
    let span = Source::new("-i", &name).span(0..name.len());
    let mut script = Script { loader, file, span, hosts: IndexSet::new(), has_warned: false };
    let mut groups = script.ask(&["--list"])?;
    let meta = groups.shift_remove("_meta").map(|meta| script.object(meta, "`_meta`")).transpose()?;
    let known = meta.and_then(|mut meta| meta.shift_remove("hostvars"));
    let mut known = known.map(|known| script.object(known, "`_meta.hostvars`")).transpose()?;
    groups.into_iter().try_for_each(|(name, body)| script.group(&name, body))?;
    for host in std::mem::take(&mut script.hosts) {
        let given = match &mut known {
            Some(known) => known.swap_remove(&host).unwrap_or_default(),
            None => script.ask(&["--host", &host])?.into(),
        };
        let variables = script.variables(given, &format!("the variables of `{host}`"))?;
        script.loader.hosts(&host, ALL, &variables, &script.span)?;
    }
    Ok(())
}

struct Script<'a> {
    loader: &'a mut Loader,
    file: &'a Path,
    span: Span,
    hosts: IndexSet<String>,
    has_warned: bool,
}

impl Script<'_> {
    fn ask(&mut self, arguments: &[&str]) -> Result<Object, Diagnostic> {
        let call = format!("{} {}", self.file.display(), arguments.join(" "));
        // A bare name would be looked for in PATH.
        let mut program = Command::new(Path::new(".").join(self.file));
        program.args(arguments);
        let (printed, said) = capture(program, &call, TIMEOUT).map_err(unreadable)?;
        if !said.is_empty() {
            self.warn(format!("`{call}` says: {said}"));
        }
        let answer = serde_json::from_str(&printed).map_err(|why| {
            let why =
                if printed.trim().is_empty() { "nothing".into() } else { format!("something else: {why}") };
            unreadable(format!("`{call}` must print JSON, but printed {why}"))
                .help("anything but the JSON goes to stderr")
        })?;
        self.object(answer, &format!("the answer to `{}`", arguments.join(" ")))
    }

    fn warn(&mut self, message: String) {
        self.loader.inventory.warnings.push(Diagnostic::warning("inventory", message));
    }

    fn mistake(&self, why: &str) -> Diagnostic {
        unreadable(format!("in the output of {}, {why}", self.file.display()))
    }

    fn malformed(&self, what: &str, wanted: &str, found: &Json) -> Diagnostic {
        self.mistake(&format!("{what} must be {wanted}, not {}", value::describe(&value::from_json(found))))
    }

    fn object(&self, json: Json, what: &str) -> Result<Object, Diagnostic> {
        match json {
            Json::Object(object) => Ok(object),
            Json::Null => Ok(Object::new()),
            other => Err(self.malformed(what, "a map", &other)),
        }
    }

    fn names(&self, json: Option<Json>, what: &str) -> Result<Vec<String>, Diagnostic> {
        let name = |item: Json| match item {
            Json::String(name) => Ok(name),
            other => Err(self.malformed(&format!("each of {what}"), "a string", &other)),
        };
        match json.unwrap_or_default() {
            Json::Array(items) => items.into_iter().map(name).collect(),
            Json::Null => Ok(vec![]),
            other => Err(self.malformed(what, "a list", &other)),
        }
    }

    fn group(&mut self, name: &str, body: Json) -> Result<(), Diagnostic> {
        let body = if body.is_array() { serde_json::json!({"hosts": body}) } else { body };
        let mut body = self.object(body, &format!("the group `{name}`"))?;
        if let Some(key) = body.keys().find(|key| !GROUP_KEYS.contains(&key.as_str())) {
            let error = self.mistake(&format!("the group `{name}` cannot have the key `{key}`"));
            let error = error.help("a group has only `hosts`, `children` and `vars`");
            return Err(error.maybe_help(did_you_mean(key, GROUP_KEYS)));
        }
        let group = self.define(name)?;
        for host in self.names(body.shift_remove("hosts"), &format!("the hosts of `{name}`"))? {
            self.loader.hosts(&host, group, &Variables::new(), &self.span)?;
            self.hosts.insert(host);
        }
        for child in self.names(body.shift_remove("children"), &format!("the children of `{name}`"))? {
            let child = self.define(&child)?;
            self.loader.child(group, child, &self.span)?;
        }
        let given = body.shift_remove("vars").unwrap_or_default();
        let variables = self.variables(given, &format!("the variables of `{name}`"))?;
        variables
            .into_iter()
            .try_for_each(|(name, variable)| self.loader.group_variable(group, name, variable))
    }

    fn define(&mut self, group: &str) -> Result<GroupId, Diagnostic> {
        self.loader.define_group(group, &self.span)
    }

    /// They often come from a cloud's tags, which others can set, so they are never templates.
    fn variables(&mut self, given: Json, what: &str) -> Result<Variables, Diagnostic> {
        let mut variables = Variables::new();
        for (name, json) in self.object(given, what)? {
            let mut is_marked = false;
            let value = value::from_json(&unmarked(json, &mut is_marked));
            if !is_marked && has_template(&value) && !std::mem::replace(&mut self.has_warned, true) {
                let file = self.file.display();
                self.warn(format!(
                    "`{name}` from {file} looks like a template, but what a script prints is data"
                ));
            }
            variables.insert(name, Variable::data(value));
        }
        Ok(variables)
    }
}

/// Ansible's scripts mark text that is no template.
fn unmarked(json: Json, is_marked: &mut bool) -> Json {
    match json {
        Json::Object(mut object) => match object.shift_remove("__ansible_unsafe") {
            Some(text) => {
                *is_marked = true;
                text
            }
            None => object.into_iter().map(|(key, item)| (key, unmarked(item, is_marked))).collect(),
        },
        Json::Array(items) => items.into_iter().map(|item| unmarked(item, is_marked)).collect(),
        scalar => scalar,
    }
}
