//! The controller's side of a simulated run: its lookups, clock and operator, and what it would print.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use indexmap::IndexMap;

use super::clock::unmocked_lookup;
use super::hosts::Hosts;
use super::log::{Entry, Status};
use super::mocks::Answer;
use super::test::Session;
use crate::diag::{Diagnostic, Span};
use crate::expr::jinja::{Found, Query};
use crate::expr::outside::Draw;
use crate::graph::Step;
use crate::run::event::{self, Event, HostStatus, Sink};
use crate::run::{CONTROLLER, Effects, Question, Simulation};
use crate::schema::{self, Transfer};
use crate::transport::Work;
use crate::value::{self, UNMOCKED, Value};

pub struct Controller {
    pub hosts: Rc<Hosts>,
    /// Only the body of a test has one.
    pub session: Option<Rc<Session>>,
    pub output: RefCell<Output>,
}

/// Of one attempt.
#[derive(Default, Clone)]
pub struct Output {
    pub changed: BTreeSet<String>,
    pub failed: BTreeSet<String>,
    pub messages: Vec<String>,
    pub errors: Vec<Diagnostic>,
}

impl Effects for Controller {
    fn simulation(&self) -> Option<&dyn Simulation> {
        Some(self)
    }

    fn draw(&self) -> Draw {
        self.hosts.mocks.clock.now()
    }

    fn look_up(&self, query: Query) -> LocalBoxFuture<'_, Found> {
        let values = match self.hosts.mocks.lookup(&query, &self.hosts.down()) {
            Ok(Answer::None) => return Box::pin(std::future::ready(unmocked_lookup(&query))),
            Ok(Answer::Result(value)) => Ok(value::items(&value).unwrap_or_else(|| vec![value.clone()])),
            Ok(Answer::Failure(why)) => Err(Diagnostic::error(MOCKED_FAILURE, why)),
            Err(error) => {
                self.hosts.violate(error.clone());
                Err(error)
            }
        };
        Box::pin(std::future::ready(Found { values, decrypted: false }))
    }

    /// A missing file is empty if an earlier step would have made it.
    fn upload<'a>(&'a self, path: &'a Path) -> LocalBoxFuture<'a, Result<Work, String>> {
        let writes_here = |entry: &Entry| {
            let origin = entry.request.as_ref().map(|request| &request.origin);
            origin.is_some_and(|it| {
                it.module.transfer == Transfer::Download || it.changes && entry.host == CONTROLLER
            })
        };
        Box::pin(async move {
            let mut work = Work::default();
            if !path.exists() && self.hosts.log.borrow().iter().any(writes_here) {
                work.attach_bytes(vec![]);
                return Ok(work);
            }
            work.attach_path(path).await.map(|()| work)
        })
    }

    /// The files' real times mean nothing on the simulated clock.
    fn last_changed(&self, _: PathBuf) -> LocalBoxFuture<'_, Option<i64>> {
        Box::pin(std::future::ready(None))
    }
}

const MOCKED_FAILURE: &str = "lookup-failed";

impl Simulation for Controller {
    fn perform(
        &self,
        step: &Step,
        span: &Span,
        arguments: &IndexMap<&str, Value>,
    ) -> Result<Value, Diagnostic> {
        let outside =
            || Diagnostic::error("misplaced", format!("`{}` belongs in a `test`", step.module.name));
        self.session.as_ref().ok_or_else(outside)?.perform(&self.hosts, step, span, arguments)
    }

    fn answer(&self, question: &Question) -> Result<String, String> {
        let (pause, hosts) = (schema::module("pause").ok_or("there is no `pause`")?, &self.hosts);
        let arguments = || Value::from_pairs([("prompt", question.text.as_str())]);
        match hosts.mocks.module(pause, CONTROLLER, &arguments, &hosts.down()) {
            Ok(Answer::Result(fields)) => {
                Ok(fields.get("user_input").and_then(|it| it.as_str()).unwrap_or("yes").into())
            }
            Ok(Answer::Failure(why)) => Err(why),
            Ok(Answer::None) => Ok("yes".into()),
            Err(error) => {
                hosts.violate(error);
                Err(String::new())
            }
        }
    }

    fn note_mistake(&self, host: &str, error: &Diagnostic) {
        let mut error = error.clone();
        if error.code == UNMOCKED {
            error.message = format!("it stopped on {host}: {error}");
        } else if self.hosts.is_explored() && error.code != MOCKED_FAILURE {
            (error.code, error.message) =
                ("expression-failed", format!("an expression fails on {host}: {error}"));
        } else {
            return;
        }
        self.hosts.violate(error);
    }
}

impl Sink for Controller {
    fn emit(&self, event: Event) {
        let output = &mut *self.output.borrow_mut();
        match event {
            Event::StepFinished { step, status, message, .. } => {
                let is_local =
                    matches!(step.module, Some("assert" | "fail" | "pause" | "wait_for_connection"));
                match status {
                    event::Status::Changed => _ = output.changed.insert(step.host.clone()),
                    event::Status::Failed | event::Status::Ignored if is_local => self.hosts.record(Entry {
                        status: if status == event::Status::Failed {
                            Status::Failed
                        } else {
                            Status::Ignored
                        },
                        span: Some(step.location.clone()),
                        note: message.unwrap_or_default(),
                        ..Entry::event(&step.host, &step.label)
                    }),
                    _ if matches!(step.module, Some("debug" | "summary" | "end")) => {
                        output.messages.extend(message);
                    }
                    _ => {}
                }
            }
            Event::Rescuing { host, .. } => {
                self.hosts.record(Entry::event(&host, "`rescue` takes the failure"));
            }
            Event::Failure { error, .. } => output.errors.push(error),
            Event::HostFinished { host, status: HostStatus::Failed | HostStatus::Unreachable } => {
                _ = output.failed.insert(host);
            }
            _ => {}
        }
    }

    fn shows_results(&self) -> bool {
        false
    }
}
