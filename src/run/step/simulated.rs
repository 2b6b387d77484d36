//! What the scheduler does only under a simulation: a test's own steps, and telling hosts where a request is from.

use std::sync::Arc;

use indexmap::IndexMap;
use rollplay_agent::protocol::Fields;

use super::Completion;
use super::controller::ControllerCall;
use super::prepared::Prepared;
use crate::diag::Span;
use crate::expr::materialise;
use crate::run::halt::{Cause, Flow};
use crate::run::walk::{Attempt, Context, Walker};
use crate::schema::Module;
use crate::transport::Origin;

impl Walker {
    /// `playbook`, `explore`, a mock or an invariant.
    pub(super) async fn test_step(
        &mut self,
        ControllerCall { step, completion, cx, .. }: ControllerCall<'_>,
    ) -> Flow<Attempt> {
        let mut arguments = IndexMap::new();
        for argument in &step.arguments {
            let Some(term) = argument.value.term() else { continue };
            let value = self.value(term, cx).await?;
            arguments.insert(
                argument.parameter.name,
                self.compute(&term.span, cx, |_| materialise(&value)).await?,
            );
        }
        Ok(
            match self
                .run
                .effects
                .simulation()
                .map(|test| test.perform(step, &completion.step.location, &arguments))
            {
                Some(Ok(value)) => Attempt { value, ..Attempt::default() },
                Some(Err(error)) => Attempt::failed(completion.failure(Cause::Evaluation, error)),
                None => completion.step_failed("this step belongs to a test; use `rollplay test`"),
            },
        )
    }

    pub(super) fn origin(&self, call: &Prepared, completion: &Completion, cx: &Context) -> Origin {
        Origin {
            arguments: call.arguments.fields.clone(),
            id: completion.step.id.clone(),
            label: completion.step.label.clone(),
            limits: self
                .participant
                .as_ref()
                .map(|participant| participant.limits(cx.throttle.as_deref()))
                .unwrap_or_default(),
            changes: !call.only_reads(),
            is_repeatable: call.only_reads() || call.is_idempotent() || cx.recurs,
            waits: call.node.modifiers.retry.as_ref().is_some_and(|retry| !retry.tries_once()),
            ignores_errors: completion.ignores_errors,
            is_secret: cx.secret,
            ..self.origin_of_read(call.step.module, &call.node.span)
        }
    }

    pub(super) fn origin_of_read(&self, module: &'static Module, span: &'static Span) -> Origin {
        Origin {
            module,
            arguments: Fields::new(),
            owner: Arc::clone(self.host()),
            id: module.name.into(),
            label: "Gather facts".into(),
            span,
            limits: vec![],
            changes: false,
            is_repeatable: true,
            waits: false,
            ignores_errors: false,
            is_secret: false,
        }
    }
}
