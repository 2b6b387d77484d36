//! How a run ended, as a test sees it.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::controller::Output;
use super::hosts::Hosts;
use super::results;
use crate::value::{Blocked, Lazy, LazyMap, Value};

/// `since` is the place in the log where the attempt began.
pub fn outcome(hosts: &Hosts, exit_code: u8, output: &Output, since: usize, start: &str) -> Value {
    let known: Vec<_> = hosts.services.borrow().keys().map(ToString::to_string).collect();
    let mut steps: IndexMap<_, _> = known.iter().map(|host| (host.clone(), Vec::new())).collect();
    for entry in hosts.log.borrow().iter().skip(since) {
        steps
            .entry(entry.host.clone())
            .or_default()
            .extend(entry.request.clone().map(|it| (it, entry.status.word())));
    }
    let state = hosts.mocks.state.save();
    let state = known.iter().map(|host| {
        let own = state.get(host.as_str()).into_iter().flat_map(|own| own.iter());
        (host.as_str(), Value::from_pairs(own.map(|(name, value)| (name.as_str(), value.clone()))))
    });
    let listed = |hosts: &BTreeSet<String>| hosts.iter().map(String::as_str).collect::<Value>();
    let errors: Vec<_> = output.errors.iter().map(ToString::to_string).collect();
    Value::from_pairs([
        ("exit_code", exit_code.into()),
        ("changed", listed(&output.changed)),
        ("failed", listed(&output.failed)),
        ("down", hosts.down()),
        ("steps", Lazy::value(Steps(steps))),
        ("state", Value::from_pairs(state)),
        ("output", output.messages.join("\n").into()),
        ("error", errors.join("\n").into()),
        ("start", start.into()),
    ])
}

/// Few of an exploration's runs are asked for their steps.
struct Steps(IndexMap<String, Vec<(super::log::Request, &'static str)>>);

impl LazyMap for Steps {
    fn keys(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    fn get(&self, host: &str) -> Result<Option<Value>, Blocked> {
        let step = |(request, status): &(super::log::Request, &str)| {
            Value::from_pairs([
                ("label", request.origin.label.as_str().into()),
                ("module", request.origin.module.name.into()),
                ("args", results::arguments(request)),
                ("status", Value::from(*status)),
            ])
        };
        Ok(self.0.get(host).map(|steps| steps.iter().map(step).collect()))
    }
}
