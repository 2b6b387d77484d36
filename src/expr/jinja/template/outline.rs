//! A template file's statements around the playbook's own terms, for `check`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use minijinja::machinery::ast::{Expr, ForLoop, Macro, Stmt};

use super::lower_expression::extent;
use super::parse::{Text, parse};
use super::{CODE, cache, with_stack};
use crate::diag::{Diagnostic, Privacy};
use crate::expr::{CallerScope, Directory, Slot, Term};
use crate::value::vault;

/// Names that minijinja gives a meaning in some places.
const IMPLICIT: [&str; 6] = ["loop", "self", "super", "caller", "varargs", "kwargs"];
const MOST_FILES: usize = 64;

#[derive(Default)]
pub struct Outline {
    pub parts: Vec<Part>,
    /// What each slot of its terms stands for.
    pub names: Vec<(String, Binding)>,
    /// What is wrong whatever the names hold.
    pub errors: Vec<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Caller,
    /// Bound by one `for` or `set`.
    Own,
    /// It depends on the way that the rendering takes.
    Unsure,
}

pub enum Part {
    Value(Term),
    Set(Slot, Term),
    If(Term, Vec<Part>, Vec<Part>),
    For(Vec<Slot>, Term, Vec<Part>),
    /// A macro, a block, or a loop's `else`.
    MaybeRun(Vec<Part>),
}

/// The files that it includes by a literal name are part of it. `None` if it cannot be read.
pub fn outline(directory: &Directory, path: &str) -> Option<Outline> {
    let written = directory.read_regular(path).ok()?;
    let mut outliner = Outliner {
        outline: Outline::default(),
        caller: Arc::new(CallerScope::of(directory.clone())),
        root: directory.beside(path),
        files: HashSet::from([directory.name_of(path)]),
        scope: vec![],
        free: HashMap::new(),
        assigned: IMPLICIT.map(|name| (name.to_owned(), 2)).into(),
        is_open: false,
    };
    let parts = with_stack(|| outliner.file(directory, path, &written));
    let Outliner { mut outline, assigned, is_open, .. } = outliner;
    for (name, binding) in &mut outline.names {
        // A loop's name counts as no assignment, so one `set` more makes it unsure too.
        let allowed = usize::from(*binding == Binding::Own);
        if is_open || assigned.get(name).is_some_and(|count| *count > allowed) {
            *binding = Binding::Unsure;
        }
    }
    Some(Outline { parts, ..outline })
}

pub(super) struct Outliner {
    outline: Outline,
    pub caller: Arc<CallerScope>,
    /// The directory of the outermost template.
    root: Directory,
    files: HashSet<String>,
    scope: Vec<Slot>,
    free: HashMap<String, Slot>,
    /// How many statements assign each name, anywhere.
    assigned: HashMap<String, usize>,
    /// A file that is not followed may assign any name.
    is_open: bool,
}

pub(super) struct File {
    pub text: Text,
    directory: Directory,
}

impl Outliner {
    fn file(&mut self, directory: &Directory, path: &str, written: &str) -> Vec<Part> {
        if vault::is_encrypted(written.as_bytes()) {
            self.is_open = true;
            return vec![];
        }
        // What a name holds may then change at any call.
        let loaded = cache::load(directory, path, super::Spacing::default())
            .inspect(|template| self.is_open |= template.changes_values);
        match loaded
            .and_then(|_| parse(&directory.name_of(path), written, Privacy::Code, &super::Spacing::default()))
        {
            Ok((text, tree)) => {
                self.body(std::slice::from_ref(&tree), &File { text, directory: directory.beside(path) })
            }
            Err(error) => {
                self.outline.errors.push(error);
                vec![]
            }
        }
    }

    fn body(&mut self, statements: &[Stmt], file: &File) -> Vec<Part> {
        let scope = self.scope.len();
        let parts = statements.iter().flat_map(|statement| self.statement(statement, file)).collect();
        self.scope.truncate(scope);
        parts
    }

    fn statement(&mut self, statement: &Stmt, file: &File) -> Vec<Part> {
        match statement {
            Stmt::Template(all) => self.body(&all.children, file),
            Stmt::EmitExpr(emit) => vec![Part::Value(self.term(&emit.expr, file))],
            Stmt::IfCond(branch) => {
                let condition = self.term(&branch.expr, file);
                vec![Part::If(
                    condition,
                    self.body(&branch.true_body, file),
                    self.body(&branch.false_body, file),
                )]
            }
            Stmt::ForLoop(each) => {
                vec![self.for_loop(each, file), Part::MaybeRun(self.body(&each.else_body, file))]
            }
            Stmt::Set(set) => {
                let value = self.term(&set.expr, file);
                let slot = if let Expr::Var(name) = &set.target {
                    *self.assigned.entry(name.id.to_owned()).or_default() += 1;
                    self.bind(name.id)
                } else {
                    self.mark_unknown(&set.target);
                    self.bind("")
                };
                vec![Part::Set(slot, value)]
            }
            Stmt::SetBlock(set) => {
                self.mark_unknown(&set.target);
                self.body(&set.body, file)
            }
            Stmt::WithBlock(with) => {
                with.assignments.iter().for_each(|(target, _)| self.mark_unknown(target));
                self.body(&with.body, file)
            }
            Stmt::AutoEscape(block) => self.body(&block.body, file),
            Stmt::FilterBlock(block) => self.body(&block.body, file),
            Stmt::Block(block) => vec![Part::MaybeRun(self.body(&block.body, file))],
            Stmt::Macro(definition) => self.definition(definition, file),
            Stmt::CallBlock(block) => self.definition(&block.macro_decl, file),
            Stmt::Include(include) => self.other_file(&include.name, include.ignore_missing, true, file),
            Stmt::Extends(extends) => {
                self.is_open = true;
                self.other_file(&extends.name, false, false, file)
            }
            Stmt::Import(import) => {
                self.mark_unknown(&import.name);
                self.other_file(&import.expr, false, false, file)
            }
            Stmt::FromImport(import) => {
                import
                    .names
                    .iter()
                    .for_each(|(name, alias)| self.mark_unknown(alias.as_ref().unwrap_or(name)));
                self.other_file(&import.expr, false, false, file)
            }
            Stmt::EmitRaw(_) | Stmt::Continue(_) | Stmt::Break(_) | Stmt::Do(_) => vec![],
        }
    }

