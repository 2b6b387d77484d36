//! A step and the journal: its answer from an earlier attempt, or its entry in this one.

use rollplay_agent::protocol::Receipt;

use super::findings::{Check, Findings, HostTurn};
use super::hosts::has_moved;
use super::{JournalScope, JournalState, Sent, scope};
use crate::diag::Diagnostic;
use crate::journal::{self, Answer, Key, Kind, Logged, Serial, StepEntry};
use crate::run::play::Participant;
use crate::run::step::Completion;
use crate::run::walk::Context;
use crate::value;

/// A file's times come from a clock that may lag by this many milliseconds.
const CLOCK_LAG: i64 = 20;

/// One try at a step.
#[derive(Clone)]
pub struct Intent {
    pub key: Key,
    pub entry: StepEntry,
    pub role: Role,
    /// It changes nothing on a host, yet a validation pass must not do it: it writes here, or waits.
    pub has_local_effects: bool,
    /// When the files that it brings were last changed, if they are being compared.
    pub files_changed: Option<i64>,
    /// In a run of format 1.
    pub unkeyed: Option<Unkeyed>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A read that can only pass or fail its host.
    Check,
    /// A change depends on its value.
    Source,
    /// What it holds ends with each attempt.
    Lock,
    Other,
}

/// The hashes that format 1 would have of a step.
#[derive(Clone)]
pub struct Unkeyed {
    pub arguments: String,
    pub content: Option<String>,
    /// They leave out a value that may have changed.
    pub omits_secrets: bool,
}

impl Intent {
    fn has_arguments_of(&self, made: &StepEntry) -> bool {
        let unkeyed = self.unkeyed.as_ref().filter(|_| made.unkeyed);
        made.arguments == *unkeyed.map_or(&self.entry.arguments, |unkeyed| &unkeyed.arguments)
    }

    /// Files that are not being compared, or that are gone, count as the same.
    fn has_content_of(&self, made: &StepEntry) -> bool {
        let unkeyed = self.unkeyed.as_ref().filter(|_| made.unkeyed);
        let own = unkeyed.map_or(&self.entry.content, |unkeyed| &unkeyed.content);
        own.as_ref().zip(made.content.as_ref()).is_none_or(|(own, made)| own == made)
    }

    fn turn(&self, participant: Option<&Participant>) -> HostTurn {
        (self.key.0.clone(), participant.map(Participant::play).unwrap_or_default().into())
    }

    fn place(&self) -> &str {
        if self.key.0.is_empty() { crate::run::world::CONTROLLER } else { &self.key.0 }
    }
}

impl JournalState {
    /// The answer to replay, if there is one. Fails if a finished change is not what the playbook now asks for.
    pub fn find_replay(
        &self,
        intent: &Intent,
        completion: &Completion,
        participant: Option<&Participant>,
        cx: &Context,
    ) -> Result<Option<Answer>, Diagnostic> {
        let logged = self.visit(&intent.key, &completion.scope);
        let is_usable = |logged: &Logged, answer: &Answer| match logged.step() {
            Some(step) if !step.change => {
                intent.has_arguments_of(step) && (!answer.withheld || intent.role == Role::Lock)
            }
            _ => true,
        };
        let answer = logged.as_ref().and_then(|it| it.answer.clone().filter(|answer| is_usable(it, answer)));
        let change = logged.as_ref().filter(|logged| logged.is_change());
        let difference = change.and_then(|made| self.difference(made, intent));
        let difference = difference.map(|error| error.at(&completion.step.location));
        if let Some(lacking) = logged.as_ref().and_then(|logged| self.lacking(logged, intent)) {
            self.note_inexact(&format!("{lacking} `{}`", intent.entry.label), &completion.step.location);
        }
        let Some(mut findings) = self.findings() else {
            return match difference.filter(|_| answer.is_some()) {
                Some(error) => Err(error.help("what it is made from has changed since; start a fresh run")),
                None => Ok(answer),
            };
        };
        let serial = logged.as_ref().map(|logged| logged.entry.serial);
        if intent.entry.change {
            findings.changes.push((intent.turn(participant), serial));
        }
        match (serial, change, &answer) {
            (Some(serial), Some(_), _) => {
                let values = [cx.scope.take_given(), std::mem::take(&mut findings.assigned)].concat();
                scope::collect(values, &mut findings.used);
                findings.differing.extend(difference.map(|error| (serial, error)));
                if answer.as_ref().is_some_and(|answer| !answer.kept) && !cx.in_job {
                    findings.overtake(serial, &intent.key.0);
                }
            }
            (Some(serial), None, Some(_)) if intent.role == Role::Check => {
                findings.checks.push(Check { serial, turn: intent.turn(participant), left: cx.turn_taken });
            }
            (_, None, None) if !participant.is_some_and(|participant| participant.past.is_replay_only()) => {
                findings.add(intent, completion, cx);
            }
            _ => {}
        }
        Ok(answer)
    }

    fn difference(&self, made: &Logged, intent: &Intent) -> Option<Diagnostic> {
        let step = made.step()?;
        let label = value::mask(&step.label);
        let differs =
            |how| Diagnostic::error("resume", format!("`{label}` has run on {}, but {how}", intent.place()));
        let has_moved_on = self.resume.as_ref().is_some_and(|resume| resume.hosts_moved);
        if !intent.has_arguments_of(step) {
            Some(differs("not as it would now"))
        } else if !intent.has_content_of(step) && !self.has_replaced(made, intent.files_changed) {
            Some(differs("not as it would now: its files have other content"))
        } else {
            let (old, new) = step.address.as_ref().zip(intent.entry.address.as_ref())?;
            (old != new && !has_moved_on)
                .then(|| has_moved(step.receipt.as_ref().map_or("", |it| &it.host), old, new))
        }
    }

