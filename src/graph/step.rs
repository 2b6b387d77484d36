//! A call of a module, and its arguments.

use std::sync::Arc;

use rollplay_agent::custom::Contract;
use rollplay_agent::protocol::Fields;

use super::Spread;
use crate::diag::{Diagnostic, Span};
use crate::expr::quoting::Piece;
use crate::expr::{CallerScope, Directory, Term, TermKind};
use crate::schema::{self, Field, Module};

#[derive(Debug)]
pub struct Step {
    pub module: &'static Module,
    pub arguments: Vec<Argument>,
    pub spread: Option<Box<Spread>>,
    pub caller_scope: Arc<CallerScope>,
    /// Unless the module is built in.
    pub custom: Option<Arc<Custom>>,
}

/// A module that is a program of the playbook's own, or one of Ansible's.
#[derive(Debug)]
pub struct Custom {
    pub module: &'static Module,
    /// Where the program's path starts.
    pub directory: Directory,
    /// What is sent for a parameter that is left out, in its wire form.
    pub defaults: Fields,
    pub contract: Contract,
    pub ansible: Option<crate::ansible::Source>,
}

#[derive(Debug, Clone)]
pub struct Argument {
    pub parameter: &'static Field,
    pub value: ArgumentValue,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum ArgumentValue {
    Term(Term),
    /// A command line or a script, whose values must not be read as part of its syntax.
    Line(Vec<LinePiece>),
}

#[derive(Debug, Clone)]
pub enum LinePiece {
    Text(String),
    Value(Term),
    /// Marked `| raw`: its text is syntax.
    Raw(Term),
}

impl Step {
    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.parameter.name == name)
    }

    /// The argument, unless it is a command line.
    pub fn term(&self, name: &str) -> Option<&Term> {
        self.argument(name)?.value.term()
    }

    /// The conditions of an `assert`.
    pub fn assertions(&self) -> &[Term] {
        match self.term("that").filter(|_| self.module.name == "assert") {
            Some(Term { kind: TermKind::List(conditions), .. }) => conditions,
            Some(condition) => std::slice::from_ref(condition),
            None => &[],
        }
    }

    /// Each `**map`.
    pub fn spreads(&self) -> &[Term] {
        self.spread.as_ref().map_or(&[], |spread| &spread.maps)
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.arguments.iter().flat_map(|argument| argument.value.terms()).chain(self.spreads())
    }

    pub fn first_argument(&self) -> Option<&Argument> {
        self.argument(self.module.params.first()?.name)
    }

    /// Whether it is known, before the run, to change nothing.
    pub fn only_reads(&self) -> bool {
        schema::only_reads(
            self.module,
            self.first_argument().and_then(|argument| argument.value.literal_text()),
        )
    }
}

impl Argument {
    pub(super) fn computed_command(span: &Span) -> Diagnostic {
        Diagnostic::error("computed-command", "this command was computed elsewhere").at(span).help(
            "write it as one string with `{{ }}` values, which are then kept apart from its syntax; \
             or add `| raw` if you trust all of it",
        )
    }
}

impl ArgumentValue {
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Term(term) => vec![term],
            Self::Line(pieces) => pieces.iter().filter_map(LinePiece::term).collect(),
        }
    }

    pub fn term(&self) -> Option<&Term> {
        if let Self::Term(term) = self { Some(term) } else { None }
    }

    pub fn literal_text(&self) -> Option<&str> {
        self.term()?.as_literal()?.as_str()
    }
}

impl LinePiece {
    pub fn term(&self) -> Option<&Term> {
        match self {
            Self::Text(_) => None,
            Self::Value(term) | Self::Raw(term) => Some(term),
        }
    }

    /// For working out the line's quoting, with `raw` standing for a raw value's text.
    pub fn outline<'a>(&'a self, raw: &'a str) -> Piece<'a> {
        match self {
            Self::Text(text) => Piece::Text(text),
            Self::Value(_) => Piece::Hole,
            Self::Raw(_) => Piece::Text(raw),
        }
    }
}
