//! A rollout in the journal: its order, its batches, and how it ended for each host.

use std::collections::HashSet;
use std::sync::Arc;

use super::rollout::Rollout;
use crate::diag::Diagnostic;
use crate::journal::{HostOutcome, Key, Kind, Serial};
use crate::run::event::Event;
use crate::run::halt::{Cause, FailureSite, Flow, Halt};
use crate::run::resume::Past;
use crate::run::walk::SlotValue;

impl Rollout {
    fn key(&self, host: &str, mark: &str) -> Key {
        (host.to_owned(), format!("{}#{mark}", self.id()))
    }

    pub(super) fn mark(&self, host: &str, mark: &str, kind: Kind) -> Serial {
        self.run.journal.mark(self.key(host, mark), kind, &self.context.scope)
    }

    /// Takes the hosts that an earlier attempt listed under this mark out of `hosts`, in that order.
    pub(super) fn take_listed(&self, mark: &str, hosts: &mut Vec<Arc<str>>) -> Option<Vec<Arc<str>>> {
        let (Kind::Order { hosts: listed, .. } | Kind::Batch { hosts: listed }) =
            self.run.journal.peek(&self.key("", mark))?.entry.kind
        else {
            return None;
        };
        let mut others: HashSet<Arc<str>> = hosts.iter().cloned().collect();
        let taken = listed.iter().filter_map(|host| others.take(host.as_str())).collect();
        hosts.retain(|host| others.contains(host));
        Some(taken)
    }

    pub(super) fn begin_batch(&self, number: usize, batches: &[Vec<Arc<str>>]) {
        let hosts: Vec<String> = batches[number - 1].iter().map(ToString::to_string).collect();
        self.mark("", &format!("batch{number}"), Kind::Batch { hosts: hosts.clone() });
        if batches.len() > 1 {
            self.run.emit(Event::BatchStarted { number, of: batches.len(), hosts });
        }
    }

    /// Writes how the play ended for the host, or else makes it end as it did in an earlier attempt.
    pub(super) fn record_outcome(
        &self,
        host: &Arc<str>,
        past: &Past,
        flow: Flow<SlotValue>,
    ) -> Flow<SlotValue> {
        let (journal, key) = (&self.run.journal, self.key(host, "ended"));
        journal.visit(&key, &self.context.scope);
        let outcome = match (past.outcome.as_ref().map(|(_, outcome)| outcome), &flow) {
            (_, Err(Halt::Interrupted)) | (Some(HostOutcome::Finished), Ok(_) | Err(Halt::Ended)) => {
                return flow;
            }
            (Some(HostOutcome::Stopped), _) => return Err(Halt::Stopped),
            (Some(HostOutcome::Failed { step, message, unreachable, .. }), _) => {
                if let Err(Halt::Failed(failure)) = &flow {
                    journal.note_error(host, failure);
                }
                let cause = if *unreachable { Cause::Unreachable } else { Cause::Step };
                let error = Diagnostic::error("earlier-failure", message)
                    .help("this failure is from an earlier attempt; the host gets another try once the others are done");
                let failure_site = FailureSite {
                    host: Arc::clone(host),
                    span: &self.play.label.span,
                    callers: None,
                    secret: false,
                };
                return Err(failure_site.failure(cause, error, step).into());
            }
            (_, Err(Halt::Failed(failure))) if journal.is_validating() => {
                journal.note_error(host, failure);
                return Err(Halt::Stopped);
            }
            (None, Err(Halt::Stopped)) if self.exceeded() => HostOutcome::Stopped,
            (_, Err(Halt::Stopped)) => return flow,
            (_, Err(Halt::Failed(failure))) => HostOutcome::Failed {
                step: failure.step.clone(),
                message: failure.error.message.clone(),
                unreachable: failure.cause == Cause::Unreachable,
                redo: failure.redo.clone(),
            },
            (None, Ok(_) | Err(Halt::Ended)) => HostOutcome::Finished,
        };
        journal.enter(key, Kind::HostEnded { play: self.id().into(), outcome }, &self.context.scope);
        flow
    }

    /// Whether the play was over, and within its budget, in an earlier attempt.
    pub(super) fn has_passed(&self) -> bool {
        let earlier = self.run.journal.peek(&self.key("", "over"));
        earlier.is_some_and(|logged| matches!(logged.entry.kind, Kind::PlayEnded { failed: false, .. }))
    }

    /// A validation pass goes no further than a play that never ended, unless changes lie beyond it.
    pub(super) fn close(&self) -> Flow<()> {
        let (journal, key) = (&self.run.journal, self.key("", "over"));
        let earlier = journal.visit(&key, &self.context.scope).map(|logged| logged.entry.kind);
        if journal.is_validating() && earlier.is_none() && !journal.has_more() {
            return Err(Halt::Stopped);
        }
        if self.cut_short.get() && !self.exceeded() {
            return Err(Halt::Interrupted);
        }
        let kind = Kind::PlayEnded { play: self.id().into(), failed: self.exceeded() };
        if earlier.as_ref() != Some(&kind) && (self.context.cleanup || !self.run.interrupt.requested()) {
            journal.enter(key, kind, &self.context.scope);
        }
        Ok(())
    }
}
