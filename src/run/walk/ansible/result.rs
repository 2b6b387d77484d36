//! A task's result in Ansible's shape, and the variables that it gives.

use std::sync::Arc;

use crate::graph::{Node, NodeKind};
use crate::run::halt::{Failure, Flow, Halt};
use crate::run::walk::{Attempt, Context, SlotValue, Walker};
use crate::run::world::GATHERER;
use crate::value::{self, Secret, StepResult, Unknown, Value};

/// `None` if the task came to no result.
pub(super) fn of(flow: &Flow<SlotValue>) -> Option<Value> {
    match flow {
        Ok(slot_value) => slot_value.get(),
        Err(Halt::Failed(failure)) => Some(failure.result.clone().into()),
        Err(_) => None,
    }
}

pub(super) fn with_fields<'a>(value: &Value, more: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let Some(mut result) = StepResult::of(value).cloned() else { return value.clone() };
    result.fields.extend(more.into_iter().map(|(name, field)| (name.to_owned(), field)));
    result.into()
}

pub(super) fn shaped(node: &Node, value: &Value, cx: &Context) -> Value {
    let is_predicted = cx.ansible.as_ref().is_some_and(|ansible| ansible.check_mode == Some(true));
    let mut result = match StepResult::of(value) {
        Some(result) if !result.is_sparse => StepResult { is_sparse: true, ..result.clone() },
        None if is_predicted && Unknown::is(value) => StepResult { is_sparse: true, ..StepResult::skipped() },
        _ => return value.clone(),
    };
    let fields = &mut result.fields;
    let own = || fields.iter().map(|(name, field)| (name.as_str(), field.clone()));
    let added = match &node.kind {
        _ if result.skipped => vec![("skip_reason".to_owned(), "Conditional result was False".into())],
        NodeKind::Step(step) if step.custom.is_none() && !result.withheld => match step.module.name {
            "stat" if !result.failed => vec![("stat".into(), Value::from_pairs(own()))],
            GATHERER => {
                let facts = Value::from_pairs(own().map(|(name, fact)| (format!("ansible_{name}"), fact)));
                vec![("ansible_facts".into(), facts)]
            }
            "await" => vec![("started".into(), true.into()), ("finished".into(), true.into())],
            "package_facts" | "service_facts" => vec![("ansible_facts".into(), Value::from_pairs(own()))],
            "getent" => {
                let name = fields.get("database").map(|database| format!("getent_{database}"));
                vec![("ansible_facts".into(), Value::from_pairs(name.zip(fields.get("entries").cloned())))]
            }
            "uri" => {
                let headers = fields.get("headers").and_then(value::entries).unwrap_or_default();
                let headers = headers.into_iter().map(|(name, header)| (name.to_string(), header));
                headers.filter(|(name, _)| !fields.contains_key(name)).collect()
            }
            "user" if let Some(groups) = fields.get("groups").and_then(value::items) => {
                vec![(
                    "groups".into(),
                    groups.iter().map(Value::to_string).collect::<Vec<_>>().join(",").into(),
                )]
            }
            _ => vec![],
        },
        _ => vec![],
    };
    fields.extend(added);
    result.into()
}

impl Attempt {
    pub(in crate::run::walk) fn add_field(&mut self, name: &str, field: Value) {
        self.value = with_fields(&self.value, [(name, field)]);
    }

    pub(in crate::run::walk) fn add_ansible_fields(&mut self, attempts: Option<usize>) {
        if let Some(attempts) = attempts {
            self.add_field("attempts", attempts.into());
        }
        if !self.diffs.is_empty() {
            let sides = |diff: &rollplay_agent::protocol::Diff| {
                Value::from_pairs([("before", diff.before.as_str()), ("after", diff.after.as_str())])
            };
            self.add_field("diff", self.diffs.iter().map(sides).collect());
        }
    }
}

impl Walker {
    pub(super) fn register(&self, node: &Node, host: &Arc<str>, value: &Value, cx: &Context) {
        if let Some(name) = node.modifiers.register() {
            self.run.world.assign(host, name, shaped(node, value, cx));
        }
    }

    /// For `until`, `changed_when` and `failed_when`.
    pub(in crate::run::walk) fn register_attempt(&self, node: &Node, attempt: &Attempt, cx: &Context) {
        self.register(node, self.host(), &attempt.value, cx);
    }

    /// For `rescue`.
    pub(in crate::run::walk) fn register_failure(&self, failure: &Failure, cx: &Context) {
        if cx.ansible.is_some() {
            let world = &self.run.world;
            world.assign(
                self.host(),
                "ansible_failed_task",
                Value::from_pairs([("name", failure.step.as_str())]),
            );
            let result = StepResult { is_sparse: true, ..failure.result.clone() };
            world.assign(self.host(), "ansible_failed_result", result.into());
        }
    }

    /// What a `set` or a `set_fact` came to, in each pass if it has a loop.
    pub(in crate::run) fn store_facts(&self, node: &Node, host: &Arc<str>, value: &Value) {
        let sets = match &node.kind {
            NodeKind::Step(step) => step.custom.is_none() && step.module.name == "set_fact",
            kind => matches!(kind, NodeKind::Set(..)),
        };
        let Some(result) = StepResult::of(value).filter(|result| sets && !result.failed) else { return };
        for pass in result.fields.get("results").and_then(value::items).unwrap_or_default() {
            self.store_facts(node, host, &pass);
        }
        let Some(facts) = result.fields.get("ansible_facts") else { return };
        for (name, fact) in value::entries(Secret::opened(facts)).unwrap_or_default() {
            let fact = if Secret::of(facts).is_some() { Secret::admit(fact) } else { fact };
            self.run.world.assign(host, &name.to_string(), fact);
        }
    }
}
