//! An expression whose names have been resolved.

use std::sync::{Arc, OnceLock};

use super::caller_scope::CallerScope;
use super::name::{Ref, Slot};
use super::purity::Purity;
use crate::diag::Span;
use crate::schema::{Module, Type};
use crate::syntax::{Arithmetic, Comparison};
use crate::value::Value;

#[derive(Debug, Clone)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum TermKind {
    Literal(Value),
    /// An interpolated string.
    Text(Vec<Term>),
    Read(Ref),
    List(Vec<Term>),
    Map(Vec<(Term, Term)>),
    Comprehension(Box<Comprehension>),
    /// Of a `fn`.
    Call(Box<Call>),
    /// Both `a.b` and `a[b]`.
    Member(Box<Term>, Box<Term>),
    /// The subject, then start, stop and step, which are `none` if left out.
    Slice(Box<[Term; 4]>),
    Function(String, Arguments, Arc<CallerScope>),
    /// In these three, the first argument is the subject.
    Method(String, Arguments),
    Filter(String, Arguments),
    Test(String, Arguments),
    /// What Ansible does unasked to a value in this place.
    Convert(Conversion, Box<Term>),
    Not(Box<Term>),
    Negate(Box<Term>),
    And(Box<Term>, Box<Term>),
    Or(Box<Term>, Box<Term>),
    Arithmetic(Box<Term>, Arithmetic, Box<Term>),
    Compare(Box<Term>, Vec<(Comparison, Term)>),
    Conditional {
        condition: Box<Term>,
        then: Box<Term>,
        otherwise: Box<Term>,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum Conversion {
    /// Of a condition, as Python judges.
    Truth,
    /// Inside a string, `none` is nothing.
    Printed,
    /// A label that cannot be worked out is shown as it is written.
    Label,
    /// A list of host patterns is one pattern.
    Pattern,
    Argument(Type),
    /// A list or a map for a file is JSON, spaced as Python writes it.
    Content,
    /// Of a `**map`.
    Arguments(&'static Module),
}

#[derive(Debug, Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Term>,
    pub named: Vec<(String, Term)>,
}

#[derive(Debug, Clone)]
pub struct Comprehension {
    /// With a key it makes a map, and without one a list.
    pub key: Option<Term>,
    pub item: Term,
    pub clauses: Vec<Clause>,
}

#[derive(Debug, Clone)]
pub enum Clause {
    /// One slot, or two that each item is unpacked into.
    For(Vec<Slot>, Term),
    If(Term),
}

/// A call of a task, flow or `fn`.
#[derive(Debug, Clone)]
pub struct Call {
    pub routine: usize,
    /// As the caller wrote it.
    pub name: String,
    /// One for each of the routine's parameters.
    pub arguments: Vec<Option<Term>>,
    /// Each `**map`.
    pub spreads: Vec<Term>,
    /// Shared by the calls of one `fn`, and filled once all are lowered.
    pub dependencies: Arc<OnceLock<Dependencies>>,
}

/// What a `fn`'s value depends on besides its arguments, at any depth of calls.
#[derive(Debug, Default)]
pub struct Dependencies {
    pub reads: Vec<Ref>,
    pub purity: Purity,
}

impl Call {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.arguments.iter().flatten().chain(&self.spreads)
    }
}

impl Clause {
    pub fn term(&self) -> &Term {
        let (Self::For(_, term) | Self::If(term)) = self;
        term
    }
}

impl Term {
    pub fn literal(value: impl Into<Value>, span: &Span) -> Self {
        Self { kind: TermKind::Literal(value.into()), span: span.clone() }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        match &self.kind {
            TermKind::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// Calls `visit` on this term and on every term inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.each_part(&mut |term| term.walk(visit));
    }

    /// The terms directly inside it.
    pub fn parts(&self) -> Vec<&Self> {
        let mut parts = Vec::new();
        self.each_part(&mut |part| parts.push(part));
        parts
    }

    fn each_part<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        match &self.kind {
            TermKind::Literal(_) | TermKind::Read(_) => {}
            TermKind::Comprehension(whole) => {
                whole.clauses.iter().map(Clause::term).chain(&whole.key).chain([&whole.item]).for_each(visit);
            }
            TermKind::Call(call) => call.terms().for_each(visit),
            TermKind::Text(terms) | TermKind::List(terms) => terms.iter().for_each(visit),
            TermKind::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            TermKind::Slice(terms) => terms.iter().for_each(visit),
            TermKind::Function(_, arguments, _)
            | TermKind::Method(_, arguments)
            | TermKind::Filter(_, arguments)
            | TermKind::Test(_, arguments) => {
                arguments
                    .positional
                    .iter()
                    .chain(arguments.named.iter().map(|(_, term)| term))
                    .for_each(visit);
            }
            TermKind::Not(operand) | TermKind::Negate(operand) | TermKind::Convert(_, operand) => {
                visit(operand);
            }
            TermKind::Member(left, right)
            | TermKind::And(left, right)
            | TermKind::Or(left, right)
            | TermKind::Arithmetic(left, _, right) => [&**left, right].into_iter().for_each(visit),
            TermKind::Compare(first, chain) => {
                chain.iter().map(|(_, term)| term).chain([&**first]).for_each(visit);
            }
            TermKind::Conditional { condition, then, otherwise } => {
                [&**condition, then, otherwise].into_iter().for_each(visit);
            }
        }
    }

    /// All that it may read.
    pub fn reads(&self) -> Vec<Ref> {
        let mut reads = self.known_reads();
        reads.extend(self.caller_scopes().into_iter().flat_map(CallerScope::assumed_reads));
        reads
    }

    /// Without what a lookup must be assumed to read.
    pub fn known_reads(&self) -> Vec<Ref> {
        let (mut reads, mut own) = (Vec::new(), Vec::new());
        self.walk(&mut |term| match &term.kind {
            TermKind::Read(name) => reads.push(*name),
            TermKind::Function(_, _, caller_scope) => reads.extend(&caller_scope.reads),
            TermKind::Call(call) => reads.extend(call.dependencies.get().iter().flat_map(|all| &all.reads)),
            TermKind::Comprehension(whole) => {
                for clause in &whole.clauses {
                    if let Clause::For(slots, _) = clause {
                        own.extend(slots.iter().copied().map(Ref::Slot));
                    }
                }
            }
            _ => {}
        });
        reads.retain(|name| !own.contains(name));
        reads
    }

    /// Of the functions that it calls.
    pub fn caller_scopes(&self) -> Vec<&CallerScope> {
        let mut all = Vec::new();
        self.walk(&mut |term| {
            if let TermKind::Function(_, _, caller_scope) = &term.kind {
                all.push(&**caller_scope);
            }
        });
        all
    }
}
