//! What a validation pass finds on its way. Which of it counts is known only once the plan says what stands.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use tokio::sync::Mutex;

use super::{JournalScope, JournalState, Origins};
use crate::diag::{Diagnostic, Span};
use crate::journal::{Key, Logged, Serial};
use crate::run::halt::Failure;

/// A host, and the identity of a play. Both are empty for the controller.
pub type HostTurn = (String, String);

#[derive(Default)]
pub struct Findings {
    /// By host, the steps that it has yet to be asked about.
    pub open: HashMap<String, Rc<Mutex<Vec<Logged>>>>,
    /// The changes whose host could not be asked.
    pub not_queried: HashMap<Serial, Diagnostic>,
    pub visited: HashSet<Serial>,
    pub differing: HashMap<Serial, Diagnostic>,
    /// By host, the first step that the journal lacks and that a change may depend on.
    pub first_new: HashMap<String, Diagnostic>,
    /// Such steps, each with a finished change that comes after it.
    pub overtaken: Vec<(Serial, Diagnostic)>,
    /// New changes, each with the entry that ended the turn which it falls in.
    pub added: Vec<(Serial, Diagnostic)>,
    /// What a journal of format 1 lacks.
    pub inexact: Option<Diagnostic>,
    pub lost_locks: Vec<Diagnostic>,
    /// By host, a failure that the journal does not have, and the label of its step.
    pub errors: HashMap<String, (Diagnostic, String)>,
    pub used: HashSet<Serial>,
    /// What went into a `set`. Any later change may have used it.
    pub assigned: Vec<Rc<Origins>>,
    pub checks: Vec<Check>,
    /// The changes that it came to, with their entries.
    pub changes: Vec<(HostTurn, Option<Serial>)>,
    pub guarded: HashMap<Key, Guarded>,
}

pub struct Check {
    pub serial: Serial,
    pub turn: HostTurn,
    /// The entry by which its host left the throttle around it.
    pub left: Option<Serial>,
}

/// The work that a `require` guards.
pub struct Guarded {
    pub entries: Vec<Serial>,
    /// The journal has all of it.
    pub is_whole: bool,
}

impl JournalState {
    pub fn note_assignment(&self, value: &Rc<Origins>) {
        self.findings().iter_mut().for_each(|findings| findings.assigned.push(Rc::clone(value)));
    }

    pub fn note_error(&self, host: &str, failure: &Failure) {
        let error = || (failure.error.clone(), failure.step.clone());
        self.findings().map(|mut findings| findings.errors.insert(host.into(), error()));
    }

    pub fn note_lost_lock(&self, error: &Diagnostic) {
        self.findings().iter_mut().for_each(|findings| findings.lost_locks.push(error.clone()));
    }

    /// `mark` is the entry of the `require` itself.
    pub fn note_guarded(&self, key: Key, mark: Option<Serial>, work: &JournalScope, has_ended: bool) {
        if let Some(mut findings) = self.findings() {
            let entries: Vec<_> = work.serials().into_iter().chain(mark).collect();
            let is_whole = has_ended && !work.is_live() && !entries.is_empty();
            findings.guarded.insert(key, Guarded { entries, is_whole });
        }
    }

    pub fn replays_wholly(&self, guard: &Key) -> bool {
        self.guarded.borrow().get(guard).is_some_and(|guarded| guarded.is_whole)
    }

    pub fn guarded_entries(&self, guard: &Key) -> Vec<Serial> {
        self.guarded.borrow().get(guard).map(|guarded| guarded.entries.clone()).unwrap_or_default()
    }

    pub(super) fn note_inexact(&self, lacking: &str, span: &Span) {
        let message =
            format!("this run cannot be resumed exactly: a journal of format 1 does not keep {lacking}");
        let error = Diagnostic::error("resume", message)
            .at(span)
            .help("start a fresh run, or finish this one with the release that began it");
        if let Some(mut findings) = self.findings() {
            findings.inexact.get_or_insert(error);
        }
    }
}
