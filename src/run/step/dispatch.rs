//! Sends a module call to its agent: ahead of earlier answers where it can, and otherwise in turn.

use std::sync::Arc;

use rollplay_agent::protocol::Request;
use tokio::time::Instant;

use super::Ending;
use super::arguments::Arguments;
use super::flight::{Flight, Shape};
use super::pipeline::Line;
use super::transfer::Cargo;
use crate::diag::{Diagnostic, Span};
use crate::expr::Ref;
use crate::graph::{Node, Step};
use crate::run::event::Status;
use crate::run::halt::{Cause, Flow};
use crate::run::route::{Destination, route};
use crate::run::shared::millis;
use crate::run::walk::{Attempt, Context, Held, Walker};
use crate::run::world::CONTROLLER;
use crate::schema::{self, Transfer, Type};
use crate::syntax::Keyword;
use crate::transport::{ConnectError, Machine, Work};

/// A call that is ready to be sent, as often as it takes.
struct Prepared {
    node: &'static Node,
    step: &'static Step,
    arguments: Arguments,
    cargo: Cargo,
    destination: Destination,
}

impl Walker {
    pub(super) async fn host_module(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        cx: &Context,
    ) -> Flow<Held> {
        let destination = self.destination(cx);
        let ahead = self.can_send_ahead(node, step, cx);
        // A step on the controller's own machine may be writing the file that this one uploads.
        let reads_local_files =
            step.module.transfer != Transfer::None && self.pipeline.line().is_some_and(|line| line.is_local);
        if !ahead
            || reads_local_files
            || self.pipeline.line().is_some_and(|line| line.destination != destination)
        {
            self.settle().await?;
        }
        let unsent: &[&str] = if step.module.transfer == Transfer::Render { &["vars"] } else { &[] };
        let Some(mut arguments) = self.arguments(node, step, unsent, cx).await? else {
            return Ok(self.pass_over(node, cx, Status::Unknown));
        };
        let Some(cargo) = self.cargo(node, step, &mut arguments, &destination, cx).await? else {
            return Ok(self.pass_over(node, cx, Status::Unknown));
        };
        let runs_user_code =
            step.module.params.iter().any(|field| matches!(field.kind, Type::CommandLine | Type::Script));
        arguments.secret |= cx.secret || cx.env_is_secret && runs_user_code;
        let call = Prepared { node, step, arguments, cargo, destination };
        let ending = self.ending(node, cx).await?;
        if ahead {
            return self.send_ahead(&call, ending, cx).await;
        }
        self.heed_interrupt(cx).await?;
        let started = self.begin(&ending, node, cx);
        let attempt = self
            .attempts(node, &ending, cx, async |walker, cx| walker.send_and_wait(&call, &ending, cx).await)
            .await;
        ending.close_or_abandon(&self.run, attempt, started)
    }

    /// Only if the agent can tell by itself whether the host's next step may run.
    fn can_send_ahead(&self, node: &Node, step: &Step, cx: &Context) -> bool {
        let modifiers = &node.modifiers;
        let result = modifiers.result.map(Ref::Slot);
        let judges_result = modifiers
            .changed_when
            .as_ref()
            .is_some_and(|term| result.is_some_and(|slot| term.reads().contains(&slot)));
        let judged = judges_result
            || modifiers.failed_when.is_some()
            || modifiers.retry.is_some()
            || modifiers.timeout.is_some();
        !(judged
            || cx.deadline.is_some()
            || self.run.options.dry
            || step.module.transfer == Transfer::Download)
    }

    async fn send_ahead(&mut self, call: &Prepared, ending: Ending, cx: &Context) -> Flow<Held> {
        let changed = match &call.node.modifiers.changed_when {
            Some(condition) => self.condition(condition, cx).await?,
            None => None,
        };
        let work = call.cargo.work().await;
        self.make_room().await?;
        self.heed_interrupt(cx).await?;
        let (line, work, started) = match (self.pipeline.line().cloned(), work) {
            (Some(line), Ok(work)) => (line, work, None),
            (_, work) => {
                self.settle().await?;
                let started = self.begin(&ending, call.node, cx);
                match self.board(call, work, &ending, cx).await {
                    Ok(Ok((line, work))) => (line, work, Some(started)),
                    Ok(Err(attempt)) => return ending.close(&self.run, attempt, started),
                    Err(halt) => return ending.close_or_abandon(&self.run, Err(halt), started),
                }
            }
        };
        let flight = self.launch(call, &line, work, ending.ignores_errors, cx);
        let held = Held::promised(&ending.promise);
        self.pipeline.push(line, flight, ending, changed, started);
        Ok(held)
    }

