//! What the rehearsal finds, and whether the run may then go on.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::{Ledger, Origins, WhenUnknown, plan};
use crate::diag::Diagnostic;
use crate::journal::{self, Answer, History, Kind, Logged, Record, Serial};
use crate::run::shared::Run;
use crate::run::walk::{Context, Walker};
use crate::run::world::CONTROLLER;
use crate::run::{EXIT_FAILED, EXIT_INTERRUPTED, EXIT_REFUSED};

const AFTER_AN_EDIT: &str = "a resumed playbook must make the same changes as far as it came; \
                             undo the edit, or start a fresh run";

/// Why a resume did nothing.
pub struct Refusal {
    pub errors: Vec<Diagnostic>,
    pub exit_code: u8,
}

#[derive(Default)]
pub struct Findings {
    /// By host, the steps that it has yet to be asked about.
    pub open: HashMap<String, Rc<Mutex<Vec<Logged>>>>,
    /// The changes whose host could not be asked.
    pub unasked: HashMap<Serial, Diagnostic>,
    pub visited: HashSet<Serial>,
    pub differing: HashMap<Serial, Diagnostic>,
    /// New changes, each with the entry that ended the turn which it falls in.
    pub added: Vec<(Serial, Diagnostic)>,
    /// By host, a failure that the journal does not have.
    pub errors: HashMap<String, Diagnostic>,
    pub used: HashSet<Serial>,
    /// What went into a `set`. Any later change may have used it.
    pub assigned: Vec<Rc<Origins>>,
}

impl Ledger {
    pub fn begin_rehearsal(&self) {
        let mut past = self.past.borrow_mut();
        reopen_lost_changes(&mut past);
        let mut open = HashMap::<String, Vec<Logged>>::new();
        for logged in past.entries.values().filter(|logged| logged.is_open()) {
            open.entry(logged.entry.host.clone()).or_default().push(logged.clone());
        }
        drop(past);
        let open = open.into_iter().map(|(host, steps)| (host, Rc::new(Mutex::new(steps)))).collect();
        self.rewind(Some(Findings { open, ..Findings::default() }));
    }

    pub fn note_assignment(&self, value: &Rc<Origins>) {
        self.findings().iter_mut().for_each(|findings| findings.assigned.push(Rc::clone(value)));
    }

    pub fn note_error(&self, host: &str, error: &Diagnostic) {
        self.findings().map(|mut findings| findings.errors.insert(host.into(), error.clone()));
    }
}

/// A change whose connection was lost stays a failure only if its host went on from there.
fn reopen_lost_changes(past: &mut History) {
    let mut went_on = HashSet::new();
    for logged in past.entries.values_mut().rev() {
        let lost = logged.answer.as_ref().is_some_and(|answer| answer.lost);
        let finished = matches!(logged.entry.kind, Kind::HostEnded { fate: journal::Fate::Finished, .. });
        if lost && logged.is_change() && !went_on.contains(&logged.entry.host) {
            logged.answer = None;
        } else if finished || logged.is_change() && logged.answer.is_some() {
            went_on.insert(logged.entry.host.clone());
        }
    }
}

/// Begins the new attempt in the journal, unless it is refused. Gives how many changes stand.
pub async fn conclude_rehearsal(run: &Rc<Run>, cx: &Context) -> Result<usize, Refusal> {
    let ledger = &run.ledger;
    let allowed =
        run.options.limit.as_ref().and_then(|limit| run.world.inventory(|all| all.select(limit)).ok());
    let allowed: Option<HashSet<Arc<str>>> = allowed.map(HashSet::from_iter);
    let takes_part =
        |host: &str| host.is_empty() || allowed.as_ref().is_none_or(|hosts| hosts.contains(host));

    let unmet = ledger.findings().map(|findings| findings.open.keys().cloned().collect::<Vec<_>>());
    let unmet = unmet.unwrap_or_default();
    let inquiries = unmet
        .iter()
        .filter(|host| takes_part(host))
        .map(|host| async { Walker::new(run, &CONTROLLER.into(), None).inquire(host, cx).await });
    futures_util::future::join_all(inquiries).await;
    if run.interrupt.requested() {
        return Err(Refusal { errors: vec![], exit_code: EXIT_INTERRUPTED });
    }

    let findings = ledger.rewind(None).unwrap_or_default();
    let past = ledger.past.borrow();
    let forgotten = plan::forgotten(&past, &findings.used);
    let standing = Standing::new(&past, &forgotten, &findings, &takes_part);
    let refuse = |errors, exit_code| Err(Refusal { errors, exit_code });
    let (unreachable, unknown) = standing.open_changes();
    if !unreachable.is_empty() {
        return refuse(unreachable, EXIT_FAILED);
    }
    if let Some(error) = standing.first_difference() {
        return refuse(vec![error], EXIT_REFUSED);
    }
    let mut records = Vec::new();
    match ledger.resume.as_ref().and_then(|resume| resume.unknown) {
        None if !unknown.is_empty() => {
            return refuse(unknown.into_iter().map(undecided).collect(), EXIT_REFUSED);
        }
        Some(WhenUnknown::Skip) => records.extend(unknown.into_iter().map(|logged| Record::Answered {
            serial: logged.entry.serial,
            answer: Answer { changed: true, withheld: true, judged: true, ..Answer::default() },
        })),
        _ => {}
    }
    let made = standing.changes.iter().filter(|logged| logged.answer.is_some()).count() + records.len();
    let invocation = ledger.resume.as_ref().map(|resume| resume.invocation.clone()).unwrap_or_default();
    records.push(Record::Resumed {
        at: journal::now(),
        forgotten: forgotten.iter().copied().collect(),
        invocation,
    });
    drop(past);
    if let Err(why) = records.into_iter().try_for_each(|record| ledger.amend(record)) {
        return refuse(
            vec![Diagnostic::error("journal", format!("cannot write the journal: {why}"))],
            EXIT_REFUSED,
        );
    }
    ledger.rewind(None);
    Ok(made)
}

