//! What the journal keeps besides steps: hosts' turns and fates.

use std::rc::Rc;
use std::time::Duration;

use super::Ledger;
use crate::diag::Span;
use crate::journal::{Fate, Key, Kind, Logged, Notice, Serial};
use crate::run::halt::{Flow, Halt};
use crate::run::play::Seat;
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
    pub fate: Option<(Serial, Fate)>,
    /// The handlers that it notified.
    pub notices: Vec<Notice>,
}

impl Past {
    pub fn finished(&self) -> Option<Serial> {
        self.fate.as_ref().filter(|(_, fate)| *fate == Fate::Finished).map(|(serial, _)| *serial)
    }

    /// It failed or was held back, and that stands: it replays its steps, and takes no new one.
    pub fn is_fenced(&self) -> bool {
        self.fate.is_some() && self.finished().is_none()
    }
}

impl Ledger {
    pub fn past_of(&self, host: &str, play: &str) -> Past {
        let past = self.past.borrow();
        let find = |mark: &str| past.find(&(host.to_owned(), format!("{play}#{mark}")));
        let fate = find("ended").and_then(|Logged { entry, .. }| match &entry.kind {
            Kind::HostEnded { fate, .. } => Some((entry.serial, fate.clone())),
            _ => None,
        });
        let own = past.notices.iter().filter(|notice| notice.host == host && notice.play == play);
        Past { started: find("started").is_some(), fate, notices: own.cloned().collect() }
    }

    /// Whether a rehearsal has changes left to find.
    pub fn has_more(&self) -> bool {
        self.has_unvisited(None)
    }
}

impl Walker {
    pub fn key(&self, id: String) -> Key {
        (if self.seat.is_some() { self.host().to_string() } else { String::new() }, id)
    }

    /// Waits until the hosts that had such a turn in an earlier attempt have taken it again.
    ///
    /// One of them may never come, after an edit or a failure. So the wait also ends when all hosts wait.
    pub async fn give_way(
        &mut self,
        turn: Turn,
        seat: &Seat,
        taken: impl Fn() -> bool,
        span: &'static Span,
        cx: &Context,
    ) -> Flow<()> {
        let (run, turn) = (Rc::clone(&self.run), (seat.play().to_owned(), turn));
        let due = || !(cx.in_once || cx.in_job) && run.ledger.owes(&turn) && !taken();
        if !due() {
            return Ok(());
        }
        let _waiting = seat.begin_waiting();
        while due() {
            let rung = self.wait(tokio::time::timeout(LOOK_AGAIN, run.bell.notified()), span, cx).await?;
            tokio::task::yield_now().await;
            if rung.is_err() && seat.all_wait() {
                break;
            }
        }
        Ok(())
    }

    /// Whether the walk only goes over what the journal has: it is a rehearsal, or its host's failure stands.
    pub fn retraces(&self) -> bool {
        self.run.ledger.is_rehearsing() || self.seat.as_ref().is_some_and(|seat| seat.past.is_fenced())
    }

    /// Stops such a walk, once it has come to the end of what is there.
    pub async fn may_go_on(&mut self, cx: &Context) -> Flow<()> {
        let (ledger, seat) = (&self.run.ledger, self.seat.as_deref());
        let has_more = || {
            cx.turn_taken.is_some()
                || seat.is_some_and(|seat| seat.past.finished().is_some())
                || ledger.has_unvisited(seat.map(|seat| (&**self.host(), seat.play())))
        };
        if !self.retraces() || has_more() {
            return Ok(());
        }
        self.settle().await?;
        Err(Halt::Stopped)
    }
}
