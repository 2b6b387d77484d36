//! A run's hold on its journal: what earlier attempts left there, and what this one adds.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeSet, HashMap, HashSet};

use rollplay_agent::protocol::Holder;

use super::findings::{Findings, Guarded, HostTurn};
use super::signature::Signature;
use super::{Journal, JournalScope, Resume, Turn, WhenUnknown};
use crate::diag::Diagnostic;
use crate::expr::jinja::Found;
use crate::journal::{
    self, Answer, End, Entry, History, HostOutcome, Key, Kind, Logged, Notice, Record, RunKey, Serial, Writer,
};
use crate::run::walk::UNRECORDED;

/// Stands for an entry that is not kept. Real serials start at 1.
const NO_ENTRY: Serial = 0;

pub struct JournalState {
    /// Its entries are only those of earlier attempts, so a run never replays itself.
    pub(super) past: RefCell<History>,
    pub(super) resume: Option<Resume>,
    pub command: String,
    pub signature: Signature,
    pub names_by_label: bool,
    key: RunKey,
    writer: RefCell<Writer>,
    /// There are some exactly during the validation pass.
    findings: RefCell<Option<Findings>>,
    /// The changes of earlier attempts that this walk has yet to come to.
    unvisited: RefCell<BTreeSet<Key>>,
    /// The same for turns, by play.
    turns: RefCell<HashMap<(String, Turn), usize>>,
    /// The steps whose outcome only a receipt holds.
    open: RefCell<HashSet<Serial>>,
    synced: Cell<Serial>,
    /// The lookups that a validation pass had to run, so that the real walk does not run them again.
    pub(super) validation_lookups: RefCell<HashMap<Key, Found>>,
    /// By the key of its `require`.
    pub(super) guarded: RefCell<HashMap<Key, Guarded>>,
    pub(super) failed_checks: RefCell<HashMap<HostTurn, Diagnostic>>,
}

/// A step's entry, while its answer is awaited.
pub struct Sent {
    pub serial: Serial,
    pub key: Key,
}

impl JournalState {
    pub fn new(Journal { history, writer, resume, owner, command }: Journal) -> Self {
        Self {
            signature: Signature::new(&history.header, owner),
            names_by_label: history.header.named_by_label,
            past: RefCell::new(history),
            resume,
            command,
            key: writer.key.clone(),
            writer: RefCell::new(writer),
            findings: RefCell::default(),
            unvisited: RefCell::default(),
            turns: RefCell::default(),
            open: RefCell::default(),
            synced: Cell::default(),
            validation_lookups: RefCell::default(),
            guarded: RefCell::default(),
            failed_checks: RefCell::default(),
        }
    }

    pub fn hash(&self, subject: &impl serde::Serialize) -> String {
        self.key.hash(subject)
    }

    /// All that a `require` runs is left out.
    pub fn records(key: &Key) -> bool {
        !key.1.starts_with(UNRECORDED)
    }

    /// For the `lock` step of this key.
    pub fn holder(&self, key: &Key) -> Holder {
        self.signature.holder(self.past.borrow().locked.contains(key))
    }

    pub fn is_resuming(&self) -> bool {
        self.resume.is_some()
    }

    pub fn is_dry_resume(&self) -> bool {
        self.resume.as_ref().is_some_and(|resume| resume.dry)
    }

    pub fn is_validating(&self) -> bool {
        self.findings.borrow().is_some()
    }

