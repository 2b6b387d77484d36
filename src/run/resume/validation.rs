//! Whether the run may go on from what the validation pass found, and with which plan.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use tokio::sync::Mutex;

use super::checks::Checks;
use super::findings::Findings;
use super::{JournalState, WhenUnknown, plan};
use crate::diag::Diagnostic;
use crate::journal::{self, Answer, History, Kind, Logged, Record, Serial};
use crate::run::shared::Run;
use crate::run::walk::{Context, Walker};
use crate::run::world::CONTROLLER;
use crate::run::{EXIT_FAILED, EXIT_INTERRUPTED, EXIT_REFUSED};
use crate::value;

const AFTER_AN_EDIT: &str = "a resume must make the same changes as far as the run came; undo the edit, \
                             give the same inputs and files, or start a fresh run";

/// Why a resume did nothing.
pub struct Refusal {
    pub errors: Vec<Diagnostic>,
    pub exit_code: u8,
}

/// How the new attempt begins.
pub struct Plan {
    pub(super) records: Vec<Record>,
    pub(super) checks: Checks,
    /// How many changes stand.
    pub changes: usize,
}

impl JournalState {
    pub fn begin_validation(&self) {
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

    /// Begins the new attempt in the journal. `hosts` says where its hosts are.
    pub fn begin_attempt(&self, plan: Plan, hosts: Record) -> Result<(), Refusal> {
        let written = plan.records.into_iter().chain([hosts]).try_for_each(|record| self.amend(record));
        self.rewind(None);
        written.and_then(|()| self.complete_migration()).map_err(|why| Refusal {
            errors: vec![Diagnostic::error("journal", format!("cannot write the journal: {why}"))],
            exit_code: EXIT_REFUSED,
        })
    }
}

/// A change whose connection was lost stays a failure only if its host went on from there.
fn reopen_lost_changes(past: &mut History) {
    let mut went_on = HashSet::new();
    for logged in past.entries.values_mut().rev() {
        let lost = logged.answer.as_ref().is_some_and(|answer| answer.lost);
        let finished =
            matches!(logged.entry.kind, Kind::HostEnded { outcome: journal::HostOutcome::Finished, .. });
        if lost && logged.is_change() && !went_on.contains(&logged.entry.host) {
            logged.answer = None;
        } else if finished || logged.is_change() && logged.answer.is_some() {
            went_on.insert(logged.entry.host.clone());
        }
    }
}

pub async fn finish_validation(run: &Rc<Run>, cx: &Context) -> Result<Plan, Refusal> {
    let journal = &run.journal;
    let allowed = run.world.inventory(|inventory| run.options.allowed(inventory)).ok().flatten();
    let takes_part =
        |host: &str| host.is_empty() || allowed.as_ref().is_none_or(|hosts| hosts.contains(host));

    let unmet = journal.findings().map(|findings| findings.open.keys().cloned().collect::<Vec<_>>());
    let unmet = unmet.unwrap_or_default();
    let receipt_queries = unmet
        .iter()
        .filter(|host| takes_part(host))
        .map(|host| async { Walker::new(run, &CONTROLLER.into(), None).query_receipts(host, cx).await });
    futures_util::future::join_all(receipt_queries).await;
    if run.interrupt.requested() {
        return Err(Refusal { errors: vec![], exit_code: EXIT_INTERRUPTED });
    }

    let findings = journal.rewind(None).unwrap_or_default();
    journal.plan(findings, &takes_part)
}

impl JournalState {
    fn plan(&self, findings: Findings, takes_part: &dyn Fn(&str) -> bool) -> Result<Plan, Refusal> {
        let (past, decision) = (self.past.borrow(), self.resume.as_ref().and_then(|resume| resume.unknown));
        let skips = decision == Some(WhenUnknown::Skip);
        let mut forgotten = plan::forgotten(&past, &findings.used);
        let repeated = plan::repeated_commands(&past, &forgotten);
        if skips {
            plan::keep(&past, &repeated, &mut forgotten);
        }
        let carried_over = CarriedOver::new(&past, &forgotten, &findings, takes_part);
        let refuse = |errors, exit_code| Err(Refusal { errors, exit_code });
        let (unreachable, unknown) = carried_over.open_changes();
        if !unreachable.is_empty() {
            return refuse(unreachable, EXIT_FAILED);
        }
        if !findings.lost_locks.is_empty() {
            return refuse(findings.lost_locks.clone(), EXIT_FAILED);
        }
        let skipped = unknown.iter().filter(|_| skips);
        let altered =
            || skipped.clone().find_map(|logged| findings.differing.get(&logged.entry.serial).cloned());
        if let Some(error) =
            findings.inexact.clone().or_else(|| carried_over.first_difference()).or_else(altered)
        {
            return refuse(vec![error], EXIT_REFUSED);
        }
        if decision.is_none() && !(unknown.is_empty() && repeated.is_empty()) {
            return refuse(unknown.iter().chain(&repeated).map(|it| undecided(it)).collect(), EXIT_REFUSED);
        }

        let done = Answer { changed: true, withheld: true, judged: true, ..Answer::default() };
        let mut records: Vec<_> = skipped
            .map(|logged| Record::Answered { serial: logged.entry.serial, answer: done.clone() })
            .collect();
        let changes =
            carried_over.changes.iter().filter(|logged| logged.answer.is_some()).count() + records.len();
        records.extend(repeated.iter().filter(|_| skips).map(|logged| Record::Answered {
            serial: logged.entry.serial,
            answer: Answer { kept: true, ..logged.answer.as_ref().unwrap_or(&done).clone() },
        }));
        let invocation = self.resume.as_ref().map(|resume| resume.invocation.clone()).unwrap_or_default();
        let at = journal::now();
        records.push(Record::Resumed { at, forgotten: forgotten.iter().copied().collect(), invocation });

        let checks = Checks::due(&past, &forgotten, &findings);
        let is_open = |serial: &Serial| past.entries.get(serial).is_none_or(Logged::is_open);
        let mut guarded = findings.guarded;
        for work in guarded.values_mut() {
            work.is_whole &= !work.entries.iter().any(|serial| forgotten.contains(serial) || is_open(serial));
        }
        self.guarded.replace(guarded);
        Ok(Plan { records, checks, changes })
    }
}

/// What the new attempt takes over.
struct CarriedOver<'a> {
    changes: Vec<&'a Logged>,
    /// By host, the last entry that ended a play for it.
    ended: HashMap<&'a str, Serial>,
    forgotten: &'a BTreeSet<Serial>,
    findings: &'a Findings,
}

