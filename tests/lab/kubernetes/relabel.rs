use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Lab, Rollplay, wait_until};

const LABEL: &str = "app.kubernetes.io/component";

/// It has a nested `status`, and a rule about other Pods, which an edit of the text would both damage.
fn statefulset(name: &str, namespace: &str, release: &str, replicas: usize) -> String {
    let own = format!("app.kubernetes.io/name: etcd, app.kubernetes.io/instance: {release}");
    format!(
        r"
apiVersion: apps/v1
kind: StatefulSet
metadata: {{name: {name}, namespace: {namespace}, labels: {{{own}, helm.sh/chart: etcd-8.6.0}}}}
spec:
  replicas: {replicas}
  podManagementPolicy: Parallel
  selector: {{matchLabels: {{{own}}}}}
  template:
    metadata: {{labels: {{{own}}}, annotations: {{status: fine}}}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {{topologyKey: host, labelSelector: {{matchLabels: {{{own}}}}}}}
          - {{topologyKey: host, labelSelector: {{matchLabels: {{app: noisy}}}}}}
          preferredDuringSchedulingIgnoredDuringExecution:
          - {{weight: 1, podAffinityTerm: {{topologyKey: zone, labelSelector: {{matchLabels: {{{own}}}}}}}}}
      containers:
      - name: etcd
        image: etcd
        env: [{{name: ETCD_INITIAL_CLUSTER_STATE, value: new}}, {{name: OTHER, value: new}}]
  volumeClaimTemplates:
  - metadata: {{name: data}}
    spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}"
    )
}

fn relabel<'lab>(lab: &'lab Lab, release: &str) -> Rollplay<'lab> {
    lab.playbook("playbooks/relabel_statefulset.play").kubeconfig(lab).var("release", release)
}

fn pods(lab: &Lab) -> Vec<Value> {
    lab.object("--namespace=store pods")["items"].as_array().unwrap().clone()
}

/// Does the kubelet's part.
fn start(lab: &Lab, pods: &[Value]) {
    let ready = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    for pod in pods.iter().filter(|pod| pod["status"]["phase"] == "Pending") {
        let name = &pod["metadata"]["name"];
        lab.kubectl(&format!("--namespace=store patch pod {name} --subresource=status --patch='{ready}'"));
    }
}

pub fn none_is_success_and_several_an_error(lab: &Lab) {
    relabel(lab, "twin").run().exits(0).says("Nothing to do");
    lab.apply(&format!(
        "{}\n---{}",
        statefulset("a", "default", "twin", 0),
        statefulset("b", "default", "twin", 0)
    ));
    relabel(lab, "twin").run().exits(1).says("a and b all match");

    lab.kubectl("delete statefulset b");
    lab.run_with_kills(|| relabel(lab, "twin"), 8).exits(0);
    assert_eq!(lab.object("statefulset a")["spec"]["selector"]["matchLabels"][LABEL], "etcd");
}

pub fn a_killed_run_is_finished_and_the_pods_survive(lab: &Lab) {
    lab.kubectl("create namespace store");
    lab.apply(&statefulset("db", "store", "main", 2));
    wait_until("there are Pods", || pods(lab).len() == 2);
    start(lab, &pods(lab));
    let uids = || pods(lab).iter().map(|pod| pod["metadata"]["uid"].clone()).collect::<Vec<_>>();
    let (old, old_pods) = (lab.object("--namespace=store statefulset db"), uids());
    let run = || relabel(lab, "main").var("namespace", "store");

    run().arg("--check").run().exits(0).says("Delete db and leave its Pods");
    assert_eq!(lab.object("--namespace=store statefulset db")["metadata"]["uid"], old["metadata"]["uid"]);
    assert!(pods(lab).iter().all(|pod| pod["metadata"]["labels"][LABEL].is_null()));
    assert!(!lab.path("store.db.json").exists());

    let hangs_on_create = r#"#!/bin/sh
body=$(cat)
case "$* $body" in create*dry-run=none*'"kind":"StatefulSet"'*) touch hanging; exec sleep 600 ;; esac
printf %s "$body" | kubectl "$@""#;
    lab.write("hangs", hangs_on_create);
    lab.try_sh("chmod +x hangs").exits(0);
    let mut killed = run().var("kubectl", "./hangs").spawn();
    wait_until("it is about to create", || lab.path("hanging").exists() || killed.has_ended());
    assert!(!killed.has_ended(), "{}", killed.output());
    killed.signal(Signal::KILL);
    killed.wait();
    assert_eq!(lab.kubectl("--namespace=store get statefulsets --output=name"), "");
    assert_eq!(uids(), old_pods);
    // The rerun could as well be on another machine.
    std::fs::remove_file(lab.path("store.db.json")).unwrap();

    // The rollout starts with the last Pod, and leaves the first until that one is ready again.
    run().var("rollout_timeout", "0s").run().exits(1).says("StatefulSet db in store has");
    let new = lab.object("--namespace=store statefulset db");
    wait_until("the first Pod is adopted", || {
        pods(lab)[0]["metadata"]["ownerReferences"][0]["uid"] == new["metadata"]["uid"]
    });
    assert_eq!(uids()[0], old_pods[0]);

    let mut last = run().spawn();
    wait_until("the rollout is over", || {
        start(lab, &pods(lab));
        last.has_ended()
    });
    last.wait().exits(0);
    assert!(pods(lab).iter().all(|pod| pod["spec"]["containers"][0]["env"][0]["value"] == "existing"));

    let mut expected = old["spec"].clone();
    let rules = "/template/spec/affinity/podAntiAffinity";
    for labels in [
        "/selector/matchLabels".into(),
        "/template/metadata/labels".into(),
        format!("{rules}/requiredDuringSchedulingIgnoredDuringExecution/0/labelSelector/matchLabels"),
        format!(
            "{rules}/preferredDuringSchedulingIgnoredDuringExecution/0/podAffinityTerm/labelSelector/matchLabels"
        ),
    ] {
        expected.pointer_mut(&labels).unwrap()[LABEL] = "etcd".into();
    }
    expected["template"]["spec"]["containers"][0]["env"][0]["value"] = "existing".into();
    assert_eq!((&new["spec"], &new["metadata"]["labels"][LABEL]), (&expected, &json!("etcd")));
    let saved: Value = serde_json::from_slice(&std::fs::read(lab.path("store.db.json")).unwrap()).unwrap();
    assert_eq!(saved["spec"], old["spec"]);
    run().run().exits(0).says("Nothing to do");
}
