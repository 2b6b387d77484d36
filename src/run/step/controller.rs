//! The modules that run on the controller. Their schemas are in `schema::controller`.

use rollplay_agent::protocol::Reply;
use tokio::time::Instant;

use super::{Ending, Shape};
use crate::diag::Diagnostic;
use crate::expr::{Term, TermKind, invalid, materialise, truth};
use crate::graph::{Node, Step, count};
use crate::inventory::Variable;
use crate::journal::{Answer, Kind};
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::resume::{Wanted, answer_of};
use crate::run::shared::millis;
use crate::run::walk::{Attempt, Context, Walker};
use crate::schema::Module;
use crate::value::{self, Job, Secret, StepResult, Unknown, Value};

impl Walker {
    pub(super) async fn controller_module(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        ending: &Ending,
        cx: &Context,
    ) -> Flow<Attempt> {
        let attempt = match step.module.name {
            "add_host" => self.add_host(node, step, ending, cx).await,
            "assert" => self.assert(step, ending, cx).await,
            "await" => self.await_module(node, step, cx).await,
            "debug" => self.debug(step, cx).await,
            "group_by" => self.group_by(node, step, ending, cx).await,
            "pause" | "wait_for_connection" => Box::pin(self.journaled_wait(node, step, ending, cx)).await,
            "fail" => self
                .message(step, "msg", cx)
                .await
                .map(|why| ending.step_failed(why.unwrap_or("failed as the playbook asked".into()))),
            _ => self.message(step, "msg", cx).await.map(saying),
        };
        match attempt {
            Err(halt) if cx.excuses(&halt) => Ok(Attempt::unknown()),
            // A failure that was only passed on, such as a timeout or a job's, can be retried and ignored here.
            Err(Halt::Failed(failure)) if failure.cause == Cause::Step => Ok(Attempt::failed(*failure)),
            attempt => attempt,
        }
    }

