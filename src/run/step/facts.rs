//! Gathers a host's facts the first time that something reads them.

use std::rc::Rc;
use std::sync::Arc;

use rollplay_agent::protocol::{Outcome, Request};

use crate::diag::{Diagnostic, Span};
use crate::journal::Kind;
use crate::run::halt::{Cause, Flow};
use crate::run::resume::answer_of;
use crate::run::route::{Destination, RunAs};
use crate::run::walk::{Context, Held, Walker};
use crate::schema::{self, Module};
use crate::transport::{Work, outcome_of};
use crate::value::{self, StepResult};

impl Walker {
    /// Lets `host.facts` follow a step that has been sent. One that adds a fact is never sent ahead.
    pub(super) fn revise_facts(&self, module: &Module, held: Option<&Held>, cx: &Context) {
        let (world, host) = (&self.run.world, cx.target.as_ref().unwrap_or(self.host()));
        // The next read gathers them again, once this step has ended.
        if ["setup", "local_facts", "hostname", "timezone", "reboot"].contains(&module.name) {
            world.forget_facts(host);
        }
        let value = held.filter(|_| schema::adds_a_fact(module)).and_then(Held::get).unwrap_or_default();
        let Some(StepResult { fields, failed: false, .. }) = StepResult::of(&value) else { return };
        for (name, fact) in fields {
            match (name.as_str(), fields.get("database").and_then(|it| it.as_str())) {
                ("packages" | "services", _) => world.add_fact(host, name.clone(), fact.clone()),
                ("entries", Some(database)) => {
                    world.add_fact(host, format!("getent_{database}"), fact.clone());
                }
                _ => {}
            }
        }
    }

    pub async fn gather_facts(&mut self, host: &Arc<str>, span: &'static Span, cx: &Context) -> Flow<()> {
        self.settle().await?;
        let turn = Rc::clone(self.run.gathering.borrow_mut().entry(Arc::clone(host)).or_default());
        let mut times = turn.lock().await;
        if self.run.world.facts(host).is_some() {
            return Ok(());
        }
        let key = (host.to_string(), format!("#facts{}", *times + 1));
        if let Some(Kind::Facts { facts }) =
            self.run.ledger.visit(&key, &cx.scope).map(|logged| logged.entry.kind)
        {
            *times += 1;
            self.run.world.store_facts(host, &value::from_json(&facts.into()));
            return Ok(());
        }
        self.may_go_on(cx).await?;
        // The host's own steps will most likely use the agent of the current user next.
        let destination = if host == self.host() {
            self.destination(&Context { target: None, ..cx.clone() })
        } else {
            Destination { host: Arc::clone(host), controller: false, run_as: RunAs::Login }
        };
        let line = match self.open_line(&destination, span, cx).await? {
            Ok(line) => line,
            Err((cause, error)) => return self.fail(cause, error, span, cx).await,
        };
        let request =
            Request { lane: line.lane, module: "setup".into(), readonly: true, ..Request::default() };
        let (cause, why) = match outcome_of(line.link.send(Work { request, ..Work::default() })).await {
            Ok(Outcome::Finished(reply)) => {
                let answer = answer_of(&reply, false);
                let Some(why) = reply.failure else {
                    *times += 1;
                    if !answer.withheld {
                        self.run.ledger.enter(key, Kind::Facts { facts: answer.fields }, &cx.scope);
                    }
                    self.run.world.store_facts(host, &value::from_json(&reply.fields.into()));
                    return Ok(());
                };
                (Cause::Step, why)
            }
            Err(why) => (line.when_lost, why),
            Ok(_) => (Cause::Step, "the agent gave no answer".into()),
        };
        self.fail(
            cause,
            Diagnostic::error("facts", format!("cannot gather the facts of {host}: {why}")),
            span,
            cx,
        )
        .await
    }
}
