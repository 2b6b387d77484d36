//! The modules that run on the controller. Their schemas are in `schema::controller`.

use super::Completion;
use crate::diag::Diagnostic;
use crate::expr::{Term, TermKind, invalid, truth};
use crate::graph::{Node, Step, count};
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::walk::{Attempt, Context, Walker};
use crate::value::{self, Job, StepResult, Unknown};

/// One attempt at such a module.
#[derive(Clone, Copy)]
pub struct ControllerCall<'a> {
    pub node: &'static Node,
    pub step: &'static Step,
    pub completion: &'a Completion,
    pub cx: &'a Context,
}

impl Walker {
    pub(super) async fn controller_module(
        &mut self,
        call @ ControllerCall { node, step, completion, cx }: ControllerCall<'_>,
    ) -> Flow<Attempt> {
        let attempt = match step.module.name {
            "add_host" => self.add_host(call).await,
            "assert" => self.assert(step, completion, cx).await,
            "await" => self.await_module(node, step, cx).await,
            "debug" => self.debug(step, cx).await,
            "declare" | "explore" | "playbook" => Box::pin(self.test_step(call)).await,
            "group_by" => self.group_by(call).await,
            "include_vars" => Box::pin(self.include_vars(call)).await,
            "set_fact" => self.set_fact(call).await,
            "reset_connection" => {
                self.run.world.log_in_again(&self.destination(cx).host);
                Ok(with_message(None))
            }
            "pause" | "wait_for_connection" => Box::pin(self.journaled_wait(call)).await,
            "fail" => self
                .message(step, "msg", cx)
                .await
                .map(|why| completion.step_failed(why.unwrap_or("failed as the playbook asked".into()))),
            _ => self.message(step, "msg", cx).await.map(with_message),
        };
        match attempt {
            Err(halt) if cx.is_unpredictable(&halt) => Ok(Attempt::unknown()),
            // A failure that was only passed on, such as a timeout or a job's, can be retried and ignored here.
            Err(Halt::Failed(failure)) if failure.cause == Cause::Step => Ok(Attempt::failed(*failure)),
            attempt => attempt,
        }
    }

    /// The other modules here only compute, so a resume simply runs them again.
    async fn journaled_wait(
        &mut self,
        call @ ControllerCall { node, step, completion, cx }: ControllerCall<'_>,
    ) -> Flow<Attempt> {
        let is_pause = step.module.name == "pause";
        let asks = is_pause && ["seconds", "minutes"].iter().all(|length| step.argument(length).is_none());
        let wait = async |walker: &mut Self| {
            if is_pause { walker.pause(call).await } else { walker.wait_for_connection(call).await }
        };
        self.journaled((node, step.module), asks, completion, cx, wait).await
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
            Some(variable) => match self.text(variable, cx).await {
                // Ansible shows that it is missing, and goes on.
                Err(Halt::Failed(failure))
                    if failure.error.code == value::MISSING && step.caller_scope.is_ansible =>
                {
                    format!("{} is undefined", variable.span.text())
                }
                text => format!("{} = {}", variable.span.text(), text?),
            },
            None => self.message(step, "msg", cx).await?.unwrap_or_default(),
        };
        let shown = Attempt::giving(false, [("msg", message.as_str().into())]);
        Ok(Attempt { message: Some(message), ..shown })
    }

    async fn assert(&mut self, step: &'static Step, completion: &Completion, cx: &Context) -> Flow<Attempt> {
        let Some(that) = term(step, "that") else { return Ok(with_message(None)) };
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
                        return Ok(Attempt::failed(completion.failure(Cause::Step, error)));
                    }
                }
            }
        }
        let quiet = self.optional_setting(term(step, "quiet"), cx, |quiet| Ok(quiet.is_true())).await?;
        Ok(with_message(self.message(step, "success_msg", cx).await?.filter(|_| quiet != Some(true))))
    }

    async fn await_module(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        cx: &Context,
    ) -> Flow<Attempt> {
        let Some(argument) = term(step, "job") else { return Ok(with_message(None)) };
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
        let slot_value = self.await_job(job, &node.span, cx).await?;
        let value = slot_value.get().unwrap_or_default();
        let changed = StepResult::of(&value).is_some_and(|result| result.changed);
        Ok(Attempt { value, changed, doubtful: slot_value.doubtful, ..Attempt::default() })
    }
}

pub(super) fn term(step: &'static Step, parameter: &str) -> Option<&'static Term> {
    step.argument(parameter)?.value.term()
}

fn with_message(message: Option<String>) -> Attempt {
    Attempt { message, ..Attempt::of(StepResult::default()) }
}