/// What the new attempt takes over.
struct Standing<'a> {
    changes: Vec<&'a Logged>,
    /// By host, the last entry that ended a play for it.
    ended: HashMap<&'a str, Serial>,
    forgotten: &'a BTreeSet<Serial>,
    findings: &'a Findings,
}

impl<'a> Standing<'a> {
    fn new(
        past: &'a History,
        forgotten: &'a BTreeSet<Serial>,
        findings: &'a Findings,
        takes_part: &dyn Fn(&str) -> bool,
    ) -> Self {
        let kept = || past.entries.values().filter(|logged| !forgotten.contains(&logged.entry.serial));
        // Without the host that made a change for all, another would make it a second time.
        let matters =
            |logged: &&Logged| takes_part(host_of(logged)) || logged.step().is_some_and(|step| step.shared);
        let ends = kept().filter(|logged| matches!(logged.entry.kind, Kind::HostEnded { .. }));
        Self {
            changes: kept().filter(|logged| logged.is_change()).filter(matters).collect(),
            ended: ends.map(|logged| (host_of(logged), logged.entry.serial)).collect(),
            forgotten,
            findings,
        }
    }

    /// Why hosts could not be asked about their own changes, and the commands that must not simply run again.
    fn open_changes(&self) -> (Vec<Diagnostic>, Vec<&'a Logged>) {
        let (mut unreachable, mut unknown, mut named) = (Vec::new(), Vec::new(), HashSet::new());
        let to_come = |logged: &&&Logged| self.ended.get(host_of(logged)) < Some(&logged.entry.serial);
        for &logged in self.changes.iter().filter(|logged| logged.is_open()).filter(to_come) {
            let (Some(step), host) = (logged.step(), host_of(logged)) else { continue };
            let own = step.receipt.as_ref().is_some_and(|target| target.host == host);
            match self.findings.unasked.get(&logged.entry.serial) {
                Some(why) if own && named.insert(host) => unreachable.push(why.clone().help(format!(
                    "it was in the middle of `{}`; resume when it is back, or go on without it: -l 'all:!{host}'",
                    step.label
                ))),
                // Sending it again is safe, as the host then looks at its receipt.
                Some(_) => {}
                None => unknown.extend((!step.repeatable).then_some(logged)),
            }
        }
        (unreachable, unknown)
    }

    fn first_difference(&self) -> Option<Diagnostic> {
        let findings = self.findings;
        let differs = |logged: &&Logged| {
            let serial = logged.entry.serial;
            if findings.visited.contains(&serial) {
                return findings.differing.get(&serial).cloned();
            }
            let gone = format!("{} has run, but the playbook no longer comes to it", describe(logged));
            Some(match findings.errors.get(host_of(logged)).or(findings.errors.get("")).cloned() {
                Some(mut error) => {
                    error.message = format!("{gone}: {}", error.message);
                    error
                }
                None => Diagnostic::error("resume", gone),
            })
        };
        let changed = self.changes.iter().filter(|logged| logged.answer.is_some()).find_map(differs);
        let added = || findings.added.iter().find(|(turn, _)| !self.forgotten.contains(turn));
        changed.map(|error| if error.help.is_some() { error } else { error.help(AFTER_AN_EDIT) }).or_else(
            || {
                Some(
                    added()?
                        .1
                        .clone()
                        .help("it would run out of turn; put it in a play of its own, or start a fresh run"),
                )
            },
        )
    }
}

fn host_of(logged: &Logged) -> &str {
    &logged.entry.host
}

fn describe(logged: &Logged) -> String {
    let label = logged.step().map(|step| step.label.as_str()).unwrap_or_default();
    let host = Some(host_of(logged)).filter(|host| !host.is_empty()).unwrap_or(CONTROLLER);
    format!("`{label}` on {host}")
}

fn undecided(logged: &Logged) -> Diagnostic {
    Diagnostic::error("unknown-outcome", format!("it is not known how far {} came", describe(logged)))
        .help("look at the host, then resume with `--unknown retry` to run it again, or `--unknown skip` to take it as done")
}
