//! Repeats a step or a region until an attempt does, within its `timeout`.

use std::rc::Rc;

use tokio::time::Instant;

use super::{Attempt, Changes, Context, Deadline, SlotValue, Walker};
use crate::graph::{Node, count};
use crate::run::event::Event;
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::step::Completion;
use crate::syntax::Keyword;
use crate::value::{Declared, Duration, Secret, Value, mask_all};

const DEFAULT_RETRIES: usize = 3;
const DEFAULT_DELAY: Duration = Duration { millis: 5000 };

impl Walker {
    /// A block or a call, under the modifiers that judge it as a whole.
    pub(super) async fn judged_region(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        let modifiers = &node.modifiers;
        let judged = modifiers.result.is_some()
            || modifiers.retry.is_some()
            || modifiers.timeout.is_some()
            || modifiers.has(Keyword::Require)
            || modifiers.has(Keyword::Secret)
            || modifiers.has(Keyword::IgnoreErrors);
        let started = Instant::now();
        if !judged {
            let slot_value = self.bare(node, cx).await?;
            return if modifiers.label.is_some() {
                self.announce(node, cx, started, slot_value).await
            } else {
                Ok(slot_value)
            };
        }
        self.settle().await?;
        let completion = self.completion(node, cx).await?;
        let attempt = self
            .attempts(node, &completion, cx, async |walker, cx| walker.try_region(node, cx).await)
            .await?;
        completion.close(&self.run, attempt, started)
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
            Ok(slot_value) => Attempt {
                value: slot_value.get().unwrap_or_default(),
                doubtful: slot_value.doubtful,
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
        completion: &Completion,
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
        let (mut waiting, mut closed_guards) = (cx.clone(), Vec::new());
        let is_region = completion.step.module.is_none();
        for round in 0.. {
            let inner = Context {
                deadline: Deadline::within(cx.deadline, timeout),
                scope: Rc::clone(&completion.scope),
                handled: cx.handled || is_region && (retry.is_some() || completion.ignores_errors),
                recurs: cx.recurs || retry.is_some(),
                retried: cx.retried || last > 0,
                ..waiting.round(node.id, round, round)
            };
            let mut attempt = if node.modifiers.requires.is_empty() {
                try_once(self, &inner).await?
            } else {
                Box::pin(self.guarded(node, completion, (&inner, &cx.scope), &mut try_once)).await?
            };
            self.judge(node, &mut attempt, completion, round + 1, cx).await?;
            let Some(failure) = &mut attempt.failure else { return Ok(attempt) };
            // A throttle that an attempt closed stays closed until the attempts are over.
            failure.closed_guards.append(&mut closed_guards);
            if round == last
                || failure.cause == Cause::Unreachable
                || cx.deadline.is_some_and(Deadline::passed)
            {
                return Ok(attempt);
            }
            waiting = cx.after::<()>(&Err(Halt::Failed(failure.clone())));
            let is_validating = self.run.journal.is_validating();
            let waited = if completion.scope.was_replayed() || is_validating && !completion.scope.is_live() {
                Ok(())
            } else {
                if is_validating && round == 0 {
                    self.run.warn(
                        self.host(),
                        format!("`{}` does not pass yet; trying again", completion.step.label),
                    );
                }
                self.run.emit(Event::Retrying {
                    step: Rc::clone(&completion.step),
                    attempt: round as u64 + 1,
                    attempts: (last as u64).saturating_add(1),
                    delay_ms: delay.millis,
                    reason: mask_all(attempt.unmet.as_ref().unwrap_or(&failure.error.message)),
                });
                self.sleep(delay, &node.span, &waiting).await
            };
            match waited {
                Ok(()) => self.run.uncount_failure(failure),
                Err(Halt::Failed(timed_out)) => failure.error = timed_out.error,
                Err(halt) => return Err(halt),
            }
            if cx.deadline.is_some_and(Deadline::passed) {
                return Ok(attempt);
            }
            closed_guards = std::mem::take(&mut failure.closed_guards);
        }
        Err(Halt::Interrupted)
    }
}

fn duration(value: &Value) -> Result<Duration, String> {
    let value = Declared::Duration.fit(value)?;
    Duration::of(Secret::opened(&value)).ok_or_else(|| "expected a duration".into())
}
