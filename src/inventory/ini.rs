//! Inventories in Ansible's INI format.
//!
//! An INI crate cannot read them: a line is a host and its variables, quoted as in a shell.

use std::sync::Arc;

use super::loader::{Loader, Undefined};
use super::variable::Variables;
use super::{GroupId, UNGROUPED, Variable, invalid, python_literal};
use crate::diag::{Diagnostic, Source, Span, did_you_mean};

#[derive(Clone, Copy)]
enum Section {
    Hosts(GroupId),
    Children(GroupId),
    Vars(GroupId),
}

pub fn read(loader: &mut Loader, source: &Arc<Source>) -> Result<(), Diagnostic> {
    let mut section = Section::Hosts(UNGROUPED);
    let mut start = 0;
    for whole in source.text.split(['\n', '\r']) {
        let line =
            source.span(start + whole.len() - whole.trim_start().len()..start + whole.trim_end().len());
        start += whole.len() + 1;
        if line.text().is_empty() || line.text().starts_with(['#', ';']) {
            continue;
        }
        match (header(line.text()), section) {
            (Some(title), _) => section = open_section(loader, title, &line)?,
            (None, Section::Hosts(group)) => host_line(loader, group, &line)?,
            (None, Section::Children(parent)) => child_line(loader, parent, &line)?,
            (None, Section::Vars(group)) => {
                let trimmed = line.text().split_once('=').map(|(name, text)| (name, text.trim()));
                let (name, variable) = assignment(trimmed, &line)
                    .ok_or_else(|| invalid("a line in a `:vars` section must be `name=value`", &line))?;
                let written = trimmed.map_or("", |(_, text)| text);
                if variable.value.as_str() == Some(written) && written.contains(" # ") {
                    let warning = Diagnostic::warning(
                        "inventory",
                        "this `#` and what follows it are part of the value",
                    );
                    let help = "put a comment on a line of its own, or the value in quotes";
                    loader.inventory.warnings.push(warning.at(&line).help(help));
                }
                loader.group_variable(group, name, variable)?;
            }
        }
    }
    Ok(())
}

fn is_blank_or_comment(rest: &str) -> bool {
    rest.trim_start().chars().next().is_none_or(|first| matches!(first, '#' | ';'))
}

/// What stands between the brackets, unless the line is a host such as `[::1]:22` or `[a:c].example.com`.
fn header(line: &str) -> Option<&str> {
    let (title, rest) = line.strip_prefix('[')?.split_once(']')?;
    is_blank_or_comment(rest).then_some(title)
}

fn open_section(loader: &mut Loader, title: &str, line: &Span) -> Result<Section, Diagnostic> {
    if title.contains(char::is_whitespace) {
        return Err(invalid("a section's name cannot hold spaces", line));
    }
    match title.split_once(':') {
        None => loader.define_group(title, line).map(Section::Hosts),
        Some((name, "hosts")) => loader.define_group(name, line).map(Section::Hosts),
        Some((name, "children")) => loader.define_group(name, line).map(Section::Children),
        Some((name, "vars")) => {
            if !loader.inventory.groups.contains_key(name) {
                await_definition(loader, name, line);
            }
            Ok(Section::Vars(loader.inventory.group_id(name)))
        }
        Some((_, kind)) => Err(invalid(format!("`:{kind}` is not a kind of section"), line)
            .help("write `[group]`, `[group:vars]` or `[group:children]`")
            .maybe_help(did_you_mean(kind, ["vars", "children"]))),
    }
}

fn await_definition<'a>(loader: &'a mut Loader, name: &str, line: &Span) -> &'a mut Undefined {
    loader
        .undefined
        .entry(name.into())
        .or_insert_with(|| Undefined { used_at: line.clone(), parents: vec![] })
}

