//! Where a step's answer comes from. This is the one place that tells a replayed step from one that runs.

use rollplay_agent::protocol::Reply;
use tokio::time::Instant;

use super::prepared::Prepared;
use super::{Completion, Shape};
use crate::graph::Node;
use crate::journal::{Answer, Kind, Logged};
use crate::run::halt::{Cause, Flow};
use crate::run::resume::{Intent, JournalState, Role};
use crate::run::shared::millis;
use crate::run::walk::{Attempt, Context, Walker};
use crate::schema::Module;
use crate::value::{self, Secret, StepResult};

pub(super) enum Source {
    /// The journal has it, or a validation pass must leave it out.
    Known(Attempt),
    /// It is to run, or in a dry run to be predicted.
    Live,
}

impl Walker {
    pub(super) async fn source_of_call(
        &mut self,
        call: &Prepared,
        intent: &mut Intent,
        completion: &Completion,
        cx: &Context,
    ) -> Flow<Source> {
        if !self.run.journal.is_resuming() {
            return Ok(Source::Live);
        }
        let brought_files =
            |logged: Logged| logged.step().is_some_and(|step| step.change && step.content.is_some());
        if self.run.journal.is_validating() && self.run.journal.peek(&intent.key).is_some_and(brought_files) {
            Box::pin(self.add_files(call, intent)).await;
        }
        Box::pin(self.source(intent, call.shape(false), completion, cx)).await
    }

    async fn source(
        &mut self,
        intent: &Intent,
        shape: Shape,
        completion: &Completion,
        cx: &Context,
    ) -> Flow<Source> {
        let journal = std::rc::Rc::clone(&self.run.journal);
        if !journal.is_resuming() || !JournalState::records(&intent.key) {
            return Ok(Source::Live);
        }
        if journal.is_validating() {
            Box::pin(self.query_receipts(&intent.key.0, cx)).await?;
        }
        match journal.find_replay(intent, completion, self.participant.as_deref(), cx) {
            Ok(Some(answer)) if intent.role == Role::Lock && answer.failure.is_none() => {
                return Ok(Source::Live);
            }
            Ok(Some(answer)) => {
                return self.settle().await.map(|()| Source::Known(replay(answer, shape, completion)));
            }
            Ok(None) => self.may_go_on(cx).await?,
            Err(differs) => {
                return self.settle().await.and(Err(completion.failure(Cause::Evaluation, differs).into()));
            }
        }
        if journal.is_validating()
            && (intent.entry.change || intent.has_local_effects || intent.role == Role::Lock)
        {
            completion.scope.mark_live();
            return self.settle().await.map(|()| Source::Known(Attempt::unknown()));
        }
        Ok(Source::Live)
    }

    /// What a try that ran means for the rest of a dry run or a validation pass.
    pub(super) fn track_live_attempt(
        &self,
        call: &Prepared,
        intent: &Intent,
        mut attempt: Attempt,
    ) -> Attempt {
        if self.run.options.dry {
            let (host, reads) = (&call.destination.host, call.only_reads());
            self.run.predicted_changes.borrow_mut().track_prediction(
                host,
                call.step.module,
                &call.arguments,
                reads,
                &mut attempt,
            );
        }
        match &attempt.failure {
            Some(failure) if intent.role == Role::Lock && self.run.journal.is_validating() => {
                // A host that is away fails in the real walk.
                if !failure.is_loss() {
                    self.run.journal.note_lost_lock(&failure.error);
                }
                Attempt::unknown()
            }
            _ => attempt,
        }
    }

    /// A wait on the controller, which a resume does not sit through again. One that `asks` waits for the operator.
    pub(super) async fn journaled(
        &mut self,
        (node, module): (&Node, &'static Module),
        asks: bool,
        completion: &Completion,
        cx: &Context,
        wait: impl AsyncFnOnce(&mut Self) -> Flow<Attempt>,
    ) -> Flow<Attempt> {
        let intent = Intent {
            has_local_effects: !asks,
            ..self.plain_intent(node, module, module.name, completion, cx)
        };
        let shape = Shape { module, secret: false, predicted: false, fetched_to: None };
        if let Source::Known(attempt) = self.source(&intent, shape, completion, cx).await? {
            return Ok(attempt);
        }
        let started = Instant::now();
        let serial = self.run.journal.enter(intent.key, Kind::Step(intent.entry), &completion.scope);
        let attempt = wait(self).await?;
        let fields = StepResult::of(&attempt.value).into_iter().flat_map(|result| &result.fields);
        let answer = Answer {
            failure: attempt.failure.as_ref().map(|failure| failure.error.message.clone()),
            secret: fields.clone().any(|(_, field)| Secret::of(field).is_some()),
            fields: fields
                .map(|(name, field)| (name.clone(), value::to_json(Secret::opened(field))))
                .collect(),
            duration_ms: millis(started.elapsed()),
            ..Answer::default()
        };
        self.run.journal.answer(serial, answer);
        Ok(attempt)
    }
}

fn replay(answer: Answer, mut shape: Shape, completion: &Completion) -> Attempt {
    let Answer { changed, failure, fields, withheld, judged, secret, .. } = answer;
    if secret {
        shape.secret = true;
        fields.values().for_each(|field| _ = Secret::admit(value::from_json(field)));
    }
    let mut reply = Reply { changed, failure, fields, withheld, ..Reply::default() };
    Attempt { replayed: true, judged, ..shape.attempt(&mut reply, completion) }
}
