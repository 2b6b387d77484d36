//! Waits for objects, and says what they still lack.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Kubectl, Query, describe};
use crate::host::{Failure, Result};
use crate::shared::Condition;

pub struct Wait<'a> {
    pub condition: Option<&'a Condition>,
    pub timeout: Duration,
    pub sleep: Duration,
}

impl Wait<'_> {
    pub fn until_ready(&self, client: &Kubectl, query: &Query) -> Result<Vec<Value>> {
        self.until(client, query, |found| self.obstacle(query, found))
    }

    /// Looks until `obstacle` finds none. An API server that is restarting only prolongs the wait.
    pub fn until(
        &self,
        client: &Kubectl,
        query: &Query,
        obstacle: impl Fn(&[Value]) -> Option<String>,
    ) -> Result<Vec<Value>> {
        let started = Instant::now();
        loop {
            let (reason, found) = match client.get(query) {
                Ok(found) => match obstacle(&found) {
                    None => return Ok(found),
                    Some(reason) => (reason, found),
                },
                Err(refusal) if refusal.is_permanent() => return Err(refusal.into()),
                Err(refusal) => (Failure::from(refusal).message, Vec::new()),
            };
            let left = self.timeout.saturating_sub(started.elapsed());
            if left.is_zero() {
                let failure = Failure::new(format!("after {:?}, {reason}", self.timeout));
                return Err(failure.with_result(&json!({"resources": found})));
            }
            client.step.sleep(self.sleep.min(left))?;
        }
    }

    pub fn obstacle(&self, query: &Query, found: &[Value]) -> Option<String> {
        if found.is_empty() {
            return Some(format!("there is no {query}"));
        }
        found.iter().find_map(|object| Some(format!("{} {}", describe(object), self.shortfall(object)?)))
    }

    fn shortfall(&self, object: &Value) -> Option<String> {
        let observed = object["status"]["observedGeneration"].as_u64();
        let behind = observed < object["metadata"]["generation"].as_u64();
        let unseen = || Some("has a change that its controller has not seen".into());
        match (self.condition, object["kind"].as_str()?) {
            (Some(_), _) if behind && observed.is_some() => unseen(),
            (Some(wanted), _) => lacks(object, &wanted.r#type, &wanted.status, wanted.reason.as_deref()),
            (None, "Deployment" | "StatefulSet" | "ReplicaSet" | "DaemonSet") if behind => unseen(),
            (None, kind @ ("Deployment" | "StatefulSet" | "ReplicaSet" | "DaemonSet")) => {
                rollout(kind, object)
            }
            (None, "Pod") if object["status"]["phase"] == "Succeeded" => None,
            (None, "Pod" | "Node") => lacks(object, "Ready", "True", None),
            (None, "CustomResourceDefinition") => lacks(object, "Established", "True", None),
            (None, _) => None,
        }
    }
}

fn lacks(object: &Value, name: &str, status: &str, reason: Option<&str>) -> Option<String> {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    let Some(found) = conditions.find(|condition| condition["type"] == name) else {
        return Some(format!("has no condition {name}"));
    };
    let text = |field| found[field].as_str().unwrap_or_default();
    if text("status").eq_ignore_ascii_case(status) && reason.is_none_or(|reason| reason == text("reason")) {
        return None;
    }
    let words = [&format!("has {name}={}", text("status")), text("reason"), text("message")];
    Some(words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(": "))
}

fn rollout(kind: &str, object: &Value) -> Option<String> {
    let count = |field: &str| object["status"][field].as_u64().unwrap_or(0);
    let strategy = &object["spec"]["updateStrategy"];
    let (wanted, present, ready, updated) = if kind == "DaemonSet" {
        let wanted = count("desiredNumberScheduled");
        (wanted, wanted, count("numberReady"), count("updatedNumberScheduled"))
    } else {
        let wanted = object["spec"]["replicas"].as_u64().unwrap_or(1);
        (wanted, count("replicas"), count("readyReplicas"), count("updatedReplicas"))
    };
    // Pods that the strategy leaves as they are never count as updated.
    let due = if kind == "ReplicaSet" || strategy["type"] == "OnDelete" {
        0
    } else {
        wanted.saturating_sub(strategy["rollingUpdate"]["partition"].as_u64().unwrap_or(0))
    };
    (present != wanted || ready < wanted || updated < due)
        .then(|| format!("has {present} of {wanted} Pods, {ready} ready and {updated} up to date"))
}
