//! Gathers a host's facts the first time that something reads them.

use std::rc::Rc;
use std::sync::Arc;

use rollplay_agent::modules::SLOW_FACTS;
use rollplay_agent::protocol::{Fields, Outcome, Reply, Request};
use serde_json::Value as Json;

use crate::diag::{Diagnostic, Span};
use crate::journal::Kind;
use crate::run::halt::{Cause, Flow};
use crate::run::route::{Destination, RunAs};
use crate::run::walk::{Context, SlotValue, Walker};
use crate::run::world::GATHERER;
use crate::schema::{self, Module};
use crate::transport::{Work, outcome_of};
use crate::value::{self, StepResult, Value};

/// How often one host's facts have been gathered so far.
pub type Gathering = usize;

pub(super) fn outdates_facts(module: &Module) -> bool {
    [GATHERER, "local_facts", "hostname", "timezone", "reboot"].contains(&module.name)
}

impl Walker {
    /// Lets `host.facts` follow a step that has been sent. One that adds a fact is never sent ahead.
    pub(super) fn revise_facts(&self, module: &Module, slot_value: Option<&SlotValue>, cx: &Context) {
        let (world, host) = (&self.run.world, cx.target.as_ref().unwrap_or(self.host()));
        // The next read gathers them again, once this step has ended.
        if outdates_facts(module) {
            world.forget_facts(host);
        }
        let value =
            slot_value.filter(|_| schema::adds_a_fact(module)).and_then(SlotValue::get).unwrap_or_default();
        let Some(StepResult { fields, failed: false, .. }) = StepResult::of(&value) else { return };
        if module.is_ansible {
            return fields.get("ansible_facts").into_iter().for_each(|facts| self.add_ansible_facts(facts));
        }
        for (name, fact) in fields {
            match (name.as_str(), fields.get("database").and_then(|it| it.as_str())) {
                ("packages" | "services" | "ansible_local", _) => {
                    world.add_fact(host, name.clone(), fact.clone());
                }
                ("entries", Some(database)) => {
                    world.add_fact(host, format!("getent_{database}"), fact.clone());
                }
                _ => {}
            }
        }
    }

    /// Supplies the facts that an evaluation was blocked on.
    pub async fn gather_facts(&mut self, host: &Arc<str>, span: &'static Span, cx: &Context) -> Flow<()> {
        let world = Arc::clone(&self.run.world);
        self.settle().await?;
        let turn = Rc::clone(self.run.gathering.borrow_mut().entry(Arc::clone(host)).or_default());
        let mut times = turn.lock().await;
        if world.has_facts(host) {
            return Ok(());
        }
        let quick = || Fields::from_iter([("slow".into(), false.into())]);
        let key = (host.to_string(), format!("#facts{}", *times + 1));
        // The first facts serve the whole run, so they do not start again with the step or block that needed them.
        let scope = if *times == 0 { Rc::default() } else { Rc::clone(&cx.scope) };
        let facts = match self.run.journal.visit(&key, &scope).map(|logged| logged.entry.kind) {
            // Format 1 left the environment out.
            Some(Kind::Facts { mut facts }) if facts.get("env").is_some_and(Json::is_null) => {
                let now = self.ask_for_facts(host, quick(), span, cx).await?.fields;
                facts.extend(now.into_iter().filter(|(name, _)| name == "env"));
                facts
            }
            Some(Kind::Facts { facts }) => facts,
            _ => {
                self.may_go_on(cx).await?;
                let facts = self.ask_for_facts(host, quick(), span, cx).await?.fields;
                self.run.journal.enter(key, Kind::Facts { facts: facts.clone() }, &scope);
                facts
            }
        };
        *times += 1;
        world.store_facts(host, &value::from_json(&facts.into()));
        // A mock gives all its facts at once.
        if self.run.effects.simulation().is_some() {
            world.store_slow_facts(host, Value::UNDEFINED);
        }
        Ok(())
    }

    pub async fn gather_slow_facts(
        &mut self,
        host: &Arc<str>,
        span: &'static Span,
        cx: &Context,
    ) -> Flow<()> {
        let world = Arc::clone(&self.run.world);
        self.gather_facts(host, span, cx).await?;
        let turn = Rc::clone(self.run.gathering.borrow_mut().entry(Arc::clone(host)).or_default());
        let times = turn.lock().await;
        if world.has_slow_facts(host) {
            return Ok(());
        }
        let key = (host.to_string(), format!("#slow-facts{times}"));
        let scope = if *times == 1 { Rc::default() } else { Rc::clone(&cx.scope) };
        let facts = if let Some(Kind::Facts { facts }) =
            self.run.journal.visit(&key, &scope).map(|it| it.entry.kind)
        {
            facts
        } else {
            self.may_go_on(cx).await?;
            let python = world.view(host).variable("ansible_python_interpreter").ok().flatten();
            let args =
                python.and_then(|it| Some(("python".into(), it.as_str()?.into()))).into_iter().collect();
            let mut facts = self.ask_for_facts(host, args, span, cx).await?.fields;
            facts.retain(|name, _| SLOW_FACTS.contains(&name.as_str()));
            self.run.journal.enter(key, Kind::Facts { facts: facts.clone() }, &scope);
            facts
        };
        world.store_slow_facts(host, value::from_json(&facts.into()));
        Ok(())
    }

    async fn ask_for_facts(
        &mut self,
        host: &Arc<str>,
        args: Fields,
        span: &'static Span,
        cx: &Context,
    ) -> Flow<Reply> {
        // The host's own steps will most likely use the agent of the current user next.
        let destination = if host == self.host() {
            // Ansible's are gathered as the play's user, whichever task reads them first.
            let play = self
                .participant
                .as_ref()
                .and_then(|participant| participant.play_context())
                .filter(|play_context| play_context.ansible.is_some());
            self.destination(&Context { target: None, ..play.unwrap_or(cx).clone() })
        } else {
            Destination::plain(host, RunAs::Login)
        };
        let agent_lane = match self.open_lane(&destination, span, cx).await? {
            Ok(agent_lane) => agent_lane,
            Err((cause, error)) => return self.fail(cause, error, span, cx).await,
        };
        let request = Request {
            lane: agent_lane.lane,
            module: GATHERER.into(),
            args,
            readonly: true,
            ..Request::default()
        };
        let module = self.run.effects.simulation().and_then(|_| schema::module(GATHERER));
        let origin = module.map(|module| self.origin_of_read(module, span).into());
        let (cause, why) =
            match outcome_of(agent_lane.link.send(Work { request, origin, ..Work::default() })).await {
                Ok(Outcome::Finished(Reply { failure: Some(why), .. })) => (Cause::Step, why),
                Ok(Outcome::Finished(reply)) => return Ok(reply),
                Ok(_) => (Cause::Step, "the agent gave no answer".into()),
                Err(why) => (agent_lane.when_lost, why),
            };
        let message = format!("cannot gather the facts of {}: {why}", destination.host);
        self.fail(cause, Diagnostic::error("facts", message), span, cx).await
    }
}
