//! Against a real API server and controller manager. No kubelet talks to them: the tests report for Pods and Nodes.
#![expect(clippy::unwrap_used, reason = "helpers of tests may fail loudly too")]

mod modules;
mod nodes;
mod relabel;
mod scaleup;
mod static_pod;

use serde_json::{Value, json};

use crate::harness::{Builder, Lab, wait_until};

fn cluster(hosts: usize) -> Builder {
    Lab::of(hosts).etcd("3.5").members(1).kubernetes(1)
}

/// These share a lab, because an API server takes longer to start than they do to run.
#[test]
fn objects_nodes_and_a_statefulset() {
    let lab = cluster(1).boot();
    modules::an_object_converges(&lab);
    modules::custom_resources_secrets_and_selectors(&lab);
    modules::mistakes_are_named(&lab);
    nodes::a_node_is_drained_and_returned(&lab);
    relabel::none_is_success_and_several_an_error(&lab);
    relabel::a_killed_run_is_finished_and_the_pods_survive(&lab);
}

/// Adds a custom kind that takes any fields, its status included.
fn define(lab: &Lab, api_version: &str, kind: &str, scope: &str) {
    let (group, version) = api_version.split_once('/').unwrap();
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    });
    lab.apply(&definition.to_string());
    wait_until("the kind is served", || lab.try_sh(&format!("kubectl get {plural}")).code == Some(0));
}

/// A Pod on a node. One that is still Pending is evicted without waiting for a kubelet.
fn pod(name: &str, node: &str, metadata: Value) -> String {
    let mut pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "spec": {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [{"name": "main", "image": "main"}]},
    });
    pod["metadata"] = metadata;
    pod["metadata"]["name"] = name.into();
    pod.to_string()
}
