//! A run's hold on its journal: what earlier attempts left there, and what this one adds.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeSet, HashMap, HashSet};

use super::rehearsal::Findings;
use super::renamed::Renamed;
use super::signature::Signature;
use super::{Journal, Resume, Scope, Turn, WhenUnknown};
use crate::journal::{
    self, Answer, End, Entry, Fate, History, Key, Kind, Logged, Notice, Record, Serial, Writer,
};

pub struct Ledger {
    /// Its entries are only those of earlier attempts, so a run never replays itself.
    pub(super) past: RefCell<History>,
    pub(super) resume: Option<Resume>,
    pub command: String,
    pub signature: Signature,
    writer: RefCell<Writer>,
    /// There are some exactly during the rehearsal.
    findings: RefCell<Option<Findings>>,
    /// The changes of earlier attempts that this walk has yet to come to.
    unvisited: RefCell<BTreeSet<Key>>,
    /// The same for turns, by play.
    turns: RefCell<HashMap<(String, Turn), usize>>,
    /// The steps whose outcome only a receipt holds.
    open: RefCell<HashSet<Serial>>,
    pub(super) renamed: RefCell<Renamed>,
    synced: Cell<Serial>,
    pub(super) has_draws: Cell<bool>,
}

/// A step's entry, while its answer is awaited.
pub struct Sent {
    pub serial: Serial,
    pub key: Key,
}

impl Ledger {
    pub fn new(Journal { history, writer, resume, owner, command }: Journal) -> Self {
        let (findings, unvisited, turns, open, renamed, synced, has_draws) = Default::default();
        let signature = Signature::new(&history.header, owner);
        let (past, writer) = (RefCell::new(history), RefCell::new(writer));
        Self {
            past,
            resume,
            command,
            signature,
            writer,
            findings,
            unvisited,
            turns,
            open,
            renamed,
            synced,
            has_draws,
        }
    }

    pub fn is_resuming(&self) -> bool {
        self.resume.is_some()
    }

    pub fn is_rehearsing(&self) -> bool {
        self.findings.borrow().is_some()
    }

    pub(super) fn findings(&self) -> Option<RefMut<'_, Findings>> {
        RefMut::filter_map(self.findings.borrow_mut(), Option::as_mut).ok()
    }

    pub(super) fn retries_unknown(&self) -> bool {
        self.resume.as_ref().is_some_and(|resume| resume.unknown == Some(WhenUnknown::Retry))
    }

    /// Prepares for a walk: the rehearsal, if it is given findings to fill. Gives back the earlier ones.
    pub(super) fn rewind(&self, findings: Option<Findings>) -> Option<Findings> {
        let past = self.past.borrow();
        let all = || past.entries.values();
        let mut redone = past.redo.clone();
        for logged in all() {
            if let Kind::HostEnded { fate: Fate::Failed { redo, .. }, .. } = &logged.entry.kind {
                redone.extend(redo);
            }
        }
        // What may yet be forgotten need not be in the playbook any more.
        let standing = |logged: &&Logged| findings.is_none() || !redone.contains(&logged.entry.serial);
        let changes = all().filter(|logged| logged.is_change()).filter(standing);
        self.unvisited.replace(changes.map(|logged| logged.entry.key()).collect());
        let mut turns = HashMap::new();
        for turn in all().filter_map(|logged| Turn::of(&logged.entry.kind)) {
            *turns.entry(turn).or_default() += 1;
        }
        self.turns.replace(turns);
        self.open
            .replace(all().filter(|logged| logged.is_open()).map(|logged| logged.entry.serial).collect());
        self.has_draws.set(all().any(|logged| matches!(logged.entry.kind, Kind::Draw { .. })));
        self.renamed.replace(Renamed::among(all()));
        self.findings.replace(findings)
    }

    pub fn peek(&self, key: &Key) -> Option<Logged> {
        self.past.borrow().find(key).cloned()
    }

    /// The entry that an earlier attempt made here, which now counts as replayed.
    pub fn visit(&self, key: &Key, scope: &Scope) -> Option<Logged> {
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

    pub(super) fn owes(&self, turn: &(String, Turn)) -> bool {
        self.turns.borrow().get(turn).is_some_and(|owed| *owed > 0)
    }

    /// A rehearsal writes nothing.
    fn write(&self, record: &Record) -> Result<(), String> {
        if self.is_rehearsing() { Ok(()) } else { self.writer.borrow_mut().append(record) }
    }

    /// Adds to the past itself, also in a rehearsal.
    pub(super) fn amend(&self, record: Record) -> Result<(), String> {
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
        (host, id): Key,
        kind: Kind,
        scope: &Scope,
    ) -> (Serial, Result<(), String>) {
        let serial = {
            let next = &mut self.past.borrow_mut().next_serial;
            std::mem::replace(next, next.saturating_add(1))
        };
        scope.add(serial, true);
        self.redo(scope.take_doomed());
        if matches!(kind, Kind::Step(_)) {
            self.open.borrow_mut().insert(serial);
        }
        (serial, self.write(&Record::Entry(Entry { serial, at: journal::now(), host, id, kind })))
    }

    /// A fault is reported by the next change, which it stops.
    pub fn enter(&self, key: Key, kind: Kind, scope: &Scope) -> Serial {
        self.try_enter(key, kind, scope).0
    }

    /// Enters it, unless an earlier attempt did.
    pub fn mark(&self, key: Key, kind: Kind, scope: &Scope) -> Serial {
        match self.visit(&key, scope) {
            Some(Logged { entry, .. }) => entry.serial,
            None => self.enter(key, kind, scope),
        }
    }

    pub fn answer(&self, serial: Serial, answer: Answer) {
        if !answer.lost {
            self.open.borrow_mut().remove(&serial);
        }
        let _ = self.write(&Record::Answered { serial, answer });
    }

    pub fn withdraw(&self, Sent { serial, key }: Sent) {
        if !self.is_rehearsing() {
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

    pub fn redo_doomed(&self, scope: &Scope) {
        self.redo(scope.take_doomed());
    }

    pub fn notified(&self, notice: Notice) {
        if !self.is_rehearsing() && !self.past.borrow().notices.contains(&notice) {
            let _ = self.amend(Record::Notified(notice));
        }
    }

    pub fn handled(&self, notice: Notice) {
        if !self.is_rehearsing() && self.past.borrow().pending.iter().any(|due| notice.covers(due)) {
            let _ = self.amend(Record::Handled(notice));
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
        self.writer.borrow_mut().sync()?;
        Ok(exit_code != 0 && !self.open.borrow().is_empty())
    }
}
