//! An expression whose names have been resolved.

use std::sync::{Arc, OnceLock};

use super::CallerScope;
use super::Conversion;
use super::jinja::{Callable, Purity, delegation};
use crate::diag::Span;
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

/// A place in the frame of the running task, flow, `fn` or file.
pub type Slot = usize;

/// What a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ref {
    Slot(Slot),
    Constant(usize),
    Input(usize),
    Builtin(Builtin),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Builtin {
    Host,
    Groups,
    Inventory,
    Run,
    Omit,
    /// Under `use ansible`: the map of every name that the file does not declare.
    Variables,
}

impl Builtin {
    pub const ALL: [Self; 5] = [Self::Host, Self::Groups, Self::Inventory, Self::Run, Self::Omit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Groups => "groups",
            Self::Inventory => "inventory",
            Self::Run => "run",
            Self::Omit => "omit",
            Self::Variables => "vars",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|builtin| builtin.name() == name)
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
        for term in self.parts() {
            term.walk(visit);
        }
    }

    /// The terms directly inside it.
    pub fn parts(&self) -> Vec<&Self> {
        match &self.kind {
            TermKind::Literal(_) | TermKind::Read(_) => vec![],
            TermKind::Comprehension(whole) => {
                whole.clauses.iter().map(Clause::term).chain(&whole.key).chain([&whole.item]).collect()
            }
            TermKind::Call(call) => call.terms().collect(),
            TermKind::Text(terms) | TermKind::List(terms) => terms.iter().collect(),
            TermKind::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            TermKind::Slice(terms) => terms.iter().collect(),
            TermKind::Function(_, arguments, _)
            | TermKind::Method(_, arguments)
            | TermKind::Filter(_, arguments)
            | TermKind::Test(_, arguments) => {
                arguments.positional.iter().chain(arguments.named.iter().map(|(_, term)| term)).collect()
            }
            TermKind::Not(operand) | TermKind::Negate(operand) | TermKind::Convert(_, operand) => {
                vec![operand]
            }
            TermKind::Member(left, right)
            | TermKind::And(left, right)
            | TermKind::Or(left, right)
            | TermKind::Arithmetic(left, _, right) => vec![left, right],
            TermKind::Compare(first, chain) => chain.iter().map(|(_, term)| term).chain([&**first]).collect(),
            TermKind::Conditional { condition, then, otherwise } => vec![condition, then, otherwise],
        }
    }

    /// All that it may read.
    pub fn reads(&self) -> Vec<Ref> {
        let mut reads = self.known_reads();
        reads.extend(self.caller_scope().into_iter().flat_map(CallerScope::assumed_reads));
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
    pub fn caller_scope(&self) -> Vec<&CallerScope> {
        let mut all = Vec::new();
        self.walk(&mut |term| {
            if let TermKind::Function(_, _, caller_scope) = &term.kind {
                all.push(&**caller_scope);
            }
        });
        all
    }

    /// That of its least pure part.
    pub fn purity(&self) -> Purity {
        let mut purity = Purity::Pure;
        self.walk(&mut |term| {
            purity = purity.max(match &term.kind {
                TermKind::Function(name, ..) => Callable::Function.purity(name),
                TermKind::Test(name, _) => Callable::Test.purity(name),
                TermKind::Filter(name, arguments) => filter_purity(name, &arguments.positional),
                TermKind::Call(call) => call.dependencies.get().map_or(Purity::Pure, |all| all.purity),
                _ => Purity::Pure,
            });
        });
        purity
    }

    /// Whether it may give another value the next time, although no name that it reads has changed.
    pub fn is_impure(&self) -> bool {
        self.purity() == Purity::Impure
    }
}

/// With what it calls for each item, as in `map("random")`. A computed name could be that of anything.
fn filter_purity(name: &str, arguments: &[Term]) -> Purity {
    let Some((callable, at)) = delegation(name).filter(|(_, at)| *at < arguments.len()) else {
        return Callable::Filter.purity(name);
    };
    match (arguments[at].as_literal().and_then(Value::as_str), callable) {
        (Some(inner), Callable::Filter) => filter_purity(inner, &arguments[at..]),
        (Some(inner), _) => callable.purity(inner),
        (None, _) => Purity::Impure,
    }
}
