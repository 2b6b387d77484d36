//! The names that fit at the cursor.

use std::collections::HashSet;

use super::candidate::{Candidate, Kind};
use super::cursor::{Cursor, Place};
use super::members::members;
use super::scope::FileScope;
use crate::expr::{Builtin, jinja};
use crate::lint;
use crate::manual::{self, Declaration};
use crate::schema::{self, Field, Type};
use crate::syntax::{Keyword, all_words, last_word};
use crate::value::Declared;

pub fn candidates(cursor: &Cursor) -> Vec<Candidate> {
    let scope = || FileScope::new(cursor.document, cursor.word.start);
    let modifiers = Keyword::MODIFIERS.iter().map(|keyword| keyword.word());
    let mut candidates = match cursor.place {
        Place::Nowhere => vec![],
        Place::Step { starts_line: true } => {
            let own = scope().names().into_iter().filter(|candidate| candidate.kind != Kind::Variable);
            let words = keywords(all_words());
            modules().chain(words).chain(own).collect()
        }
        Place::Step { starts_line: false } => {
            let words = keywords(["play", "if", "for", "do"]);
            modules().chain(words).chain(built_in_values()).chain(scope().names()).collect()
        }
        Place::Modifier => keywords(modifiers.chain(["else", "rescue", "always"])).collect(),
        Place::NewName => scope().names(),
        Place::Type => {
            Declared::ALL.iter().map(|(name, _)| Candidate::new(*name, Kind::Keyword, "type", "")).collect()
        }
        Place::Value => values(&scope()),
        Place::Filter => builtins("filter").collect(),
        Place::Test => builtins("test").collect(),
        Place::Member(dot) => members(cursor, dot, &scope()),
        Place::Argument { callee } => {
            let scope = scope();
            let is_first = cursor.document.source.text[..cursor.word.start].trim_end().ends_with('(');
            let choices = if is_first { choices(callee, None, false, &scope) } else { vec![] };
            parameters(cursor, callee, &scope).into_iter().chain(choices).chain(values(&scope)).collect()
        }
        Place::Given { callee, parameter, quoted: true } => choices(callee, parameter, true, &scope()),
        Place::Given { callee, parameter, quoted: false } => {
            let scope = scope();
            choices(callee, parameter, false, &scope).into_iter().chain(values(&scope)).collect()
        }
        Place::Library => libraries(cursor, &scope()),
        Place::Handler => scope().handlers(),
        Place::Rule => lint::rule_names().map(rule).collect(),
    };
    // The nearest of a name stays.
    let mut seen = HashSet::new();
    candidates.reverse();
    candidates.retain(|candidate| seen.insert((candidate.name.clone(), candidate.kind as u8)));
    candidates
}

/// The offer that is written at the cursor. What follows it tells a call or a parameter from a variable.
pub fn written(cursor: &Cursor) -> Option<Candidate> {
    let (word, after) = (cursor.word.text(), cursor.after().trim_start());
    let fits = |kind| match kind {
        Kind::Callable => after.starts_with('('),
        Kind::Parameter => after.starts_with('=') && !after.starts_with("=="),
        _ => false,
    };
    let mut named = candidates(cursor);
    named.retain(|candidate| {
        candidate.name == word
            || candidate.aliases.contains(&word)
            || candidate.name.strip_suffix(" by") == Some(word)
    });
    named.retain(|candidate| candidate.kind != Kind::Parameter || fits(candidate.kind));
    named.into_iter().min_by_key(|candidate| (!fits(candidate.kind), candidate.kind == Kind::Callable))
}

pub fn modules() -> impl Iterator<Item = Candidate> {
    schema::modules().map(|module| {
        Candidate::new(module.name, Kind::Callable, manual::summary(module.doc), schema::describe(module))
    })
}

fn rule(name: &str) -> Candidate {
    Candidate::new(name, Kind::Choice, "rule", lint::describe(name).unwrap_or_default())
}

