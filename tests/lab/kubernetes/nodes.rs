use serde_json::{Value, json};

use super::pod;
use crate::harness::Lab;

const DRAIN: &str = r#"
use "std/kubernetes"
play "Drain" {
  hosts "host1"
  kubernetes.drain(host.name) on "localhost"
}
"#;

pub fn a_node_is_drained_and_returned(lab: &Lab) {
    lab.apply("apiVersion: v1\nkind: Node\nmetadata: {name: host1}");
    lab.apply(&pod("loose", "host1", json!({})));
    lab.apply(&pod("static", "host1", json!({"annotations": {"kubernetes.io/config.mirror": "1"}})));
    lab.apply(&pod("elsewhere", "host2", json!({})));
    let pods = || lab.kubectl("get pods --output=jsonpath={..metadata.name}");
    let unschedulable = || lab.object("node host1")["spec"]["unschedulable"].clone();
    let drain = || lab.play(DRAIN).kubeconfig(lab).json();

    drain().arg("--check").run().exits(0);
    assert_eq!(unschedulable(), Value::Null);
    drain().run().exits(1).says("declare no controller");
    assert_eq!(pods(), "elsewhere loose static");
    drain().var("drain_force", "true").run().exits(0);
    assert_eq!((pods().as_str(), unschedulable()), ("elsewhere static", json!(true)));
    assert!(drain().run().exits(0).events("step_finished").iter().all(|step| step["status"] != "changed"));

    let back =
        "use \"std/kubernetes\"\nkubernetes.uncordon(\"host1\")\nkubernetes.await_ready(\"host1\", 0s)";
    lab.play(back).kubeconfig(lab).run().exits(1).says("Node host1 has no condition Ready");
    assert_eq!(unschedulable(), Value::Null);
}
