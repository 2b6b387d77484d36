//! What the journal keeps besides steps: hosts' turns and outcomes.

use std::rc::Rc;
use std::time::Duration;

use super::JournalState;
use crate::diag::Span;
use crate::journal::{HostOutcome, Key, Kind, Logged, Notice, Serial};
use crate::run::halt::{Flow, Halt};
use crate::run::play::Participant;
use crate::run::walk::{Context, Walker};

const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// A place where hosts race, so that a resume must give the same host the same turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Turn {
    Throttle,
    Once,
}

impl Turn {
    pub(super) fn of(kind: &Kind) -> Option<(String, Self)> {
        match kind {
            Kind::Entered { play } => Some((play.clone(), Self::Throttle)),
            Kind::Once { play } => Some((play.clone(), Self::Once)),
            _ => None,
        }
    }
}

/// What earlier attempts left of one host in one play.
pub struct Past {
    pub started: bool,
    pub outcome: Option<(Serial, HostOutcome)>,
    /// The handlers that it notified.
    pub notices: Vec<Notice>,
}

impl Past {
    pub fn finished(&self) -> Option<Serial> {
        self.outcome
            .as_ref()
            .filter(|(_, outcome)| *outcome == HostOutcome::Finished)
            .map(|(serial, _)| *serial)
    }

    /// It failed or was held back, and that stands: it replays its steps, and takes no new one.
    pub fn is_replay_only(&self) -> bool {
        self.outcome.is_some() && self.finished().is_none()
    }
}

impl JournalState {
    pub fn past_of(&self, host: &str, play: &str) -> Past {
        let past = self.past.borrow();
        let find = |mark: &str| past.find(&(host.to_owned(), format!("{play}#{mark}")));
        let outcome = find("ended").and_then(|Logged { entry, .. }| match &entry.kind {
            Kind::HostEnded { outcome, .. } => Some((entry.serial, outcome.clone())),
            _ => None,
        });
        let own = past.notices.iter().filter(|notice| notice.host == host && notice.play == play);
        Past { started: find("started").is_some(), outcome, notices: own.cloned().collect() }
    }

    /// Whether a validation pass has changes left to find.
    pub fn has_more(&self) -> bool {
        self.has_unvisited(None)
    }
}

impl Walker {
    pub fn key(&self, id: String) -> Key {
        (if self.participant.is_some() { self.host().to_string() } else { String::new() }, id)
    }

    /// Waits until the hosts that had such a turn in an earlier attempt have taken it again.
    ///
    /// One of them may never come, after an edit or a failure. So the wait also ends when all hosts wait.
    pub async fn wait_for_earlier_turns(
        &mut self,
        turn: Turn,
        participant: &Participant,
        taken: impl Fn() -> bool,
        span: &'static Span,
        cx: &Context,
    ) -> Flow<()> {
        let (run, turn) = (Rc::clone(&self.run), (participant.play().to_owned(), turn));
        let due = || !(cx.in_once || cx.in_job) && run.journal.has_pending(&turn) && !taken();
        if !due() {
            return Ok(());
        }
        let _waiting = participant.begin_waiting();
        while due() {
            let woken = self.wait(tokio::time::timeout(LOOK_AGAIN, run.wakeup.notified()), span, cx).await?;
            tokio::task::yield_now().await;
            if woken.is_err() && participant.all_wait() {
                break;
            }
        }
        Ok(())
    }

    /// Whether the walk only goes over what the journal has: it is a validation pass, or its host's failure stands.
    pub fn only_replays(&self) -> bool {
        self.run.journal.is_validating()
            || self.participant.as_ref().is_some_and(|participant| participant.past.is_replay_only())
    }

    /// Stops such a walk, once it has come to the end of what is there.
    pub async fn may_go_on(&mut self, cx: &Context) -> Flow<()> {
        let (journal, participant) = (&self.run.journal, self.participant.as_deref());
        let has_more = || {
            cx.turn_taken.is_some()
                || participant.is_some_and(|participant| participant.past.finished().is_some())
                || journal.has_unvisited(participant.map(|participant| (&**self.host(), participant.play())))
        };
        if !self.only_replays() || has_more() {
            return Ok(());
        }
        self.settle().await?;
        Err(Halt::Stopped)
    }
}
