//! What can follow a dot: a library's names, or the fields and methods of a value whose shape is known.

use std::fmt::Write;
use std::sync::Arc;

use super::candidate::{Candidate, Kind};
use super::candidates::{builtins, modules};
use super::cursor::{Cursor, Place};
use super::document::Document;
use super::scope::{FileScope, shared};
use crate::diag::Source;
use crate::graph::{self, Shape, Types, analyse};
use crate::syntax::{BUILTIN, blank_errors, first_word, last_word};

pub fn members(cursor: &Cursor, dot: usize, scope: &FileScope) -> Vec<Candidate> {
    let before = cursor.document.source.text[..dot].trim_end();
    let receiver = last_word(before);
    let stands_alone = !before[..before.len() - receiver.len()].ends_with('.');
    if let Some(library) = scope.library(receiver).filter(|_| stands_alone) {
        return shared(&library.file).map(|one| Candidate::declared(&one)).collect();
    }
    if stands_alone && receiver == BUILTIN && scope.names().iter().all(|known| known.name != BUILTIN) {
        return modules().chain(builtins("function")).collect();
    }
    let Some(shape) = shape_before(cursor, before.len()) else { return vec![] };
    let fields = shape.fields().into_iter().map(|(name, shape, doc)| {
        let page = format!("## {name} ({shape})\n\n{}\n", doc.trim());
        Candidate::new(name, Kind::Field, shape.to_string(), page)
    });
    let methods = match shape.kind() {
        graph::Kind::String => "string method",
        graph::Kind::List => "list method",
        graph::Kind::Map if shape.module().is_none() => "map method",
        _ => "",
    };
    let named = fields.filter(|field| first_word(&field.name) == field.name);
    named.chain(builtins(methods)).collect()
}

/// Adds what is known of a variable's value.
pub fn with_shape(mut candidate: Candidate, cursor: &Cursor) -> Candidate {
    let shape = match (&candidate.value, &cursor.place) {
        (Some(value), Place::NewName) => {
            let types = types_of(cursor.document, &blank_errors(&cursor.document.source).text);
            types.map(|(types, source)| types.at(&source.span(value.start..value.end)))
        }
        _ if candidate.kind == Kind::Variable => shape_before(cursor, cursor.word.end),
        _ => None,
    };
    if let Some(shape) = shape.filter(|shape| shape.kind() != graph::Kind::Unknown) {
        let _ = writeln!(candidate.doc, "\nType: {shape}");
        let fields: Vec<String> = shape.fields().iter().map(|(name, ..)| format!("`{name}`")).collect();
        if !fields.is_empty() {
            let _ = writeln!(candidate.doc, "\nFields: {}", fields.join(", "));
        }
    }
    candidate
}

/// Of the expression that ends at `end`. A statement that is being typed is first finished, in each of the
/// ways that it may need, until the grammar takes it.
fn shape_before(cursor: &Cursor, end: usize) -> Option<Shape> {
    let text = &cursor.document.source.text;
    let (head, tail) = text.split_at(cursor.word.end);
    let (line, below) = tail.split_at(cursor.after().len());
    let filler = if cursor.word.text().is_empty() { "x" } else { "" };
    let closers: String = cursor.open.iter().rev().map(|open| open.closer).collect();
    let block = if line.trim_end().ends_with('{') { " {" } else { " { }" };
    let endings = [
        line,
        &closers,
        &format!("{closers}{block}"),
        &format!(" else 0{line}"),
        &format!(" else 0{closers}"),
    ];
    endings
        .into_iter()
        .find_map(|ending| shape_in(cursor.document, &format!("{head}{filler}{ending}{below}"), end))
}

/// `None` unless the statement around `end` parses.
fn shape_in(document: &Document, text: &str, end: usize) -> Option<Shape> {
    let recovered = blank_errors(&Source::new("", text)).text;
    let last = end.checked_sub(1)?;
    if recovered.as_bytes().get(last) != text.as_bytes().get(last) {
        return None;
    }
    types_of(document, &recovered).map(|(types, source)| types.ending_at(&source, end))
}

fn types_of(document: &Document, text: &str) -> Option<(Types, Arc<Source>)> {
    let source = Source::new(&document.source.name, text);
    Some((analyse(&source, document.directory.clone()).program?.types, source))
}