    async fn send_and_wait(&mut self, call: &Prepared, ending: &Ending, cx: &Context) -> Flow<Attempt> {
        let mut attempt = match self.board(call, call.cargo.work().await, ending, cx).await? {
            Ok((line, work)) => {
                self.launch(call, &line, work, true, cx).land(&self.run, &line, ending).await?
            }
            Err(attempt) => attempt,
        };
        if self.run.options.dry {
            let reads = call.node.modifiers.has(Keyword::Readonly) || only_reads(call);
            self.run.unmade.borrow_mut().weigh(
                &call.destination.host,
                call.step.module,
                &call.arguments,
                reads,
                &mut attempt,
            );
        }
        Ok(attempt)
    }

    /// Opens a line for the work, or gives the attempt that failed for lack of one.
    async fn board(
        &mut self,
        call: &Prepared,
        work: Result<Work, String>,
        ending: &Ending,
        cx: &Context,
    ) -> Flow<Result<(Line, Work), Attempt>> {
        let work = match work {
            Ok(work) => work,
            Err(why) => {
                return Ok(Err(Attempt {
                    doubtful: self.run.unmade.borrow().any(),
                    ..ending.step_failed(why)
                }));
            }
        };
        Ok(match self.open_line(&call.destination, &call.node.span, cx).await? {
            Ok(line) => match cx.deadline.filter(|deadline| deadline.passed()) {
                Some(deadline) => Err(ending.step_failed(deadline.complaint())),
                None => Ok((line, work)),
            },
            Err((cause, error)) => Err(Attempt::failed(ending.failure(cause, error))),
        })
    }

    pub(super) fn destination(&self, cx: &Context) -> Destination {
        let host = Arc::clone(cx.target.as_ref().unwrap_or(self.host()));
        let controller = &*host == CONTROLLER && (cx.target.is_some() || self.seat.is_none());
        Destination { host, controller, run_as: cx.run_as.clone() }
    }

    pub(super) async fn open_line(
        &mut self,
        destination: &Destination,
        span: &'static Span,
        cx: &Context,
    ) -> Flow<Result<Line, (Cause, Diagnostic)>> {
        let run = std::rc::Rc::clone(&self.run);
        let view = run.world.view(&destination.host);
        let route = self.compute(span, cx, |_| route(&view, destination, &run.options)).await?;
        // Losing another host is an ordinary failure of the step.
        let when_lost = if destination.host == *self.host() { Cause::Unreachable } else { Cause::Step };
        let connected = tokio::select! {
            biased;
            () = run.interrupt.request(), if !cx.cleanup => return Err(crate::run::halt::Halt::Interrupted),
            connected = run.transport.connect(&route) => connected,
        };
        Ok(match connected {
            Ok(link) => {
                let is_local = route.machine == Machine::Controller;
                Ok(Line {
                    link,
                    lane: run.next_number(),
                    destination: destination.clone(),
                    is_local,
                    when_lost,
                })
            }
            Err(ConnectError::Become(why) | ConnectError::WrongPassword(why)) => {
                Err((Cause::Step, Diagnostic::error("become", why)))
            }
            Err(ConnectError::Unreachable(why)) => Err((
                when_lost,
                Diagnostic::error("unreachable", format!("{} is unreachable: {why}", destination.host)),
            )),
        })
    }

    fn launch(
        &self,
        call: &Prepared,
        line: &Line,
        mut work: Work,
        tolerate_failure: bool,
        cx: &Context,
    ) -> Flight {
        let (options, secret) = (&self.run.options, call.arguments.secret);
        let readonly = call.node.modifiers.has(Keyword::Readonly);
        work.request = Request {
            lane: line.lane,
            module: call.step.module.name.into(),
            args: call.arguments.fields.clone(),
            env: cx.env.iter().map(|(name, value)| (name.clone(), value.clone())).collect(),
            dry: options.dry && !readonly,
            readonly,
            diff: options.diff && !secret,
            stream: options.verbosity > 0 && !secret,
            tolerate_failure,
            timeout_ms: cx
                .deadline
                .map(|deadline| millis(deadline.at.saturating_duration_since(Instant::now())) + 1),
            ..work.request
        };
        let shape = Shape {
            module: call.step.module,
            secret,
            predicted: work.request.dry,
            fetched_to: work.download.clone(),
        };
        Flight { ticket: line.link.send(work), shape, deadline: cx.deadline, cleanup: cx.cleanup }
    }
}

fn only_reads(call: &Prepared) -> bool {
    let module = call.step.module;
    schema::only_reads(module, module.params.first().and_then(|first| call.arguments.text(first.name)))
}
