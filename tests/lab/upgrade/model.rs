//! Holds the model in `std/test/etcd` to a real cluster.
#![allow(clippy::unwrap_used)]

use super::{in_turn, upgrade};
use crate::harness::Lab;

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn an_upgrade_takes_the_same_steps_on_the_model() {
    let lab = Lab::of(3).etcd("3.4").boot();
    let leader = in_turn(&lab).pop().unwrap().name;
    let events = upgrade(&lab).var("etcd_version", "3.5").json().run().exits(0).events("step_finished");

    let on_controller = ["assert", "debug", "fail", "summary"];
    let ran = events.iter().filter(|event| event["status"] != "skipped");
    let steps = ran
        .map(|event| &event["step"])
        .filter(|step| step["module"].as_str().is_some_and(|name| !on_controller.contains(&name)));
    let real: Vec<_> = steps.map(|step| serde_json::json!([step["host"], step["label"]])).collect();
    lab.write("real.json", serde_json::to_string(&real).unwrap());
    // A real member may need more than one look before it has caught up, and only a backup's name holds the time.
    let test = format!(
        r#"use "std/test/etcd"
fn plain(labels: list[string]) -> list[string] {{
  let once = [label | regex_replace('\d{{8}}T\d{{6}}', "") for label in labels if label != "Gather facts"] | join("|") ~ "|"
  yield (once | regex_replace('(Wait for the member to catch up\|Check that the process lives\|)+', "Wait|")).split("|")
}}
test "The same steps" {{
  inventory {{etcd: {{hosts: ["host1", "host2", "host3"], vars: {{model_leader: "{leader}", model_releases: ["3.4.23", "3.5.16"]}}}}}}
  let outcome = playbook("{CHECKOUT}/playbooks/upgrade_etcd.play", inputs={{etcd_version: "3.5"}})
  for name in groups.etcd {{
    let real = plain([label for own, label in lookup("file", "real.json") | from_json if own == name])
    let simulated = plain([step.label for step in outcome.steps[name]])
    assert(real | length > 50 and real == simulated, msg="{{{{ name }}}}: {{{{ real }}}}\n{{{{ simulated }}}}")
  }}
}}
"#
    );
    lab.write("model.test.play", test);
    lab.rollplay().args(["test", lab.path("model.test.play").to_str().unwrap()]).run().exits(0);
}