    fn for_loop(&mut self, each: &ForLoop, file: &File) -> Part {
        let (items, scope) = (self.term(&each.iter, file), self.scope.len());
        let targets = if let Expr::List(names) = &each.target {
            &names.items
        } else {
            std::slice::from_ref(&each.target)
        };
        let is_plain = !each.recursive && (targets.len() > 1 || matches!(each.target, Expr::Var(_)));
        let mut slots = Vec::new();
        for target in targets {
            slots.push(match target {
                Expr::Var(name) if is_plain => self.bind(name.id),
                _ => {
                    self.mark_unknown(target);
                    self.bind("")
                }
            });
        }
        let condition = each.filter_expr.as_ref().map(|condition| self.term(condition, file));
        let before: Vec<_> =
            slots.iter().map(|slot| self.assigned.get(&self.outline.names[*slot].0).copied()).collect();
        let body = self.body(&each.body, file);
        self.scope.truncate(scope);
        for (slot, before) in slots.iter().zip(before) {
            let (name, binding) = &mut self.outline.names[*slot];
            if self.assigned.get(name).copied() != before {
                *binding = Binding::Unsure;
            }
        }
        match condition {
            Some(condition) => Part::For(slots, items, vec![Part::If(condition, body, vec![])]),
            None => Part::For(slots, items, body),
        }
    }

    fn definition(&mut self, definition: &Macro, file: &File) -> Vec<Part> {
        self.assigned.insert(definition.name.to_owned(), 2);
        definition.args.iter().for_each(|name| self.mark_unknown(name));
        vec![Part::MaybeRun(self.body(&definition.body, file))]
    }

    fn other_file(&mut self, name: &Expr, is_optional: bool, is_inlined: bool, file: &File) -> Vec<Part> {
        let Some(path) = name.as_const().and_then(|path| path.as_str().map(str::to_owned)) else {
            self.is_open |= is_inlined;
            return vec![];
        };
        let directories = [&file.directory, &self.root, &self.caller.directory];
        let Some(directory) = directories.into_iter().find(|directory| directory.exists(&path)).cloned()
        else {
            let error =
                Diagnostic::error(CODE, format!("there is no file {}", file.directory.name_of(&path)));
            self.outline.errors.extend((!is_optional).then(|| error.at(&file.text.span(extent(name)))));
            return vec![];
        };
        if let Err(why) = directory.require_regular(&path) {
            self.outline.errors.push(Diagnostic::error(CODE, why).at(&file.text.span(extent(name))));
            return vec![];
        }
        self.is_open |= self.files.len() >= MOST_FILES;
        if !is_inlined || self.files.len() >= MOST_FILES || !self.files.insert(directory.name_of(&path)) {
            return vec![];
        }
        directory
            .read_regular(&path)
            .map(|written| self.file(&directory, &path, &written))
            .unwrap_or_default()
    }

    fn bind(&mut self, name: &str) -> Slot {
        self.outline.names.push((name.to_owned(), Binding::Own));
        self.scope.push(self.outline.names.len() - 1);
        self.outline.names.len() - 1
    }

    /// Gives up on what the names in an assignment's target hold.
    fn mark_unknown(&mut self, target: &Expr) {
        match target {
            Expr::Var(name) => _ = self.assigned.insert(name.id.to_owned(), 2),
            Expr::List(names) => names.items.iter().for_each(|name| self.mark_unknown(name)),
            _ => {}
        }
    }

    pub fn slot(&mut self, name: &str) -> Slot {
        let names = &mut self.outline.names;
        let own = self.scope.iter().rev().copied().find(|slot| names[*slot].0 == name);
        own.unwrap_or_else(|| {
            *self.free.entry(name.to_owned()).or_insert_with(|| {
                names.push((name.to_owned(), Binding::Caller));
                names.len() - 1
            })
        })
    }

    /// Whether a macro may go by this name.
    pub fn is_assigned(&self, name: &str) -> bool {
        self.assigned.contains_key(name)
    }
}