    /// The other modules here only compute, so a resume simply runs them again.
    async fn journaled_wait(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        ending: &Ending,
        cx: &Context,
    ) -> Flow<Attempt> {
        let is_pause = step.module.name == "pause";
        let asks = is_pause && ["seconds", "minutes"].iter().all(|length| step.argument(length).is_none());
        let wait = async |walker: &mut Self| {
            if is_pause {
                walker.pause(node, step, ending, cx).await
            } else {
                walker.wait_for_connection(node, step, ending, cx).await
            }
        };
        self.journaled(step.module, asks, ending, cx, wait).await
    }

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
        self.run
            .ledger
            .answer(serial, Answer { duration_ms: millis(started.elapsed()), ..answer_of(&reply, secret) });
        Ok(attempt)
    }

    pub(super) async fn message(
        &mut self,
        step: &'static Step,
        parameter: &str,
        cx: &Context,
    ) -> Flow<Option<String>> {
        match term(step, parameter) {
            Some(term) => self.text(term, cx).await.map(Some),
            None => Ok(None),
        }
    }

    async fn debug(&mut self, step: &'static Step, cx: &Context) -> Flow<Attempt> {
        let needed = self.optional_setting(term(step, "verbosity"), cx, |level| count(level, 0)).await?;
        if needed.is_some_and(|needed| needed > self.run.options.verbosity.into()) {
            return Ok(Attempt::of(StepResult::skipped()));
        }
        let message = match term(step, "var") {
            Some(variable) => format!("{} = {}", variable.span.text(), self.text(variable, cx).await?),
            None => self.message(step, "msg", cx).await?.unwrap_or_default(),
        };
        let result =
            StepResult { fields: [("msg".into(), message.as_str().into())].into(), ..StepResult::default() };
        Ok(Attempt { message: Some(message), ..Attempt::of(result) })
    }

    async fn assert(&mut self, step: &'static Step, ending: &Ending, cx: &Context) -> Flow<Attempt> {
        let Some(that) = term(step, "that") else { return Ok(saying(None)) };
        // One by one, so that a condition can guard those after it and the message can quote the one that failed.
        let conditions =
            if let TermKind::List(conditions) = &that.kind { conditions } else { std::slice::from_ref(that) };
        for condition in conditions {
            let value = self.value(condition, cx).await?;
            for item in value::items(&value).unwrap_or_else(|| vec![value.clone()]) {
                match self.compute(&condition.span, cx, |_| truth(&item, &condition.span)).await? {
                    Some(true) => {}
                    None => return Ok(Attempt::unknown()),
                    Some(false) => {
                        let why = self
                            .message(step, "msg", cx)
                            .await?
                            .unwrap_or_else(|| format!("`{}` is false", condition.span.text()));
                        let error = Diagnostic::error("step-failed", why).at(&condition.span);
                        return Ok(Attempt::failed(ending.failure(Cause::Step, error)));
                    }
                }
            }
        }
        let quiet = self.optional_setting(term(step, "quiet"), cx, |quiet| Ok(quiet.is_true())).await?;
        Ok(saying(self.message(step, "success_msg", cx).await?.filter(|_| quiet != Some(true))))
    }

    async fn await_module(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        cx: &Context,
    ) -> Flow<Attempt> {
        let Some(argument) = term(step, "job") else { return Ok(saying(None)) };
        let given = self.value(argument, cx).await?;
        // An `async` step that was skipped, or that a dry run could not tell, left its result instead of a job.
        if Unknown::is(&given) || StepResult::of(&given).is_some_and(|result| result.skipped) {
            return Ok(Attempt { value: given, ..Attempt::default() });
        }
        let not_a_job = || {
            invalid(
                format!("`await` takes the value of an `async` step, not {}", value::describe(&given)),
                &argument.span,
            )
        };
        let job = self.compute(&argument.span, cx, |_| Job::of(&given).ok_or_else(not_a_job)).await?;
        let held = self.await_job(job, &node.span, cx).await?;
        let value = held.get().unwrap_or_default();
        let changed = StepResult::of(&value).is_some_and(|result| result.changed);
        Ok(Attempt { value, changed, doubtful: held.doubtful, ..Attempt::default() })
    }

    async fn add_host(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        ending: &Ending,
        cx: &Context,
    ) -> Flow<Attempt> {
        let Some(arguments) = self.arguments(node, step, &["vars"], cx).await? else {
            return Ok(Attempt::unknown());
        };
        let mut variables = indexmap::IndexMap::new();
        if let Some(given) = term(step, "vars") {
            let map = self.value(given, cx).await?;
            if Unknown::is(&map) {
                return Ok(Attempt::unknown());
            }
            let entries = self
                .compute(&given.span, cx, |_| {
                    entries_of(&map)?.ok_or_else(|| invalid("`vars`: expected a map", &given.span))
                })
                .await?;
            variables
                .extend(entries.into_iter().map(|(name, value)| (name.to_string(), Variable::data(value))));
        }
        let groups = arguments.names("groups").unwrap_or_default();
        let name = arguments.text("name").unwrap_or_default();
        Ok(match self.run.world.edit_inventory(|inventory| inventory.add_host(name, &groups, variables)) {
            Ok(changed) => Attempt::of(StepResult {
                changed,
                fields: [("name".into(), name.into())].into(),
                ..StepResult::default()
            }),
            Err(why) => ending.step_failed(why),
        })
    }
}

/// The entries of a map that is secret as a whole are each secret.
fn entries_of(map: &Value) -> crate::expr::Evaluated<Option<Vec<(Value, Value)>>> {
    Ok(match Secret::of(map) {
        Some(secret) => entries_of(secret.reveal())?
            .map(|all| all.into_iter().map(|(name, item)| (name, Secret::wrap(item))).collect()),
        None => value::entries(&materialise(map)?),
    })
}

fn term(step: &'static Step, parameter: &str) -> Option<&'static Term> {
    step.argument(parameter)?.value.term()
}

fn saying(message: Option<String>) -> Attempt {
    Attempt { message, ..Attempt::of(StepResult::default()) }
}
