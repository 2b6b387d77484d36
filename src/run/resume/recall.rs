//! A step and the journal: its answer from an earlier attempt, or its entry in this one.

use rollplay_agent::protocol::Receipt;

use super::answers::replay;
use super::{Ledger, Sent, scope};
use crate::diag::Diagnostic;
use crate::journal::{self, Answer, Key, Kind, Logged, StepEntry};
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::step::{Ending, Shape};
use crate::run::walk::{Attempt, Context, Walker};

/// One try at a step.
pub struct Wanted {
    pub key: Key,
    pub entry: StepEntry,
    pub secret: bool,
    /// It changes nothing on a host, yet a rehearsal must not do it: it writes here, waits or locks.
    pub disturbs: bool,
}

impl Ledger {
    /// The same in every attempt, so that a change finds its receipt even if a power cut took its entry.
    fn receipt_name(&self, key: &Key, arguments: &str, change: bool) -> String {
        let past = self.past.borrow();
        journal::short_hash(&(
            key,
            arguments,
            past.generations.get(key),
            if change { 0 } else { past.resumes },
        ))
    }
}

impl Walker {
    /// `None` if the step is to run.
    pub async fn recall(
        &mut self,
        wanted: &mut Wanted,
        shape: &Shape,
        ending: &Ending,
        cx: &Context,
    ) -> Flow<Option<Attempt>> {
        let run = std::rc::Rc::clone(&self.run);
        let ledger = &run.ledger;
        if !ledger.is_resuming() {
            return Ok(None);
        }
        ledger.renamed.borrow_mut().claim(wanted, &ledger.past.borrow());
        if ledger.is_rehearsing() {
            Box::pin(self.inquire(&wanted.key.0, cx)).await?;
        }
        let logged = ledger.visit(&wanted.key, &ending.scope);
        if let Some(logged) = logged.as_ref().filter(|logged| logged.is_change()) {
            self.compare(logged, wanted, ending, cx).await?;
        }
        let usable = |logged: &Logged, answer: &Answer| {
            logged.is_change()
                || !answer.withheld && logged.step().is_some_and(|step| same(step, &wanted.entry))
        };
        match logged.as_ref().and_then(|logged| Some((logged, logged.answer.as_ref()?))) {
            Some((logged, answer)) if usable(logged, answer) => {
                self.settle().await?;
                return Ok(Some(replay(answer.clone(), shape, ending)));
            }
            // A read that was secret, or has been edited, runs again wherever it stands.
            Some(_) if !wanted.entry.change => {}
            _ => self.may_go_on(cx).await?,
        }
        if !ledger.is_rehearsing() || !(wanted.entry.change || wanted.disturbs) {
            return Ok(None);
        }
        if let (Some(turn), Some(mut findings), true) =
            (cx.turn_taken, ledger.findings(), wanted.entry.change)
        {
            let message = format!(
                "`{}` is a new change for {}, which has had its turn",
                wanted.entry.label,
                self.host()
            );
            findings.added.push((turn, Diagnostic::error("resume", message).at(&ending.step.location)));
        }
        self.settle().await?;
        Ok(Some(Attempt::unknown()))
    }

    /// Holds a change that has begun against what the playbook now asks for.
    async fn compare(&mut self, logged: &Logged, wanted: &Wanted, ending: &Ending, cx: &Context) -> Flow<()> {
        let differs = logged.answer.is_some() && logged.step().is_some_and(|step| !same(step, &wanted.entry));
        let error = || {
            let message =
                format!("`{}` has run on {}, but not as it would now", wanted.entry.label, self.host());
            Diagnostic::error("resume", message).at(&ending.step.location)
        };
        if let Some(mut findings) = self.run.ledger.findings() {
            let values = [cx.scope.take_given(), std::mem::take(&mut findings.assigned)].concat();
            scope::collect(values, &mut findings.used);
            findings.differing.extend(differs.then(|| (logged.entry.serial, error())));
            return Ok(());
        }
        if differs {
            let error = error().help("what it is made from has changed since; start a fresh run");
            self.settle().await?;
            return Err(ending.failure(Cause::Evaluation, error).into());
        }
        Ok(())
    }

    /// Stops a walk that only retraces the journal, once it has come to the end of what is there.
    pub async fn may_go_on(&mut self, cx: &Context) -> Flow<()> {
        let (ledger, seat) = (&self.run.ledger, self.seat.as_deref());
        let retraces = ledger.is_rehearsing() || seat.is_some_and(|seat| seat.past.is_fenced());
        let has_more = || {
            cx.turn_taken.is_some()
                || seat.is_some_and(|seat| seat.past.finished().is_some())
                || ledger.has_unvisited(seat.map(|seat| (&**self.host(), seat.play())))
        };
        if !retraces || has_more() {
            return Ok(());
        }
        self.settle().await?;
        Err(Halt::Stopped)
    }

    /// Writes the step's entry. A change that cannot be written must not be made.
    pub fn intend(&self, mut wanted: Wanted, ending: &Ending) -> Result<(Sent, Option<Receipt>), Diagnostic> {
        let (ledger, step) = (&self.run.ledger, &mut wanted.entry);
        let earlier = ledger.peek(&wanted.key).filter(Logged::is_open);
        step.receipt.take_if(|_| ledger.is_rehearsing() || self.run.options.dry);
        let receipt = step.receipt.as_mut().map(|target| {
            let unknown =
                earlier.as_ref().and_then(|earlier| Some((earlier, earlier.step()?.receipt.as_ref()?)));
            target.name = match unknown {
                Some((_, earlier)) => earlier.name.clone(),
                None => ledger.receipt_name(&wanted.key, &step.arguments, step.change),
            };
            Receipt {
                repeatable: step.repeatable || unknown.is_some() && ledger.retries_unknown(),
                secret: wanted.secret,
                age_ms: unknown.map(|(earlier, _)| age_of(earlier)),
                ..ledger.signature.receipt(target.name.clone())
            }
        });
        let change = step.change;
        let (serial, written) = ledger.try_enter(wanted.key.clone(), Kind::Step(wanted.entry), &ending.scope);
        if let Some(earlier) = earlier {
            ledger.supersede(earlier.entry.serial);
        }
        let first = self.seat.as_ref().map_or(1, |seat| seat.started.get());
        match written.and_then(|()| if change { ledger.sync_through(first) } else { Ok(()) }) {
            Err(why) if change => {
                Err(Diagnostic::error("journal", format!("cannot write the journal: {why}"))
                    .help("no change is made without it; make room on the controller, then resume"))
            }
            _ => Ok((Sent { serial, key: wanted.key }, receipt)),
        }
    }
}

pub(super) fn age_of(logged: &Logged) -> u64 {
    journal::now().saturating_sub(logged.entry.at).try_into().unwrap_or(0)
}

/// Content that cannot be compared counts as the same.
fn same(made: &StepEntry, wanted: &StepEntry) -> bool {
    let content = made.content.as_ref().zip(wanted.content.as_ref());
    made.arguments == wanted.arguments && content.is_none_or(|(made, wanted)| made == wanted)
}
