//! What expressions took from outside, in the journal: lookups, the clock and chance.

use super::{JournalScope, JournalState};
use crate::diag::{Diagnostic, Span};
use crate::expr::Stored;
use crate::expr::jinja::Found;
use crate::expr::outside::Draw;
use crate::journal::{Key, Kind};

impl JournalState {
    /// Also gives whether its time was read.
    pub fn replay_draw(&self, key: &Key, scope: &JournalScope) -> Option<(Draw, bool)> {
        let Kind::Draw { microseconds, seed, clock } = self.visit(key, scope)?.entry.kind else {
            return None;
        };
        Some((Draw { microseconds, seed }, clock))
    }

    pub fn keep_draw(&self, key: Key, Draw { microseconds, seed }: Draw, clock: bool, scope: &JournalScope) {
        self.enter(key, Kind::Draw { microseconds, seed, clock }, scope);
    }

    pub fn replay_lookup(&self, key: &Key, name: &str, scope: &JournalScope) -> Option<Found> {
        if let Some(Kind::Lookup { found, .. }) = self.visit(key, scope).map(|logged| logged.entry.kind) {
            let values = found.map(|values| values.iter().map(Stored::value).collect());
            return Some(Found {
                values: values.map_err(|why| Diagnostic::error("evaluation", why)),
                decrypted: false,
            });
        }
        let found = self.validation_lookups.borrow_mut().remove(key)?;
        self.keep_lookup(key, name, &found, scope);
        Some(found)
    }

    pub fn keep_lookup(&self, key: &Key, name: &str, found: &Found, scope: &JournalScope) {
        if self.is_validating() {
            self.validation_lookups.borrow_mut().insert(key.clone(), found.clone());
            return;
        }
        let stored = match &found.values {
            _ if found.decrypted => None,
            Ok(values) => values.iter().map(Stored::of).collect::<Option<_>>().map(Ok),
            Err(error) => Some(Err(error.message.clone())),
        };
        if let Some(found) = stored {
            self.enter(key.clone(), Kind::Lookup { name: name.into(), found }, scope);
        }
    }

    /// For a lookup that the journal lacks, although changes may lie beyond it.
    pub fn note_new_lookup(&self, name: &str, span: &Span) {
        if self.has_format_1_changes_ahead() {
            self.note_inexact(&format!("what its `{name}` lookup found"), span);
        }
    }
}