fn child_line(loader: &mut Loader, parent: GroupId, line: &Span) -> Result<(), Diagnostic> {
    let text = line.text();
    let (name, rest) = text.split_at(text.find([' ', '\t', '#', ':', ']']).unwrap_or(text.len()));
    if !is_blank_or_comment(rest) {
        return Err(invalid("a line in a `:children` section must be the name of one group", line));
    }
    if let Some(child) = loader.inventory.groups.get_index_of(name) {
        return loader.child(parent, child, line);
    }
    await_definition(loader, name, line).parents.push((parent, line.clone()));
    Ok(())
}

fn host_line(loader: &mut Loader, group: GroupId, line: &Span) -> Result<(), Diagnostic> {
    let words = words(line, &mut loader.inventory.warnings)?;
    let Some(((host, at), settings)) = words.split_first() else { return Ok(()) };
    if host.contains('=') {
        return Err(invalid("this line starts with a variable, where a host's name must be", at)
            .help("put it on the line of its host, or under `[group:vars]`"));
    }
    if host.contains(',') {
        return Err(
            invalid("a host's name cannot hold a comma", at).help("put each host on a line of its own")
        );
    }
    let variables = settings.iter().map(|(word, at)| {
        assignment(word.split_once('='), at).ok_or_else(|| {
            invalid("after a host's name, each word must be `name=value`", at)
                .help("put quotes around a value with spaces, no spaces around `=`, and `#` before a comment")
        })
    });
    loader.hosts(host, group, &variables.collect::<Result<Variables, _>>()?, at)
}

fn assignment(sides: Option<(&str, &str)>, span: &Span) -> Option<(String, Variable)> {
    let (name, text) = sides.filter(|(name, _)| !name.trim().is_empty())?;
    let value = python_literal::parse(text).unwrap_or_else(|| text.into());
    let written = text.split('#').next().unwrap_or(text).trim();
    Some((name.trim().into(), Variable::written(value, written, span.clone())))
}

/// Splits a host's line at blanks, with a shell's quotes and backslashes. Any unquoted `#` ends it.
fn words(line: &Span, warnings: &mut Vec<Diagnostic>) -> Result<Vec<(String, Span)>, Diagnostic> {
    let span = |start: usize, end: usize| line.source.span(line.start + start..line.start + end);
    let mut words = Vec::new();
    let mut word: Option<(usize, String)> = None;
    let mut quote: Option<(usize, char)> = None;
    let mut characters = line.text().char_indices().peekable();
    let mut end = line.text().len();
    while let Some((at, character)) = characters.next() {
        if quote.is_none() && character == '#' {
            warnings.extend(word.is_some().then(|| {
                Diagnostic::warning(
                    "inventory",
                    "this `#` starts a comment, so the rest of the line is ignored",
                )
                .at(&span(at, at + 1))
                .help("put quotes around a value that holds `#`, or a space before a comment")
            }));
            end = at;
            break;
        }
        if quote.is_none() && character.is_whitespace() {
            words.extend(word.take().map(|(start, text)| (text, span(start, at))));
            continue;
        }
        let (_, text) = word.get_or_insert((at, String::new()));
        match (quote.map(|(_, mark)| mark), character) {
            (None, '"' | '\'') => quote = Some((at, character)),
            (Some(mark), _) if mark == character => quote = None,
            (None, '\\') => text.push(characters.next().map(|(_, escaped)| escaped).ok_or_else(|| {
                invalid("a host's line cannot go on after `\\`", &span(at, at + 1))
                    .help("keep it on one line, or move its variables to host_vars")
            })?),
            (Some('"'), '\\') => {
                text.push(
                    characters.next_if(|(_, next)| matches!(next, '"' | '\\')).map_or('\\', |next| next.1),
                );
            }
            _ => text.push(character),
        }
    }
    if let Some((at, _)) = quote {
        return Err(invalid("this quote is not closed on its line", &span(at, at + 1)));
    }
    words.extend(word.map(|(start, text)| (text, span(start, end))));
    Ok(words)
}
