//! Waits on the controller, which a resume does not sit through again.

use rollplay_agent::protocol::Reply;
use tokio::time::Instant;

use super::{Ending, Shape};
use crate::journal::{Answer, Kind};
use crate::run::halt::Flow;
use crate::run::resume::{Wanted, answer_of};
use crate::run::shared::millis;
use crate::run::walk::{Attempt, Context, Walker};
use crate::schema::Module;
use crate::value::{self, Secret, StepResult};

impl Walker {
    /// Replays a wait that the journal has, and otherwise records it. One that `asks` waits for the operator.
    pub(super) async fn journaled(
        &mut self,
        module: &'static Module,
        asks: bool,
        ending: &Ending,
        cx: &Context,
        wait: impl AsyncFnOnce(&mut Self) -> Flow<Attempt>,
    ) -> Flow<Attempt> {
        let mut wanted = Wanted { disturbs: !asks, ..self.plain_try(module, ending) };
        let shape = Shape { module, secret: false, predicted: false, fetched_to: None };
        if let Some(attempt) = self.recall(&mut wanted, &shape, ending, cx).await? {
            return Ok(attempt);
        }
        let (started, secret) = (Instant::now(), wanted.secret && asks);
        let serial = self.run.ledger.enter(wanted.key, Kind::Step(wanted.entry), &ending.scope);
        let attempt = wait(self).await?;
        let fields = StepResult::of(&attempt.value).into_iter().flat_map(|result| &result.fields);
        let secret = secret || fields.clone().any(|(_, field)| Secret::of(field).is_some());
        let reply = Reply {
            failure: attempt.failure.as_ref().map(|failure| failure.error.message.clone()),
            fields: fields.map(|(name, field)| (name.clone(), value::to_json(field))).collect(),
            ..Reply::default()
        };
        self.run.ledger.answer(
            serial,
            Answer { duration_ms: millis(started.elapsed()), ..answer_of(module.name, reply, secret) },
        );
        Ok(attempt)
    }
}
