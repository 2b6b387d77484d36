//! The controller's side of a step that calls an Ansible module.

use std::rc::Rc;
use std::sync::Arc;

use rollplay_agent::ansible::{PROBE, Python};
use rollplay_agent::protocol::{Fields, Outcome, Reply, Request};
use serde_json::Value as Json;

use super::agent_lane::AgentLane;
use super::prepared::Prepared;
use super::transfer::Payload;
use crate::ansible::is_credential;
use crate::graph::{Node, Step};
use crate::run::bridge::Packed;
use crate::run::halt::Flow;
use crate::run::route::{Destination, python};
use crate::run::walk::{Context, Walker};
use crate::transport::{Work, outcome_of};
use crate::value::{self, Secret, Value};

impl Walker {
    /// `None` under a simulation, too.
    pub(super) fn packed(&self, step: &Step) -> Option<Arc<Packed>> {
        self.run.options.bridge.modules.get(step.custom.as_ref()?.ansible.as_ref()?).cloned()
    }

    pub(super) async fn ansible_payload(
        &mut self,
        node: &'static Node,
        step: &Step,
        destination: &Destination,
        cx: &Context,
    ) -> Flow<Payload> {
        let Some(packed) = self.packed(step) else { return Ok(Payload::None) };
        Ok(Payload::Ansible(packed, self.python(node, destination, cx).await?))
    }

    async fn python(&mut self, node: &'static Node, destination: &Destination, cx: &Context) -> Flow<Python> {
        let run = Rc::clone(&self.run);
        let view = run.world.view(&destination.host);
        self.compute(&node.span, cx, |_| python(&view, destination, &run.options)).await
    }

    /// Whether [`Self::missing_python`] has yet to ask this host.
    pub(super) fn awaits_probe(&self, destination: &Destination) -> bool {
        !destination.controller && self.run.unprobed.borrow().contains_key(&destination.host)
    }

    /// Why this change must not be a host's first: a later step needs Python, and the host has none.
    pub(super) async fn missing_python(
        &mut self,
        call: &Prepared,
        agent_lane: &AgentLane,
        cx: &Context,
    ) -> Flow<Option<String>> {
        if call.only_reads() || !self.awaits_probe(&call.destination) {
            return Ok(None);
        }
        let wanted = self.python(call.node, &call.destination, cx).await?;
        let request = Request {
            lane: self.run.next_number(),
            module: PROBE.into(),
            args: super::prepared::to_fields(&wanted),
            readonly: true,
            ..Request::default()
        };
        let (host, outcome) = (
            &call.destination.host,
            outcome_of(agent_lane.link.send(Work { request, ..Work::default() })).await,
        );
        // The step itself will meet a lost connection.
        if let Ok(Outcome::Finished(Reply { failure: Some(why), .. })) = outcome {
            if self.run.unprobed.borrow().get(host) == Some(&true) {
                return Ok(Some(format!("not run, as this playbook calls Ansible modules: {why}")));
            }
            self.run.warn(host, format!("a later step may fail: {why}"));
        }
        self.run.unprobed.borrow_mut().remove(host);
        Ok(None)
    }

    /// As under Ansible, they belong to the step's own host, wherever it ran.
    pub(super) fn add_ansible_facts(&self, facts: &Value) {
        let is_secret = Secret::of(facts).is_some();
        for (name, fact) in value::entries(Secret::opened(facts)).unwrap_or_default() {
            let (name, fact) = (name.to_string(), if is_secret { Secret::wrap(fact) } else { fact });
            // A host must not choose how it is reached, which the `ansible_` variables say.
            let bare = name.strip_prefix("ansible_");
            if bare.is_none() {
                self.run.world.assign(self.host(), &name, fact.clone());
            }
            self.run.world.add_fact(self.host(), bare.unwrap_or(&name).into(), fact);
        }
    }
}

/// Has the output mask each password among the arguments, declared or not, at any depth.
pub(super) fn mask_credentials(arguments: &Fields) {
    for (name, given) in arguments {
        match given {
            Json::String(text) if is_credential(name) => _ = Secret::admit(text.as_str().into()),
            Json::Object(inner) => mask_credentials(inner),
            Json::Array(items) => items.iter().filter_map(Json::as_object).for_each(mask_credentials),
            _ => {}
        }
    }
}

/// What a module warns of, deprecations included.
pub(super) fn warnings(result: &Fields) -> impl Iterator<Item = &str> {
    let notes =
        ["warnings", "deprecations"].into_iter().filter_map(|name| result.get(name)?.as_array()).flatten();
    notes.filter_map(|note| note.as_str().or(note["msg"].as_str()))
}
