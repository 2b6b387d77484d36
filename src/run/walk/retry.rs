//! Judges an attempt by `changed_when`, `failed_when` and `until`, and repeats it.

use std::rc::Rc;

use rollplay_agent::protocol::{Diff, WITHHELD_FAILURE};
use tokio::time::Instant;

use super::{Changes, Context, Deadline, Held, Walker};
use crate::diag::Diagnostic;
use crate::expr::{MISSING, Term};
use crate::graph::{Node, count};
use crate::journal::{Answer, Serial};
use crate::run::event::{self, Event};
use crate::run::halt::{Cause, Failure, Flow, Halt};
use crate::run::step::Ending;
use crate::syntax::Keyword;
use crate::value::{Declared, Duration, Secret, StepResult, Unknown, Value};

const DEFAULT_RETRIES: usize = 3;
const DEFAULT_DELAY: Duration = Duration { millis: 5000 };

/// How one try at a step or a region came out.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Attempt {
    /// A [`StepResult`], unless a block yielded something else.
    pub value: Value,
    pub changed: bool,
    pub failure: Option<Box<Failure>>,
    /// Shown with the step.
    pub message: Option<String>,
    pub diffs: Vec<Diff>,
    pub doubtful: bool,
    /// It comes from the journal, and if `judged` so does the verdict of its conditions.
    pub replayed: bool,
    pub judged: bool,
    /// Its answer in the journal, if that lacks fields which its conditions may read.
    pub withheld: Option<Box<(Serial, Answer)>>,
}

impl Attempt {
    pub fn of(result: StepResult) -> Self {
        Self { changed: result.changed, value: result.into(), ..Self::default() }
    }

    pub fn failed(failure: Failure) -> Self {
        Self { value: failure.result.clone().into(), failure: Some(failure.into()), ..Self::default() }
    }

    pub fn unknown() -> Self {
        Self { value: Unknown.into(), ..Self::default() }
    }

    /// Makes the result's own flags and `msg` agree with the verdict.
    pub fn restate(&mut self) {
        let Some(result) = StepResult::of(&self.value) else { return };
        let mut result =
            StepResult { changed: self.changed, failed: self.failure.is_some(), ..result.clone() };
        if let Some(failure) = &mut self.failure {
            result.fields.insert("msg".into(), failure.error.message.as_str().into());
            failure.result = result.clone();
        }
        self.value = result.into();
    }
}

impl Walker {
    /// A block or a call, under the modifiers that judge it as a whole.
    pub(super) async fn judged_region(&mut self, node: &'static Node, cx: &Context) -> Flow<Held> {
        let modifiers = &node.modifiers;
        let judged = modifiers.result.is_some()
            || modifiers.retry.is_some()
            || modifiers.timeout.is_some()
            || modifiers.has(Keyword::Secret)
            || modifiers.has(Keyword::IgnoreErrors);
        let started = Instant::now();
        if !judged {
            let held = self.bare(node, cx).await?;
            return if modifiers.label.is_some() {
                self.announce(node, cx, started, held).await
            } else {
                Ok(held)
            };
        }
        self.settle().await?;
        let ending = self.ending(node, cx).await?;
        let attempt =
            self.attempts(node, &ending, cx, async |walker, cx| walker.try_region(node, cx).await).await?;
        ending.close(&self.run, attempt, started)
    }

    async fn try_region(&mut self, node: &'static Node, cx: &Context) -> Flow<Attempt> {
        // Under `changed_when`, the verdict alone says whether the regions around it have changed.
        let changes = if node.modifiers.changed_when.is_some() {
            Rc::<Changes>::default()
        } else {
            Rc::clone(&cx.changes)
        };
        let flow = self.bare(node, &Context { changes: Rc::clone(&changes), ..cx.clone() }).await;
        let attempt = match self.conclude(flow).await {
            Ok(held) => Attempt {
                value: held.get().unwrap_or_default(),
                doubtful: held.doubtful,
                ..Attempt::default()
            },
            Err(Halt::Failed(failure)) => Attempt::failed(*failure),
            Err(halt) => return Err(halt),
        };
        Ok(Attempt { changed: changes.any(), ..attempt })
    }

    /// Gives the last attempt.
    pub async fn attempts(
        &mut self,
        node: &'static Node,
        ending: &Ending,
        cx: &Context,
        mut try_once: impl AsyncFnMut(&mut Self, &Context) -> Flow<Attempt>,
    ) -> Flow<Attempt> {
        let retry = node.modifiers.retry.as_ref();
        let retries = self
            .optional_setting(retry.and_then(|retry| retry.retries.as_ref()), cx, |n| count(n, 0))
            .await?;
        let delay = self
            .optional_setting(retry.and_then(|retry| retry.delay.as_ref()), cx, duration)
            .await?
            .unwrap_or(DEFAULT_DELAY);
        let timeout = self.optional_setting(node.modifiers.timeout.as_ref(), cx, duration).await?;
        let last =
            if retry.is_none() || self.run.options.dry { 0 } else { retries.unwrap_or(DEFAULT_RETRIES) };
        let (mut waiting, mut closures) = (cx.clone(), Vec::new());
        for round in 0.. {
            let inner = Context {
                deadline: Deadline::within(cx.deadline, timeout),
                scope: Rc::clone(&ending.scope),
                ..waiting.round(node.id, round, round)
            };
            let mut attempt = try_once(self, &inner).await?;
            self.judge(node, &mut attempt, ending, round + 1, cx).await?;
            self.keep_verdict(node, &mut attempt);
            let Some(failure) = &mut attempt.failure else { return Ok(attempt) };
            // A throttle that an attempt closed stays closed until the attempts are over.
            failure.closures.append(&mut closures);
            if round == last
                || failure.cause == Cause::Unreachable
                || cx.deadline.is_some_and(Deadline::passed)
            {
                return Ok(attempt);
            }
            waiting = cx.after::<()>(&Err(Halt::Failed(failure.clone())));
            let waited = if ending.scope.was_replayed() || self.run.ledger.is_rehearsing() {
                Ok(())
            } else {
                self.run.emit(retrying(&ending.step, round, last, delay, failure));
                self.sleep(delay, &node.span, &waiting).await
            };
            match waited {
                Ok(()) => self.run.forgive(failure),
                Err(Halt::Failed(timed_out)) => failure.error = timed_out.error,
                Err(halt) => return Err(halt),
            }
            if cx.deadline.is_some_and(Deadline::passed) {
                return Ok(attempt);
            }
            closures = std::mem::take(&mut failure.closures);
        }
        Err(Halt::Interrupted)
    }

