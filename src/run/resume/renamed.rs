//! Finds a step whose identity has changed between attempts, although the playbook has not.
//!
//! Identities are made of labels, in which secrets are masked. The rehearsal has learnt secrets that the first
//! attempt met only after the step, so the same label is now masked otherwise.

use super::Wanted;
use crate::journal::{History, Logged, StepEntry};
use crate::value::{is_masked, mask};

/// The steps whose names hold a text that has since become a secret.
#[derive(Default)]
pub struct Renamed(Vec<Logged>);

impl Renamed {
    pub fn among<'a>(entries: impl Iterator<Item = &'a Logged>) -> Self {
        let is_renamed = |logged: &&Logged| {
            logged.step().is_some_and(|step| is_masked(&step.label) || is_masked(&logged.entry.id))
        };
        Self(entries.filter(is_renamed).cloned().collect())
    }

    /// Gives the step the key that it had, if it is one of these.
    pub fn claim(&mut self, wanted: &mut Wanted, past: &History) {
        let is_it = |logged: &Logged| {
            let is_same = |step: &StepEntry| {
                // Of a secret step, the hash tells only the module and the target.
                (&step.module, &step.arguments) == (&wanted.entry.module, &wanted.entry.arguments)
                    && (!wanted.secret || mask(&step.label) == wanted.entry.label)
            };
            logged.entry.host == wanted.key.0 && logged.step().is_some_and(is_same)
        };
        let own = self.0.iter().position(|logged| logged.entry.key() == wanted.key);
        let other = || self.0.iter().position(is_it).filter(|_| past.find(&wanted.key).is_none());
        if let Some(index) = own.or_else(other) {
            wanted.key = self.0.remove(index).entry.key();
        }
    }
}