    pub(super) fn findings(&self) -> Option<RefMut<'_, Findings>> {
        RefMut::filter_map(self.findings.borrow_mut(), Option::as_mut).ok()
    }

    pub(super) fn retries_unknown(&self) -> bool {
        self.resume.as_ref().is_some_and(|resume| resume.unknown == Some(WhenUnknown::Retry))
    }

    /// Prepares for a walk: the validation pass, if it is given findings to fill. Gives back the earlier ones.
    pub(super) fn rewind(&self, findings: Option<Findings>) -> Option<Findings> {
        let past = self.past.borrow();
        let all = || past.entries.values();
        let mut redone = past.redo.clone();
        for logged in all() {
            if let Kind::HostEnded { outcome: HostOutcome::Failed { redo, .. }, .. } = &logged.entry.kind {
                redone.extend(redo);
            }
        }
        // What may yet be forgotten need not be in the playbook any more.
        let is_kept = |logged: &&Logged| findings.is_none() || !redone.contains(&logged.entry.serial);
        let changes = all().filter(|logged| logged.is_change()).filter(is_kept);
        self.unvisited.replace(changes.map(|logged| logged.entry.key()).collect());
        let mut turns = HashMap::new();
        for turn in all().filter_map(|logged| Turn::of(&logged.entry.kind)) {
            *turns.entry(turn).or_default() += 1;
        }
        self.turns.replace(turns);
        self.open
            .replace(all().filter(|logged| logged.is_open()).map(|logged| logged.entry.serial).collect());
        self.findings.replace(findings)
    }

    pub fn peek(&self, key: &Key) -> Option<Logged> {
        self.past.borrow().find(key).cloned()
    }

    /// The entry that an earlier attempt made here, which now counts as replayed.
    pub fn visit(&self, key: &Key, scope: &JournalScope) -> Option<Logged> {
        let logged = self.peek(key)?;
        self.unvisited.borrow_mut().remove(key);
        if let Some(turn) = Turn::of(&logged.entry.kind) {
            self.turns.borrow_mut().entry(turn).and_modify(|owed| *owed = owed.saturating_sub(1));
        }
        if let Some(mut findings) = self.findings() {
            findings.visited.insert(logged.entry.serial);
        }
        scope.add(logged.entry.serial, false);
        Some(logged)
    }

    /// Whether this host has changes to replay in this play. The controller answers for all.
    pub(super) fn has_unvisited(&self, place: Option<(&str, &str)>) -> bool {
        let unvisited = self.unvisited.borrow();
        let Some((host, play)) = place else { return !unvisited.is_empty() };
        let first = (host.to_owned(), format!("{play}/"));
        unvisited.range(&first..).next().is_some_and(|key| key.0 == host && key.1.starts_with(&first.1))
    }

    pub(super) fn has_format_1_changes_ahead(&self) -> bool {
        let is_old =
            |key| self.past.borrow().find(key).and_then(Logged::step).is_some_and(|step| step.unkeyed);
        self.names_by_label && self.unvisited.borrow().iter().any(is_old)
    }

    pub(super) fn has_pending(&self, turn: &(String, Turn)) -> bool {
        self.turns.borrow().get(turn).is_some_and(|owed| *owed > 0)
    }

    /// A validation pass writes nothing.
    fn write(&self, record: &Record) -> Result<(), String> {
        if self.is_validating() { Ok(()) } else { self.writer.borrow_mut().append(record) }
    }

    pub(super) fn complete_migration(&self) -> Result<(), String> {
        self.writer.borrow_mut().complete_migration()
    }

    /// Adds to the past itself, also in a validation pass.
    pub fn amend(&self, record: Record) -> Result<(), String> {
        let written = self.writer.borrow_mut().append(&record);
        let mut past = self.past.borrow_mut();
        if let Record::Withdrawn { serial } = &record
            && let Some(logged) = past.entries.get(serial)
        {
            self.unvisited.borrow_mut().remove(&logged.entry.key());
        }
        past.apply(record);
        written
    }

    /// Gives the entry's serial, and whether it was written.
    pub(super) fn try_enter(
        &self,
        key: Key,
        kind: Kind,
        scope: &JournalScope,
    ) -> (Serial, Result<(), String>) {
        if !Self::records(&key) {
            return (NO_ENTRY, Ok(()));
        }
        let (host, id) = key;
        let serial = {
            let next = &mut self.past.borrow_mut().next_serial;
            std::mem::replace(next, next.saturating_add(1))
        };
        scope.add(serial, true);
        self.redo(scope.take_to_redo());
        if matches!(kind, Kind::Step(_)) {
            self.open.borrow_mut().insert(serial);
        }
        (serial, self.write(&Record::Entry(Entry { serial, at: journal::now(), host, id, kind })))
    }

    /// A fault is reported by the next change, which it stops.
    pub fn enter(&self, key: Key, kind: Kind, scope: &JournalScope) -> Serial {
        self.try_enter(key, kind, scope).0
    }

    /// Enters it, unless an earlier attempt did.
    pub fn mark(&self, key: Key, kind: Kind, scope: &JournalScope) -> Serial {
        match self.visit(&key, scope) {
            Some(Logged { entry, .. }) => entry.serial,
            None => self.enter(key, kind, scope),
        }
    }

    pub fn answer(&self, serial: Serial, answer: Answer) {
        if !answer.lost {
            self.open.borrow_mut().remove(&serial);
        }
        if serial != NO_ENTRY {
            let _ = self.write(&Record::Answered { serial, answer });
        }
    }

    pub fn withdraw(&self, Sent { serial, key }: Sent) {
        if !self.is_validating() && serial != NO_ENTRY {
            self.open.borrow_mut().remove(&serial);
            *self.past.borrow_mut().generations.entry(key).or_default() += 1;
            let _ = self.write(&Record::Withdrawn { serial });
        }
    }

    pub(super) fn supersede(&self, serial: Serial) {
        self.open.borrow_mut().remove(&serial);
    }

    pub fn redo(&self, serials: Vec<Serial>) {
        if !serials.is_empty() {
            let _ = self.write(&Record::Redo { serials });
        }
    }

    pub fn failed(&self, serials: Vec<Serial>) {
        if !serials.is_empty() {
            let _ = self.write(&Record::Failed { serials });
        }
    }

    pub fn judged(&self, serials: Vec<Serial>, verdict: journal::Verdict) {
        if !serials.is_empty() && !self.is_validating() {
            let _ = self.write(&Record::Judged { serials, verdict });
        }
    }

    pub fn record_redo(&self, scope: &JournalScope) {
        self.redo(scope.take_to_redo());
    }

    pub fn notified(&self, notice: Notice) {
        if !self.is_validating() && !self.past.borrow().notices.contains(&notice) {
            let _ = self.amend(Record::Notified(notice));
        }
    }

    pub fn handled(&self, notice: Notice) {
        if !self.is_validating() && self.past.borrow().pending.iter().any(|due| notice.covers(due)) {
            let _ = self.amend(Record::Handled(notice));
        }
    }

    /// Takes the notices that another run left for a play of this label as those of this play.
    pub fn adopt_notices(&self, play: &str, label: &str) {
        let is_pending = |notice: &&Notice| notice.play.is_empty() && notice.label == label;
        let owed: Vec<_> = self.past.borrow().pending.iter().filter(is_pending).cloned().collect();
        for notice in owed {
            self.notified(Notice { play: play.into(), ..notice.clone() });
            self.handled(notice);
        }
    }

    /// Puts the journal on disk, unless this entry is there already.
    pub(super) fn sync_through(&self, serial: Serial) -> Result<(), String> {
        if self.synced.get() < serial {
            self.writer.borrow_mut().sync()?;
            self.synced.set(self.past.borrow().next_serial - 1);
        }
        Ok(())
    }

    /// Closes the attempt. Gives whether the hosts' receipts are still needed.
    pub fn end(&self, exit_code: u8, complete: bool, error: Option<String>) -> Result<bool, String> {
        let handlers_pending = !self.past.borrow().pending.is_empty();
        self.write(&Record::Ended(End { at: journal::now(), exit_code, complete, handlers_pending, error }))?;
        let mut writer = self.writer.borrow_mut();
        if exit_code == 0 { writer.close_for_good() } else { writer.sync() }?;
        Ok(exit_code != 0 && !self.open.borrow().is_empty())
    }
}
