use std::path::PathBuf;

use super::Node;
use crate::diag::Span;
use crate::expr::{Slot, Term};
use crate::syntax::{Keyword, Name};

#[derive(Debug, Default)]
pub struct Modifiers {
    pub label: Option<Term>,
    pub when: Option<Term>,
    pub retry: Option<Retry>,
    pub timeout: Option<Term>,
    pub changed_when: Option<Term>,
    pub failed_when: Option<Term>,
    pub on: Option<Term>,
    pub throttle: Option<Term>,
    pub throttle_per: Option<Term>,
    pub once_per_batch: bool,
    pub run_as: Option<Term>,
    pub env: Option<Term>,
    pub tags: Vec<String>,
    pub notify: Vec<Name>,
    /// The calls that run before each attempt.
    pub requires: Vec<Node>,
    /// Holds an attempt's result while `until`, `changed_when` and `failed_when` judge it.
    pub result: Option<Slot>,
    /// On every statement of a file that has `use ansible`.
    pub ansible: Option<Box<AnsibleModifiers>>,
    /// Every modifier as it was written, those without a value included.
    pub written: Vec<(Keyword, Span)>,
}

/// What a task inherits is worked out for each task, so it is kept apart from what applies to a whole block.
#[derive(Debug, Default)]
pub struct AnsibleModifiers {
    /// As they were written.
    pub terms: Vec<(Keyword, Term)>,
    pub register: Option<String>,
    /// It is a block or a call whose modifiers each task inside inherits. Otherwise it is a task itself.
    pub is_static: bool,
    /// That of its file.
    pub directory: PathBuf,
}

#[derive(Debug, Default)]
pub struct Retry {
    pub until: Option<Term>,
    pub retries: Option<Term>,
    pub delay: Option<Term>,
}

impl Retry {
    /// `retries 0` alone only says that a resume may repeat the step.
    pub fn tries_once(&self) -> bool {
        self.until.is_none() && self.retries.as_ref().and_then(Term::as_literal) == Some(&0.into())
    }
}

impl Modifiers {
    pub fn find(&self, keyword: Keyword) -> Option<&Span> {
        self.written.iter().find(|(written, _)| *written == keyword).map(|(_, span)| span)
    }

    pub fn has(&self, keyword: Keyword) -> bool {
        self.find(keyword).is_some()
    }

    /// The values of a modifier under `use ansible`.
    pub fn all_of(&self, keyword: Keyword) -> impl Iterator<Item = &Term> {
        let terms = self.ansible.iter().flat_map(|ansible| &ansible.terms);
        terms.filter(move |(written, _)| *written == keyword).map(|(_, term)| term)
    }

    pub fn register(&self) -> Option<&str> {
        self.ansible.as_ref()?.register.as_deref()
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let retry = self.retry.iter().flat_map(|retry| [&retry.until, &retry.retries, &retry.delay]);
        let judges = [&self.changed_when, &self.failed_when];
        let others = [
            &self.label,
            &self.when,
            &self.timeout,
            &self.on,
            &self.throttle,
            &self.throttle_per,
            &self.run_as,
            &self.env,
        ];
        let ansible = self.ansible.iter().flat_map(|ansible| &ansible.terms).map(|(_, term)| term);
        others.into_iter().chain(judges).chain(retry).flatten().chain(ansible)
    }
}