impl<'a> CarriedOver<'a> {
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
            match self.findings.not_queried.get(&logged.entry.serial) {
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
            let (serial, answer) = (logged.entry.serial, logged.answer.as_ref()?);
            if findings.visited.contains(&serial) || answer.kept {
                return findings.differing.get(&serial).cloned();
            }
            let gone = format!("{} has run, but the step is no longer reached", describe(logged));
            Some(match findings.errors.get(host_of(logged)).or(findings.errors.get("")).cloned() {
                Some((mut error, _)) => {
                    error.message = format!("{gone}: {}", error.message);
                    error
                }
                None => Diagnostic::error("resume", gone),
            })
        };
        let changed = self.changes.iter().find_map(differs);
        let new = || {
            let mut new = findings.added.iter().chain(&findings.overtaken);
            let (_, error) = new.find(|(after, _)| !self.forgotten.contains(after))?;
            Some(
                error
                    .clone()
                    .help("it would run out of order; move it after all that has run, or start a fresh run"),
            )
        };
        changed.map(|error| if error.help.is_some() { error } else { error.help(AFTER_AN_EDIT) }).or_else(new)
    }
}

fn host_of(logged: &Logged) -> &str {
    &logged.entry.host
}

fn describe(logged: &Logged) -> String {
    let label = logged.step().map(|step| value::mask(&step.label)).unwrap_or_default();
    let host = Some(host_of(logged)).filter(|host| !host.is_empty()).unwrap_or(CONTROLLER);
    format!("`{label}` on {host}")
}

fn undecided(logged: &Logged) -> Diagnostic {
    let message = match logged.answer {
        None => format!("the outcome of {} is unknown", describe(logged)),
        Some(_) => format!("{} has run, and its block starts again after its cleanup", describe(logged)),
    };
    Diagnostic::error("unknown-outcome", message)
        .help("look at the host, then resume with `--unknown retry` to run it again, or `--unknown skip` to take it as done")
}