    /// Whether files that a change brought were last changed while a later step of this run was at work here.
    fn has_replaced(&self, made: &Logged, changed: Option<i64>) -> bool {
        let Some(changed) = changed.filter(|at| *at >= made.entry.at.saturating_sub(CLOCK_LAG)) else {
            return false;
        };
        let past = self.past.borrow();
        let later = past.entries.range(made.entry.serial..).map(|(_, logged)| logged);
        let mut local = later
            .filter(|it| it.step().is_some_and(|step| step.local) && !past.failed.contains(&it.entry.serial));
        local.any(|logged| logged.answer.as_ref().and_then(|answer| answer.at) >= Some(changed))
    }

    /// What an entry of format 1 lacks for an exact replay.
    fn lacking(&self, logged: &Logged, intent: &Intent) -> Option<&'static str> {
        let (step, answer) = (logged.step().filter(|step| step.unkeyed)?, logged.answer.as_ref()?);
        let is_kept = !self.past.borrow().redo.contains(&logged.entry.serial) && answer.failure.is_none();
        let is_before_changes = || step.change || self.has_format_1_changes_ahead();
        if is_kept && answer.withheld && intent.role == Role::Source && is_before_changes() {
            return Some("the secret result of");
        }
        (is_kept && step.change && intent.unkeyed.as_ref()?.omits_secrets)
            .then_some("the secrets that went into")
    }

    /// Writes the step's entry. A change that cannot be written must not be made.
    pub fn intend(
        &self,
        intent: &Intent,
        content: Option<String>,
        participant: Option<&Participant>,
        scope: &JournalScope,
    ) -> Result<(Sent, Option<Receipt>), Diagnostic> {
        let (key, mut step) = (&intent.key, StepEntry { content, ..intent.entry.clone() });
        if let Some(error) = step.change.then(|| self.failed_check(&intent.turn(participant))).flatten() {
            return Err(error);
        }
        let earlier = self.peek(key).filter(Logged::is_open);
        step.receipt.take_if(|_| self.is_validating() || !Self::records(key));
        let receipt = step.receipt.as_mut().map(|target| {
            let unknown = earlier.as_ref().and_then(|earlier| {
                let same = earlier.step().filter(|step| intent.has_arguments_of(step))?;
                Some((earlier, same.receipt.as_ref()?))
            });
            target.name = match unknown {
                Some((_, earlier)) => earlier.name.clone(),
                None => self.receipt_name(key, &step.arguments, step.change),
            };
            Receipt {
                repeatable: step.repeatable || unknown.is_some() && self.retries_unknown(),
                age_ms: unknown.map(|(earlier, _)| age_of(earlier)),
                ..self.signature.receipt(target.name.clone())
            }
        });
        let change = step.change;
        // Taking a lock again is no new work of the regions around it.
        let apart = (intent.role == Role::Lock && self.is_validating()).then(JournalScope::default);
        let (serial, written) =
            self.try_enter(key.clone(), Kind::Step(step), apart.as_ref().unwrap_or(scope));
        if let Some(earlier) = earlier {
            self.supersede(earlier.entry.serial);
        }
        let first = participant.map_or(1, |participant| participant.started.get());
        match written.and_then(|()| if change { self.sync_through(first) } else { Ok(()) }) {
            Err(why) if change => {
                Err(Diagnostic::error("journal", format!("cannot write the journal: {why}"))
                    .help("no change is made without it; make room on the controller, then resume"))
            }
            _ => Ok((Sent { serial, key: key.clone() }, receipt)),
        }
    }

    /// The same in every attempt, so that a change finds its receipt even if a power cut took its entry.
    fn receipt_name(&self, key: &Key, arguments: &str, change: bool) -> String {
        let past = self.past.borrow();
        self.hash(&(key, arguments, past.generations.get(key), if change { 0 } else { past.resumes }))
    }
}

impl Findings {
    /// Notes a step that the journal lacks.
    fn add(&mut self, intent: &Intent, completion: &Completion, cx: &Context) {
        let (label, host) = (&intent.entry.label, intent.place());
        let error =
            |what| Diagnostic::error("resume", format!("`{label}` is {what}")).at(&completion.step.location);
        if let Some(turn) = cx.turn_taken.filter(|_| intent.entry.change) {
            self.added.push((turn, error(format!("a new change for {host}, which has had its turn"))));
        }
        if (intent.entry.change || intent.role == Role::Source) && !cx.in_job {
            let kind = if intent.entry.change { "change" } else { "or altered read" };
            let new =
                || error(format!("a new {kind} for {host}, and a change that comes after it has been made"));
            self.first_new.entry(intent.key.0.clone()).or_insert_with(new);
        }
    }

    /// The controller's steps come before those of every host.
    fn overtake(&mut self, change: Serial, host: &str) {
        let new = self.first_new.get(host).or(self.first_new.get(""));
        self.overtaken.extend(new.map(|error| (change, error.clone())));
    }
}

pub(super) fn age_of(logged: &Logged) -> u64 {
    journal::now().saturating_sub(logged.entry.at).try_into().unwrap_or(0)
}