    fn keep_verdict(&self, node: &Node, attempt: &mut Attempt) {
        if let Some((serial, answer)) =
            attempt.withheld.take().filter(|_| node.modifiers.result.is_some()).map(|kept| *kept)
        {
            let failure = attempt.failure.as_ref().map(|_| WITHHELD_FAILURE.into());
            self.run
                .ledger
                .answer(serial, Answer { changed: attempt.changed, failure, judged: true, ..answer });
        }
    }

    async fn judge(
        &mut self,
        node: &'static Node,
        attempt: &mut Attempt,
        ending: &Ending,
        tries: usize,
        cx: &Context,
    ) -> Flow<()> {
        let modifiers = &node.modifiers;
        let overrulable = attempt
            .failure
            .as_ref()
            .is_none_or(|failure| matches!(failure.cause, Cause::Step | Cause::Play(_)));
        attempt.restate();
        if !overrulable || attempt.judged || Unknown::is(&attempt.value) {
            return Ok(());
        }
        let unmet = |what: String, term: &Term| {
            ending.failure(Cause::Step, Diagnostic::error("step-failed", what).at(&term.span))
        };
        if let Some(changed) = self.verdict(modifiers.changed_when.as_ref(), node, attempt, cx).await? {
            attempt.changed = changed;
            attempt.restate();
        }
        match (self.verdict(modifiers.failed_when.as_ref(), node, attempt, cx).await?, &modifiers.failed_when)
        {
            (Some(true), Some(term)) if attempt.failure.is_none() => {
                attempt.failure = Some(unmet(format!("`{}` is true", term.span.text()), term).into());
            }
            (Some(false), _) => attempt.failure.take().iter().for_each(|failure| self.run.forgive(failure)),
            _ => {}
        }
        attempt.restate();
        let until = modifiers
            .retry
            .as_ref()
            .and_then(|retry| retry.until.as_ref())
            .filter(|_| attempt.failure.is_none());
        if let (Some(false), Some(term)) = (self.verdict(until, node, attempt, cx).await?, until) {
            let after = if tries > 1 { format!(" after {tries} attempts") } else { String::new() };
            attempt.failure =
                Some(unmet(format!("`{}` is still false{after}", term.span.text()), term).into());
            attempt.restate();
        }
        // What is waited for may well follow from a change, on any host, that a dry run left out.
        let waits_in_vain = modifiers.retry.is_some() && self.run.unmade.borrow().any();
        if attempt.failure.is_some() && (attempt.doubtful || cx.doubtful || waits_in_vain) {
            *attempt = Attempt {
                message: attempt.failure.take().map(|failure| failure.error.message.clone()),
                ..Attempt::unknown()
            };
        }
        Ok(())
    }

    /// `None` if there is no such condition, or if it cannot be told.
    async fn verdict(
        &mut self,
        condition: Option<&'static Term>,
        node: &Node,
        attempt: &Attempt,
        cx: &Context,
    ) -> Flow<Option<bool>> {
        let Some(condition) = condition else { return Ok(None) };
        cx.frame.bind(node.modifiers.result, Held::ready(&attempt.value));
        match self.condition(condition, cx).await {
            // A step that failed early lacks most of its result, and its own failure says more than that.
            Err(Halt::Failed(failure))
                if failure.error.code == MISSING && (attempt.failure.is_some() || attempt.doubtful) =>
            {
                Ok(None)
            }
            verdict => verdict,
        }
    }
}

fn duration(value: &Value) -> Result<Duration, String> {
    let value = Declared::Duration.fit(value)?;
    Duration::of(Secret::of(&value).map_or(&value, Secret::reveal))
        .ok_or_else(|| "expected a duration".into())
}

fn retrying(step: &Rc<event::Step>, round: usize, last: usize, delay: Duration, failure: &Failure) -> Event {
    let reason = failure
        .error
        .message
        .split(" after ")
        .next()
        .filter(|_| failure.error.message.contains("is still false"));
    Event::Retrying {
        step: Rc::clone(step),
        attempt: round as u64 + 1,
        attempts: last as u64 + 1,
        delay_ms: delay.millis,
        reason: reason.unwrap_or(&failure.error.message).to_owned(),
    }
}
