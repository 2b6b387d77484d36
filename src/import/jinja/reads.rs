//! The variables and files that a value reads: those that converting it would ask for.

use super::{Converted, Expression, Holds, Names, Rendering, Search};
use crate::import::project::yaml::scalars;
use crate::value::yaml::{Kind, Node};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Read {
    pub name: String,
    /// It is under `default` or `is defined`.
    pub guarded: bool,
    /// It is read through `hostvars`.
    pub of_another_host: bool,
    /// The keys that follow it, as far as they are written out.
    pub fields: Vec<String>,
}

pub fn reads(node: &Node) -> Vec<Read> {
    match &node.kind {
        Kind::Scalar(_) => record(|names| super::value(node, names)),
        Kind::List(items) => items.iter().flat_map(reads).collect(),
        Kind::Map(entries) => entries.iter().flat_map(|(key, item)| [key, item]).flat_map(reads).collect(),
    }
}

pub fn condition_reads(node: &Node) -> Vec<Read> {
    match &node.kind {
        Kind::List(items) => items.iter().flat_map(condition_reads).collect(),
        _ => record(|names| super::condition(node, names)),
    }
}

/// The files that the value's lookups name.
pub fn local_paths(node: &Node) -> Vec<(Search, Expression)> {
    let mut recorder = Recorder::default();
    for scalar in scalars(node) {
        _ = super::value(scalar, &mut recorder);
    }
    recorder.paths
}

/// What a conversion reads, up to the first thing that it cannot convert.
pub fn record<T>(convert: impl FnOnce(&mut dyn Names) -> Converted<T>) -> Vec<Read> {
    let mut recorder = Recorder::default();
    _ = convert(&mut recorder);
    recorder.reads
}

#[derive(Default)]
struct Recorder {
    reads: Vec<Read>,
    paths: Vec<(Search, Expression)>,
    rendering: Rendering,
}

impl Names for Recorder {
    fn variable(&mut self, name: &str, _: bool) -> Converted<Expression> {
        Ok(Expression::name(name, Holds::Unknown))
    }

    fn special(&mut self, name: &str) -> Option<Expression> {
        (name != "role_name").then(|| Expression::name(name, Holds::Unknown))
    }

    fn host_variable(&mut self, _: &str) -> Holds {
        Holds::Unknown
    }

    fn local_file(&mut self, search: Search, path: Expression) -> Converted<Expression> {
        self.paths.push((search, path.clone()));
        Ok(path)
    }

    fn rendering(&mut self) -> &mut Rendering {
        &mut self.rendering
    }

    fn new_template(&mut self, _: String) -> String {
        String::new()
    }

    fn saw(&mut self, read: Read) {
        self.reads.push(read);
    }
}
