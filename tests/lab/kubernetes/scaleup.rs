//! The test plays the cloud, the machine controller and the new host's kubelet.

use serde_json::{Value, json};

use super::{cluster, define, pod};
use crate::harness::{Lab, Rollplay, wait_until};

const API: &str = "machine.openshift.io/v1beta1";
const SET: &str = "machine.openshift.io/cluster-api-machineset";
const POOLS: &str = "machineconfiguration.openshift.io/v1";

fn machine_set(name: &str, replicas: usize) -> Value {
    json!({
        "apiVersion": API, "kind": "MachineSet", "metadata": {"name": name, "namespace": "default"},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": {SET: name}},
            "template": {"metadata": {"labels": {SET: name}}, "spec": {"providerSpec": {"value": {"ami": "old", "size": "big"}}}},
        },
    })
}

fn machine(name: &str, set: &str, status: &Value) -> Value {
    json!({"apiVersion": API, "kind": "Machine", "metadata": {"name": name, "labels": {SET: set}}, "status": status})
}

fn node(name: &str, spec: &Value) -> Value {
    let status = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "spec": spec, "status": status})
}

fn pool(updated: &str) -> Value {
    let status = json!({"degradedMachineCount": 0, "conditions": [{"type": "Updated", "status": updated}]});
    json!({"apiVersion": POOLS, "kind": "MachineConfigPool", "metadata": {"name": "worker"}, "status": status})
}

fn set_up(lab: &Lab) {
    define(lab, API, "MachineSet", "Namespaced");
    define(lab, API, "Machine", "Namespaced");
    define(lab, POOLS, "MachineConfigPool", "Cluster");
    let items = json!([
        machine_set("east", 1),
        machine_set("idle", 0),
        machine("east-1", "east", &json!({"nodeRef": {"name": "old1"}})),
        machine("east-2", "east", &json!({"nodeRef": {"name": "old2"}})),
        node("old1", &json!({})),
        node("old2", &json!({"unschedulable": true})),
        pool("False"),
    ]);
    lab.apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    lab.apply(&pod("loose", "old1", json!({})));
    lab.write("join.sh", "#!/bin/sh\necho joined with token-123 >>/joined\n");
    lab.write("extra.repo", "[extra]\nbaseurl=file:///nowhere\nenabled=0\n");
    lab.write("mirror.pem", "private\n");
    let inputs = json!({
        "machine_namespace": "default",
        "provider_overrides": {"ami": "new"},
        "jump_host": lab.host(1).address,
        "join_script": "join.sh",
        "worker_repositories": ["extra.repo"],
        "worker_files": {"/etc/mirror.pem": "mirror.pem"},
        "worker_packages": ["lab-alpha"],
        "ready_timeout": "0s",
        "pool_timeout": "0s",
    });
    lab.write("workers.json", inputs.to_string());
}

fn scaleup(lab: &Lab) -> Rollplay<'_> {
    lab.playbook("playbooks/scaleup.play").kubeconfig(lab).args(["-e", "@workers.json"])
}

#[test]
fn new_machines_join_before_the_old_ones_go() {
    let lab = cluster(2).boot();
    let worker = lab.host(2);
    set_up(&lab);
    let sets = || lab.kubectl("get machinesets --output=jsonpath={..metadata.name}");
    let cordoned = || {
        lab.kubectl("get nodes --field-selector=spec.unschedulable=true --output=jsonpath={..metadata.name}")
    };
    let confirmed = || scaleup(&lab).var("confirm", "true").var("accept_new_host_keys", "true");

    scaleup(&lab).arg("--check").run().exits(0).says("east becomes east-new. Its nodes: old1, old2");
    scaleup(&lab).run().exits(1).says("confirm=true");
    scaleup(&lab).var("confirm", "true").run().exits(1).says("accept_new_host_keys=true");
    assert_eq!(sets(), "east idle");

    worker.sh("systemctl stop ssh");
    let mut first = confirmed().arg("--diff").spawn();
    wait_until("the clone exists", || first.has_ended() || sets() == "east east-new idle");
    let addresses = json!([{"type": "InternalIP", "address": worker.address}, {"type": "InternalDNS", "address": "New1.internal"}]);
    lab.apply(&machine("east-new-1", "east-new", &json!({"addresses": addresses})).to_string());
    first.wait_for_text("Prepare and join");
    worker.sh("systemctl start ssh");
    first.wait().exits(1).says("there is no Node new1.internal").never_says("token-123");

    let mut expected = machine_set("east-new", 1)["spec"].take();
    expected["template"]["spec"]["providerSpec"]["value"]["ami"] = "new".into();
    assert_eq!(lab.object("machineset east-new")["spec"], expected);
    let journal = std::fs::read_to_string(lab.path("scaleup-logs/new1.internal.log")).unwrap();
    assert!(
        journal.contains(&format!("Accepted publickey for root from {} ", lab.host(1).address)),
        "{journal}"
    );
    assert_eq!(worker.sh("stat -c '%U:%G %a' ~core/.ssh /etc/mirror.pem"), "core:wheel 700\nroot:root 600");
    worker.sh("rpm -q lab-alpha && test -s /etc/yum.repos.d/extra.repo && test ! -e /root/.rollplay-join");
    assert_eq!(cordoned(), "old2");

    // A drain that fails leaves each node as schedulable as it was.
    lab.apply(&node("new1.internal", &json!({})).to_string());
    confirmed().run().exits(1).says("declare no controller");
    assert_eq!((cordoned(), sets()), ("old2".into(), "east east-new idle".into()));

    lab.run_with_kills(|| confirmed().var("drain_force", "true"), 12)
        .exits(1)
        .says("has Updated=False")
        .says("degradedMachineCount");
    assert_eq!((cordoned(), sets()), ("old1 old2".into(), "east-new idle".into()));
    assert_eq!(lab.kubectl("get pods --output=name"), "");
    assert_eq!(worker.sh("cat /joined"), "joined with token-123");

    lab.apply(&pool("True").to_string());
    scaleup(&lab).run().exits(0).says("No MachineSet is left").says("changed=0");
}
