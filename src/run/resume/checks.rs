//! Asks the checks of unfinished turns again: a validation pass from which their entries are hidden.

use std::collections::{BTreeSet, HashSet};

use super::findings::{Findings, HostTurn};
use super::validation::Plan;
use super::{JournalState, Refusal};
use crate::diag::Diagnostic;
use crate::journal::{History, Serial};
use crate::run::{EXIT_FAILED, EXIT_INTERRUPTED, Interrupt};

const ADVICE: &str =
    "fix the cause and resume; or, if the run's own changes are the cause, add --trust-checks";

#[derive(Default)]
pub struct Checks {
    entries: Vec<Serial>,
    turns: BTreeSet<HostTurn>,
    /// The turns in which a further change is known to come.
    changing: HashSet<HostTurn>,
}

impl Checks {
    pub(super) fn due(past: &History, forgotten: &BTreeSet<Serial>, findings: &Findings) -> Self {
        let is_kept = |serial: &Serial| !forgotten.contains(serial);
        let has_ended = |(host, play): &HostTurn| {
            past.find(&(host.clone(), format!("{play}#ended"))).is_some_and(|end| is_kept(&end.entry.serial))
        };
        let due = findings.checks.iter().filter(|check| {
            is_kept(&check.serial) && !has_ended(&check.turn) && !check.left.as_ref().is_some_and(is_kept)
        });
        let (entries, turns) = due.map(|check| (check.serial, check.turn.clone())).unzip();
        let is_made =
            |serial: &Serial| is_kept(serial) && past.entries.get(serial).is_some_and(|it| !it.is_open());
        let to_come = findings.changes.iter().filter(|(_, serial)| !serial.as_ref().is_some_and(is_made));
        Self { entries, turns, changing: to_come.map(|(turn, _)| turn.clone()).collect() }
    }
}

impl JournalState {
    /// `walk` is a silent walk of the playbook. A failed check stops the next change of its turn, and if that is
    /// in sight, the whole resume.
    pub async fn ask_checks(
        &self,
        plan: &Plan,
        interrupt: &Interrupt,
        walk: impl AsyncFnOnce(),
    ) -> Result<(), Refusal> {
        let checks = &plan.checks;
        if checks.entries.is_empty() || self.resume.as_ref().is_some_and(|resume| resume.trust_checks) {
            return Ok(());
        }
        let mut planned = self.past.borrow().clone();
        plan.records.iter().for_each(|record| planned.apply(record.clone()));
        checks.entries.iter().for_each(|serial| planned.forget(*serial));
        let past = self.past.replace(planned);
        self.rewind(Some(Findings::default()));
        walk().await;
        self.past.replace(past);
        let findings = self.rewind(None).unwrap_or_default();
        if interrupt.requested() {
            return Err(Refusal { errors: vec![], exit_code: EXIT_INTERRUPTED });
        }
        let mut errors = Vec::new();
        for turn in &checks.turns {
            // A play's failure is its hosts'.
            let failure = findings.errors.get(&turn.0).filter(|(error, _)| error.code != "play-failed");
            let Some((error, step)) = failure else { continue };
            let mut named = error.clone().help(ADVICE);
            let place = if turn.0.is_empty() { String::new() } else { format!(" on {}", turn.0) };
            named.message = format!("the check `{step}` no longer passes{place}: {error}");
            if checks.changing.contains(turn) && error.code != "unreachable" {
                errors.push(named.clone());
            }
            self.failed_checks.borrow_mut().insert(turn.clone(), named);
        }
        if errors.is_empty() { Ok(()) } else { Err(Refusal { errors, exit_code: EXIT_FAILED }) }
    }

    pub(super) fn failed_check(&self, turn: &HostTurn) -> Option<Diagnostic> {
        self.failed_checks.borrow().get(turn).cloned()
    }
}