fn keywords(words: impl IntoIterator<Item = &'static str>) -> impl Iterator<Item = Candidate> {
    words
        .into_iter()
        .map(|word| Candidate::new(word, Kind::Keyword, "", manual::keyword(word).unwrap_or_default()))
}

/// `kind` is such as `filter` or `string method`.
pub fn builtins(kind: &str) -> impl Iterator<Item = Candidate> {
    jinja::entries().into_iter().filter(move |entry| entry.kind == kind).flat_map(|entry| {
        let names = entry.names;
        let candidate = move |name: &&str| {
            Candidate::new(
                *name,
                Kind::Callable,
                format!("{name}{}", entry.parameters),
                manual::builtin(name, &entry),
            )
        };
        names.iter().map(candidate)
    })
}

fn built_in_values() -> impl Iterator<Item = Candidate> {
    let names = keywords(Builtin::ALL.map(Builtin::name))
        .map(|candidate| Candidate { kind: Kind::Variable, ..candidate });
    names.chain(keywords(["true", "false", "none"])).chain(builtins("function"))
}

fn values(scope: &FileScope) -> Vec<Candidate> {
    built_in_values()
        .chain(scope.names().into_iter().filter(|candidate| candidate.kind != Kind::Callable))
        .collect()
}

/// Less those that the call has already named.
fn parameters(cursor: &Cursor, callee: &str, scope: &FileScope) -> Vec<Candidate> {
    let of_module =
        scope.module(callee).into_iter().flat_map(|module| module.params).map(|field| Candidate {
            aliases: field.aliases,
            ..Candidate::new(
                field.name,
                Kind::Parameter,
                manual::summary(field.doc),
                schema::describe_parameter(field),
            )
        });
    let of_routine = scope.parameters(callee).into_iter().flatten();
    let of_routine = of_routine
        .map(|one| Candidate { kind: Kind::Parameter, ..Candidate::declared(&Declaration::parameter(one)) });
    let bracket = cursor.open.last().map_or(cursor.statement, |open| open.at);
    let given: Vec<&str> =
        cursor.document.source.text[bracket..cursor.word.start].split('=').map(last_word).collect();
    of_module.chain(of_routine).filter(|candidate| !given.contains(&candidate.name.as_str())).collect()
}

fn choices(callee: &str, parameter: Option<&str>, quoted: bool, scope: &FileScope) -> Vec<Candidate> {
    if jinja::is_lookup(callee) && parameter.is_none() && quoted {
        return builtins("lookup").collect();
    }
    let field = scope
        .module(callee)
        .and_then(|module| parameter.map_or(module.params.first(), |name| schema::parameter(module, name)));
    let Some(field @ Field { kind: Type::Choice(words) | Type::List(Type::Choice(words)), .. }) = field
    else {
        return vec![];
    };
    let name = |word: &str| if quoted { word.to_owned() } else { format!("\"{word}\"") };
    words
        .iter()
        .map(|word| Candidate::new(name(word), Kind::Choice, field.name, schema::describe_parameter(field)))
        .collect()
}

fn libraries(cursor: &Cursor, scope: &FileScope) -> Vec<Candidate> {
    let listing = cursor.document.directory.on_disk(".").and_then(|directory| directory.read_dir().ok());
    let neighbours = listing.into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| {
        path.extension().is_some_and(|ending| ending == "play") && *path != *cursor.document.source.name
    });
    let neighbours = neighbours.filter_map(|path| Some(format!("./{}", path.file_name()?.to_str()?)));
    let paths = manual::standard_libraries().into_iter().chain(neighbours);
    let named = scope.libraries.iter().find(|library| library.through.start + 1 == cursor.word.start);
    let named = named.map(|library| library.candidate(cursor.word.text()));
    paths.map(|path| Candidate::new(path, Kind::Library, "", "")).chain(named).collect()
}
