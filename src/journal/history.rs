//! All that a journal's records add up to.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::BufRead;

use indexmap::IndexSet;

use super::lines::Reader;
use super::{
    Addresses, Answer, End, Entry, Header, Invocation, Kind, Notice, Record, RunKey, Serial, StepEntry,
    Verdict,
};

pub(super) const HEADLESS: &str = "it does not begin as a journal does";

/// A host, and an identity on it.
pub type Key = (String, String);

#[derive(Debug, Clone)]
pub struct History {
    pub header: Header,
    /// Of the newest attempt.
    pub invocation: Invocation,
    pub resumes: u32,
    /// When each resume began, and how.
    pub resumed: Vec<(i64, Invocation)>,
    /// Changes and failures that a resume then forgot or sent again.
    pub superseded: Vec<Logged>,
    pub end: Option<End>,
    pub entries: BTreeMap<Serial, Logged>,
    pub next_serial: Serial,
    pub addresses: Addresses,
    pub redo: HashSet<Serial>,
    pub failed: HashSet<Serial>,
    pub verdicts: HashMap<Serial, Verdict>,
    /// The `lock` steps that have ever succeeded, forgotten ones too.
    pub locked: HashSet<Key>,
    /// How often a step of this key was withdrawn or forgotten. Each new try needs a receipt of another name.
    pub generations: HashMap<Key, u32>,
    pub notices: IndexSet<Notice>,
    /// The notices whose handler has not run since.
    pub pending: IndexSet<Notice>,
    by_key: HashMap<Key, Serial>,
}

#[derive(Debug, Clone)]
pub struct Logged {
    pub entry: Entry,
    pub answer: Option<Answer>,
}

impl History {
    pub fn new(header: Header) -> Self {
        Self {
            invocation: header.invocation.clone(),
            header,
            resumes: 0,
            resumed: vec![],
            superseded: vec![],
            end: None,
            entries: BTreeMap::new(),
            next_serial: 1,
            addresses: Addresses::new(),
            redo: HashSet::new(),
            failed: HashSet::new(),
            verdicts: HashMap::new(),
            locked: HashSet::new(),
            generations: HashMap::new(),
            notices: IndexSet::new(),
            pending: IndexSet::new(),
            by_key: HashMap::new(),
        }
    }

    /// Also gives the length of the journal without its torn tail.
    pub fn read(input: impl BufRead, key: Option<&RunKey>) -> Result<(Self, u64), String> {
        let mut history: Option<Self> = None;
        let length = Reader::new(key).read(input, |record| {
            match (&mut history, record) {
                (Some(history), record) => history.apply(record),
                (None, Record::Run(header)) => history = Some(Self::new(header)),
                (None, _) => return Err(HEADLESS.into()),
            }
            Ok(())
        })?;
        Ok((history.ok_or(HEADLESS)?, length))
    }

    pub fn apply(&mut self, record: Record) {
        match record {
            Record::Run(_) => {}
            Record::Hosts { addresses, moved } => {
                self.addresses = addresses;
                for logged in self.entries.values_mut().filter(|_| moved) {
                    if let Kind::Step(step) = &mut logged.entry.kind {
                        step.address = None;
                    }
                }
            }
            Record::Entry(entry) => {
                self.next_serial = self.next_serial.max(entry.serial.saturating_add(1));
                // A step that is sent again takes the place of the try whose outcome was unknown.
                if let Some(earlier) = self.by_key.insert(entry.key(), entry.serial) {
                    self.superseded.extend(self.entries.remove(&earlier).filter(Logged::is_change));
                }
                self.entries.insert(entry.serial, Logged { entry, answer: None });
            }
            Record::Answered { serial, answer } => {
                if let Some(logged) = self.entries.get_mut(&serial) {
                    if answer.failure.is_none() && logged.step().is_some_and(|step| step.module == "lock") {
                        self.locked.insert(logged.entry.key());
                    }
                    logged.answer = Some(answer);
                }
            }
            Record::Withdrawn { serial } => self.forget(serial),
            Record::Failed { serials } => self.failed.extend(serials),
            Record::Judged { serials, verdict } => {
                let is_step =
                    |serial: &Serial| self.entries.get(serial).is_some_and(|it| it.step().is_some());
                let last = serials.into_iter().filter(is_step).max();
                self.verdicts.extend(last.map(|serial| (serial, verdict)));
            }
            Record::Redo { serials } => self.redo.extend(serials),
            Record::Notified(notice) => {
                self.notices.insert(notice.clone());
                self.pending.insert(notice);
            }
            Record::Handled(handled) => self.pending.retain(|due| !handled.covers(due)),
            Record::Resumed { at, forgotten, invocation } => {
                self.resumed.push((at, invocation.clone()));
                for serial in forgotten {
                    let is_notable = |logged: &&Logged| logged.is_change() || self.failed.contains(&serial);
                    self.superseded.extend(self.entries.get(&serial).filter(is_notable).cloned());
                    self.forget(serial);
                }
                (self.invocation, self.end) = (invocation, None);
                self.resumes = self.resumes.saturating_add(1);
                self.redo.clear();
            }
            Record::Ended(end) => self.end = Some(end),
        }
    }

    pub fn forget(&mut self, serial: Serial) {
        let Some(Logged { entry, .. }) = self.entries.remove(&serial) else { return };
        self.by_key.remove(&entry.key());
        match &entry.kind {
            Kind::Step(_) => *self.generations.entry(entry.key()).or_default() += 1,
            // The host begins the play anew, and owes only the handlers that never ran.
            Kind::HostStarted { play } => self.notices.retain(|notice| {
                notice.host != entry.host || notice.play != *play || self.pending.contains(notice)
            }),
            _ => {}
        }
    }

    pub fn find(&self, key: &Key) -> Option<&Logged> {
        self.entries.get(self.by_key.get(key)?)
    }

    /// For a fresh run to take over. A change whose outcome is not known counts as made.
    pub fn pending_handlers(&self) -> IndexSet<Notice> {
        let open = self.entries.values().filter(|logged| logged.answer.is_none());
        let possible = open.filter_map(Logged::step).flat_map(|step| &step.notifies);
        let unplaced = |notice: &Notice| Notice { play: String::new(), ..notice.clone() };
        self.pending.iter().chain(possible).map(unplaced).collect()
    }
}

impl Notice {
    pub fn covers(&self, other: &Self) -> bool {
        (&self.host, &self.play, &self.handler) == (&other.host, &other.play, &other.handler)
            && (self.label == other.label || !self.play.is_empty())
            && self.flushes >= other.flushes
    }
}

impl Entry {
    pub fn key(&self) -> Key {
        (self.host.clone(), self.id.clone())
    }
}

impl Logged {
    pub fn step(&self) -> Option<&StepEntry> {
        if let Kind::Step(step) = &self.entry.kind { Some(step) } else { None }
    }

    pub fn is_change(&self) -> bool {
        self.step().is_some_and(|step| step.change)
    }

    /// A step whose outcome the journal does not know.
    pub fn is_open(&self) -> bool {
        self.step().is_some() && self.answer.is_none()
    }
}
