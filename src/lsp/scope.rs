//! The names that a file declares or brings in, as seen from one place in it.
//!
//! It reads the syntax tree, which exists even while a statement or a library is broken.

use super::candidate::{Candidate, Kind};
use super::document::Document;
use super::library::Library;
use crate::expr::jinja;
use crate::manual::Declaration;
use crate::schema::{self, Module};
use crate::syntax::{
    Action, ActionKind, BUILTIN, Block, Definition, ExprKind, File, Parameter, Scanner, Statement,
    StatementKind, parse_leniently,
};

pub struct FileScope {
    pub file: File,
    pub libraries: Vec<Library>,
    offset: usize,
}

impl FileScope {
    pub fn new(document: &Document, offset: usize) -> Self {
        let file = parse_leniently(&document.source);
        Self { libraries: Library::all_used_by(&file, &document.directory), file, offset }
    }

    pub fn library(&self, alias: &str) -> Option<&Library> {
        self.libraries.iter().find(|library| library.alias.as_deref() == Some(alias))
    }

    /// Of a task, flow or custom module, by a name such as `restart` or `etcd.roll`.
    pub fn parameters(&self, name: &str) -> Option<&Vec<Parameter>> {
        let (file, name) = match name.split_once('.') {
            Some((alias, name)) => (&self.library(alias)?.file, name),
            None => (&self.file, name),
        };
        file.body.iter().find_map(|statement| match &statement.kind {
            StatementKind::Definition(definition) if definition.name.text == name => {
                Some(&definition.parameters)
            }
            StatementKind::Module(module) if module.name.text == name => Some(&module.parameters),
            _ => None,
        })
    }

    /// The built-in module that a call by this name runs.
    pub fn module(&self, name: &str) -> Option<&'static Module> {
        let bare = name.strip_prefix(BUILTIN).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
        schema::module(bare).filter(|_| self.parameters(name).is_none())
    }

    /// Variables, tasks, flows and libraries. Of two with one name, the nearer comes later.
    pub fn names(&self) -> Vec<Candidate> {
        let mut names: Vec<Candidate> = Vec::new();
        for library in self.libraries.iter().rev() {
            let declared = library.file.body.iter().filter_map(Declaration::of);
            names.extend(declared.filter(|one| one.kind == "input").map(|input| Candidate::declared(&input)));
            names.extend(library.alias.as_ref().map(|alias| library.candidate(alias)));
        }
        let in_routine = self
            .enclosing(&self.file.body)
            .is_some_and(|one| matches!(one.kind, StatementKind::Definition(_)));
        names.extend(
            shared(&self.file)
                .filter(|one| one.kind != "let" || in_routine)
                .map(|one| Candidate::declared(&one)),
        );
        let mut block = Some(&self.file.body);
        while let Some(statements) = block {
            let at_top = std::ptr::eq(statements, &raw const self.file.body);
            if !(at_top && in_routine) {
                self.bound_in(statements, &mut names);
            }
            block = self.enclosing(statements).and_then(|statement| self.enter(statement, &mut names));
        }
        names
    }

    /// Those of the play around the place.
    pub fn handlers(&self) -> Vec<Candidate> {
        let mut handlers = Vec::new();
        let mut block = Some(&self.file.body);
        while let Some(statements) = block {
            for statement in statements {
                if let StatementKind::Handler { name, .. } = &statement.kind {
                    handlers.push(
                        Candidate::new(&name.text, Kind::Choice, "handler", &statement.doc).at(&name.span),
                    );
                }
            }
            block = self.enclosing(statements).and_then(|statement| self.enter(statement, &mut Vec::new()));
        }
        handlers
    }

    fn enclosing<'a>(&self, block: &'a Block) -> Option<&'a Statement> {
        block.iter().find(|statement| (statement.span.start..=statement.span.end).contains(&self.offset))
    }

    /// A `let` is visible from its modifiers on; and at its own name, for hover.
    fn bound_in(&self, block: &Block, names: &mut Vec<Candidate>) {
        for statement in block.iter().take_while(|statement| statement.span.start <= self.offset) {
            if let StatementKind::Let(_, action) = &statement.kind
                && !(action.span.start..=action.span.end).contains(&self.offset)
            {
                let value = Some(action.span.clone());
                names.extend(
                    Declaration::of(statement)
                        .map(|bound| Candidate { value, ..Candidate::declared(&bound) }),
                );
            }
        }
    }

    /// Adds the names that the statement gives its inside, and finds its block that holds the place.
    fn enter<'a>(&self, statement: &'a Statement, names: &mut Vec<Candidate>) -> Option<&'a Block> {
        let implicit = |name, detail| Candidate::new(name, Kind::Variable, detail, "");
        let action = match &statement.kind {
            StatementKind::Let(_, action) | StatementKind::Action(action) => action,
            StatementKind::Handler { body, .. } | StatementKind::Test { body, .. } => return Some(body),
            StatementKind::Mock { body, .. } => {
                names.extend([
                    implicit("args", "the step's arguments"),
                    implicit("down", "the hosts that are down"),
                ]);
                return Some(body);
            }
            StatementKind::Invariant { .. } => {
                names.extend([
                    implicit("ended", "the outcome, at the end"),
                    implicit("down", "the hosts that are down"),
                ]);
                return None;
            }
            StatementKind::Definition(Definition { parameters, body, .. }) => {
                names.extend(
                    parameters
                        .iter()
                        .map(|parameter| Candidate::declared(&Declaration::parameter(parameter))),
                );
                return Some(body);
            }
            _ => return None,
        };
        if self.offset > action.span.end {
            names.push(implicit("result", "the step's result"));
            return None;
        }
        match &action.kind {
            ActionKind::For { names: items, .. } => {
                names.push(implicit("loop", "the loop's position"));
                let declared =
                    |name| Declaration { name, kind: "loop item", signature: String::new(), doc: "" };
                names.extend(items.iter().map(|name| Candidate::declared(&declared(name))));
            }
            ActionKind::Do { body, rescue, .. } if self.has_left(body) || body.is_empty() => {
                self.bound_in(body, names);
                names.extend(rescue.as_ref().map(|_| implicit("error", "the failure, in `rescue`")));
            }
            _ => {}
        }
        statement.blocks().into_iter().find(|block| !block.is_empty() && !self.has_left(block))
    }

    /// Whether the block's `}` stands before the place.
    fn has_left(&self, block: &Block) -> bool {
        let Some(last) = block.last().map(|last| &last.span).filter(|last| last.end < self.offset) else {
            return false;
        };
        let text = &last.source.text[..self.offset];
        let mut scanner = Scanner::new(text, last.end);
        while scanner.at < text.len() && !scanner.at_unopened_brace() {
            scanner.step();
        }
        scanner.at < text.len()
    }
}

/// What a file's tasks, and the files that use it, can name.
pub fn shared(file: &File) -> impl Iterator<Item = Declaration<'_>> {
    let is_step =
        |statement: &&Statement| matches!(&statement.kind, StatementKind::Let(_, action) if is_step(action));
    file.body.iter().filter(move |statement| !is_step(statement)).filter_map(Declaration::of)
}

fn is_step(action: &Action) -> bool {
    let ActionKind::Expr(value) = &action.kind else { return true };
    let ExprKind::Call(callee, _) = &value.kind else { return false };
    matches!(&callee.kind, ExprKind::Name(name) if !jinja::function_names().contains(&name.as_str()))
}
