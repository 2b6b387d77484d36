//! A `module` declaration: its schema, as a built-in module has one, and its contract with the agent.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rollplay_agent::custom::{Behavior, Contract, Promised};
use serde_json::Value as Json;

use super::Lowering;
use crate::ansible::{self, Source};
use crate::diag::Span;
use crate::expr::constant_value;
use crate::graph::Custom;
use crate::schema::{self, Effect, Field, Module, Transfer, Type};
use crate::syntax::{CustomModule, Parameter};
use crate::value::{Declared, Unknown};

/// What any answer may hold, and `skipped`, which any result has.
const RESERVED: [&str; 5] = ["changed", "failed", "skipped", "msg", "diff"];

/// Schemas live as long as the process. An editor compiles at each keystroke, so one text makes one schema.
static SCHEMAS: LazyLock<Mutex<HashMap<(String, String), &'static Module>>> = LazyLock::new(Mutex::default);

struct Member<'a> {
    written: &'a Parameter,
    kind: Declared,
    default: Option<Json>,
}

impl Lowering<'_> {
    pub(super) fn declare_module(&mut self, declared: &CustomModule, doc: &str, span: &Span) {
        self.require_free(&declared.name);
        let (directory, path) = (self.unit().directory.clone(), &declared.program.text);
        let ansible = self.program_of(declared);
        let (parameters, result) = (self.members(&declared.parameters), self.members(&declared.result));
        for field in &result {
            self.require_answerable(field);
        }
        let behavior = match declared.flag.as_ref().map(|flag| flag.text.as_str()) {
            Some("predicts") => Behavior::Predicts,
            Some(_) => Behavior::Reads,
            None => Behavior::Changes,
        };
        let mut schemas = SCHEMAS.lock().unwrap_or_else(PoisonError::into_inner);
        let module = *schemas.entry((doc.into(), span.text().into())).or_insert_with(|| {
            Box::leak(Box::new(Module {
                name: distinct_name(&declared.name.text),
                doc: forever(doc),
                effect: if behavior == Behavior::Reads { Effect::Read } else { Effect::Changes },
                transfer: Transfer::None,
                params: fields(&parameters),
                result: fields(&result),
                rules: &[],
                actions: &[],
                verdicts: &[],
                takes_any: declared.takes_any,
                is_ansible: declared.is_ansible,
            }))
        });
        // An Ansible module has defaults of its own, and takes null for a value.
        let is_sent =
            |one: &Member| !declared.is_ansible || one.default.as_ref().is_some_and(|it| !it.is_null());
        let defaults = parameters
            .into_iter()
            .filter(is_sent)
            .map(|one| (one.written.name.text.clone(), one.default.into()));
        let promised = |Member { written, kind, default }: Member| Promised {
            name: written.name.text.clone(),
            kind: kind.to_string(),
            is_required: default.is_none(),
            default: default.unwrap_or_default(),
        };
        let contract =
            Contract { program: path.clone(), behavior, result: result.into_iter().map(promised).collect() };
        let custom = Arc::new(Custom { module, directory, defaults: defaults.collect(), contract, ansible });
        self.here_mut().modules.insert(declared.name.text.clone(), (custom, declared.name.span.clone()));
    }

    /// Checks what follows `from`, and gives it if it is a module for Ansible.
    fn program_of(&mut self, declared: &CustomModule) -> Option<Source> {
        let (directory, path) = (&self.unit().directory, &declared.program.text);
        let span = &declared.program.span;
        if declared.takes_any && !declared.is_ansible {
            let help = Some("declare each parameter, or take a `map`".into());
            self.error_with(
                "misplaced",
                "`**` is only for a module `from ansible`",
                &declared.name.span,
                help,
            );
        }
        if declared.is_ansible && !path.contains('/') {
            if !ansible::is_module_name(path) {
                let help =
                    "write a name such as \"community.general.ufw\", or a path such as \"./library/kube.py\"";
                self.error_with(
                    "type",
                    format!("`{path}` is not the name of an Ansible module"),
                    span,
                    Some(help.into()),
                );
            }
            return Some(Source::Named(path.clone()));
        }
        let file = directory.on_disk(path);
        if !file.as_ref().map_or_else(|| directory.exists(path), |file| file.is_file()) {
            let message = format!("there is no file {}", directory.name_of(path));
            let help = "the path starts at the directory of the file that declares the module";
            self.error_with("unreadable-file", message, span, Some(help.into()));
        }
        declared.is_ansible.then(|| Source::File(file.unwrap_or_default()))
    }

    fn members<'p>(&mut self, list: &'p [Parameter]) -> Vec<Member<'p>> {
        self.require_distinct(list);
        let mut members: Vec<Member> = Vec::new();
        for written in list {
            let mut kind = self.annotation(&written.annotation);
            if Declared::ALL.iter().all(|(_, basic)| *basic != kind) {
                let help = Some("write `list` or `map`; for one that may be left out, `= none`".into());
                let message = format!("a module's declaration takes only the basic types, not `{kind}`");
                self.error_with("type", message, &written.annotation.span, help);
                kind = Declared::Any;
            }
            let default = written.default.as_ref().map(|default| {
                let term = self.term(default);
                let wire = match constant_value(&term) {
                    Ok(value) if value.is_none() || Unknown::is(&value) => Ok(Json::Null),
                    Ok(value) => schema::to_wire(wire_type(&kind), &value),
                    Err(why) => Err(why),
                };
                wire.map_err(|why| self.error("type", format!("this default: {why}"), &term.span))
                    .unwrap_or_default()
            });
            members.push(Member { written, kind, default });
        }
        members
    }

    fn require_answerable(&mut self, field: &Member) {
        let (name, type_name) = (&field.written.name, &field.written.annotation.name);
        if RESERVED.contains(&name.text.as_str()) {
            let message = format!("`{}` has a meaning in every result, so it is not declared", name.text);
            self.error("name-bound-twice", message, &name.span);
        }
        if matches!(field.kind, Declared::Duration | Declared::Version) {
            let help = format!("declare a string or a number, and read it with `| {}`", type_name.text);
            self.error_with("type", format!("JSON has no {}", type_name.text), &type_name.span, Some(help));
        }
    }
}

/// The scheduler and the rules know some built-in modules by their names.
fn distinct_name(name: &str) -> &'static str {
    if schema::module(name).is_some() { format!("{name} (custom)").leak() } else { forever(name) }
}

fn forever(text: &str) -> &'static str {
    text.to_owned().leak()
}

fn fields(members: &[Member]) -> &'static [Field] {
    let field = |Member { written, kind, default }: &Member| Field {
        name: forever(&written.name.text),
        aliases: &[],
        doc: forever(&written.doc),
        kind: wire_type(kind),
        required: default.is_none(),
        default: written.default.as_ref().map(|default| forever(default.span.text())),
    };
    members.iter().map(field).collect::<Vec<_>>().leak()
}

fn wire_type(kind: &Declared) -> Type {
    match kind {
        Declared::String | Declared::Version => Type::String,
        Declared::Int => Type::Int,
        Declared::Float => Type::Float,
        Declared::Bool => Type::Bool,
        Declared::List => Type::List(&Type::Any),
        Declared::Map => Type::Map(&Type::Any),
        Declared::Duration => Type::Duration,
        Declared::Secret => Type::Secret,
        _ => Type::Any,
    }
}
